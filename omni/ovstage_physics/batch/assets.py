"""From the inputs to the assets that are to be checked."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from ..checker.configs import CheckConfigs
from .asset_roots import Outline, part_layers
from .inputs import Input, gather, identity, stands_for_many

Outliner = Callable[[list[str]], Mapping[str, Outline]]


def files_to_check(
    arguments: Sequence[str], used_in: Sequence[str], configs: CheckConfigs, outlines_of: Outliner
) -> list[Path]:
    """The assets for `check`'s arguments. Files that are all named keep their order."""
    if used_in:
        layers = [given.name for given in gather(arguments)]
        names = _assets_using(layers, gather(used_in), configs, outlines_of)
        return [Path(name) for name in names if not configs.is_excluded(Path(name))]
    if not any(map(stands_for_many, arguments)):
        return list(dict.fromkeys(map(Path, arguments)))
    inputs = gather(arguments)
    return list(map(Path, wanted(assets_among(inputs, configs, outlines_of), configs)))


def assets_among(inputs: list[Input], configs: CheckConfigs, outlines_of: Outliner) -> list[Input]:
    """The files, without unnamed ones that are only layers of other assets."""
    if len(inputs) == 1 or all(given.is_named for given in inputs):
        return inputs
    left_out = part_layers(outlines_of([identity(given.name) for given in inputs]), _excluded(inputs, configs))
    return [given for given in inputs if given.is_named or identity(given.name) not in left_out]


def wanted(inputs: list[Input], configs: CheckConfigs) -> list[str]:
    """The files, without unnamed ones that the settings exclude."""
    return [given.name for given in inputs if given.is_named or not configs.is_excluded(Path(given.name))]


def _excluded(inputs: list[Input], configs: CheckConfigs) -> set[str]:
    return {identity(given.name) for given in inputs if configs.is_excluded(Path(given.name))}


def _assets_using(
    layers: Collection[str], inputs: list[Input], configs: CheckConfigs, outlines_of: Outliner
) -> list[str]:
    """The assets among the inputs that are one of those layers, use one at any depth, or are checked under that log."""
    known = {identity(given.name) for given in inputs}
    logs = {identity(name) for name in layers if name.lower().endswith(".csv")}
    others = (name for name in layers if identity(name) not in known | logs and os.path.exists(name))
    inputs = [*inputs, *(Input(name, True) for name in others)]
    outlines = outlines_of([identity(given.name) for given in inputs])
    users: dict[str, list[str]] = {}
    for file, outline in outlines.items():
        for used in (file, *(arc.target for arc in outline.arcs)):
            users.setdefault(used, []).append(file)
            users.setdefault(os.path.realpath(used), []).append(file)
    reached = set(map(identity, layers))
    waiting = list(reached)
    while waiting:
        fresh = set(users.get(waiting.pop(), ())) - reached
        reached |= fresh
        waiting += fresh
    reached -= part_layers(outlines, _excluded(inputs, configs))
    for given in inputs if logs else ():
        if not logs.isdisjoint(map(identity, configs.config_of(Path(given.name)).inputs)):
            reached.add(identity(given.name))
    return [given.name for given in inputs if identity(given.name) in reached]

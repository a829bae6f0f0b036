"""Which part of the old stage is which of the new."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property

import numpy as np

from ..model.diff_result import RENAMED, Change
from ..model.paths import lineage, name_of
from .parts import Part


class Counterparts(dict[str, str]):
    """The new path of each old part that is still there."""

    def moved(self, path: str) -> str:
        """The new path of any prim or property: of a part, of one below a part, or of one that took its parts along."""
        prim, dot, name = path.partition(".")
        if prim not in self and prim in self._above:
            return self._above[prim] + dot + name
        above = next((head for head in lineage(prim) if head in self), None)
        return self[above] + path[len(above) :] if above else path

    @cached_property
    def _above(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for old, new in self.items():
            for head in list(lineage(old))[1:]:
                if new.endswith(tail := old[len(head) :]) and (old == new or head not in found):
                    found[head] = new.removesuffix(tail)
        return found


def counterparts(old: Mapping[str, Part], new: Mapping[str, Part]) -> Counterparts:
    """Matches old parts to new ones.

    A part whose path is gone matches the only new part of its kind with the same place, or else the same name.
    """
    found = {path: path for path in old if path in new}
    taken: dict[str, str] = {}
    millimetre = 1e-3 / next(iter(old.values())).prim.units.meters_per_unit

    def place(part: Part) -> Hashable:
        return (np.round(part.world[3, :3] / millimetre) + 0.0).tobytes(), part.prim.type_name

    def name(part: Part) -> Hashable:
        return name_of(part.path)

    def place_in_a_known_parent(part: Part) -> Hashable:
        above = list(lineage(part.path))[1:]
        known = found if old.get(part.path) is part else taken
        return place(part), next((known[path] for path in above if path in known), None)

    for mark in (lambda part: (place(part), name(part)), place, place_in_a_known_parent, name):
        taken = {path: path for path in found.values()}
        gone = _unique((part for path, part in old.items() if path not in found), mark)
        come = _unique((part for path, part in new.items() if path not in taken), mark)
        found |= {gone[key]: come[key] for key in gone if key in come}
    return Counterparts(found)


def renamings(paths: Mapping[str, str]) -> list[Change]:
    """One for each prim whose own name or place changed. What is below it only follows."""
    pairs = dict.fromkeys(_heads(old, new) for old, new in paths.items() if old != new)
    return [Change(new, RENAMED, old, new) for old, new in pairs if not _follows(old, new, pairs)]


def _unique(parts: Iterator[Part], mark: Callable[[Part], Hashable]) -> dict[Hashable, str]:
    groups: dict[Hashable, list[str]] = {}
    for part in parts:
        groups.setdefault((part.kind, mark(part)), []).append(part.path)
    return {key: paths[0] for key, paths in groups.items() if len(paths) == 1}


def _heads(old: str, new: str) -> tuple[str, str]:
    """The two paths, less the names that both end in. A prim that moved to another depth keeps its own."""
    first, second = old.split("/"), new.split("/")
    while first[-1] == second[-1] and (len(first) == len(second) or first[-2] == second[-2]):
        first.pop()
        second.pop()
    return "/".join(first), "/".join(second)


def _follows(old: str, new: str, pairs: Mapping[tuple[str, str], None]) -> bool:
    above = (head for head in lineage(old) if head != old and new.endswith(old[len(head) :]))
    return any((head, new.removesuffix(old[len(head) :])) in pairs for head in above)

"""Telling assets from the layers that they are made of."""

from collections.abc import Container, Mapping
from typing import NamedTuple


class LayerUse(NamedTuple):
    target: str
    is_reference: bool  # and neither a payload nor a sublayer
    is_placed: bool = False  # on a prim other than the layer's default one, as a scene places its props
    prim: str = ""  # the prim that it takes from the target, if it names one


class Outline(NamedTuple):
    arcs: frozenset[LayerUse] = frozenset()
    default_prim: str = ""
    is_model: bool = False
    has_physics: bool = False
    is_ours: bool = False  # a recording, or a layer of fixes or gains


def part_layers(outlines: Mapping[str, Outline], excluded: Container[str] = ()) -> set[str]:
    """The files that are only layers of other assets. One that a scene places is still an asset.

    An excluded file is not checked, and an output of ours hides its input's faults. So neither makes another file a
    part.
    """
    counted = {file for file, outline in outlines.items() if file not in excluded and not outline.is_ours}
    uses = {
        file: [arc for arc in outline.arcs if arc.target in outlines and file in counted]
        for file, outline in outlines.items()
    }
    arcs = [arc for used in uses.values() for arc in used]
    placed = {arc.target for arc in arcs if _places_an_asset(arc, outlines[arc.target])}
    assets = outlines.keys() - ({arc.target for arc in arcs} - placed)
    # Layers that only use each other are reached from no asset, and must not all go unchecked.
    reached, waiting = set(assets), list(assets)
    while waiting:
        targets = {arc.target for arc in uses[waiting.pop()]} - reached
        reached |= targets
        waiting += targets
    return reached - assets


def _places_an_asset(arc: LayerUse, target: Outline) -> bool:
    is_more_than_geometry = target.has_physics or bool(target.arcs)
    stands_alone = target.is_model or (arc.is_reference and is_more_than_geometry)
    return arc.is_placed and arc.prim in ("", target.default_prim) and stands_alone

"""How a layer uses others. Runs in a worker, since USD can crash or hang on a bad file."""

import os
from collections.abc import Iterator
from typing import Any

from pxr import Sdf, Tf

from ..usd.open_stage import usd_diagnostics
from ..usd.used_files import named_file
from .asset_roots import Arc, Outline
from .inputs import identity

_MODEL_KINDS = ("component", "assembly")


def outline(file: str) -> Outline:
    with usd_diagnostics():
        try:
            layer = Sdf.Layer.FindOrOpen(file) if os.path.isfile(file) else None
        except Tf.ErrorException:
            layer = None
    if not layer:
        return Outline()
    top = Sdf.Path.absoluteRootPath.AppendPath(layer.defaultPrim.lstrip("/")) if layer.defaultPrim else None
    prim = layer.GetPrimAtPath(top) if top else None
    arcs = {Arc(identity(named_file(layer, asset)), "sublayer") for asset in layer.subLayerPaths if asset}
    if layer.GetCompositionAssetDependencies():
        for spec in _specs(layer.pseudoRoot):
            is_placed = spec.path.StripAllVariantSelections() != top
            for kind, edits in (("reference", spec.referenceList), ("payload", spec.payloadList)):
                named = (each for each in edits.GetAddedOrExplicitItems() if each.assetPath)
                arcs |= {Arc(identity(named_file(layer, e.assetPath)), kind, is_placed, str(e.primPath)) for e in named}
    return Outline(
        frozenset(arcs),
        default_prim=str(top or ""),
        is_model=prim is not None and (prim.kind in _MODEL_KINDS or prim.HasInfo("assetInfo")),
        has_physics=any(map(_has_physics, _specs(layer.pseudoRoot))),
    )


def _specs(root: Any) -> Iterator[Any]:
    """Those inside variants too."""
    waiting = list(root.nameChildren)
    while waiting:
        yield (spec := waiting.pop())
        waiting += spec.nameChildren
        waiting += (variant.primSpec for choices in spec.variantSets for variant in choices.variantList)


def _has_physics(spec: Any) -> bool:
    names = (spec.typeName, *spec.GetInfo("apiSchemas").GetAddedOrExplicitItems())
    return any(name.startswith("Physics") for name in names)

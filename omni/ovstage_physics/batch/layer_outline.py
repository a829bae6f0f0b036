"""How a layer uses others. Runs in a worker, since USD can crash or hang on a bad file."""

from collections.abc import Iterator

from pxr import Sdf

from ..model.names import is_physics_schema
from ..usd.layer_arcs import ArcKind, arcs_of, default_prim_path, local_layer, specs_from
from ..usd.open_stage import usd_diagnostics
from ..usd.overlay import MARK_PREFIX
from ..usd.used_files import named_file
from .asset_roots import LayerUse, Outline
from .inputs import identity

_MODEL_KINDS = ("component", "assembly")


def outline(file: str) -> Outline:
    with usd_diagnostics():
        layer = local_layer(file)
    if layer is None:
        return Outline()
    top = default_prim_path(layer)
    prim = layer.GetPrimAtPath(top) if top else None
    specs = specs_from(layer.pseudoRoot, with_variants=True)
    return Outline(
        frozenset(_uses(layer, top) if layer.GetCompositionAssetDependencies() else ()),
        default_prim=top.pathString,
        is_model=prim is not None and (prim.kind in _MODEL_KINDS or prim.HasInfo("assetInfo")),
        is_ours=any(key.startswith(MARK_PREFIX) for key in layer.customLayerData),
        has_physics=any(_has_physics(spec) for spec in specs if spec != layer.pseudoRoot),
    )


def _uses(layer: Sdf.Layer, top: Sdf.Path) -> Iterator[LayerUse]:
    for spec in specs_from(layer.pseudoRoot, with_variants=True):
        for arc in arcs_of(spec):
            if arc.asset:
                is_placed = arc.kind is not ArcKind.SUBLAYER and spec.path.StripAllVariantSelections() != top
                yield LayerUse(
                    identity(named_file(layer, arc.asset)),
                    arc.kind is ArcKind.REFERENCE,
                    is_placed,
                    arc.prim.pathString,
                )


def _has_physics(spec: Sdf.PrimSpec) -> bool:
    return any(map(is_physics_schema, (spec.typeName, *spec.GetInfo("apiSchemas").GetAddedOrExplicitItems())))

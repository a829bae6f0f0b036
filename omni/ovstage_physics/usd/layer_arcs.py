"""Walking a layer's specs and their sublayers, references and payloads, without composing anything."""

import os
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from pxr import Sdf, Tf


class ArcKind(StrEnum):
    SUBLAYER = "sublayer"
    REFERENCE = "reference"
    PAYLOAD = "payload"


class Arc(NamedTuple):
    kind: ArcKind
    asset: str  # as it is written. Empty for an arc within the layer
    prim: Sdf.Path  # empty for the target's default prim, and the root for a sublayer


def specs_from(root: Sdf.PrimSpec, *, with_variants: bool = False) -> Iterator[Sdf.PrimSpec]:
    """A spec and all below it, parents first."""
    pending = [root]
    while pending:
        spec = pending.pop()
        yield spec
        pending += reversed(list(spec.nameChildren))
        if with_variants and spec.path != Sdf.Path.absoluteRootPath:
            pending += (variant.primSpec for choices in spec.variantSets for variant in choices.variantList)


def arcs_of(spec: Sdf.PrimSpec) -> list[Arc]:
    """The arcs that one spec adds. Those of a layer's root are its sublayers."""
    if spec.path == Sdf.Path.absoluteRootPath:
        return [Arc(ArcKind.SUBLAYER, asset, spec.path) for asset in spec.layer.subLayerPaths if asset]
    lists = {ArcKind.REFERENCE: spec.referenceList, ArcKind.PAYLOAD: spec.payloadList}
    return [
        Arc(kind, item.assetPath, item.primPath) for kind, edits in lists.items() for item in edits.GetAppliedItems()
    ]


def target_of(arc: Arc, layer: Sdf.Layer) -> Sdf.PrimSpec | None:
    """The spec that an arc takes from the layer that it names."""
    path = arc.prim or default_prim_path(layer)
    return (layer.GetPrimAtPath(path) or None) if path else None


def default_prim_path(layer: Sdf.Layer) -> Sdf.Path:
    """The path of a layer's default prim. Empty if it names none."""
    name = f"/{layer.defaultPrim.lstrip('/')}"
    return Sdf.Path(name) if layer.defaultPrim and Sdf.Path.IsValidPathString(name) else Sdf.Path.emptyPath


def local_layer(location: str) -> Sdf.Layer | None:
    """A layer that is on this machine or already open. To look into one is no reason to download it."""
    is_local = os.path.isfile(location) or ("://" not in location and location.endswith("]"))  # or in a .usdz
    try:
        return (Sdf.Layer.FindOrOpen(location) if is_local else Sdf.Layer.Find(location)) or None
    except Tf.ErrorException:
        return None

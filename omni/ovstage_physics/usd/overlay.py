"""Saving a layer of ours over the user's input, which is never changed."""

import os
from functools import partial
from pathlib import Path

from pxr import Sdf, Tf, Usd

from ..files.kinds import FileKind
from ..files.writer import Destination
from ..model.errors import InputError
from .open_stage import usd_reason

MARK_PREFIX = "ovstagePhysics"  # of the mark of each kind of layer that we write
_NOT_INHERITED = ("subLayers", "subLayerOffsets", "customLayerData")


def layer_kind(name: str, mark: str) -> FileKind:
    """The kind of the layers that have `mark` in their customLayerData."""
    return FileKind(name, partial(_has_mark, mark), is_layer=True)


def layer_over(stage: Usd.Stage, mark: str, version: int) -> Sdf.Layer:
    """An empty layer of ours that has the input as its sublayer, and so stands for it."""
    layer, root = Sdf.Layer.CreateAnonymous(), stage.GetRootLayer()
    layer.TransferContent(stage.GetSessionLayer())  # the variants that were selected for this run
    for key in root.pseudoRoot.ListInfoKeys():  # USD reads units and the default prim from the root layer only
        if key not in _NOT_INHERITED:
            layer.pseudoRoot.SetInfo(key, root.pseudoRoot.GetInfo(key))
    layer.customLayerData = {mark: version}
    layer.subLayerPaths.append(root.identifier)
    return layer


def save_over(layer: Sdf.Layer, stage: Usd.Stage, destination: Destination) -> None:
    """Saves the layer. The input becomes its one sublayer, by a relative path, so that the two can move together."""
    source = Path(os.path.relpath(stage.GetRootLayer().realPath, destination.location.parent)).as_posix()
    layer.subLayerPaths = [source if source.startswith("../") else f"./{source}"]
    with destination.draft() as draft:
        try:
            is_written = layer.Export(str(draft))
        except Tf.ErrorException as error:
            reason = usd_reason(error).replace(str(draft), str(destination.file))
            raise InputError(f"{destination.file} cannot be written: {reason}. Is the disk full?") from None
        if not is_written:
            raise InputError(f"{destination.file} cannot be written. Is the disk full?")
    if stale := Sdf.Layer.Find(str(destination.location)):
        stale.Reload(force=True)


def _has_mark(mark: str, file: Path) -> bool:
    try:
        layer = Sdf.Layer.OpenAsAnonymous(str(file), metadataOnly=True)
    except Tf.ErrorException:
        return False
    return bool(layer) and mark in layer.customLayerData

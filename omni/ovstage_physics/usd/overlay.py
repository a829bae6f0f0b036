"""Saving a layer of ours over the user's input, which is never changed."""

import os
from functools import partial
from pathlib import Path

from pxr import Sdf, Tf, Usd

from ..files.kinds import FileKind
from ..files.writer import Destination
from ..model.errors import InputError
from .open_stage import usd_reason


def layer_kind(name: str, mark: str) -> FileKind:
    """The kind of the layers that have `mark` in their customLayerData."""
    return FileKind(name, partial(_has_mark, mark), is_layer=True)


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

"""Saving a layer of ours over the user's input, which is never changed."""

import os
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf

from ..model.errors import InputError
from ..populate.opening import usd_reason


def refuse_unusable(file: Path, stage: Any, what: str) -> None:
    if file.suffix.lower() not in (".usd", ".usda", ".usdc"):
        raise InputError(f"Cannot write {what} to {file}. Give it a name that ends in .usda, .usd or .usdc.")
    used = (layer.realPath for layer in stage.GetUsedLayers())
    # Path.exists raises in a closed folder, and the write has a better message for that.
    if os.path.exists(file) and any(os.path.exists(path) and file.samefile(path) for path in used):
        raise InputError(f"{file} is part of the input, which is never changed. Write {what} to another file.")


def save_over(layer: Any, stage: Any, file: Path) -> None:
    """The input becomes its one sublayer, by a relative path, so that the two can move together."""
    source = Path(os.path.relpath(stage.GetRootLayer().realPath, file.absolute().parent.resolve())).as_posix()
    layer.subLayerPaths = [source if source.startswith("../") else f"./{source}"]
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        layer.Export(str(file))
    except (OSError, Tf.ErrorException) as error:
        raise InputError(f"{file} cannot be written: {usd_reason(error)}. Name another place.") from None
    if stale := Sdf.Layer.Find(str(file.absolute())):
        stale.Reload(force=True)

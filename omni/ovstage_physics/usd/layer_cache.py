"""Getting past USD's cache, which serves a layer that is still open somewhere whatever its file holds by now."""

import os
import secrets
import warnings

from pxr import Ar, Sdf, Tf, Usd


class CachedLayers:
    """The layers that were open when this was made. Nobody's unsaved edits to them are dropped."""

    def __init__(self) -> None:
        self._unchecked = {layer.identifier for layer in Sdf.Layer.GetLoadedLayers() if not layer.anonymous}

    def open_root(self, file: str) -> Sdf.Layer | None:
        layer = Sdf.Layer.Find(file)
        if layer and (layer.dirty or not _reloads(layer)):
            return Sdf.Layer.FindOrOpen(file, {"copy": secrets.token_hex(4)})  # arguments make it another layer
        return layer or Sdf.Layer.FindOrOpen(file)

    def refresh(self, stage: Usd.Stage) -> None:
        """Brings a stage's layers up to date.

        USD gives a stage no copy of its other layers, so each is reloaded, or else named in a warning.
        """
        while layers := [layer for layer in stage.GetUsedLayers() if layer.identifier in self._unchecked]:
            self._unchecked.difference_update(layer.identifier for layer in layers)
            for layer in filter(None, layers):  # a reload may drop the later ones
                if layer.dirty:
                    _warn(layer, "has unsaved edits in this process. Save them, or drop them with the layer's Reload()")
                elif not _reloads(layer):
                    _warn(layer, "cannot be read any more, and is still open in this process. Fix the file")


def _reloads(layer: Sdf.Layer) -> bool:
    try:
        layer.Reload()  # it does nothing unless the file's date has changed
    except Tf.ErrorException:
        return False
    return os.path.exists(Ar.SplitPackageRelativePathOuter(layer.realPath)[0])


def _warn(layer: Sdf.Layer, problem: str) -> None:
    warnings.warn(f"{layer.identifier} is not simulated as it is on disk: it {problem}.", stacklevel=4)

"""Reloading a stage's layers when their files change."""

import os
from typing import Any

from pxr import Sdf, Tf

from ..populate.opening import usd_reason


class LayerFiles:
    """Compares file stamps: a few system calls for each look, and it works on network drives too."""

    def __init__(self, stage: Any) -> None:
        self._stage = stage
        self._stamps = {layer.realPath: _stamp(layer.realPath) for layer in self._layers()}

    def reload_changed(self) -> list[str]:
        """Returns a message for each changed file that cannot be read. Its layer stays as it was."""
        problems = []
        for layer in self._layers():
            if not layer:  # an earlier reload dropped it
                continue
            path, stamp = layer.realPath, _stamp(layer.realPath)
            if self._stamps.setdefault(path, stamp) == stamp or stamp is None:  # editors save by delete and rename
                continue
            self._stamps[path] = stamp
            try:
                Sdf.Layer.OpenAsAnonymous(path)  # a trial, since a failed reload may leave the layer empty
                layer.Reload(force=True)
            except Tf.ErrorException as error:
                problems.append(
                    f"{path} cannot be read, so its last good version runs on. USD says: {usd_reason(error)}"
                )
        return problems

    def _layers(self) -> list[Any]:
        return [layer for layer in self._stage.GetUsedLayers() if layer.realPath and not layer.anonymous]


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size

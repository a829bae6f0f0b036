"""Reloading a stage's layers when their files change."""

import os
from contextlib import suppress

from pxr import Sdf, Tf, Usd

from .open_stage import usd_reason
from .used_files import layer_files


class LayerFiles:
    """Compares file stamps: a few system calls for each look, and it works on network drives too."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._broken: set[str] = set()  # their last good version runs on
        self._awaits_retry = False  # a file that the stage names, but has not loaded, has changed
        self._note_files()

    def have_changed(self) -> bool:
        return any(_stamp(file) not in (None, stamp) for file, stamp in self._stamps.items())

    def reload(self) -> list[str]:
        """Returns a message for each changed file that cannot be read. Its layer stays as it was."""
        problems = []
        loaded = {layer.realPath: layer for layer in self._stage.GetUsedLayers()}
        for file, earlier in self._stamps.items():
            if (stamp := _stamp(file)) in (None, earlier):  # editors save by delete and rename
                continue
            self._stamps[file] = stamp
            if not loaded.get(file):  # it was missing or broken, or an earlier reload dropped it
                self._awaits_retry = True
            elif problem := self._reload(loaded[file]):
                problems.append(problem)
        if self._awaits_retry and not self._broken:
            self._awaits_retry = False
            with suppress(Tf.ErrorException):  # what still cannot be read stays an error of composition
                self._stage.Reload()  # nothing else makes USD try again. It would also reload a broken layer
        self._note_files()
        return problems

    def _reload(self, layer: Sdf.Layer) -> str | None:
        file = layer.realPath
        try:
            Sdf.Layer.OpenAsAnonymous(file)  # a trial, since a failed reload may leave the layer empty
            layer.Reload(force=True)
        except Tf.ErrorException as error:
            self._broken.add(file)
            return f"{file} cannot be read, so its last good version runs on. USD says: {usd_reason(error)}"
        self._broken.discard(file)
        return None

    def _note_files(self) -> None:
        files = layer_files(self._stage.GetUsedLayers())
        self._stamps = {file: self._stamps[file] if file in self._stamps else _stamp(file) for file in sorted(files)}
        self._broken &= files


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size

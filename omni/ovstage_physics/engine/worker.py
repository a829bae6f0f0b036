"""The worker process: it runs a LocalEngine for whoever started it."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from ..model.errors import EngineError, OvstagePhysicsError
from ..model.readback import Poses
from ..workers.server import Server
from .interface import Engine
from .start import local_engine


def main(reply_descriptor: int, scratch: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # these are the parent's to handle
        signal.signal(number, signal.SIG_IGN)
    calls = _Calls()
    server = Server(reply_descriptor, scratch)
    with suppress(ImportError, OSError):  # now, while the parent is busy. `start` reports a failure
        import_module("..local", __package__)
    server.serve(calls.answer, last=calls.close)


class _Calls:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._sent_paths: tuple[str, ...] | None = None

    def answer(self, method: str, arguments: Sequence[Any]) -> object:
        try:
            if method == "start":
                self._engine = local_engine(*arguments)
                return os.getpid()  # the parent knows only that of a script that wraps the interpreter
            if method == "close":
                self.close()
                return None
            if method == "step_and_read" and (engine := self._engine):
                return engine.step(*arguments[0]), [engine.joint_values(*read) for read in arguments[1]]
            reply = getattr(self._engine, method)(*arguments)
        except OvstagePhysicsError as error:
            return error
        except Exception as error:  # the parent may not have the packages to unpickle it
            return EngineError(f"The engine failed in {method}: {type(error).__name__}: {error}")
        return self._without_known_paths(reply) if isinstance(reply, Poses) else reply

    def close(self) -> None:
        engine, self._engine, self._sent_paths = self._engine, None, None
        if engine:
            engine.close()

    def _without_known_paths(self, poses: Poses) -> Poses:
        """The poses, less paths that were sent before. At every frame, the paths would cost more than the poses."""
        if poses.paths == self._sent_paths:
            return replace(poses, paths=())
        self._sent_paths = poses.paths
        return poses

"""The engine, in a worker process. A crash there is an error here, and costs nothing else."""

import math
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from ..model.changeset import ChangeSet, Outcome
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.options import Device
from ..model.readback import BodyArrays, Built, Inventory, LogLine, Poses
from ..model.rows import Row
from ..workers import messages
from ..workers.child import Child
from ..workers.interpreter import Worker
from .interface import Placement

_SECONDS_TO_CLOSE = 2


class RemoteEngine:
    is_isolated: ClassVar[bool] = True

    def __init__(self, placement: Placement, worker: Worker) -> None:
        self._ended: str | None = None
        self._pose_paths: tuple[str, ...] = ()
        self._worker = worker
        self._patience = self._deadline = math.inf  # until the stage has loaded
        try:
            self._child = Child("engine.worker", worker)
        except OSError as error:
            raise EngineError(
                f"{error.filename} cannot be started: {error.strerror}. Name another interpreter."
            ) from None
        self.process = self._child.process
        if worker.patience:
            threading.Thread(target=self._watch, name="ovphysx watchdog", daemon=True).start()
        try:
            self._call("start", placement)
        except BaseException:
            self._end("it did not start")
            raise

    def apply(self, changes: ChangeSet) -> Outcome:
        started = time.monotonic()
        outcome: Outcome = self._call("apply", changes)
        if self._worker.patience and self._patience == math.inf:
            self._patience = self._worker.patience + 10 * (time.monotonic() - started)
        return outcome

    def step(self, count: int, dt: float, substeps: int = 1) -> int:
        return int(self._call("step", count, dt, substeps))

    def device(self) -> Device:
        return Device(self._call("device"))

    def version(self) -> str:
        return str(self._call("version"))

    def poses(self) -> Poses:
        poses: Poses = self._call("poses")
        if len(poses.paths) != len(poses.positions):  # the worker leaves out paths that it has sent before
            return replace(poses, paths=self._pose_paths)
        self._pose_paths = poses.paths
        return poses

    def arrays(self, on_device: bool) -> BodyArrays:
        if on_device:
            raise EngineError("A worker's device memory cannot be shared. Use isolated=False, or on_device=False.")
        return BodyArrays(*self._call("arrays", False))

    def built(self) -> Built:
        built: Built = self._call("built")
        return built

    def rows(self, path: str | None = None) -> dict[str, Row]:
        return dict(self._call("rows", path))

    def values(self, path: str) -> dict[str, Any]:
        return dict(self._call("values", path))

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        return dict(self._call("inventory", paths))

    def take_log(self) -> list[LogLine]:
        return list(self._call("take_log"))

    def close(self) -> None:
        self._patience = min(self._patience, _SECONDS_TO_CLOSE)
        with suppress(EngineError):
            self._call("close")
        self._end("it was closed")

    def _call(self, method: str, *arguments: object) -> Any:
        if self._ended is None:
            self._deadline = time.monotonic() + self._patience
            try:
                messages.send(self._child.requests, (method, arguments))
                reply = messages.receive(self._child.replies)
            except (EOFError, OSError):
                self._end(self._ended or self._cause_of_death())
            except messages.BadMessageError as error:
                self._end(f"its reply made no sense ({error})")
            except BaseException:  # such as Ctrl-C: the next reply would answer the wrong request
                self._end("a call to it was interrupted. Make a new Simulation.")
                raise
            else:
                if isinstance(reply, OvstagePhysicsError):
                    raise reply
                return reply
            finally:
                self._deadline = math.inf
        raise EngineError(f"The engine's process has ended: {self._ended}")

    def _watch(self) -> None:
        while self._ended is None:
            time.sleep(0.1)
            if time.monotonic() > self._deadline:
                self._ended = f"it gave no answer for {self._patience:.0f} s, and was stopped. Your stage is untouched."
                self.process.kill()

    def _cause_of_death(self) -> str:
        return "\n".join([f"it {self._child.cause_of_death()}. Your stage is untouched.", *self._child.last_lines(8)])

    def _end(self, cause: str) -> None:
        self._ended = self._ended or cause
        self._child.end(_SECONDS_TO_CLOSE)

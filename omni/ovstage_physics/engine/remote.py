"""The engine, in a worker process. A crash there is an error here, and costs nothing else."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ..model.actuators import Actuator
from ..model.cells import Array
from ..model.changeset import ChangeSet, Outcome, Quantity
from ..model.contact import EngineContact
from ..model.control import Axes, BuiltRobot, Dynamics, Orders
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.options import Device
from ..model.readback import BodyArrays, Built, DeviceState, Inventory, LogLine, MassProperties, Poses
from ..model.rows import Row
from ..model.trace import Sampling, Trace
from ..workers import messages
from ..workers.child import Child
from ..workers.interpreter import Worker
from ..workers.watchdog import Watchdog
from .interface import Placement

_JointRead = tuple[Axes, tuple[Quantity, ...]]
_SECONDS_TO_KEEP_MESHES = 5
_UNTOUCHED = "Your stage is untouched."


_Idle = list[tuple[tuple[Worker, Device | None], Child]]
_idle: ContextVar[_Idle | None] = ContextVar("idle", default=None)


@contextmanager
def reused_workers() -> Iterator[None]:
    """A context in which a closed engine's process serves the next one. Starting one takes about a second."""
    idle: _Idle = []
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        for _, child in idle:
            child.end(0)


class RemoteEngine:
    is_isolated: ClassVar[bool] = True

    def __init__(self, worker: Worker, device: Device | None = None) -> None:
        """Returns at once. Call `start` next. A process stays with the device that it was first asked for."""
        self._kind, idle = (worker, device), _idle.get() or []
        self._ended: str | None = None
        self._pose_paths: tuple[str, ...] = ()
        # A control loop reads the same joints after every step. So those reads go with the next request for steps.
        self._asked: set[_JointRead] = set()
        self._answered: dict[_JointRead, list[Array]] = {}
        self._patience = worker.patience
        self._seconds_to_close, self._is_handed_on = 0, False
        self._watchdog: Watchdog | None = None
        try:
            place = next((place for place, (kind, _) in enumerate(idle) if kind == self._kind), None)
            self._child = Child("engine.worker", worker) if place is None else idle.pop(place)[1]
        except OSError as error:
            raise EngineError(
                f"{error.filename} cannot be started: {error.strerror}. Name another interpreter."
            ) from None
        self.process = self._child.process

    def start(self, placement: Placement) -> None:
        pid = self._call("start", placement)
        self._seconds_to_close = _SECONDS_TO_KEEP_MESHES if placement.meshes else 0  # it has nothing else to save
        if self._patience:
            cause = f"it gave no answer and did no work for {self._patience:g} s, and was stopped. {_UNTOUCHED}"
            self._watchdog = Watchdog(pid, self._patience, partial(self.abort, cause))

    def apply(self, changes: ChangeSet) -> Outcome:
        self._answered = {}
        outcome: Outcome = self._call("apply", changes)
        return outcome

    def step(self, substeps: Sequence[int], dt: float, orders: Sequence[Orders] = ()) -> int:
        reads, self._asked, self._answered = list(self._asked), set(), {}
        taken, answers = self._call("step_and_read", (substeps, dt, orders), reads)
        self._answered = dict(zip(reads, answers, strict=True))
        return int(taken)

    def command(self, orders: Orders) -> None:
        self._answered = {}
        self._call("command", orders)

    def actuate(self, actuators: Sequence[Actuator]) -> None:
        self._call("actuate", actuators)

    def robots(self) -> list[BuiltRobot]:
        return list(self._call("robots"))

    def joint_values(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        self._asked.add(read := (axes, quantities))
        return self._answered.get(read) or list(self._call("joint_values", *read))

    def dynamics(self, keys: tuple[str, ...], which: Dynamics) -> Array:
        return np.array(self._call("dynamics", keys, which))

    def centres_of_mass(self, links: tuple[str, ...]) -> Array:
        return np.array(self._call("centres_of_mass", links))

    def engine_contacts(self, path: str | None) -> list[EngineContact]:
        return list(self._call("engine_contacts", path))

    def mass_properties(self, bodies: tuple[str, ...]) -> dict[str, MassProperties]:
        return dict(self._call("mass_properties", bodies))

    def wireframes(self, scene: ChangeSet, bodies: Mapping[str, str]) -> dict[str, Array]:
        return dict(self._call("wireframes", scene, dict(bodies)))

    def start_trace(self, sampling: Sampling) -> None:
        self._call("start_trace", sampling)

    def take_trace(self, ends: bool = True) -> Trace:
        trace: Trace = self._call("take_trace", ends)
        return trace

    def recent_trace(self, axes: Axes) -> Trace:
        trace: Trace = self._call("recent_trace", axes)
        return trace

    def device_state(self) -> DeviceState:
        state: DeviceState = self._call("device_state")
        return state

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

    def abort(self, cause: str = "it was stopped") -> None:
        self._ended = self._ended or cause
        if not self._is_handed_on:
            self.process.kill()

    def close(self) -> None:
        if (idle := _idle.get()) is not None and self._ended is None:
            with suppress(EngineError):
                self._call("close")
                idle.append((self._kind, self._child))
                self._is_handed_on = True
        self._end("it was closed")

    def _call(self, method: str, *arguments: object) -> Any:
        if self._ended is None:
            if self._watchdog:
                self._watchdog.asked()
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
                if self._watchdog:
                    self._watchdog.answered()
        raise EngineError(f"The engine's process has ended: {self._ended}")

    def _cause_of_death(self) -> str:
        return "\n".join([f"it {self._child.cause_of_death()}. {_UNTOUCHED}", *self._child.last_lines(8)])

    def _end(self, cause: str) -> None:
        self._ended = self._ended or cause
        if self._watchdog:
            self._watchdog.end()
        if not self._is_handed_on:
            self._child.end(self._seconds_to_close)

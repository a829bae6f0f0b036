"""The engine in this process: a store, and a physics backend that reads it."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, ClassVar

from ..model.actuators import Actuator
from ..model.cells import Array
from ..model.changeset import Carry, ChangeSet, Ordinal, Outcome, Quantity
from ..model.contact import EngineContact
from ..model.control import Axes, BuiltRobot, Dynamics, Orders
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.readback import BodyArrays, Built, DeviceState, Inventory, LogLine, MassProperties, Poses
from ..model.rows import Row
from ..model.trace import Sampling, Trace
from .interface import Placement
from .physx import robots, runtime
from .physx.actuators import Actuators
from .physx.backend import PhysxBackend
from .physx.prim_values import read_mass_properties, version
from .physx.state import State
from .physx.wireframes import read_wireframes
from .store.read import read_rows
from .store.write import Store

_NO_ORDERS = Orders()
_SECONDS_OF_STEPPING = 0.1  # after which the caller gets a turn, to see to Ctrl-C


class LocalEngine:
    is_isolated: ClassVar[bool] = False

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._is_under_way = False  # until a step, every state is the authored one
        self._unfinished: tuple[ChangeSet, State] | None = None
        with _Reported("start"):
            started = runtime.start(placement)
            self.store = Store()
        self.backend = PhysxBackend(started, self.store.stage, self.store.names, self.store.path_of)

    def lend_physx(self) -> Any:
        """The PhysX instance, for a user who may write state to it."""
        self._is_under_way = True
        self.backend.bindings.disable()  # they would not outlive what the user rebuilds
        return self.backend.physx

    def apply(self, changes: ChangeSet) -> Outcome:
        with self._doing("load the stage"):
            self.backend.withdraw_efforts()
            if changes.restart or changes.reattach:
                self.backend.recent.stop()
            if changes.restart and self.backend.actuators:
                self.backend.actuators.restart()
            if changes.needs_threads is not None:
                self.backend.needs_threads = changes.needs_threads
            if sensors := self.backend.sensors:
                (sensors.restart if changes.restart else sensors.look)()
            # A failed expectation ends in a re-attach, which needs everything's state.
            carry = replace(changes.carry, paths=None) if changes.expectations else changes.carry
            if self.backend.is_attached and self._is_under_way:
                return self._carry_out(changes, self.backend.capture(carry))
            if changes.reattach or changes.rebuilds_joints or not self.backend.is_attached:
                # Joints that are built in place are solved in another order than a fresh start's, and need a step.
                return self._carry_out(replace(changes, reattach=True), State())
            rebuilt = [path for ordinal in changes.ordinals for path in ordinal.deleted_rows]
            return self._carry_out(changes, self.backend.capture(carry).at_the_start(rebuilt))

    def step(self, substeps: Sequence[int], dt: float, orders: Sequence[Orders] = ()) -> int:
        with self._doing("step"):
            if not self.backend.is_attached:
                raise EngineError("ovphysx could not load the stage after the last edit. Undo that edit.")
            self._is_under_way = True
            taken, deadline = 0, time.monotonic() + _SECONDS_OF_STEPPING
            while taken < len(substeps) and (not taken or time.monotonic() < deadline):
                given = orders[taken] if orders else _NO_ORDERS
                self.backend.step(dt, substeps[taken], given, is_last=taken + 1 == len(substeps))
                taken += 1
        return taken

    def command(self, orders: Orders) -> None:
        with self._doing("command the joints"):
            self._is_under_way |= orders.writes_state
            self.backend.command(orders)

    def actuate(self, actuators: Sequence[Actuator]) -> None:
        self.backend.actuators = Actuators(self.backend.joints, actuators)

    def robots(self) -> list[BuiltRobot]:
        with self._doing("list the articulations"):
            return robots.built_robots(self.backend.objects)

    def joint_values(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        with self._doing("read the joints"):
            if Quantity.APPLIED_EFFORT in quantities:
                self.backend.withdraw_efforts()
            return self.backend.joints.read(axes, quantities)

    def dynamics(self, keys: tuple[str, ...], which: Dynamics) -> Array:
        with self._doing("read the articulations"):
            return robots.dynamics(self.backend.objects, keys, which)

    def centres_of_mass(self, links: tuple[str, ...]) -> Array:
        with self._doing("read the links"):
            return robots.centres_of_mass(self.backend.objects, links)

    def engine_contacts(self, path: str | None) -> list[EngineContact]:
        with self._doing("read contacts"):
            return self.backend.sensors.engine_contacts(path) if self.backend.sensors else []

    def mass_properties(self, bodies: tuple[str, ...]) -> dict[str, MassProperties]:
        with self._doing("read the masses"):
            return read_mass_properties(self.backend.objects, bodies)

    def wireframes(self, scene: ChangeSet, bodies: Mapping[str, str]) -> dict[str, Array]:
        # ovphysx draws only in a step, and any step would change this simulation.
        with closing(LocalEngine(self._placement._replace(contacts=False))) as other, _Reported("draw the shapes"):
            other.apply(scene)
            return read_wireframes(other.backend.objects, other.backend.physx, bodies)

    def start_trace(self, sampling: Sampling) -> None:
        with self._doing("start a trace"):
            self.backend.withdraw_efforts()
            self.backend.recorder = self.backend.new_recorder(sampling)

    def take_trace(self, ends: bool = True) -> Trace:
        recorder = self.backend.recorder
        if ends:
            self.backend.recorder = None
        if recorder is None:
            raise EngineError("That trace is over: it was finished, or a later one has taken its place.")
        return recorder.trace()

    def recent_trace(self, axes: Axes) -> Trace:
        with self._doing("sample the last steps"):
            self.backend.withdraw_efforts()
            return self.backend.recent.trace(axes)

    def device_state(self) -> DeviceState:
        return self.backend.device_state()

    def version(self) -> str:
        return version()

    def poses(self) -> Poses:
        with self._doing("read poses"):
            return self.backend.objects.poses()

    def arrays(self, on_device: bool) -> BodyArrays:
        with self._doing("read poses and velocities"):
            return self.backend.objects.arrays(on_device)

    def built(self) -> Built:
        with self._doing("list what it built"):
            return self.backend.objects.built()

    def rows(self, path: str | None = None) -> dict[str, Row]:
        with self._doing("read the rows back"):
            return read_rows(self.store.stage, self.store.ordinal, path)

    def values(self, path: str) -> dict[str, Any]:
        with self._doing(f"read {path}"):
            self.backend.withdraw_efforts()
            return self.backend.values(path)

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        with self._doing("list what it built"):
            return self.backend.inventory(paths)

    def take_log(self) -> list[LogLine]:
        return self.backend.take_log()

    def abort(self) -> None:
        """Native code in this process cannot be stopped."""

    def close(self) -> None:
        self._unfinished = None
        with self._doing("close"):
            self.backend.detach()
            self.store.close()
            self.backend.destroy()

    def _doing(self, what: str) -> "_Reported":
        """The context of all work. A class, since a generator's cost would show in a control loop."""
        self.backend.listen()
        if self._unfinished:
            with _Reported("load the stage", self._give_up):
                self._finish(*self._unfinished)
        return _Reported(what, self._give_up)

    def _give_up(self) -> None:
        self._unfinished = None  # it would fail again

    def _carry_out(self, changes: ChangeSet, saved: State) -> Outcome:
        backend = self.backend
        self._unfinished = (changes, saved)
        if changes.restart:
            self._is_under_way = False
        if changes.reattach:
            backend.detach()
        for ordinal in changes.ordinals:
            self._commit(ordinal)
        if backend.is_attached and (joints := backend.plain_joints(changes.anchor_writes)):
            self._commit(Ordinal(groups=[changes.anchor_writes[joint] for joint in joints]))
        was_running = backend.is_attached
        if not was_running:
            backend.attach(self.store.ordinal)
        # The state that the user set must be read before any is written back. All else only shows after that.
        is_confirmed = backend.confirms_state(changes.expectations)
        outcome = backend.restore(saved, changes, was_running=was_running) if is_confirmed else None
        if outcome is None or not backend.confirms_properties(changes.expectations):
            again = ChangeSet(reattach=True, carry=replace(changes.carry, paths=None), wake=changes.wake)
            return replace(self._carry_out(again, saved), unconfirmed=True)
        self._unfinished = None
        return replace(outcome, ordinal=self.store.ordinal)

    def _finish(self, changes: ChangeSet, saved: State) -> None:
        """Completes a change that an exception cut short. All of it can be done twice, if it ends in an attach."""
        if self.backend.is_attached and self._is_under_way and not changes.reattach:
            bystanders = self.backend.capture(Carry(paths=None, afresh=changes.carry.afresh))
            saved = bystanders.overlaid_with(saved)
        changes = replace(changes, reattach=True, carry=replace(changes.carry, paths=None), expectations=())
        self._unfinished = (changes, saved)
        self.backend.is_attached = True  # nobody knows whether an attach or a detach got through
        with suppress(RuntimeError):
            self.backend.detach()
        self._carry_out(changes, saved)

    def _commit(self, changes: Ordinal) -> None:
        self.store.commit(changes)
        self.backend.drain(changes, self.store.ordinal)


class _Reported:
    """A context that turns ovstage's and ovphysx's errors into ours."""

    def __init__(self, what: str, on_error: Callable[[], None] = lambda: None) -> None:
        self._what, self._on_error = what, on_error

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, RuntimeError):  # the base of theirs, and of EngineError
            self._on_error()
            if not isinstance(error, OvstagePhysicsError):
                raise EngineError(f"ovphysx could not {self._what}: {error}") from error

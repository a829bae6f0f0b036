"""ovphysx, attached to a store: it takes in what is sealed there, steps, and reads back."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ovphysx.types import SimObjectType

from ...contract import gpu_buffers
from ...model.changeset import Carry, ChangeSet, Expectation, Ordinal, Outcome, Quantity
from ...model.control import COMMANDS, GAINS, Orders
from ...model.errors import EngineError
from ...model.options import Device
from ...model.readback import DeviceState, Inventory, LogLine
from . import expectations, robots, runtime, state
from .actuators import Actuators
from .bindings import Bindings
from .contact_sensors import ContactSensors
from .inventory import read_inventory
from .joints import Joints
from .objects import Objects
from .prim_values import read_values
from .pushes import apply_pushes
from .recorder import RecentSteps, Recorder
from .sleepers import Sleepers

if TYPE_CHECKING:
    import ovstage

_MASS_COLUMNS = frozenset(
    f"physics:{name}" for name in "mass density centerOfMass diagonalInertia principalAxes".split()
)


class PhysxBackend:
    """One PhysX instance. It knows the store only as an opaque stage, its dictionary and its ordinals."""

    def __init__(
        self,
        started: runtime.Runtime,
        stage: "ovstage.Stage",
        dictionary: "ovstage.PathDictionary",
        path_of: Callable[[int], str],
    ) -> None:
        self.physx, self.device, self._placement, self._native_log, self._fallback = started
        self._shortfalls: dict[str, int] = {}
        self.needs_threads, self._threads = False, 0
        self._stage = stage
        self._log: deque[LogLine] = deque(maxlen=10_000)
        self.objects = Objects(self.physx, dictionary, path_of)
        self.bindings = Bindings(self.physx, self.objects, is_enabled=self.device is Device.CPU)
        self.joints = Joints(self.objects, self.bindings)
        self.sensors = ContactSensors(self.objects) if self._placement.contacts else None
        self.recorder: Recorder | None = None
        self.new_recorder = partial(Recorder, self.objects, self.bindings, self.joints, self.sensors)
        self.recent = RecentSteps(self.new_recorder)
        self.actuators: Actuators | None = None
        self.is_attached = self._has_attached = False
        self._sleepers = Sleepers(self.objects)
        # Once it has stepped, ovphysx works masses out as a step begins.
        self._has_stepped = self._is_mass_outdated = False

    def listen(self) -> None:
        """Claims the process's log. Call it before any work."""
        self._native_log.listen()

    def attach(self, ordinal: int) -> None:
        self._forget()
        self._has_stepped = self._is_mass_outdated = False
        self._shortfalls = {}  # the buffers are made anew
        self._threads = runtime.choose_threads(self._placement, self.needs_threads)
        try:
            with runtime.coarse_timers():
                self.physx.wait_task(self.physx.attach_ovstage(self._stage, read_ordinal=ordinal))
        except RuntimeError as error:
            raise EngineError(runtime.why_not_attached(error, self._native_log.take())) from error
        self.is_attached = True
        self._gather_log()
        if not self._has_attached:
            self._has_attached = True
            runtime.note_cooking(self._log)
        if self.device is Device.GPU and self._placement.direct:
            self.physx.warmup()  # device buffers can be neither read nor written before it
            if self.objects.poses().paths and not self.objects.is_on_device:
                self._leave_gpu("its poses are in host memory")
        if self.sensors and self.device is Device.GPU:
            self.sensors.has_events = False if self._placement.direct else None

    def detach(self) -> None:
        if self.is_attached:
            self.is_attached = False
            self.bindings.forget()
            self.objects.close()
            self.physx.wait_task(self.physx.detach_ovstage())

    def drain(self, changes: Ordinal, ordinal: int) -> None:
        """Takes in changes that the store has just sealed at that ordinal."""
        self._sleepers.note(changes)
        self.bindings.note(changes)
        written = (write.name for group in changes.groups for write in group.writes)
        self._is_mass_outdated |= self._has_stepped and not _MASS_COLUMNS.isdisjoint(written)
        self._forget()
        if self.is_attached:
            self.physx.wait_task(self.physx.update_from_ovstage(ordinal, ordinal))

    def step(self, dt: float, count: int, orders: Orders, *, is_last: bool) -> None:
        """`is_last` says that the caller may ask for contacts next."""
        if self.objects.keeps_too_much:
            self.withdraw_efforts()
            self._forget()
        self.command(orders, takes_steps=count > 0)
        sensors = None if self.recorder and self.recorder.is_rollout else self.sensors
        if sensors and count and is_last:
            sensors.note_poses()
        for _ in range(count):
            if self.recorder and self.recorder.has_halted:
                break
            if orders.pushes:
                apply_pushes(self.objects, orders.pushes)
            if self.actuators:
                self.actuators.act()
            self.physx.step_sync(dt)
            self.bindings.has_stepped = True
            if self.actuators and (self.recorder or self.recent.recorder):
                self.actuators.withdraw()
            if sensors:
                sensors.stepped(dt)
            if self.recorder:
                self.recorder.stepped(dt)
            self.recent.stepped(dt)
        if count:
            self._has_stepped, self._is_mass_outdated = True, False
        if self.device is Device.GPU:
            self._gather_log()

    def command(self, orders: Orders, *, takes_steps: bool = False) -> None:
        if self.actuators and any(command.quantity is Quantity.APPLIED_EFFORT for command in orders.commands):
            self.withdraw_efforts()
        if orders.roots:
            robots.write_roots(self.objects, orders.roots)
        if orders.bodies:
            state.write_bodies(self.objects, orders.bodies)
        for command in orders.commands:
            self.joints.write(command)
            if command.quantity is Quantity.JOINT_POSITION:
                self.objects.update_links(command.axes)
        if self.actuators:
            self.actuators.written(orders.commands)
        for recorder in filter(None, (self.recorder, self.recent.recorder)):
            recorder.ordered(orders, takes_steps=takes_steps)
            gives_drive = any(command.quantity in GAINS for command in orders.commands)
            recorder.written(COMMANDS if gives_drive else (command.quantity for command in orders.commands))

    def withdraw_efforts(self) -> None:
        """The actuators' efforts stand where those that were sent are kept. Call it before those are read."""
        if self.actuators and self.is_attached:
            self.actuators.withdraw()

    def capture(self, carry: Carry) -> state.State:
        return state.capture(self.objects, carry)

    def restore(self, saved: state.State, changes: ChangeSet, *, was_running: bool) -> Outcome:
        """Writes the carried state back to what has been built, and wakes the bodies that the changes affect."""
        self._sleepers.locate()
        if was_running and changes.rebuilds_articulation:
            state.restore(self.objects, saved, changes.carry, joints=False)
            state.take_a_tiny_step(self.objects, self.physx)  # until one has run, the new joints have no state
        followers = state.restore(self.objects, saved, changes.carry)
        may_displace = changes.reattach or changes.rebuilds_articulation
        displaced = state.displaced_links(self.objects, saved, changes.carry) if may_displace else ()
        self._sleepers.wake(changes.wake)
        return Outcome(followers=followers, displaced=displaced)

    def confirms_state(self, expected: Sequence[Expectation]) -> bool:
        return all(
            expectations.holds(self.objects, expectation)
            for expectation in expected
            if expectation.quantity in expectations.STATE
        )

    def confirms_properties(self, expected: Sequence[Expectation]) -> bool:
        wanted = (expectation for expectation in expected if expectation.quantity not in expectations.STATE)
        unconfirmed = [expectation for expectation in wanted if not expectations.holds(self.objects, expectation)]
        if any(expectation.quantity is Quantity.MASS for expectation in unconfirmed):
            state.take_a_tiny_step(self.objects, self.physx)
        return all(expectations.holds(self.objects, expectation) for expectation in unconfirmed)

    def plain_joints(self, among: Collection[str]) -> list[str]:
        """The joints that are built outside any articulation."""
        found = self.objects.read(SimObjectType.JOINT, ["physxPointer"], among)["physxPointer"]
        return [joint for joint in found if joint in among]

    def values(self, path: str) -> dict[str, Any]:
        values = read_values(self.objects, path)
        return values | {"mass_follows_at_next_step": True} if self._is_mass_outdated and "mass" in values else values

    def inventory(self, paths: Collection[str] | None) -> Inventory:
        return read_inventory(self.objects, paths)

    def device_state(self) -> DeviceState:
        self._gather_log()
        is_direct = self.device is Device.GPU and self._placement.direct
        return DeviceState(self.device, is_direct, self._fallback, dict(self._shortfalls), self._threads)

    def take_log(self) -> list[LogLine]:
        self._gather_log()
        return [self._log.popleft() for _ in range(len(self._log))]

    def destroy(self) -> None:
        self.bindings.forget()
        self.objects.close()
        runtime.stop(self.physx)

    def _forget(self) -> None:
        self.bindings.forget()
        self.objects.forget()
        self.joints.forget()
        for recorder in filter(None, (self.recorder, self.recent.recorder)):
            recorder.written()
        if self.actuators:
            self.actuators.forget()

    def _gather_log(self) -> None:
        for line in self._native_log.take():
            is_fallback = runtime.is_fallback(line)
            if is_fallback and self.device is Device.CPU:
                continue  # every scene asks for the GPU by default, so on the CPU this is no news
            self._log.append(line)
            if is_fallback:
                self._leave_gpu(line.text)
            elif shortfall := gpu_buffers.shortfall(line.text):
                column, size = shortfall
                self._shortfalls[column] = max(size, self._shortfalls.get(column, 0))

    def _leave_gpu(self, reason: str) -> None:
        self.device = Device.CPU
        self._fallback = runtime.fall_back(self._placement, reason)

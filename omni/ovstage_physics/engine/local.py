"""The engine, in this process."""

import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, ClassVar

from ovphysx.types import SimObjectType

from ..model.changeset import Carry, ChangeSet, Ordinal, Outcome
from ..model.errors import DeviceError, EngineError, OvstagePhysicsError
from ..model.options import Device
from ..model.readback import BodyArrays, Built, Inventory, LogLine, Poses
from ..model.rows import Row
from .interface import Placement
from .physx import runtime, state
from .physx.inventory import read_inventory
from .physx.log import EngineLog
from .physx.objects import Objects
from .physx.prim_values import read_values, version
from .physx.sleepers import Sleepers
from .store.read import read_rows
from .store.write import Store

_SECONDS_OF_STEPPING = 0.1  # after which the caller gets a turn, to see to Ctrl-C


class LocalEngine:
    is_isolated: ClassVar[bool] = False

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._attached = False
        self._is_under_way = False  # until a step, every state is the authored one
        self._unfinished: tuple[ChangeSet, state.State] | None = None
        self._native_log = EngineLog()
        self._log: deque[LogLine] = deque(maxlen=10_000)
        with self._doing("start"):
            self._physx, self._device = runtime.start(placement)
            self.store = Store()
        self._objects = Objects(self._physx, self.store.names)
        self._sleepers = Sleepers(self._objects)

    def lend_physx(self) -> Any:
        """The PhysX instance, for a user who may write state to it."""
        self._is_under_way = True
        return self._physx

    def apply(self, changes: ChangeSet) -> Outcome:
        with self._doing("load the stage"):
            # A failed expectation ends in a re-attach, which needs everything's state.
            carry = replace(changes.carry, paths=None) if changes.expectations else changes.carry
            if self._attached and self._is_under_way:
                return self._carry_out(changes, state.capture(self._objects, carry))
            if changes.reattach or changes.rebuilds_joints or not self._attached:
                # Joints that are built in place are solved in another order than a fresh start's, and need a step.
                return self._carry_out(replace(changes, reattach=True), state.State())
            rebuilt = [path for ordinal in changes.ordinals for path in ordinal.deleted_rows]
            return self._carry_out(changes, state.capture(self._objects, carry).at_the_start(rebuilt))

    def step(self, count: int, dt: float, substeps: int = 1) -> int:
        with self._doing("step"):
            if not self._attached:
                raise EngineError("ovphysx could not load the stage after the last edit. Undo that edit.")
            self._is_under_way = True
            taken, deadline = 0, time.monotonic() + _SECONDS_OF_STEPPING
            while taken < count and (not taken or time.monotonic() < deadline):
                for _ in range(substeps):
                    self._physx.step_sync(dt)
                taken += 1
        if self._device is Device.GPU:
            self._gather_log()
        return taken

    def device(self) -> Device:
        return self._device

    def version(self) -> str:
        return version()

    def poses(self) -> Poses:
        with self._doing("read poses"):
            return self._objects.poses()

    def arrays(self, on_device: bool) -> BodyArrays:
        with self._doing("read poses and velocities"):
            return self._objects.arrays(on_device)

    def built(self) -> Built:
        with self._doing("list what it built"):
            return self._objects.built()

    def rows(self, path: str | None = None) -> dict[str, Row]:
        with self._doing("read the rows back"):
            return read_rows(self.store.stage, self.store.ordinal, path)

    def values(self, path: str) -> dict[str, Any]:
        with self._doing(f"read {path}"):
            return read_values(self._physx, self.store.names, path)

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        with self._doing("list what it built"):
            return read_inventory(self._objects, paths)

    def take_log(self) -> list[LogLine]:
        self._gather_log()
        return [self._log.popleft() for _ in range(len(self._log))]

    def close(self) -> None:
        self._unfinished = None
        with self._doing("close"):
            self._detach()
            self.store.close()
            self._physx.destroy()

    @contextmanager
    def _doing(self, what: str) -> Iterator[None]:
        try:
            self._native_log.listen()
            if self._unfinished:
                self._finish(*self._unfinished)
            yield
        except RuntimeError as error:  # the base of ovstage's and ovphysx's own errors, and of EngineError
            self._unfinished = None  # it would fail again
            if isinstance(error, OvstagePhysicsError):
                raise
            raise EngineError(f"ovphysx could not {what}: {error}") from error

    def _carry_out(self, changes: ChangeSet, saved: state.State) -> Outcome:
        self._unfinished = (changes, saved)
        if changes.restart:
            self._is_under_way = False
        if changes.reattach:
            self._detach()
        for ordinal in changes.ordinals:
            self._commit(ordinal)
        if changes.anchor_writes and self._attached:
            self._refresh_anchors(changes)
        unconfirmed = not all(state.holds(self._objects, each) for each in changes.expectations)
        if unconfirmed:
            self._detach()
        carry = replace(changes.carry, paths=None) if unconfirmed else changes.carry
        is_running = self._attached
        if not is_running:
            self._attach()
        self._sleepers.locate()
        if is_running and changes.rebuilds_articulation:
            state.restore(self._objects, saved, carry, joints=False)
            state.prime_articulations(self._objects, self._physx)
        followers = state.restore(self._objects, saved, carry)
        may_displace = changes.reattach or changes.rebuilds_articulation
        displaced = state.displaced_links(self._objects, saved, carry) if may_displace else ()
        self._sleepers.wake(changes.wake)
        self._unfinished = None
        return Outcome(unconfirmed, followers, self.store.ordinal, displaced)

    def _finish(self, changes: ChangeSet, saved: state.State) -> None:
        """Completes a change that an exception cut short. All of it can be done twice, if it ends in an attach."""
        if self._attached and self._is_under_way and not changes.reattach:
            bystanders = state.capture(self._objects, Carry(paths=None, afresh=changes.carry.afresh))
            saved = bystanders.overlaid_with(saved)
        changes = replace(changes, reattach=True, carry=replace(changes.carry, paths=None), expectations=())
        self._unfinished = (changes, saved)
        self._attached = True  # nobody knows whether an attach or a detach got through
        with suppress(RuntimeError):
            self._detach()
        self._carry_out(changes, saved)

    def _refresh_anchors(self, changes: ChangeSet) -> None:
        writes = changes.anchor_writes
        if plain_joints := self._objects.read(SimObjectType.JOINT, ["physxPointer"], writes)["physxPointer"]:
            self._commit(Ordinal(batches=[writes[joint] for joint in plain_joints if joint in writes]))

    def _commit(self, ordinal: Ordinal) -> None:
        self.store.commit(ordinal)
        self._sleepers.note(ordinal)
        self._objects.forget()
        if self._attached:
            self._physx.wait_task(self._physx.update_from_ovstage(self.store.ordinal, self.store.ordinal))

    def _attach(self) -> None:
        self._objects.forget()
        try:
            self._physx.wait_task(self._physx.attach_ovstage(self.store.stage, read_ordinal=self.store.ordinal))
        except RuntimeError as error:
            raise EngineError(runtime.why_not_attached(error, self._native_log.take())) from error
        self._attached = True
        self._gather_log()
        if self._device is Device.GPU and self._placement.direct:
            self._physx.warmup()  # device buffers can be neither read nor written before it
            if self._objects.poses().paths and not self._objects.poses_on_gpu:
                self._leave_gpu("its poses are in host memory")

    def _detach(self) -> None:
        if self._attached:
            self._attached = False
            self._physx.wait_task(self._physx.detach_ovstage())

    def _gather_log(self) -> None:
        for line in self._native_log.take():
            is_fallback = runtime.is_fallback(line)
            if is_fallback and self._device is Device.CPU:
                continue  # every scene asks for the GPU by default, so on the CPU this is no news
            self._log.append(line)
            if is_fallback:
                self._leave_gpu(line.text)

    def _leave_gpu(self, reason: str) -> None:
        self._device = Device.CPU
        if self._placement.device is Device.GPU:
            raise DeviceError(
                f"The GPU was asked for, but ovphysx is on the CPU ({reason}). Use the device cpu or auto."
            )

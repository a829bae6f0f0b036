"""The engine, in this process."""

from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..model.changeset import Carry, ChangeSet, Ordinal, Outcome
from ..model.errors import DeviceError, EngineError, OvstagePhysicsError
from ..model.inventory import Inventory
from ..model.options import Device
from ..model.readback import BodyArrays, Built, LogLine, Poses
from ..model.rows import Row
from . import log, runtime, state
from .columns import read_rows
from .interface import Placement
from .inventory import read_inventory
from .objects import Objects
from .sleepers import Sleepers
from .store import Store
from .values import read_values


@contextmanager
def _doing(what: str) -> Iterator[None]:
    try:
        yield
    except OvstagePhysicsError:
        raise
    except RuntimeError as error:  # the base of ovstage's and ovphysx's own errors
        raise EngineError(f"ovphysx could not {what}: {error}") from error


class LocalEngine:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._attached = False
        self._log: deque[LogLine] = deque(maxlen=10_000)
        with _doing("start"):
            self.physx, self._device = runtime.start(placement)
            self.store = Store()
        self._objects = Objects(self.physx, self.store.names)
        self._sleepers = Sleepers(self._objects)

    def apply(self, changes: ChangeSet) -> Outcome:
        with _doing("load the stage"):
            # A failed expectation ends in a re-attach, which needs everything's state.
            carry = replace(changes.carry, paths=None) if changes.expectations else changes.carry
            saved = state.capture(self._objects, carry if self._attached else Carry())
            if changes.reattach:
                self._detach()
            for ordinal in changes.ordinals:
                self._commit(ordinal)
            unconfirmed = not all(state.holds(self._objects, each) for each in changes.expectations)
            if unconfirmed:
                self._detach()
            elif changes.expectations:
                carry = changes.carry
            is_running = self._attached
            if not is_running:
                self._attach()
            self._sleepers.locate()
            if is_running and changes.rebuilds_articulation:
                state.restore(self._objects, saved, carry, joints=False)
                state.prime_articulations(self._objects, self.physx)
            followers = state.restore(self._objects, saved, carry)
            self._sleepers.wake(changes.wake)
        return Outcome(unconfirmed, followers, self.store.ordinal)

    def step(self, count: int, dt: float) -> None:
        if not self._attached:
            raise EngineError("ovphysx could not load the stage after the last edit. Undo that edit.")
        with _doing("step"):
            for _ in range(count):
                self.physx.step_sync(dt)
        if self._device is Device.GPU:
            self._gather_log()

    def device(self) -> Device:
        return self._device

    def poses(self) -> Poses:
        with _doing("read poses"):
            return self._objects.poses()

    def arrays(self, on_device: bool) -> BodyArrays:
        with _doing("read poses and velocities"):
            return self._objects.arrays(on_device)

    def built(self) -> Built:
        with _doing("list what it built"):
            return self._objects.built()

    def rows(self, path: str | None = None) -> dict[str, Row]:
        with _doing("read the rows back"):
            return read_rows(self.store.stage, self.store.ordinal, path)

    def values(self, path: str) -> dict[str, Any]:
        with _doing(f"read {path}"):
            return read_values(self.physx, self.store.names, path)

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        with _doing("list what it built"):
            return read_inventory(self._objects, paths)

    def take_log(self) -> list[LogLine]:
        self._gather_log()
        return [self._log.popleft() for _ in range(len(self._log))]

    def close(self) -> None:
        with _doing("close"):
            self._detach()
            log.take()  # or the next engine would take these lines for its own
            self.store.close()
            self.physx.destroy()

    def _commit(self, ordinal: Ordinal) -> None:
        self.store.commit(ordinal)
        self._sleepers.note(ordinal)
        self._objects.forget()
        if self._attached:
            self.physx.wait_task(self.physx.update_from_ovstage(self.store.ordinal, self.store.ordinal))

    def _attach(self) -> None:
        self._objects.forget()
        try:
            self.physx.wait_task(self.physx.attach_ovstage(self.store.stage, read_ordinal=self.store.ordinal))
        except RuntimeError as error:
            raise EngineError(runtime.why_not_attached(log.take())) from error
        self._attached = True
        self._gather_log()
        if self._device is Device.GPU and self._placement.direct:
            self.physx.warmup()  # device buffers can be neither read nor written before it
            if self._objects.poses().paths and not self._objects.poses_on_gpu:
                self._leave_gpu("its poses are in host memory")

    def _detach(self) -> None:
        if self._attached:
            self._attached = False
            self.physx.wait_task(self.physx.detach_ovstage())

    def _gather_log(self) -> None:
        for line in log.take():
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

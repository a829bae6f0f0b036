"""Reading the engine for a panel, which must not wait for it."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ..engine.interface import Engine
from ..model.cells import Array
from ..model.changeset import ChangeSet, Quantity
from ..model.contact import EngineContact
from ..model.control import Axes, BuiltRobot, Dynamics
from ..model.errors import OvstagePhysicsError
from ..model.readback import DeviceState, Inventory, MassProperties, Poses
from ..model.trace import Trace

Value = TypeVar("Value")
_SECONDS_TO_WAIT = 0.03


class BusyError(OvstagePhysicsError):
    """There is no answer yet. Ask again in a later frame."""


class NonBlockingReads:
    """An engine's `Readings`, made on the thread that does all its work."""

    def __init__(self, engine: Engine, thread: Executor) -> None:
        self._engine, self._thread = engine, thread
        self._pending: dict[Hashable, Future[Any]] = {}
        self._latest: Future[Any] | None = None
        self._is_nonblocking = False

    @contextmanager
    def without_blocking(self) -> Iterator[None]:
        """Here, a read that takes over 30 ms raises BusyError. It goes on, and a later call gets its result."""
        self._is_nonblocking = True
        try:
            yield
        finally:
            self._is_nonblocking = False

    @property
    def is_waiting(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def forget(self) -> None:
        """Drops the kept results. Call it once they have been used, or an edit has outdated them."""
        self._pending.clear()

    def device_state(self) -> DeviceState:
        return self._read("device", self._engine.device_state)

    def version(self) -> str:
        return self._read("version", self._engine.version)

    def poses(self) -> Poses:
        return self._read("poses", self._engine.poses)

    def values(self, path: str) -> dict[str, Any]:
        return self._read(("values", path), partial(self._engine.values, path))

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        key = ("inventory", None if paths is None else frozenset(paths))
        return self._read(key, partial(self._engine.inventory, paths))

    def robots(self) -> list[BuiltRobot]:
        return self._read("robots", self._engine.robots)

    def joint_values(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        return self._read((axes, quantities), partial(self._engine.joint_values, axes, quantities))

    def dynamics(self, keys: tuple[str, ...], which: Dynamics) -> Array:
        return self._read((keys, which), partial(self._engine.dynamics, keys, which))

    def engine_contacts(self, path: str | None) -> list[EngineContact]:
        return self._read(("engine_contacts", path), partial(self._engine.engine_contacts, path))

    def recent_trace(self, axes: Axes) -> Trace:
        return self._read(("recent_trace", axes), partial(self._engine.recent_trace, axes))

    def mass_properties(self, bodies: tuple[str, ...]) -> dict[str, MassProperties]:
        return self._read(("masses", bodies), partial(self._engine.mass_properties, bodies))

    def wireframes(self, scene: ChangeSet, bodies: Mapping[str, str]) -> dict[str, Array]:
        return self._read(("wireframes", *bodies), partial(self._engine.wireframes, scene, bodies))

    def _read(self, key: Hashable, read: Callable[[], Value]) -> Value:
        if not self._is_nonblocking:
            return self._thread.submit(read).result()
        if key not in self._pending:
            self._latest = future = self._thread.submit(read)
            if wait([future], _SECONDS_TO_WAIT).done:
                return future.result()
            self._pending[key] = future
        if not self._pending[key].done():
            raise BusyError
        value: Value = self._pending[key].result()
        return value

"""Sampling a run into a Trace, within a limit on memory."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...model.cells import Array
from ...model.changeset import Quantity
from ...model.control import COMMANDS, JOINT_STATE, Event, Orders
from ...model.trace import BODY_FIELDS, JOINT_FIELDS, Sampling, Trace
from .bindings import Bindings
from .contact_recorder import ContactRecorder
from .contact_sensors import ContactSensors
from .joints import Joints
from .objects import Objects

_RECENT, _FORGOTTEN, _EVERY_SUBSTEP = 0.1, 1.0, 1e-9  # seconds
_MEASURED = (*JOINT_STATE, Quantity.EFFORT)
_BYTES_OF_BOOKKEEPING = 800  # of Python's, for each sample and each event


class _Sample(NamedTuple):
    time: float
    bodies: Array  # (bodies, 13)
    joints: Array  # (quantities, axes)


class Recorder:
    """Samples now, and then at each interval. At `most_bytes` it drops every other sample, and goes on so."""

    def __init__(
        self, objects: Objects, bindings: Bindings, joints: Joints, sensors: ContactSensors | None, sampling: Sampling
    ) -> None:
        self._bindings, self._joints = bindings, joints
        self._axes, self._interval, self._origin, self._most_bytes, self.is_rollout, with_contacts = sampling
        self.has_halted = False
        self._paths = objects.arrays(on_device=False).paths
        self._contacts = ContactRecorder(objects, sensors, self._paths) if sensors and with_contacts else None
        self._samples: list[_Sample] = []
        self._events: list[Event] = []
        self._of_joints: dict[Quantity, Array] = {}
        self._written = set(COMMANDS)  # since they were last read
        self._time = 0.0
        self._sample(0.0)

    def written(self, quantities: Iterable[Quantity] = COMMANDS) -> None:
        """Call when commands may have changed."""
        self._written.update(quantity for quantity in quantities if quantity in COMMANDS)

    def ordered(self, orders: Orders, *, takes_steps: bool) -> None:
        is_pushing = bool(self._events and self._events[-1].orders.pushes)
        if orders.pushes or orders.writes_state or (is_pushing and takes_steps):
            states = [command for command in orders.commands if command.quantity in JOINT_STATE]
            self._events.append(Event(self._time, orders._replace(commands=states)))
            del self._events[: -self._most_bytes // _BYTES_OF_BOOKKEEPING]

    def stepped(self, dt: float) -> None:
        """Samples after the last step that ends within an interval. A rollout ends at the very step that blows up."""
        self._time += dt
        begun = math.floor((self._time - self._origin) / self._interval - 1e-6)
        is_due = self._time + dt - self._origin > (begun + 1 + 1e-6) * self._interval
        if is_due or (self.is_rollout and self._bindings.has_blown_up()):
            self._sample(dt)

    def trace(self) -> Trace:
        """The samples in the engine's own terms: from time zero, in degrees, and with no names for the axes."""
        samples = self._samples
        bodies = np.stack([sample.bodies for sample in samples])
        joints = np.stack([sample.joints for sample in samples], axis=1)
        return Trace(
            times=np.array([sample.time for sample in samples]),
            bodies=self._paths,
            joints=self._axes,
            axes=(),
            contacts=self._contacts.trace(bodies) if self._contacts else None,
            events=tuple(self._events),
            **dict(zip(BODY_FIELDS, np.split(bodies, (3, 7, 10), axis=2), strict=True)),
            **dict(zip(JOINT_FIELDS.values(), joints, strict=True)),
        )

    def _sample(self, dt: float) -> None:
        wanted, self._written = (*_MEASURED, *sorted(self._written)), set()
        self._of_joints.update(zip(wanted, self._joints.read(self._axes, wanted), strict=True))
        joints = np.array([self._of_joints[quantity] for quantity in JOINT_FIELDS], np.float32)
        bodies = self._bodies()
        self._samples.append(_Sample(self._time, bodies, joints))
        if self._contacts:
            self._contacts.sample(self._time, dt, bodies)
        self.has_halted = self.is_rollout and not np.isfinite(bodies).all()
        each = _BYTES_OF_BOOKKEEPING + bodies.nbytes + joints.nbytes
        while len(self._samples) > 2 and each * len(self._samples) + self._contact_bytes > self._most_bytes:
            self._samples, self._interval = self._samples[::2], 2 * self._interval
            if self._contacts:
                self._contacts.halve()

    @property
    def _contact_bytes(self) -> int:
        return self._contacts.size if self._contacts else 0

    def _bodies(self) -> Array:
        paths, values = self._bindings.bodies()
        if paths == self._paths:
            return values
        places = {path: index for index, path in enumerate(paths)}
        padded = np.vstack([values, np.full((1, values.shape[1]), np.nan, np.float32)])
        return padded[[places.get(path, -1) for path in self._paths]]


class RecentSteps:
    """Samples every substep for as long as somebody keeps asking, and holds only the last few."""

    def __init__(self, start: Callable[[Sampling], Recorder]) -> None:
        self._start = start
        self.recorder: Recorder | None = None
        self._axes: tuple[str, ...] = ()
        self._last: Trace | None = None
        self._seconds = self._unasked = 0.0

    def trace(self, axes: tuple[str, ...]) -> Trace:
        self._unasked = 0.0
        if self.recorder is None or axes != self._axes:
            self._axes, self._last = axes, None
            self._restart()
        assert self.recorder
        return self._last if self._last and self._seconds < _RECENT / 2 else self.recorder.trace()

    def stepped(self, dt: float) -> None:
        if self.recorder:
            self.recorder.stepped(dt)
            self._seconds, self._unasked = self._seconds + dt, self._unasked + dt
            if self._unasked > _FORGOTTEN:
                self.stop()
            elif self._seconds > _RECENT - dt / 2:
                self._last = self.recorder.trace()
                self._restart()

    def stop(self) -> None:
        self.recorder = None

    def _restart(self) -> None:
        self.recorder, self._seconds = self._start(Sampling(self._axes, _EVERY_SUBSTEP)), 0.0

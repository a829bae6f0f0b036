"""Sampling a run into a Trace, within a limit on memory."""

import math
from typing import NamedTuple

import numpy as np

from ...model.cells import Array
from ...model.changeset import Quantity
from ...model.readback import BodyArrays
from ...model.trace import ContactPair, ContactTrace, Sampling, Trace
from .contact_sensors import ContactSensors
from .joints import Joints
from .objects import Objects

_OF_JOINTS = (Quantity.JOINT_POSITION, Quantity.JOINT_VELOCITY, Quantity.EFFORT, Quantity.TARGET_POSITION)
_BYTES_OF_BOOKKEEPING = 800  # of Python's, for each sample


class _Sample(NamedTuple):
    time: float
    bodies: Array  # (bodies, 13)
    joints: Array  # (4, axes)
    pairs: Array  # (pairs, 4)
    contacts: Array  # (pairs, 11)

    @property
    def size(self) -> int:
        return _BYTES_OF_BOOKKEEPING + sum(
            array.nbytes for array in (self.bodies, self.joints, self.pairs, self.contacts)
        )


class Recorder:
    """Samples now, and then at each interval. At `most_bytes` it drops every other sample, and goes on so."""

    def __init__(self, objects: Objects, joints: Joints, sensors: ContactSensors | None, sampling: Sampling) -> None:
        self._objects, self._joints, self._sensors = objects, joints, sensors
        self._axes, self._interval, self._origin, self._most_bytes, self._halts_at_nan = sampling
        self.has_halted = False
        self._paths = objects.arrays(on_device=False).paths
        self._samples: list[_Sample] = []
        self._time, self._bytes = 0.0, 0
        self._sample()

    def stepped(self, dt: float) -> None:
        """Samples after the last step that ends within an interval."""
        self._time += dt
        begun = math.floor((self._time - self._origin) / self._interval - 1e-6)
        if self._time + dt - self._origin > (begun + 1 + 1e-6) * self._interval:
            self._sample()

    def trace(self) -> Trace:
        """The samples in the engine's own terms: from time zero, in degrees, and with no names for the axes."""
        samples = self._samples
        bodies = np.split(np.stack([sample.bodies for sample in samples]), (3, 7, 10), axis=2)
        joints = np.stack([sample.joints for sample in samples], axis=1)
        times, contacts = np.array([sample.time for sample in samples]), self._contacts()
        return Trace(
            times,
            self._paths,
            bodies[0],
            bodies[1],
            bodies[2],
            bodies[3],
            self._axes,
            (),
            joints[0],
            joints[1],
            joints[2],
            joints[3],
            contacts,
        )

    def _sample(self) -> None:
        joints = np.array(self._joints.read(self._axes, _OF_JOINTS), np.float32)
        pairs, contacts = np.empty((0, 4), np.uint64), np.empty((0, 11), np.float32)
        if self._sensors and len((found := self._sensors.touching()).slip_speeds):
            table = found.table
            centres = np.add.reduceat(table.points, table.starts) / table.point_counts[:, None]
            columns = [table.normal_forces, table.friction_forces, table.separations, found.slip_speeds, centres]
            pairs, contacts = table.ids[:, :4].copy(), np.column_stack(columns).astype(np.float32)
        self._samples.append(
            _Sample(self._time, self._bodies(self._objects.arrays(on_device=False)), joints, pairs, contacts)
        )
        self.has_halted = self._halts_at_nan and not np.isfinite(self._samples[-1].bodies).all()
        self._bytes += self._samples[-1].size
        while self._bytes > self._most_bytes and len(self._samples) > 2:
            self._samples, self._interval = self._samples[::2], 2 * self._interval
            self._bytes = sum(sample.size for sample in self._samples)

    def _bodies(self, now: BodyArrays) -> Array:
        values: Array = np.hstack(now[1:])
        if now.paths == self._paths:
            return values
        places = {path: index for index, path in enumerate(now.paths)}
        padded = np.vstack([values, np.full((1, values.shape[1]), np.nan, np.float32)])
        return padded[[places.get(path, -1) for path in self._paths]]

    def _contacts(self) -> ContactTrace | None:
        if self._sensors is None:
            return None
        samples = self._samples
        ids, indices = np.unique(np.concatenate([sample.pairs for sample in samples]), axis=0, return_inverse=True)
        values = np.concatenate([sample.contacts for sample in samples])
        return ContactTrace(
            tuple(ContactPair(*self._sensors.paths_of(pair)) for pair in ids),
            np.repeat(np.arange(len(samples)), [len(sample.pairs) for sample in samples]),
            indices.reshape(-1),
            normal_forces=values[:, :3],
            friction_forces=values[:, 3:6],
            separations=values[:, 6],
            slip_speeds=values[:, 7],
            centres=values[:, 8:],
        )

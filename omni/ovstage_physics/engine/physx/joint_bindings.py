"""The state and the efforts of some joints, through ovphysx's tensor bindings.

They are deprecated, but cost a tenth of a read through the channel. An actuator pays that at every step.
"""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import ovphysx
from ovphysx.dlpack import DLTensor
from ovphysx.types import TensorType

from ...model.actuators import Actuator
from ...model.cells import Array
from ...model.control import BuiltRobot
from .channel import LIBRARY, check
from .host_memory import described

_TYPES = (
    TensorType.ARTICULATION_DOF_POSITION,
    TensorType.ARTICULATION_DOF_VELOCITY,
    TensorType.ARTICULATION_DOF_ACTUATION_FORCE,
)


class JointBindings:
    """Every actuator's joint is in one of the robots. Close it before any of those is rebuilt."""

    def __init__(self, physx: ovphysx.PhysX, robots: Sequence[BuiltRobot], actuators: Sequence[Actuator]) -> None:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            roots = [robot.key for robot in robots]
            self._bindings = [physx.create_tensor_binding(prim_paths=roots, tensor_type=kind) for kind in _TYPES]
        shape = self._bindings[0].shape  # a row for each robot, as long as the longest
        places = {joint: row * shape[1] + at for row, robot in enumerate(robots) for at, joint in enumerate(robot.axes)}
        self._places = np.array([places[actuator.joint] for actuator in actuators])
        self._scales = np.array([math.degrees(1) if actuator.is_angular else 1 for actuator in actuators])
        self._positions, self._velocities, self._efforts = (np.zeros(shape, np.float32) for _ in _TYPES)
        # The wrapper's own `read` and `write` take three times as long as their C functions.
        self._shape = np.array(shape, np.int64)
        self._of_positions, self._of_velocities, self._of_efforts = (
            (physx.handle, binding.handle, DLTensor.from_buffer_copy(described(array, self._shape)))
            for binding, array in zip(self._bindings, (self._positions, self._velocities, self._efforts), strict=True)
        )

    def state(self) -> tuple[Array, Array]:
        """Each actuator's position and velocity, with degrees."""
        check(LIBRARY.ovphysx_read_tensor_binding(*self._of_positions))
        check(LIBRARY.ovphysx_read_tensor_binding(*self._of_velocities))
        return self._positions.take(self._places) * self._scales, self._velocities.take(self._places) * self._scales

    def write_efforts(self, efforts: Array) -> None:
        """The robots' other joints keep theirs."""
        if len(efforts) < self._efforts.size:
            check(LIBRARY.ovphysx_read_tensor_binding(*self._of_efforts))
        self._efforts.put(self._places, efforts)
        check(LIBRARY.ovphysx_write_tensor_binding(*self._of_efforts, None))

    def close(self) -> None:
        for binding in self._bindings:
            binding.destroy()

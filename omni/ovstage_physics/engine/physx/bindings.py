"""The reads and writes that come at every step, through ovphysx's tensor bindings.

Those are deprecated, but cost a tenth of the channel, and give the same bits. The channel serves wherever they do not.
"""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np
import ovphysx
from ovphysx.dlpack import DLTensor
from ovphysx.types import TensorType

from ...contract.joint_columns import PRISMATIC
from ...model import names
from ...model.cells import Array
from ...model.changeset import Ordinal, Quantity
from ...model.control import Axes, BuiltRobot, numbered
from .channel import LIBRARY, check
from .host_memory import described
from .objects import Objects
from .robots import built_robots

_OF_AN_AXIS = {
    Quantity.JOINT_POSITION: TensorType.ARTICULATION_DOF_POSITION,
    Quantity.JOINT_VELOCITY: TensorType.ARTICULATION_DOF_VELOCITY,
    Quantity.TARGET_POSITION: TensorType.ARTICULATION_DOF_POSITION_TARGET,
    Quantity.TARGET_VELOCITY: TensorType.ARTICULATION_DOF_VELOCITY_TARGET,
    Quantity.APPLIED_EFFORT: TensorType.ARTICULATION_DOF_ACTUATION_FORCE,
    Quantity.EFFORT: TensorType.ARTICULATION_DOF_PROJECTED_JOINT_FORCE,
}
_EFFORTS = (Quantity.APPLIED_EFFORT, Quantity.EFFORT)
_OF_A_BODY = (TensorType.RIGID_BODY_POSE, TensorType.RIGID_BODY_VELOCITY)
_USES_BEFORE_BINDING = 8  # which take about as long as making one
_MOST_BINDINGS = 64
_MOST_BODIES = 1000  # beyond which a read through the channel costs as little


class _Tensor:
    """One binding, with the array that it is read into and written from."""

    def __init__(self, physx: ovphysx.PhysX, paths: Sequence[str], kind: TensorType) -> None:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.binding = physx.create_tensor_binding(prim_paths=list(paths), tensor_type=kind)
        self.values, self._shape = np.zeros(self.binding.shape, np.float32), np.array(self.binding.shape, np.int64)
        # The wrapper's own `read` and `write` take three times as long as their C functions.
        tensor = DLTensor.from_buffer_copy(described(self.values, self._shape))
        self._arguments = physx.handle, self.binding.handle, tensor

    def read(self) -> Array:
        check(LIBRARY.ovphysx_read_tensor_binding(*self._arguments))
        return self.values

    def write(self) -> None:
        check(LIBRARY.ovphysx_write_tensor_binding(*self._arguments, None))


class AxisBinding:
    """One quantity of some axes, with degrees. It converts in single precision, as the channel does."""

    def __init__(self, tensor: _Tensor, robots: Sequence[BuiltRobot], axes: Axes, is_angle: Array) -> None:
        width = tensor.values.shape[1]  # a row for each robot, as long as the longest
        places = {
            axis: row * width + at for row, robot in enumerate(robots) for at, axis in enumerate(numbered(robot.axes))
        }
        self._tensor, self._places = tensor, np.array([places[axis] for axis in numbered(axes)])
        self._has_all_axes = len(axes) == len(places)
        self._to_degrees = np.where(is_angle, math.degrees(1), 1).astype(np.float32)
        self._to_radians = np.where(is_angle, math.radians(1), 1).astype(np.float32)

    def read(self) -> Array:
        values: Array = self._tensor.read().take(self._places) * self._to_degrees
        return values

    def write(self, values: Array) -> None:
        """The robots' other axes keep theirs."""
        held = self._tensor.values if self._has_all_axes else self._tensor.read()
        held.put(self._places, values.astype(np.float32) * self._to_radians)
        self._tensor.write()


class Bindings:
    """Binds what is asked for again and again."""

    def __init__(self, physx: ovphysx.PhysX, objects: Objects, *, is_enabled: bool) -> None:
        self._physx, self._objects, self._is_enabled = physx, objects, is_enabled
        self.has_stepped = False  # since objects last changed. Any sooner, a binding takes a warm-up step of its own
        self._prismatic: set[str] = set()  # a binding has radians, and does not say which axes turn
        self._tensors: list[_Tensor] = []
        self._uses: Counter[object] = Counter()
        self._robots: list[BuiltRobot] | None = None
        self._of_axes: dict[tuple[Axes, Quantity], AxisBinding] = {}
        self._of_bodies: tuple[tuple[str, ...], list[_Tensor]] | None = None

    def note(self, changes: Ordinal) -> None:
        self._prismatic.difference_update(changes.deleted_rows)
        for group in changes.groups:
            for write in group.writes:
                if write.name == names.PRIM_TYPE and (self._prismatic or PRISMATIC in write.strings):
                    self._prismatic.difference_update(group.paths)
                    kinds = zip(group.paths, write.values.tolist(), strict=True)
                    self._prismatic.update(path for path, kind in kinds if write.strings[kind] == PRISMATIC)

    def forget(self) -> None:
        """Call before objects may be made or destroyed."""
        self.has_stepped, self._robots, self._of_axes, self._of_bodies = False, None, {}, None
        self._uses.clear()
        while self._tensors:
            self._tensors.pop().binding.destroy()

    def disable(self) -> None:
        self._is_enabled = False
        self.forget()

    def of_axes(self, axes: Axes, quantity: Quantity, by_channel: Callable[[], Array]) -> AxisBinding | None:
        """`by_channel` reads the same. A new binding is used only if it agrees."""
        binding = self._of_axes.get(key := (axes, quantity))
        if not binding and quantity in _OF_AN_AXIS and self._is_due(key) and (robots := self._robots_with(axes)):
            tensor = self._bind([robot.key for robot in robots], _OF_AN_AXIS[quantity])
            if len(tensor.values) == len(robots):
                is_angle = np.array([quantity not in _EFFORTS and joint not in self._prismatic for joint in axes])
                new = AxisBinding(tensor, robots, axes, is_angle)
                if np.array_equal(new.read(), by_channel()):
                    binding = self._of_axes[key] = new
        return binding

    def bodies(self) -> tuple[tuple[str, ...], Array]:
        """The paths of all bodies and links, and (bodies, 13): each one's pose and velocities."""
        if self._of_bodies:
            paths, (poses, velocities) = self._of_bodies
            return paths, np.concatenate([poses.read(), velocities.read()], axis=1)
        now = self._objects.arrays(on_device=False)
        values = np.concatenate(now[1:], axis=1)
        if 0 < len(now.paths) <= _MOST_BODIES and self._is_due(_OF_A_BODY):
            tensors = [self._bind(now.paths, kind) for kind in _OF_A_BODY]
            is_whole = all(tuple(tensor.binding.prim_paths) == now.paths for tensor in tensors)
            if is_whole and np.array_equal(np.hstack([tensor.read() for tensor in tensors]), values):
                self._of_bodies = now.paths, tensors
        return now.paths, values

    def has_blown_up(self) -> bool:
        """Whether a body's velocity is no longer finite."""
        return not np.isfinite(self._of_bodies[1][1].read() if self._of_bodies else self.bodies()[1]).all()

    def _is_due(self, key: object) -> bool:
        """True once at most for each key."""
        if not (self._is_enabled and self.has_stepped) or len(self._tensors) >= _MOST_BINDINGS:
            return False
        self._uses[key] += 1
        return self._uses[key] == _USES_BEFORE_BINDING

    def _robots_with(self, joints: Collection[str]) -> list[BuiltRobot]:
        """Empty if an axis is not built, or if robots share a root prim, by which a binding cannot tell them apart."""
        self._robots = self._robots or built_robots(self._objects)
        wanted = Counter(joints)
        robots = [robot for robot in self._robots if not wanted.keys().isdisjoint(robot.axes)]
        is_whole = wanted <= Counter(joint for robot in robots for joint in robot.axes)
        return robots if is_whole and not any("#" in robot.key for robot in robots) else []

    def _bind(self, paths: Sequence[str], kind: TensorType) -> _Tensor:
        self._tensors.append(_Tensor(self._physx, paths, kind))
        return self._tensors[-1]

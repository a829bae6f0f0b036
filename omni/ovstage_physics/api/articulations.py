"""Reading and driving the joints of one robot, or of thousands that are alike."""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ..contract import joints
from ..contract.joint_columns import REVOLUTE
from ..contract.view import StageView
from ..model.cells import FLT_MAX, Array
from ..model.changeset import Quantity
from ..model.control import Dynamics
from ..model.errors import InputError
from ..simulation.authored_state import authored_commands, authored_root
from ..simulation.commands import DRIVE_COLUMNS
from ..simulation.pipeline import Pipeline
from ..simulation.robot_group import RobotGroup
from ..simulation.robot_layout import axis_names, matching
from .arguments import broadcast, numbers, robot_indices

_MOTION = (Quantity.JOINT_POSITION, Quantity.JOINT_VELOCITY)


class Articulations:
    """N robots that are alike, with D axes each. `Simulation.articulations` gives one.

    Angles are in radians, and all else in stage units. A command holds until it is replaced, the robot is reset, or
    the same value is authored in USD. None touches the stage.
    """

    def __init__(self, pipeline: Pipeline, pattern: str | None, sync: Callable[[], object]) -> None:
        self._pipeline, self._sync = pipeline, sync
        robots = matching(pipeline.robots.robots(pipeline.engine), pattern)
        self._last_group = RobotGroup.of(robots, pipeline.robots.revision)
        self._names = axis_names(robots[0])
        self._unread: tuple[int, dict[Quantity, Array]] = (-1, {})  # of positions and velocities, which come together
        self._reach: tuple[RobotGroup, Array] | None = None
        self._has_checked_gains = False

    def __len__(self) -> int:
        return self._last_group.shape[0]

    def __repr__(self) -> str:
        return f"<Articulations: {len(self)} of {len(self._names)} axes, from {self._last_group.robots[0].path}>"

    @property
    def paths(self) -> list[str]:
        """The N prims that have the root API, in natural order. Robots that share one go by their root links."""
        return [robot.path for robot in self._group.robots]

    @property
    def joint_names(self) -> list[str]:
        """A name for each of the D axes, such as "elbow" or "hip:rotX". Every array has them in this order."""
        return list(self._names)

    @property
    def link_paths(self) -> list[list[str]]:
        """Each robot's L links, in the order of `jacobians`. The first is the root."""
        return [list(links) for links in self._group.links]

    @property
    def is_fixed_base(self) -> bool:
        """Whether the root link is fixed to the world."""
        return not self._group.base_columns

    def joint_positions(self) -> Array:
        """(N, D)."""
        return self._motion(Quantity.JOINT_POSITION)

    def joint_velocities(self) -> Array:
        """(N, D)."""
        return self._motion(Quantity.JOINT_VELOCITY)

    def joint_efforts(self) -> Array:
        """(N, D). All that acted along each axis in the last step: its drive, `set_efforts`, a limit and friction."""
        group = self._group
        return (
            self._pipeline.engine.joint_values(group.joints, (Quantity.EFFORT,))[0].reshape(group.shape).astype(float)
        )

    def root_poses(self) -> Array:
        """(N, 7). Each root link's position, and its orientation as (x, y, z, w), in world space."""
        return self._pipeline.engine.dynamics(self._group.keys, Dynamics.ROOT_POSE)

    def gravity_efforts(self) -> Array:
        """(N, D). The efforts that hold the pose against gravity, were the base held still."""
        group = self._group
        if not group.joints:
            return np.zeros(group.shape)
        efforts = self._pipeline.engine.dynamics(group.keys, Dynamics.GRAVITY)
        return np.take_along_axis(efforts, group.columns, axis=1)[:, group.base_columns :]

    def mass_matrices(self) -> Array:
        """(N, D, D). A floating base adds six rows and columns in front: its linear, then its angular velocity."""
        group, size = self._group, self._group.columns.shape[1]
        matrices = self._pipeline.engine.dynamics(group.keys, Dynamics.MASS_MATRIX).reshape(-1, size, size)
        robots, columns = np.arange(len(self))[:, None, None], group.columns
        ordered: Array = matrices[robots, columns[:, :, None], columns[:, None, :]]
        return ordered

    def jacobians(self) -> Array:
        """(N, L, 6, D). From the joints' velocities to the linear and angular velocity of each link's origin.

        It is in world space. A floating base adds six columns in front, for the velocity of its centre of mass.
        """
        group, engine = self._group, self._pipeline.engine
        count, size = group.columns.shape
        found = engine.dynamics(group.keys, Dynamics.JACOBIAN).reshape(count, -1, 6, size)
        if not group.base_columns:
            found = np.concatenate([np.zeros((count, 1, 6, size)), found], axis=1)
        rows = [
            [robot.links.index(link) for link in links] for robot, links in zip(group.robots, group.links, strict=True)
        ]
        jacobians = np.take_along_axis(found[np.arange(count)[:, None], rows], group.columns[:, None, None, :], axis=3)
        centres = engine.centres_of_mass(tuple(link for links in group.links for link in links)).reshape(
            count, -1, 3, 1
        )
        jacobians[:, :, :3] += np.cross(centres, jacobians[:, :, 3:], axis=2)
        return jacobians

    def set_position_targets(self, targets: ArrayLike) -> None:
        """Where each drive is to go. The values are broadcast to (N, D)."""
        group = self._synced_group()
        values = broadcast(targets, group.shape, "targets", self._names)
        values *= group.to_usd
        is_within = np.abs(values) <= self._reach_of(group)
        if np.count_nonzero(is_within) < is_within.size:  # one test for all that can be wrong, since loops call this
            numbers(targets, group.shape, "targets", self._names)
            robot, axis = np.argwhere(~is_within)[0].tolist()
            joint, most = group.axes[robot][axis].joint, math.radians(self._reach_of(group)[robot, axis])
            raise InputError(
                f"The target of {joint} is {math.radians(values[robot, axis]):g} rad, and PhysX "
                f"takes at most {most:.3g} there. Is it in degrees? A hinge with limits takes any angle."
            )
        self._set(group, Quantity.TARGET_POSITION, values)

    def set_velocity_targets(self, targets: ArrayLike) -> None:
        """How fast each drive is to go. The values are broadcast to (N, D)."""
        group = self._synced_group()
        self._set(group, Quantity.TARGET_VELOCITY, numbers(targets, group.shape, "targets", self._names) * group.to_usd)

    def set_efforts(self, efforts: ArrayLike) -> None:
        """Efforts to add to those of the drives, in every step. They need no drive, and no cap holds them."""
        group = self._synced_group()
        self._set(group, Quantity.APPLIED_EFFORT, numbers(efforts, group.shape, "efforts", self._names))

    def set_gains(
        self, stiffness: ArrayLike | None = None, damping: ArrayLike | None = None, max_effort: ArrayLike | None = None
    ) -> None:
        """The gains that are given, per radian. A joint with no drive gets one, with no cap unless that is given."""
        group = self._synced_group()
        given = {
            Quantity.STIFFNESS: ("stiffness", stiffness, 1 / group.to_usd),
            Quantity.DAMPING: ("damping", damping, 1 / group.to_usd),
            Quantity.MAX_FORCE: ("max_effort", max_effort, np.ones(1)),
        }
        checked = {
            quantity: numbers(values, group.shape, name, self._names, is_gain=True) * to_usd
            for quantity, (name, values, to_usd) in given.items()
            if values is not None
        }
        for quantity, values in checked.items():
            self._set(group, quantity, values)

    def reset(self, indices: SupportsIndex | Iterable[SupportsIndex] | None = None) -> None:
        """Puts some robots, or all, back as the stage authors them, and ends their commands. A mask may choose them."""
        group, pipeline = self._synced_group(), self._pipeline
        chosen = robot_indices(indices, len(self))
        axes, stage = [axis for index in chosen for axis in group.axes[index]], StageView(pipeline.stored_rows)
        commanded = [
            quantity for quantity in (*DRIVE_COLUMNS, Quantity.APPLIED_EFFORT) if pipeline.commands.has(quantity)
        ]
        roots = [authored_root(stage, group.robots[index]) for index in chosen if group.base_columns]
        pipeline.commands.end({axis.joint for axis in axes})
        pipeline.command(list(authored_commands(stage, axes, commanded)) if axes else [], roots)

    @property
    def _group(self) -> RobotGroup:
        index = self._pipeline.robots
        if self._last_group.revision != index.revision:
            self._last_group = self._last_group.after_edits(index, index.robots(self._pipeline.engine))
        return self._last_group

    def _synced_group(self) -> RobotGroup:
        """A command replaces what was authored before it, so those edits must be in first."""
        if self._pipeline.pending:
            self._sync()
        return self._group

    def _motion(self, quantity: Quantity) -> Array:
        group, (moment, unread) = self._group, self._unread
        if moment != self._pipeline.moment or quantity not in unread:
            both = np.array(self._pipeline.engine.joint_values(group.joints, _MOTION), float).reshape(2, *group.shape)
            both /= group.to_usd
            unread = {_MOTION[0]: both[0], _MOTION[1]: both[1]}
            self._unread = (self._pipeline.moment, unread)
        return unread.pop(quantity)

    def _set(self, group: RobotGroup, quantity: Quantity, values: Array) -> None:
        if group.joints:
            self._pipeline.commands.set(quantity, group.joints, group.instances, values.reshape(-1))
        if not self._has_checked_gains and quantity in (Quantity.TARGET_POSITION, Quantity.TARGET_VELOCITY):
            self._has_checked_gains = True
            self._pipeline.before_next_step.append(self._warn_if_limp)

    def _warn_if_limp(self) -> None:
        commands, group = self._pipeline.commands, self._last_group
        if group.joints and not (commands.has(Quantity.STIFFNESS) or commands.has(Quantity.DAMPING)):
            gains = self._pipeline.engine.joint_values(group.joints, (Quantity.STIFFNESS, Quantity.DAMPING))
            if not np.any(gains):
                advice = "has no stiffness or damping, so its targets do nothing. Call set_gains."
                warnings.warn(f"{group.robots[0].path} {advice}", RuntimeWarning, stacklevel=4)

    def _reach_of(self, group: RobotGroup) -> Array:
        """The largest target that PhysX takes for each axis, in degrees or stage units."""
        if self._reach is None or self._reach[0] is not group:
            stage = StageView(self._pipeline.stored_rows)
            reach = [[_reach(stage, *axis) for axis in row] for row in group.axes]
            self._reach = (group, np.reshape(reach, group.shape))
        return self._reach[1]


def _reach(stage: StageView, path: str, instance: str) -> float:
    if instance not in ("angular", "linear"):
        return 180.0
    joint = stage.prim(path)
    return 360.0 if joint.type_name == REVOLUTE and not joints.limits(joint)[instance].active else FLT_MAX

"""Reading and driving the joints of one robot, or of thousands that are alike."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ..contract.joints import target_reach
from ..contract.view import StageView
from ..model.cells import Array, unbounded
from ..model.changeset import Quantity
from ..model.command_log import DRIVE_COLUMNS
from ..model.control import GAINS, JOINT_STATE, BodyState, Command, Dynamics
from ..model.errors import InputError
from ..simulation.authored_state import authored_commands, authored_root
from ..simulation.axis_names import chosen_axes
from ..simulation.pipeline import Pipeline
from ..simulation.robot_group import RobotGroup
from ..simulation.robot_layout import axis_names, matching
from .arguments import broadcast, numbers, robot_indices

_POSE, _TWIST = "x y z qx qy qz qw".split(), "vx vy vz wx wy wz".split()


class Gains(NamedTuple):
    """The arguments of `set_gains`."""

    stiffness: Array
    damping: Array
    max_effort: Array


class Articulations:
    """N robots that are alike, with D axes each. `Simulation.articulations` gives one.

    Angles are in radians, and all else in stage units. A command holds until it is replaced, the robot is reset, or
    the same value is authored in USD. None touches the stage.
    """

    def __init__(
        self, pipeline: Pipeline, pattern: str | None, sync: Callable[[], object], joints: Sequence[str] | None = None
    ) -> None:
        self._pipeline, self._sync = pipeline, sync
        robots = matching(pipeline.robots.robots(pipeline.engine), pattern)
        own = dict(zip(robots[0].axes, axis_names(robots[0]), strict=True))
        axes = list(own) if joints is None else chosen_axes(list(own), joints)
        self._last_group = RobotGroup.of(robots, pipeline.robots.revision, axes)
        self._names = tuple(own[axis] for axis in axes)
        self._unread: tuple[int, dict[Quantity, Array]] = (-1, {})  # of positions and velocities, which come together
        self._reach: tuple[RobotGroup, Array] | None = None
        self._has_checked_gains = self._has_moved_a_base = False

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
        """(N, D). In radians, or in stage units for a linear axis."""
        return self._motion(Quantity.JOINT_POSITION)

    def joint_velocities(self) -> Array:
        """(N, D). In radians or stage units per second."""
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

    def root_velocities(self) -> Array:
        """(N, 6). The linear velocity of each root link's centre of mass, and its angular velocity, in world space."""
        return self._pipeline.engine.dynamics(self._group.keys, Dynamics.ROOT_VELOCITY)

    def joint_limits(self) -> Array:
        """(N, D, 2). The lower and the upper limit, which are infinite where there is none."""
        group = self._synced_group()
        limits = self._pipeline.engine.joint_values(group.joints, (Quantity.LIMITS,))[0].reshape(*group.shape, 2)
        return unbounded(limits) / group.to_usd[:, :, None]

    def gains(self) -> Gains:
        """The stiffness, the damping and the effort limit that are in force, per radian. Each is (N, D)."""
        group = self._synced_group()
        self._pipeline.command([])
        found = (values.reshape(group.shape) for values in self._pipeline.engine.joint_values(group.joints, GAINS))
        return Gains(next(found) * group.to_usd, next(found) * group.to_usd, unbounded(next(found)))

    def gravity_efforts(self) -> Array:
        """(N, D). The efforts that hold the pose against gravity, were the base held still."""
        group = self._group
        if not group.joints:
            return np.zeros(group.shape)
        efforts = self._pipeline.engine.dynamics(group.keys, Dynamics.GRAVITY)
        return np.take_along_axis(efforts, group.columns, axis=1)[:, group.base_columns :]

    def mass_matrices(self) -> Array:
        """(N, D, D). A floating base adds six rows and columns in front: its linear, then its angular velocity."""
        group, size = self._group, self._group.engine_columns
        matrices = self._pipeline.engine.dynamics(group.keys, Dynamics.MASS_MATRIX).reshape(-1, size, size)
        robots, columns = np.arange(len(self))[:, None, None], group.columns
        ordered: Array = matrices[robots, columns[:, :, None], columns[:, None, :]]
        return ordered

    def jacobians(self) -> Array:
        """(N, L, 6, D). From the joints' velocities to the linear and angular velocity of each link's origin.

        It is in world space. A floating base adds six columns in front, for the velocity of its centre of mass.
        """
        group, engine = self._group, self._pipeline.engine
        count, size = len(self), group.engine_columns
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
        """Sets each drive's target position. The values are broadcast to (N, D)."""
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
        """Sets each drive's target velocity. The values are broadcast to (N, D)."""
        group = self._synced_group()
        self._set(group, Quantity.TARGET_VELOCITY, numbers(targets, group.shape, "targets", self._names) * group.to_usd)

    def set_efforts(self, efforts: ArrayLike) -> None:
        """Efforts to add to the drives', in every step.

        They need no drive, and a drive's effort limit bounds the sum.
        """
        group = self._synced_group()
        self._set(group, Quantity.APPLIED_EFFORT, numbers(efforts, group.shape, "efforts", self._names))

    def set_gains(
        self, stiffness: ArrayLike | None = None, damping: ArrayLike | None = None, max_effort: ArrayLike | None = None
    ) -> None:
        """Sets the gains that are given, per radian.

        A joint with no drive gets one, by default with no effort limit.
        """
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

    def set_joint_state(self, positions: ArrayLike | None = None, velocities: ArrayLike | None = None) -> None:
        """Teleports the joints, and keeps their targets. The values are broadcast to (N, D)."""
        group = self._synced_group()
        given = zip(JOINT_STATE, ("positions", "velocities"), (positions, velocities), strict=True)
        checked = {
            quantity: (numbers(values, group.shape, name, self._names) * group.to_usd).reshape(-1)
            for quantity, name, values in given
            if values is not None and group.joints
        }
        self._pipeline.command(
            [Command(quantity, group.joints, values, group.instances) for quantity, values in checked.items()]
        )

    def set_root_state(self, poses: ArrayLike | None = None, velocities: ArrayLike | None = None) -> None:
        """Teleports each root link. The values are broadcast to (N, 7) and (N, 6)."""
        group, count = self._synced_group(), len(self)
        placed = self.root_poses() if poses is None else numbers(poses, (count, 7), "poses", _POSE)
        moving = self.root_velocities() if velocities is None else numbers(velocities, (count, 6), "velocities", _TWIST)
        if not (lengths := np.linalg.norm(placed[:, 3:], axis=1, keepdims=True)).all():
            raise InputError("poses has a quaternion of zeros. It is (x, y, z, w), so no turn is (0, 0, 0, 1).")
        if self.is_fixed_base and moving.any():
            raise InputError(f"{group.robots[0].path} has a fixed base, which takes no velocity. Give only poses.")
        states = map(BodyState, group.keys, placed[:, :3], placed[:, 3:] / lengths, moving[:, :3], moving[:, 3:])
        self._pipeline.command([], list(states))
        self._has_moved_a_base = True

    def reset(self, indices: SupportsIndex | Iterable[SupportsIndex] | None = None) -> None:
        """Puts some robots, or all, back as the stage authors them, and ends their commands. A mask may choose them."""
        group, pipeline = self._synced_group(), self._pipeline
        chosen = robot_indices(indices, len(self))
        axes, stage = [axis for index in chosen for axis in group.robots[index].axes], StageView(pipeline.stored_rows)
        commanded = [
            quantity for quantity in (*DRIVE_COLUMNS, Quantity.APPLIED_EFFORT) if pipeline.commands.has(quantity)
        ]
        roots = [
            authored_root(stage, group.robots[index])
            for index in chosen
            if group.base_columns or self._has_moved_a_base
        ]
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
            both = np.array(self._pipeline.engine.joint_values(group.joints, JOINT_STATE), float).reshape(
                2, *group.shape
            )
            both /= group.to_usd
            unread = {JOINT_STATE[0]: both[0], JOINT_STATE[1]: both[1]}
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
            reach = [[target_reach(stage.prim(axis.joint), axis.instance) for axis in row] for row in group.axes]
            self._reach = (group, np.reshape(reach, group.shape))
        return self._reach[1]

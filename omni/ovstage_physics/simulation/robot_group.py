"""Robots that are alike, with each one's axes and links in one order."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..model.cells import Array
from ..model.control import AxisName
from ..model.errors import InputError
from .robot_index import RobotIndex
from .robot_layout import Robot

_BASE_COLUMNS = 6


class RobotGroup:
    """It holds until an edit changes what the engine has built. `after_edits` then gives the next."""

    def __init__(self, robots: Sequence[Robot], axes: Sequence[Sequence[AxisName]], revision: int) -> None:
        self.robots, self.axes, self.revision = robots, axes, revision
        self.keys = tuple(robot.built.key for robot in robots)
        self.joints = tuple(axis.joint for row in axes for axis in row)
        self.instances = tuple(axis.instance for row in axes for axis in row)
        self.shape = (len(robots), len(axes[0]))
        self.base_columns = 0 if robots[0].built.is_fixed else _BASE_COLUMNS
        self.engine_columns = self.base_columns + len(robots[0].axes)
        self.to_usd: Array = np.tile(
            [math.degrees(1) if axis.is_angular else 1.0 for axis in axes[0]], (len(robots), 1)
        )

    @classmethod
    def of(cls, robots: Sequence[Robot], revision: int, axes: Sequence[AxisName]) -> "RobotGroup":
        """With those of the first robot's axes, in that order."""
        order = [(robots[0].within(joint), instance) for joint, instance in axes]
        own_axes = ({(robot.within(axis.joint), axis.instance): axis for axis in robot.axes} for robot in robots)
        return cls(robots, [[own[place] for place in order] for own in own_axes], revision)

    def after_edits(self, index: RobotIndex, robots: Sequence[Robot]) -> "RobotGroup":
        """The same robots, in the same order, among those that the engine now has."""
        by_link = {link: robot for robot in robots for link in robot.built.links}
        found, axes = [], []
        for earlier, earlier_axes in zip(self.robots, self.axes, strict=True):
            robot = by_link.get(index.path_now(earlier.built.links[0], self.revision))
            row = [AxisName(index.path_now(joint, self.revision), instance) for joint, instance in earlier_axes]
            if (
                robot is None
                or len(robot.axes) != len(earlier.axes)
                or not set(row) <= set(robot.axes)
                or robot.built.is_fixed != earlier.built.is_fixed
            ):
                change = "is no longer an articulation" if robot is None else "has other axes or another base"
                raise InputError(f"Since an edit, {earlier.path} {change}. Call articulations() again.")
            found.append(robot)
            axes.append(row)
        return RobotGroup(found, axes, index.revision)

    @cached_property
    def columns(self) -> Array:
        """For each robot, where the engine's dynamics have the base's columns, and then each axis."""
        places = [[robot.axes.index(axis) for axis in row] for robot, row in zip(self.robots, self.axes, strict=True)]
        base = np.tile(np.arange(self.base_columns), (len(places), 1))
        return np.hstack([base, np.array(places, np.intp).reshape(self.shape) + self.base_columns])

    @cached_property
    def links(self) -> list[list[str]]:
        """Each robot's links, in the first robot's order."""
        order = [self.robots[0].within(link) for link in self.robots[0].links]
        own_links = ({robot.within(link): link for link in robot.links} for robot in self.robots)
        try:
            return [[own[name] for name in order] for own in own_links]
        except KeyError as missing:
            raise InputError(f"Since an edit, only some of the robots have the link {missing}.") from None

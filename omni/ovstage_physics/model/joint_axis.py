"""The coordinate of a hinge or slider, worked out from the two bodies that it joins."""

from typing import NamedTuple

import numpy as np

from .cells import Array
from .transforms import compose, quaternion_of


class Motion(NamedTuple):
    position: Array
    orientation: Array
    linear_velocity: Array
    angular_velocity: Array


class JointAxis(NamedTuple):
    is_angular: bool
    axis: int
    bodies: tuple[str, str]
    frames: tuple[Array, Array]  # the joint's frame in each body's, as matrices

    def state(self, first: Motion, second: Motion) -> tuple[float, float]:
        """The joint's position and velocity, in degrees or stage units."""
        start, end = (
            frame @ compose(np.ones(3), body.orientation, body.position)
            for frame, body in zip(self.frames, (first, second), strict=True)
        )
        direction, relative = start[self.axis, :3], end @ np.linalg.inv(start)
        if self.is_angular:
            turn = quaternion_of(relative)
            rate = (second.angular_velocity - first.angular_velocity) @ direction
            return float(np.degrees(2 * np.arctan2(turn[self.axis], turn[3]))), float(np.degrees(rate))
        carried = first.linear_velocity + np.cross(first.angular_velocity, second.position - first.position)
        return float(relative[3, self.axis]), float((second.linear_velocity - carried) @ direction)

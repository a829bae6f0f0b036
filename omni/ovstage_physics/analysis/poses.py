"""The gravity effort on each axis of a mechanism, in any pose."""

from collections.abc import Mapping

import numpy as np

from ..model.axis import Axis
from ..model.cells import Array
from .geometry import placed
from .robot_model import Mechanism
from .run import line_at_start


def gravity_loads(mechanism: Mechanism, moves: Mapping[Axis, Array], gravity: Array) -> dict[Axis, Array]:
    """(poses,) efforts for each axis. `moves` has each axis's (poses,) offsets from its start. The base is fixed."""
    count = len(next(iter(moves.values())))
    carried = {mechanism.base.path: np.tile(np.eye(4), (count, 1, 1))}  # from each body's start to where it then is
    lines = {}
    for joint, body in mechanism.children.items():
        moved = carried.get(joint.ends[joint.ends[0] == body.path], np.tile(np.eye(4), (count, 1, 1)))
        for axis in (axis for axis in joint.axes if axis in moves):
            point, direction = line_at_start(axis, joint, mechanism)
            lines[axis] = (joint, placed(point, moved), direction @ moved[:, :3, :3])
            moved = _motions(axis, point, direction, moves[axis]) @ moved
        carried[body.path] = moved
    centres = {body: placed(placed(body.centre, body.pose), carried[body.path]) for body in mechanism.bodies}
    loads = {}
    for axis, (joint, points, directions) in lines.items():
        bodies = [body for body in mechanism.subtree(joint) if body.has_gravity]
        moments = sum((body.mass * (centres[body] - points) for body in bodies), np.zeros((count, 3)))
        pulls = np.cross(moments, gravity) if axis.is_angular else sum(body.mass for body in bodies) * gravity
        loads[axis] = (pulls * directions).sum(axis=1)
    return loads


def _motions(axis: Axis, point: Array, direction: Array, amounts: Array) -> Array:
    motions = np.tile(np.eye(4), (len(amounts), 1, 1))
    if axis.is_angular:
        cross, angles = np.cross(direction, np.eye(3)), amounts[:, None, None]
        motions[:, :3, :3] += np.sin(angles) * cross + (1 - np.cos(angles)) * cross @ cross
        motions[:, 3, :3] = point - point @ motions[:, :3, :3]
    else:
        motions[:, 3, :3] = amounts[:, None] * direction
    return motions

"""What gravity puts on an axis in the authored pose, and what the axis moves. Each body counts as a box."""

import numpy as np

from ..lint.bounds import corners_of
from ..lint.subject import Subject
from ..mechanics.mechanism import mass_of
from ..model.cells import Array
from .axis import AxisMotion


def gravity_load(axis: AxisMotion, gravity: Array) -> float:
    """The effort that holds it."""
    (point, direction), total = axis.line, 0.0
    for body in axis.mechanism.beyond(axis.joint):
        weight = mass_of(body) * gravity
        pull = np.cross(box_of(body).mean(axis=0) - point, weight) if axis.is_angular else weight
        total -= float(direction @ pull)
    return total * axis.sign


def inertia(axis: AxisMotion) -> float:
    bodies, (point, direction) = axis.mechanism.beyond(axis.joint), axis.line
    if not axis.is_angular:
        return sum(map(mass_of, bodies))
    total = 0.0
    for body in bodies:
        offsets = np.cross(box_of(body) - point, direction)
        total += mass_of(body) * float(np.square(offsets.mean(axis=0)).sum() + offsets.var(axis=0).sum() / 3)
    return total


def box_of(body: Subject) -> Array:
    """The corners of its colliders, or else its origin."""
    corners = corners_of(body.colliders)
    return corners if len(corners) else body.world[3:, :3]

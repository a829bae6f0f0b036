"""Forces on bodies. ovphysx forgets one after each step."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...model.cells import Array
from ...model.control import Push
from ...model.transforms import rotation_matrices
from .channel import Group
from .objects import BODY_KINDS, Objects


def apply_pushes(objects: Objects, pushes: Sequence[Push]) -> None:
    """Gives each body the sum of its pushes, for the next step."""
    bodies = tuple(dict.fromkeys(push.body for push in pushes))
    for kind in BODY_KINDS:
        frames: dict[str, dict[str, Array]] = {}
        for group in objects.groups(kind, ("position", "orientation", "centerOfMassPosition"), bodies):
            for body, value in zip(group.paths, group.values, strict=False):
                frames.setdefault(body, {})[objects.name_of(group.attribute)] = value
        turns = {body: rotation_matrices(frame["orientation"]) for body, frame in frames.items()}
        wrenches = {body: np.zeros((3, 3)) for body in frames}  # the force, the torque, and where the force acts
        for body, force, torque, point in (push for push in pushes if push.body in frames):
            centre = frames[body]["centerOfMassPosition"]
            lever = np.zeros(3) if point is None else (point - centre) @ turns[body]
            wrenches[body][:2] += force, torque + np.cross(lever, force)
            wrenches[body][2] = frames[body]["position"] + centre @ turns[body]
        if wrenches:
            objects.fill(kind, "wrench", bodies, partial(_in_order, wrenches))


def _in_order(wrenches: dict[str, Array], group: Group) -> Array:
    # A body that has blown up has no place for a force to act at. ovphysx would refuse the push of every body.
    values = np.array([wrenches[body] for body in group.paths])
    return np.where(np.isfinite(values), values, 0)

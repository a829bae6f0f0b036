"""Shapes as they were cooked. ovphysx has no call for their points, but its debug lines trace them."""

from collections.abc import Mapping

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.transforms import IDENTITY, compose
from .channel import Channel
from .objects import Objects
from .state import take_a_tiny_step

_SCOPE_LENGTH = 4097  # a count, and that many ids


def read_wireframes(objects: Objects, physx: ovphysx.PhysX, bodies: Mapping[str, str]) -> dict[str, Array]:
    """For each collider, its lines as (n, 2, 3) in the frame of the body that is given for it, or of the world."""
    channel = Channel(physx, SimObjectType.DEBUG_RENDER, None)  # always in host memory

    def put(name: str, values: Array) -> None:
        channel.write(name, lambda *_: (), lambda _: values)

    found = {}
    try:
        for name in ("enabled", "scale", "collisionShapes"):
            put(name, np.ones(1))
        for collider, body in bodies.items():
            scope = np.zeros(_SCOPE_LENGTH, np.uint64)
            scope[:2] = 1, objects.id_of(collider)
            put("scope", scope)
            pose = _pose_of(objects, body)  # the lines are those of the step's start
            take_a_tiny_step(objects, physx)
            groups = channel.read(("linePosition",), lambda *_: ())
            ends = np.concatenate([np.empty((0, 2, 3)), *(group.values.reshape(-1, 2, 3) for group in groups)])
            found[collider] = (ends - pose[3, :3]) @ pose[:3, :3].T
    finally:
        put("enabled", np.zeros(1))  # drawing can double the time of a step
        channel.close()
    return found


def _pose_of(objects: Objects, body: str) -> Array:
    poses = objects.poses()
    if body not in poses.paths:
        return IDENTITY
    index = poses.paths.index(body)
    return compose(np.ones(3), poses.orientations[index], poses.positions[index])

"""Shapes as they were cooked. ovphysx has no call for their points, but its debug lines trace them."""

from collections.abc import Mapping

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.transforms import IDENTITY, compose
from .channel import Channel
from .objects import Objects

_SCOPE_LENGTH = 4097  # a count, and that many ids


def read_wireframes(objects: Objects, physx: ovphysx.PhysX, bodies: Mapping[str, str]) -> dict[str, Array]:
    """For each collider, its lines as (n, 2, 3) in the frame of the body that is given for it, or of the world.

    It takes steps, so the scene must be one that is only drawn.
    """
    channel = Channel(physx, SimObjectType.DEBUG_RENDER, None)  # always in host memory

    def put(name: str, values: Array) -> None:
        channel.write(name, lambda *_: (), lambda _: values)

    found = {}
    try:
        for name in ("enabled", "scale", "collisionShapes"):
            put(name, np.ones(1))
        physx.step_sync(1e-6)  # the first step draws nothing
        for collider, body in bodies.items():
            scope = np.zeros(_SCOPE_LENGTH, np.uint64)
            scope[:2] = 1, objects.id_of(collider)
            put("scope", scope)
            pose = _pose_of(objects, body)  # the lines are those of the step's start
            physx.step_sync(1e-6)
            groups = channel.read(("linePosition",), lambda *_: ())
            ends = np.concatenate([np.empty((0, 2, 3)), *(group.values.reshape(-1, 2, 3) for group in groups)])
            found[collider] = (ends - pose[3, :3]) @ pose[:3, :3].T
    finally:
        put("enabled", np.zeros(1))  # the setting may outlast the instance, and drawing can double a step
        channel.close()
    return found


def _pose_of(objects: Objects, body: str) -> Array:
    poses = objects.poses()
    if body not in poses.paths:
        return IDENTITY
    index = poses.paths.index(body)
    return compose(np.ones(3), poses.orientations[index], poses.positions[index])

"""Centres of mass, inertia and contact forces."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..lint.wording import number, quantity
from ..model.cells import Array
from ..model.drawing import Drawing, Instance, Layer
from ..model.readback import MassProperties
from ..model.units import Units
from . import geometry

_SHORTEST, _AT_ITS_WEIGHT, _LONGEST = 0.03, 0.35, 0.8  # of an arrow, as shares of the mechanism's size


def mass_instances(body: str, properties: MassProperties, size: float) -> Iterator[Instance]:
    """A diamond at the centre of mass, and the even box that has the same mass and inertia."""
    mass, centre, inertia = properties
    if not (mass > 0 and np.isfinite([mass, *centre, *inertia.flat]).all()):
        return
    yield Instance(Layer.MASSES, body, body, geometry.DIAMOND, geometry.placing(0.05 * size, centre))
    moments, axes = np.linalg.eigh(inertia)
    frame = geometry.placing(at=centre)
    frame[:3, :3] = np.sqrt(1.5 * (moments.sum() - 2 * moments).clip(0) / mass)[:, None] * axes.T
    yield Instance(Layer.MASSES, body, body, geometry.CUBE, frame, is_transparent=True)


def mass_values(properties: MassProperties, units: Units) -> dict[str, str]:
    mass, centre, inertia = properties
    moments = np.linalg.eigvalsh(np.nan_to_num(inertia))
    return {
        "mass": quantity(mass, "mass", units),
        "centre of mass": f"({', '.join(number(round(lane, 6)) for lane in centre.tolist())}) {units.length_name}",
        "principal inertia": f"({', '.join(map(number, moments))}) {units.mass_name} {units.length_name}^2",
    }


def arrow_frames(drawing: Drawing, pairs: Sequence[tuple[str, str]], points: Array, forces: Array, most: int) -> Array:
    """Where to put an ARROW for each of the hardest contacts. Its length grows with the root of the force.

    The forces are those on the first of each pair.
    """
    bodies, strengths = drawing.bodies, np.linalg.norm(forces, axis=1)
    hardest_first = (index for index in np.argsort(-strengths).tolist() if 0 < strengths[index] < np.inf)
    kept = [index for index in hardest_first if not bodies.keys().isdisjoint(pairs[index])][:most]
    pushed = [bodies.get(pairs[index][0]) or bodies[pairs[index][1]] for index in kept]
    signs = np.array([1 if pairs[index][0] in bodies else -1 for index in kept]).reshape(-1, 1)
    points, forces, strengths = points[kept], forces[kept] * signs, strengths[kept]
    sizes, weights = np.array([(body.size, body.weight or 1) for body in pushed]).reshape(-1, 2).T
    lengths = sizes * (_AT_ITS_WEIGHT * np.sqrt(strengths / weights)).clip(_SHORTEST, _LONGEST)
    ways = forces / strengths[:, None]
    across = np.cross(np.eye(3)[np.abs(ways).argmin(axis=1)], ways)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    frames = np.tile(np.eye(4), (len(points), 1, 1))
    frames[:, :3, :3] = np.stack([across, np.cross(ways, across), ways], axis=1) * lengths[:, None, None]
    frames[:, 3, :3] = points
    return frames

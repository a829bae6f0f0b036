"""Faces for a cooked mesh. The engine gives only lines, in an order that depends on the approximation."""

import numpy as np

from ..model.cells import Array
from ..model.drawing import Mesh
from . import geometry

_LINES_OF_A_SPHERE = 300


def mesh_of(segments: Array, approximation: str) -> Mesh:
    points, indices = np.unique(segments.reshape(-1, 3), axis=0, return_inverse=True)
    ends = indices.reshape(-1, 2)
    if approximation in ("boundingSphere", "sphereFill") and not len(segments) % _LINES_OF_A_SPHERE:
        return _spheres(segments.reshape(-1, 2 * _LINES_OF_A_SPHERE, 3))
    if approximation == "boundingCube" and len(segments) == len(geometry.CUBE.lines):
        return _box(segments)
    if approximation.startswith("convex"):
        return _hulls(points, ends)
    return Mesh(points, _triangles(ends), ends)


def _hulls(points: Array, ends: Array) -> Mesh:
    """The lines go round each face in turn."""
    counts, first = [], 0
    for index, end in enumerate(ends[:, 1].tolist()):
        if end == ends[first, 0]:
            counts.append(index + 1 - first)
            first = index + 1
    return geometry.polygons(points, np.array(counts, int), ends[:first, 0], with_edges=True)


def _spheres(circles: Array) -> Mesh:
    centres = circles.mean(axis=1)
    radii = np.linalg.norm(circles[:, 0] - centres, axis=1)
    ball = geometry.capsule(0) if len(centres) == 1 else geometry.capsule(0, sides=8)
    return geometry.joined((ball, geometry.placing(radius, at)) for radius, at in zip(radii, centres, strict=True))


def _box(segments: Array) -> Mesh:
    nearest = np.linalg.norm(segments - segments[0, 0], axis=2).min(axis=1).argsort()[:3]  # the edges at one corner
    frame = geometry.placing(at=segments.mean(axis=(0, 1)))
    frame[:3, :3] = np.diff(segments[nearest], axis=1)[:, 0] / 2
    return geometry.joined([(geometry.CUBE, frame)])


def _triangles(ends: Array) -> Array:
    """Each edge comes once, so a face is any three that meet."""
    higher: dict[int, set[int]] = {}
    for low, high in np.sort(ends).tolist():
        higher.setdefault(low, set()).add(high)
    found = [(a, b, c) for a, others in higher.items() for b in others for c in others & higher.get(b, set())]
    return np.array(found, int).reshape(-1, 3)

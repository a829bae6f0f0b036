"""Primitive meshes, and operations on meshes. The round ones have Z as their axis."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ..model.cells import Array
from ..model.drawing import Mesh
from ..model.meshes import edges, fans

_SIDES = 24
_NO_TRIANGLES, _NO_LINES = np.empty((0, 3), int), np.empty((0, 2), int)


def wires(segments: Array) -> Mesh:
    """Lines alone, from their ends."""
    points = np.reshape(segments, (-1, 3)).astype(float)
    return Mesh(points, _NO_TRIANGLES, np.arange(len(points)).reshape(-1, 2))


def polygons(points: Array, counts: Array, indices: Array, *, with_edges: bool) -> Mesh:
    """Convex faces, each given by its number of corners and those corners' indices."""
    lines = np.unique(np.sort(edges(counts, indices)), axis=0) if with_edges else _NO_LINES
    return Mesh(points, fans(counts, indices), lines)


def lathed(profile: Sequence[tuple[float, float]], rings: Iterable[int] = (), sides: int = _SIDES) -> Mesh:
    """A profile of (radius, height) turned about Z. With `rings`, those are outlined, and four meridians too."""
    (radii, heights), turns = np.transpose(profile), np.linspace(0, 2 * np.pi, sides, endpoint=False)
    lanes = np.outer(radii, np.cos(turns)), np.outer(radii, np.sin(turns)), np.outer(heights, np.ones(sides))
    here = np.arange(len(profile) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    halves = (here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])
    lines = [np.column_stack([here[ring], beside[ring]]) for ring in rings]
    if lines:
        lines.append(np.stack([here[:-1, :: sides // 4], here[1:, :: sides // 4]], axis=2).reshape(-1, 2))
    triangles = np.concatenate([np.stack(half, axis=2).reshape(-1, 3) for half in halves])
    return Mesh(np.stack(lanes, axis=2).reshape(-1, 3), triangles, np.concatenate([_NO_LINES, *lines]))


@lru_cache(256)
def capsule(half_height: float, sides: int = 16) -> Mesh:
    """Of radius 1. With no height it is a sphere."""
    turns = np.linspace(0, np.pi / 2, sides // 4 + 1)
    top = list(zip(np.cos(turns), half_height + np.sin(turns), strict=True))
    bottom = [(radius, -height) for radius, height in reversed(top)]
    return lathed([*bottom, *top], (len(top) - 1, len(top)), sides)


@lru_cache(256)
def sector(low: float, high: float) -> Mesh:
    """Of radius 1, between two angles in degrees from X."""
    turns = np.radians(np.linspace(low, high, 2 + int((high - low) / 10)))
    points = np.vstack([np.zeros(3), np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])])
    return polygons(points, np.array([len(points)]), np.arange(len(points)), with_edges=True)


def joined(parts: Iterable[tuple[Mesh, Array]]) -> Mesh:
    """Several meshes as one, each under its transform."""
    points, triangles, lines, count = [], [], [], 0
    for mesh, frame in parts:
        points.append(mesh.points @ frame[:3, :3] + frame[3, :3])
        triangles.append(mesh.triangles + count)
        lines.append(mesh.lines + count)
        count += len(mesh.points)
    return Mesh(np.concatenate(points), np.concatenate(triangles), np.concatenate(lines))


def simplified(mesh: Mesh, most_triangles: int) -> Mesh:
    """Merges the points in each cell of a grid, which is made coarser until few enough triangles are left."""
    cells, low, width = 2 * most_triangles**0.5, mesh.points.min(axis=0), np.ptp(mesh.points, axis=0).max() or 1
    while len(mesh.triangles) > most_triangles and cells > 2:
        grid = ((mesh.points - low) * cells / width).astype(np.int64) @ (1, 2**20, 2**40)
        _, first, merged = np.unique(grid, return_index=True, return_inverse=True)
        corners = np.sort(merged[mesh.triangles])
        mesh = Mesh(mesh.points[first], np.unique(corners[np.diff(corners).all(axis=1)], axis=0), _NO_LINES)
        cells /= 1.5
    return mesh


def placing(scale: float | Sequence[float] | Array = 1.0, at: Sequence[float] | Array = (0, 0, 0)) -> Array:
    frame = np.eye(4)
    frame[:3, :3] *= scale
    frame[3, :3] = at
    return frame


def along(axis: str) -> Array:
    """Turns Z to "X", "Y" or "Z", and X to the axis after that."""
    index = "XYZ".index(axis)
    return np.eye(4)[[(index + 1) % 3, (index + 2) % 3, index, 3]]


def _grid(squares: int) -> Mesh:
    rules = [[(place, -1, 0), (place, 1, 0)] for place in np.linspace(-1, 1, squares + 1)]
    face = polygons(CUBE.points[::2] * (1, 1, 0), np.array([4]), np.array([0, 1, 3, 2]), with_edges=False)
    return joined((part, np.eye(4)) for part in (face, wires(np.array(rules)), wires(np.array(rules)[..., [1, 0, 2]])))


# Each reaches from -1 to 1.
CUBE = polygons(
    2.0 * np.array(list(np.ndindex(2, 2, 2))) - 1,
    np.full(6, 4),
    np.array([0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3]),
    with_edges=True,
)
CYLINDER = lathed([(0, -1), (1, -1), (1, 1), (0, 1)], (1, 2))
CONE = lathed([(0, -1), (1, -1), (0, 1)], (1,))
GRID = _grid(12)
DIAMOND = lathed([(0, -1), (1, 0), (0, 1)], sides=4)
# Each reaches from 0 to 1.
ROD = lathed([(0, 0), (0.035, 0), (0.035, 1), (0, 1)], sides=4)
ARROW = lathed([(0, -0.06), (0.06, 0), (0.02, 0.06), (0.02, 0.8), (0.07, 0.8), (0, 1)], sides=6)
TRIAD = joined((ROD, along(axis)) for axis in "XYZ")

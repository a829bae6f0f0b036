"""Shapes as bounding boxes, and meshes as triangles. Points are row vectors: world = local @ frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.cells import Array

ENDLESS = 1e9  # half the side of a plane
_IS_HIGH = np.array(list(np.ndindex(2, 2, 2)), bool)
_FLAT = 0.05  # of a mesh's length. A thicker one may be hollow


def placed(points: Array, frames: Array) -> Array:
    """Transforms (..., 3) points from (..., 4, 4) frames to their parent."""
    moved: Array = np.einsum("...i,...ij->...j", points, frames[..., :3, :3]) + frames[..., 3, :3]
    return moved


def within(points: Array, frames: Array) -> Array:
    """Transforms points from the parent into rigid frames: the inverse of `placed`."""
    moved: Array = np.einsum("...j,...ij->...i", points - frames[..., 3, :3], frames[..., :3, :3])
    return moved


def unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


@dataclass(frozen=True, eq=False)
class Shape:
    """A collider or a visual, with its bounding box from `low` to `high` in its own frame."""

    path: str
    body: str  # "" for one that is static
    frame: Array  # (4, 4), in its body's frame, without scale
    low: Array
    high: Array
    kind: str = "Cube"
    is_solid: bool = True
    is_drawn: bool = True
    has_collider: bool = True  # even if that is off, or a trigger
    load_triangles: Callable[[], Array] | None = None

    @cached_property
    def triangles(self) -> Array:
        """(n, 3, 3), in the shape's frame, counter-clockwise from the front. Empty except for a mesh."""
        return self.load_triangles() if self.load_triangles else np.empty((0, 3, 3))

    @cached_property
    def sides(self) -> Array:
        """(3,): the side lengths of the bounding box, the shortest first."""
        return np.sort(self.high - self.low)

    @property
    def thickness(self) -> float:
        return float(max(self.sides[0], 0.1 * self.sides[1]))  # a sheet has none of its own

    @property
    def normal(self) -> Array:
        """The direction of the shortest side, in the body's frame."""
        normal: Array = self.frame[(self.high - self.low).argmin(), :3]
        return normal

    @cached_property
    def centre(self) -> Array:
        return placed((self.low + self.high) / 2, self.frame)

    @cached_property
    def corners(self) -> Array:
        return placed(np.where(_IS_HIGH, self.high, self.low), self.frame)

    @property
    def fills_its_box(self) -> bool:
        return self.kind in ("Plane", "Cube") or (self.kind == "Mesh" and self.sides[0] < _FLAT * self.sides[2])

    def entries(self, starts: Array, ends: Array, shrunk: float = 0.0) -> Array:
        """Where each segment enters the box, from 0 to 1, or NaN. `shrunk` is the fraction to take off each side."""
        margin = 0 if self.kind == "Plane" else shrunk * (self.high - self.low) / 2
        starts, ways = within(starts, self.frame), (ends - starts) @ self.frame[:3, :3].T
        with np.errstate(all="ignore"):
            near, far = np.sort([(self.low + margin - starts) / ways, (self.high - margin - starts) / ways], axis=0)
        entry, leaving = near.max(axis=-1), far.min(axis=-1)
        return np.asarray(np.where((entry >= 0) & (entry <= np.minimum(leaving, 1)), entry, np.nan))

    def first_crossing(self, track: Array) -> tuple[int, float] | None:
        """The index of a path's first segment to enter the shape, and its cosine with the face's normal."""
        if self.kind != "Mesh":
            shrunk = 0.0 if self.fills_its_box else 0.3  # a box of that size is inside any round shape
            entered = np.flatnonzero(np.isfinite(self.entries(track[:-1], track[1:], shrunk)))
            return (int(entered[0]), -1.0) if len(entered) else None
        own = within(track, self.frame)
        lows, highs = np.minimum(own[:-1], own[1:]), np.maximum(own[:-1], own[1:])
        near = np.flatnonzero(((highs >= self.low) & (lows <= self.high)).all(axis=1) & (highs > lows).any(axis=1))
        for index in near.tolist():
            least, most = self._triangle_bounds
            candidates = self.triangles[((most >= lows[index]) & (least <= highs[index])).all(axis=1)]
            if len(candidates) and (cosine := _crossed(candidates, own[index], own[index + 1])) is not None:
                return index, cosine
        return None

    def nearest(self, point: Array) -> Array:
        """The shape's nearest point to a point, both in the body's frame."""
        own = within(point, self.frame)
        on_box = own.clip(self.low, self.high)
        if (on_box != own).any() or not len(self.triangles):
            return placed(on_box, self.frame)
        return placed(self._nearest_on_mesh(own), self.frame)

    def distance_to_mesh(self, point: Array) -> float:
        own = within(point, self.frame)
        return float(np.linalg.norm(self._nearest_on_mesh(own) - own)) if len(self.triangles) else 0.0

    @cached_property
    def _triangle_bounds(self) -> tuple[Array, Array]:
        return self.triangles.min(axis=1), self.triangles.max(axis=1)

    def _nearest_on_mesh(self, point: Array) -> Array:
        to_boxes = np.linalg.norm(point.clip(*self._triangle_bounds) - point, axis=1)
        triangles = self.triangles[to_boxes <= np.linalg.norm(self.triangles[:, 0] - point, axis=1).min()]
        edges = np.roll(triangles, -1, axis=1) - triangles
        normals = unit(np.cross(edges[:, 0], edges[:, 1]))
        along = ((point - triangles) * edges).sum(axis=2) / np.square(edges).sum(axis=2).clip(1e-30)
        on_edges = triangles + along.clip(0, 1)[..., None] * edges
        is_over = (np.einsum("nki,ni->nk", np.cross(edges, point - triangles), normals) > 0).all(axis=1)
        on_faces = point - normals * ((point - triangles[:, 0]) * normals).sum(axis=1, keepdims=True)
        found = np.vstack([on_edges.reshape(-1, 3), on_faces[is_over]])
        nearest: Array = found[np.linalg.norm(found - point, axis=1).argmin()]
        return nearest


def _crossed(triangles: Array, start: Array, end: Array) -> float | None:
    """The cosine between a segment and the normal of the first triangle that it hits, by Möller and Trumbore's test."""
    way, first, second = end - start, triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    normals, offsets = np.cross(first, second), start - triangles[:, 0]
    with np.errstate(all="ignore"):
        scale, turned = -1 / (normals @ way), np.cross(offsets, way)
        u, v = (second * turned).sum(axis=1) * scale, -(first * turned).sum(axis=1) * scale
        along = (offsets * normals).sum(axis=1) * scale
    hits = np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1) & (along >= 0) & (along <= 1))
    return float(unit(normals[hits[along[hits].argmin()]]) @ unit(way)) if len(hits) else None

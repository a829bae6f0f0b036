"""Polygon meshes as USD has them: points, each face's number of corners, and those corners' indices."""

import numpy as np

from .cells import Array


def is_a_mesh(points: Array, counts: Array, indices: Array) -> bool:
    has_types = points.ndim == 2 and points.shape[1] == 3 and counts.dtype.kind == indices.dtype.kind == "i"
    if not has_types or not 0 < len(indices) == counts.sum():
        return False
    return bool(counts.min() >= 0 and 0 <= indices.min() <= indices.max() < len(points) and np.isfinite(points).all())


def edges(counts: Array, indices: Array) -> Array:
    """From each corner to the next of its face."""
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack(
        [indices, indices[starts + (np.arange(len(indices)) - starts + 1) % np.repeat(counts, counts)]]
    )


def fans(counts: Array, indices: Array) -> Array:
    """The triangles of convex faces."""
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    places = np.arange(len(indices)) - starts
    triangles: Array = np.column_stack([indices[starts], edges(counts, indices)])
    return np.asarray(triangles[(places > 0) & (places < np.repeat(counts, counts) - 1)])

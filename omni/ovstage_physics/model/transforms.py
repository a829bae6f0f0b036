"""Transforms in USD's convention: row vectors, translation in the last row, quaternions (x, y, z, w)."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import names
from .cells import FLT_MAX, MATRIX, Array
from .paths import lineage
from .rows import Row

IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False


def local_matrix(row: Row | None) -> Array:
    cell = row.cell(names.XFORM) if row else None
    if cell is None or cell.type.lanes != MATRIX.lanes or not cell.type.dtype.startswith("float"):
        return IDENTITY
    numbers = cell.numbers()[: MATRIX.lanes]  # of an array, the parser takes the first element
    return numbers.reshape(4, 4) if numbers.size else IDENTITY


def resets_stack(row: Row | None) -> bool:
    return row is not None and bool(row.get(names.RESET_XFORM_STACK))


def placing_lineage(rows: Mapping[str, Row], path: str) -> Iterator[str]:
    """The prim and the ancestors whose transforms place it."""
    for ancestor in lineage(path):
        yield ancestor
        if resets_stack(rows.get(ancestor)):
            return


def world_matrix(rows: Mapping[str, Row], path: str, known: dict[str, Array] | None = None) -> Array:
    """A prim's transform in world space. Those in `known` are trusted, and those worked out are added to it."""
    known = {} if known is None else known
    matrix: Array = IDENTITY
    unknown = []
    for ancestor in placing_lineage(rows, path):
        if ancestor in known:
            matrix = known[ancestor]
            break
        unknown.append(ancestor)
    with np.errstate(all="ignore"):  # an infinite transform is a finding, not a warning from NumPy
        for ancestor in reversed(unknown):
            matrix = known[ancestor] = local_matrix(rows.get(ancestor)) @ matrix
    return matrix


def signed_scale(matrices: Array) -> Array:
    """The scale that ovphysx pairs with a pose: all three factors are negative under a mirror."""
    linear = matrices[..., :3, :3]
    with np.errstate(all="ignore"):
        mirrored = np.linalg.det(linear) < 0
        scale: Array = np.linalg.norm(linear, axis=-1) * np.where(mirrored, -1.0, 1.0)[..., None]
    return scale


class Distortion(NamedTuple):
    scale: tuple[float, float, float]  # the length of each axis
    skew: float  # the largest cosine between two of them
    is_mirrored: bool  # or flat


def distortion_of(matrix: Array) -> Distortion:
    """Without NumPy, which is slow for a single matrix."""
    (a, b, c, _), (d, e, f, _), (g, h, i, _), _ = matrix.tolist()
    x, y, z = math.hypot(a, b, c), math.hypot(d, e, f), math.hypot(g, h, i)
    pairs = ((a * d + b * e + c * f, x * y), (a * g + b * h + c * i, x * z), (d * g + e * h + f * i, y * z))
    skew = max([abs(product) / lengths for product, lengths in pairs if lengths], default=0.0)
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return Distortion((x, y, z), skew, not determinant > 0)


def rotation_matrices(quaternions: Array) -> Array:
    x, y, z, w = np.moveaxis(np.asarray(quaternions, np.float64), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
        [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
        [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def compose(scales: Array, orientations: Array, positions: Array) -> Array:
    matrices = np.zeros((*positions.shape[:-1], 4, 4))
    matrices[..., :3, :3] = scales[..., None] * rotation_matrices(orientations)
    matrices[..., 3, :3] = positions
    matrices[..., 3, 3] = 1
    return matrices


def unscaled(matrices: Array) -> Array:
    """The transforms with axes of length 1 and no mirror. Shear stays."""
    frames = np.array(matrices, np.float64)
    frames[..., :3, :3] /= signed_scale(matrices)[..., None]
    return frames


def rigid(matrices: Array) -> Array:
    """The pose in each transform: its rotation and translation, without scale or shear."""
    poses = unscaled(matrices)
    left, _, right = np.linalg.svd(poses[..., :3, :3])
    poses[..., :3, :3] = left @ right
    return poses


def quaternion_of(matrices: Array) -> Array:
    """The rotations of transforms without scale.

    Each row below is a multiple of the answer; the longest is the most exact.
    """
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices[..., :3, :3], (-2, -1), (0, 1))
    multiples = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, yz - zy],
            [xy + yx, 1 + yy - xx - zz, yz + zy, zx - xz],
            [xz + zx, yz + zy, 1 + zz - xx - yy, xy - yx],
            [yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz],
        ]
    )
    longest = np.argmax(np.einsum("ii...->i...", multiples), axis=0)
    chosen = np.moveaxis(np.take_along_axis(multiples, np.expand_dims(longest, (0, 1)), axis=0)[0], 0, -1)
    quaternions: Array = chosen / np.copysign(np.linalg.norm(chosen, axis=-1, keepdims=True), chosen[..., 3:])
    return quaternions


def rotation_vectors(matrices: Array) -> Array:
    """Each rotation's axis times its angle in radians, up to half a turn."""
    quaternions = quaternion_of(matrices)
    sines = np.linalg.norm(quaternions[..., :3], axis=-1, keepdims=True)
    halves, divisors = np.arctan2(sines, quaternions[..., 3:]), np.where(sines, sines, 1)
    vectors = quaternions[..., :3] * 2 * halves / divisors
    return np.asarray(vectors)


def euler_xyz_of(matrices: Array) -> Array:
    """The degrees of xformOp:rotateXYZ, for transforms without scale."""
    (xx, xy, xz), (_, yy, yz), (_, zy, zz) = np.moveaxis(matrices[..., :3, :3], (-2, -1), (0, 1))
    flat = np.hypot(xx, xy)
    locked = flat < 1e-7  # looking along Z, where only the sum of the other two angles is known
    x_if_locked, x, y, z = np.arctan2(-zy, yy), np.arctan2(yz, zz), np.arctan2(-xz, flat), np.arctan2(xy, xx)
    radians = np.stack([np.where(locked, x_if_locked, x), y, np.where(locked, 0, z)], axis=-1)
    degrees: Array = np.degrees(radians)
    return degrees


def is_usable(matrices: Array) -> Any:
    """Whether a matrix, or each of many, is finite in PhysX's single precision and flat along no axis."""
    with np.errstate(all="ignore"):
        return (np.abs(matrices) < FLT_MAX).all(axis=(-2, -1)) & (np.linalg.det(matrices[..., :3, :3]) != 0)

"""Transforms in USD's convention: row vectors, translation in the last row, quaternions (x, y, z, w)."""

from collections.abc import Mapping

import numpy as np

from . import names
from .cells import MATRIX, Array
from .paths import lineage
from .rows import Row

IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False


def local_matrix(row: Row | None) -> Array:
    cell = row.cell(names.XFORM) if row else None
    if cell is None or (cell.type.dtype, cell.type.lanes) != (MATRIX.dtype, MATRIX.lanes):
        return IDENTITY
    return cell.numbers().reshape(4, 4)


def resets_stack(row: Row | None) -> bool:
    return row is not None and bool(row.get(names.RESET_XFORM_STACK))


def world_matrix(rows: Mapping[str, Row], path: str) -> Array:
    matrix: Array = IDENTITY
    with np.errstate(all="ignore"):
        for ancestor in lineage(path):
            row = rows.get(ancestor)
            matrix = matrix @ local_matrix(row)
            if resets_stack(row):
                break
    return matrix


def signed_scale(matrices: Array) -> Array:
    """The scale that ovphysx pairs with a pose: all three factors are negative under a mirror."""
    linear = matrices[..., :3, :3]
    with np.errstate(all="ignore"):
        mirrored = np.linalg.det(linear) < 0
        scale: Array = np.linalg.norm(linear, axis=-1) * np.where(mirrored, -1.0, 1.0)[..., None]
    return scale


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


def rigid(matrix: Array) -> Array:
    """The pose in a transform: its rotation and translation, without scale or shear."""
    pose = np.array(matrix)
    left, _, right = np.linalg.svd(matrix[:3, :3] / signed_scale(matrix)[:, None])
    pose[:3, :3] = left @ right
    return pose


def quaternion_of(matrix: Array) -> Array:
    """Of a transform without scale. It is the dominant eigenvector of this matrix, which no rotation upsets."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[:3, :3]
    lower = [
        [xx - yy - zz, 0, 0, 0],
        [xy + yx, yy - xx - zz, 0, 0],
        [xz + zx, yz + zy, zz - xx - yy, 0],
        [yz - zy, zx - xz, xy - yx, xx + yy + zz],
    ]
    quaternion: Array = np.linalg.eigh(lower)[1][:, -1]
    return quaternion if quaternion[3] >= 0 else -quaternion


def is_usable(matrix: Array) -> bool:
    """Finite, and not flattened along any axis."""
    return bool(np.isfinite(matrix).all() and np.linalg.det(matrix[:3, :3]) != 0)

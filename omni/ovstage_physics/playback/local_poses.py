"""World poses from the engine as the local transforms that put USD prims there."""

from collections.abc import Mapping

import numpy as np

from ..model.cells import Array
from ..model.paths import parent_of
from ..model.readback import InstancerPoses, Poses
from ..model.rows import Row
from ..model.transforms import (
    IDENTITY,
    compose,
    local_matrix,
    placing_lineage,
    resets_stack,
    signed_scale,
    world_matrix,
)


class Placer:
    """Converts world poses to local matrices, (bodies, 4, 4). It caches each body's scale and its parent body."""

    def __init__(self, rows: Mapping[str, Row], paths: tuple[str, ...]) -> None:
        self.paths = paths
        self.resets = [resets_stack(rows.get(path)) for path in paths]
        index = {path: position for position, path in enumerate(paths)}
        parents = {parent: world_matrix(rows, parent) for parent in map(parent_of, paths)}
        frames = {parent: _frame(rows, parent, index) for parent in parents}
        worlds = np.empty((len(paths), 4, 4))
        self._offsets = np.empty((len(paths), 4, 4))
        self._carriers = np.empty(len(paths), np.intp)
        for position, (path, resets) in enumerate(zip(paths, self.resets, strict=True)):
            worlds[position] = local_matrix(rows.get(path)) @ (IDENTITY if resets else parents[parent_of(path)])
            self._offsets[position], self._carriers[position] = (IDENTITY, -1) if resets else frames[parent_of(path)]
        self.is_carried: Array = self._carriers >= 0  # by another body, which it lies under
        self._scales = signed_scale(worlds)
        # Under a parent that is stretched, a turned body's local transform has shear.
        gram = {parent: matrix[:3, :3] @ matrix[:3, :3].T for parent, matrix in parents.items()}
        is_even = {
            parent: np.allclose(products, products[0, 0] * np.eye(3), atol=1e-5 * products[0, 0])
            for parent, products in gram.items()
        }
        self.shear_free = [resets or is_even[parent_of(path)] for path, resets in zip(paths, self.resets, strict=True)]
        self._inverse_offsets = np.linalg.pinv(np.nan_to_num(self._offsets))

    def local_matrices(self, poses: Poses) -> Array:
        worlds = compose(self._scales, poses.orientations, poses.positions)
        relative, carried = worlds.copy(), self.is_carried
        with np.errstate(all="ignore"):
            if carried.any():
                relative[carried] = worlds[carried] @ np.linalg.pinv(np.nan_to_num(worlds[self._carriers[carried]]))
            matrices: Array = relative @ self._inverse_offsets
        return matrices


def instancer_arrays(row: Row, poses: InstancerPoses) -> tuple[Array, Array]:
    """Positions and orientations for every slot. Those that are not bodies stay as authored."""
    positions = np.reshape(row.get("positions", []), (-1, 3)).astype(np.float32)
    orientations = np.reshape(row.get("orientationsf") or row.get("orientations") or [], (-1, 4))
    if len(orientations) != len(positions):
        orientations = np.tile([0, 0, 0, 1], (len(positions), 1))
    orientations = orientations.astype(np.float32)
    slots = np.flatnonzero(poses.orientations[: len(positions)].any(axis=1))
    positions[slots], orientations[slots] = poses.positions[slots], poses.orientations[slots]
    return positions, orientations


def _frame(rows: Mapping[str, Row], parent: str, bodies: Mapping[str, int]) -> tuple[Array, int]:
    """A parent's transform relative to the nearest body that moves it, and that body's index or -1."""
    for ancestor in placing_lineage(rows, parent):
        if ancestor in bodies:
            return world_matrix(rows, parent, {ancestor: IDENTITY}), bodies[ancestor]
    return world_matrix(rows, parent), -1

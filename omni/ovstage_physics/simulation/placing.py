"""World poses from the engine as the local transforms that put USD prims there."""

from collections.abc import Mapping

import numpy as np

from ..model.cells import Array
from ..model.paths import lineage, parent_of
from ..model.readback import Poses
from ..model.rows import Row
from ..model.transforms import IDENTITY, compose, local_matrix, resets_stack, signed_scale, world_matrix


class Placer:
    """Holds what does not change while the same bodies move: their scales, and what carries each."""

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
        self._scales = signed_scale(worlds)
        self._inverse_offsets = np.linalg.pinv(np.nan_to_num(self._offsets))

    def local_matrices(self, poses: Poses) -> Array:
        worlds = compose(self._scales, poses.orientations, poses.positions)
        relative, carried = worlds.copy(), self._carriers >= 0
        with np.errstate(all="ignore"):
            if carried.any():
                relative[carried] = worlds[carried] @ np.linalg.pinv(np.nan_to_num(worlds[self._carriers[carried]]))
            matrices: Array = relative @ self._inverse_offsets
        return matrices


def _frame(rows: Mapping[str, Row], parent: str, bodies: Mapping[str, int]) -> tuple[Array, int]:
    """A parent's transform relative to the nearest body that moves it, and that body's index or -1."""
    offset: Array = IDENTITY
    for ancestor in lineage(parent):
        if ancestor in bodies:
            return offset, bodies[ancestor]
        offset = offset @ local_matrix(rows.get(ancestor))
        if resets_stack(rows.get(ancestor)):
            break
    return offset, -1

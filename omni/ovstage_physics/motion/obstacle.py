"""A static collider as a box, to tell what went through it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..diagnose.bounds import bounds_in, is_solid
from ..diagnose.subject import Evidence, Subject
from ..model import names
from ..model.cells import Array
from ..model.paths import in_prototype
from ..model.transforms import unscaled

_FLAT = 0.05  # of a mesh's length. A thicker one may be hollow
_ENDLESS = 1e12


@dataclass(frozen=True, eq=False)
class Obstacle:
    collider: Subject
    frame: Array
    low: Array
    high: Array
    fills_its_box: bool

    @property
    def thickness(self) -> float:
        return 0.0 if self.collider.type_name == "Plane" else float((self.high - self.low).min())

    @property
    def normal(self) -> Array:
        """The direction in which it is thinnest."""
        normal: Array = self.frame[(self.high - self.low).argmin(), :3]
        return normal

    def local(self, points: Array) -> Array:
        local: Array = (points - self.frame[3, :3]) @ self.frame[:3, :3].T
        return local

    def entries(self, starts: Array, ends: Array) -> Array:
        """How far along each segment it is entered, from 0 to 1, or NaN."""
        starts, ways = self.local(starts), (ends - starts) @ self.frame[:3, :3].T
        with np.errstate(all="ignore"):
            near, far = np.sort([(self.low - starts) / ways, (self.high - starts) / ways], axis=0)
        entry, leaving = near.max(axis=-1), far.min(axis=-1)
        return np.where((entry >= 0) & (entry <= np.minimum(leaving, 1)), entry, np.nan)


def obstacles_of(stage: Evidence) -> Iterator[Obstacle]:
    for path in sorted(stage.rows.with_schema(names.COLLIDER)):
        collider = stage.prim(path)
        if in_prototype(path) or (collider.body and collider.body.is_dynamic) or collider.is_stencil:
            continue
        if not is_solid(collider) or (box := bounds_in(collider, [collider])) is None:
            continue
        low, high = box
        if collider.type_name == "Plane":
            is_across = np.arange(3) == "XYZ".index(collider.parsed("axis"))
            low, high = np.where(is_across, -_ENDLESS / 2, -_ENDLESS), np.where(is_across, 0, _ENDLESS)
        is_flat = (high - low).min() < _FLAT * (high - low).max()
        is_full = collider.type_name in ("Plane", "Cube") or (collider.type_name == "Mesh" and is_flat)
        yield Obstacle(collider, unscaled(collider.world), low, high, is_full)

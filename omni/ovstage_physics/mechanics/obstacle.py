"""Static geometry as boxes, to tell what went through it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..lint.bounds import bounds_in, is_drawn, is_solid
from ..lint.subject import Evidence, Subject
from ..model import names
from ..model.cells import Array
from ..model.paths import ROOT, in_prototype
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
        return np.asarray(np.where((entry >= 0) & (entry <= np.minimum(leaving, 1)), entry, np.nan))


def obstacles_of(stage: Evidence) -> Iterator[Obstacle]:
    """The colliders that forces do not move."""
    for path in sorted(stage.rows.with_schema(names.COLLIDER)):
        collider = stage.prim(path)
        is_still = not (collider.body and collider.body.is_dynamic)
        if is_still and not in_prototype(path) and not collider.is_stencil and is_solid(collider):
            yield from _boxed(collider)


def phantoms_of(stage: Evidence) -> Iterator[Obstacle]:
    """The planes, boxes and flat meshes that are drawn, belong to no body, and do not collide."""
    for gprim in stage.prim(ROOT).geometry_below:
        collides = names.COLLIDER in gprim.schemas and is_solid(gprim)
        if not collides and is_drawn(gprim) and not gprim.is_stencil:
            yield from (phantom for phantom in _boxed(gprim) if phantom.fills_its_box)


def _boxed(gprim: Subject) -> Iterator[Obstacle]:
    if (box := bounds_in(gprim, [gprim])) is None:
        return
    (low, high), kind = box, gprim.usd.GetTypeName()
    if kind == "Plane":
        is_across = np.arange(3) == "XYZ".index(gprim.parsed("axis") or gprim.usd.GetAttribute("axis").Get())
        low, high = np.where(is_across, -_ENDLESS / 2, -_ENDLESS), np.where(is_across, 0, _ENDLESS)
    is_flat = (high - low).min() < _FLAT * (high - low).max()
    yield Obstacle(
        gprim, unscaled(gprim.usd_world), low, high, kind in ("Plane", "Cube") or (kind == "Mesh" and is_flat)
    )

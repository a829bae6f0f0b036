"""How large a prim's geometry is, and which of it is solid or can be seen."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from pxr import UsdGeom

from ..model.cells import Array
from ..model.transforms import unscaled
from .contexts import PrimContext


def bounds_in(frame: PrimContext, geometry: Sequence[PrimContext]) -> Array | None:
    """The lowest and highest corner of a box about the geometry, along the frame's axes, in the stage's lengths."""
    if len(geometry) == 1 and geometry[0] is frame and frame.has_row and (box := _own_box(frame)) is not None:
        return box
    if not len(points := corners_of(geometry)):
        return None
    with np.errstate(all="ignore"):
        own = unscaled(frame.world if frame.has_row else frame.usd_world)
        points = (points - own[3, :3]) @ own[:3, :3].T
    return np.array([points.min(axis=0), points.max(axis=0)]) if np.isfinite(points).all() else None


def _own_box(gprim: PrimContext) -> Array | None:
    """The usual case, at a fraction of the cost: a shape in its own frame, with neither skew nor mirror."""
    scale, skew, is_mirrored = gprim.distortion
    if gprim.extent is None or skew > 1e-6 or is_mirrored:
        return None
    box: Array = gprim.extent * scale
    (low, high) = box.tolist()
    return box if all(-math.inf < start <= end < math.inf for start, end in zip(low, high, strict=True)) else None


def corners_of(geometry: Iterable[PrimContext]) -> Array:
    return np.concatenate([np.empty((0, 3)), *(gprim.corners for gprim in geometry)])


def solid_parts(body: PrimContext) -> list[PrimContext]:
    """The body's colliders that are switched on."""
    return [collider for collider in body.colliders if is_solid(collider)]


def is_solid(collider: PrimContext) -> bool:
    is_on = collider.parsed("physics:collisionEnabled") and "PhysxTriggerAPI" not in collider.schemas
    return bool(is_on and collider.usd)


def is_drawn(gprim: PrimContext) -> bool:
    imageable = UsdGeom.Imageable(gprim.usd)
    return bool(
        imageable.ComputePurpose() != "guide" and imageable.ComputeVisibility(gprim.stage.time_code) != "invisible"
    )

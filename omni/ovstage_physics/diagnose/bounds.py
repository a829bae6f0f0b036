"""How large a prim's geometry is."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from pxr import UsdGeom

from ..model.cells import Array
from ..model.transforms import unscaled
from .subject import Subject


def bounds_in(frame: Subject, geometry: Iterable[Subject]) -> Array | None:
    """The lowest and the highest corner of a box about the geometry, along the frame's axes and in the stage's lengths.

    Authored extents are often stale, so they are worked out anew.
    """
    time = frame.stage.time_code
    transforms, corners = UsdGeom.XformCache(time), []
    for gprim in geometry:
        if extent := UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(gprim.usd), time):
            world = np.array(transforms.GetLocalToWorldTransform(gprim.usd))
            corners.append((np.array(list(product(*np.array(extent).T))), world))
    if not corners:
        return None
    with np.errstate(all="ignore"):
        own = unscaled(frame.world)
        points = np.concatenate([local @ world[:3, :3] + world[3, :3] for local, world in corners])
        points = (points - own[3, :3]) @ own[:3, :3].T
    return np.array([points.min(axis=0), points.max(axis=0)]) if np.isfinite(points).all() else None

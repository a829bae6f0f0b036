"""The colliders and the drawn geometry of a stage, as Shapes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pxr import Usd, UsdGeom

from ..analysis.geometry import ENDLESS, Shape
from ..lint.bounds import bounds_in, is_drawn, is_solid
from ..lint.contexts import PrimContext, StageContext
from ..model import names
from ..model.cells import Array
from ..model.meshes import fans, is_a_mesh
from ..model.paths import ROOT, in_prototype
from ..model.transforms import is_usable, rigid


def shapes_of(owner: PrimContext | None, stage: StageContext) -> Iterator[Shape]:
    """Those of a body, in its frame. With None, those of no body, in world space."""
    if owner:
        colliders, drawn = owner.colliders, owner.geometry_below
    else:
        paths = sorted(path for path in stage.rows.with_schema(names.COLLIDER) if not in_prototype(path))
        colliders = [prim for prim in map(stage.prim, paths) if not prim.body]
        drawn = stage.prim(ROOT).geometry_below
    to_owner = np.linalg.inv(rigid_pose(owner.world, stage)) if owner else np.eye(4)
    lent = {
        gprim
        for collider in colliders
        if collider.usd and collider.type_name not in names.SHAPE_TYPES
        for gprim in collider.geometry_below
    }
    for prim in dict.fromkeys([*colliders, *(gprim for gprim in drawn if gprim not in lent)]):
        if prim.usd and not prim.is_stencil and (shape := _shape(prim, owner.path if owner else "", to_owner)):
            yield shape


def rigid_pose(world: Array, stage: StageContext) -> Array:
    """The rotation of a transform, or of each of many, and its translation in metres."""
    pose = rigid(np.where(is_usable(world)[..., None, None], world, np.eye(4)))
    pose[..., 3, :3] *= stage.units.meters_per_unit
    return pose


def _shape(prim: PrimContext, body: str, to_body: Array) -> Shape | None:
    has_collider, metres = names.COLLIDER in prim.schemas, prim.units.meters_per_unit
    geometry = [prim] if prim.usd.IsA(UsdGeom.Gprim) else prim.geometry_below
    solid, drawn = has_collider and is_solid(prim), any(map(is_drawn, geometry))
    if not (has_collider or drawn) or (box := bounds_in(prim, geometry)) is None:
        return None
    (low, high), kind = box * metres, str(geometry[0].usd.GetTypeName())
    if kind == "Plane" and (solid or not body):
        is_across = np.arange(3) == "XYZ".find(str(geometry[0].usd.GetAttribute("axis").Get()))
        if has_collider:
            low, high = np.where(is_across, -ENDLESS / 2, -ENDLESS), np.where(is_across, 0, ENDLESS)
    pose = rigid_pose(prim.world if prim.has_row else prim.usd_world, prim.stage)
    loader = None
    if kind == "Mesh":
        to_shape = geometry[0].usd_world @ np.diag([metres, metres, metres, 1]) @ np.linalg.inv(pose)
        loader = partial(_triangles, prim.stage.usd, geometry[0].path, prim.stage.time_code, to_shape)
    return Shape(prim.path, body, pose @ to_body, low, high, kind, solid, drawn, has_collider, loader)


def _triangles(stage: Usd.Stage, path: str, time: Usd.TimeCode, to_shape: Array) -> Array:
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath(path))
    attributes = (mesh.GetPointsAttr(), mesh.GetFaceVertexCountsAttr(), mesh.GetFaceVertexIndicesAttr()) if mesh else ()
    points, counts, indices = (
        (np.asarray(attribute.Get(time) or []) for attribute in attributes) if mesh else [np.empty(0)] * 3
    )
    if not is_a_mesh(points, counts, indices):
        return np.empty((0, 3, 3))
    triangles = (points @ to_shape[:3, :3] + to_shape[3, :3])[fans(counts, indices)]
    is_reversed = (mesh.GetOrientationAttr().Get() == "leftHanded") != (np.linalg.det(to_shape) < 0)
    return np.asarray(triangles[:, ::-1] if is_reversed else triangles)

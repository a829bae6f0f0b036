"""Mesh colliders."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..contract.effective import gives_shape, inert, override
from ..contract.view import PrimView
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, recorded_as, rule
from ..lint.wording import short
from ..model import names
from ..model.finding import Severity
from ..model.paths import parent_of
from ..model.readback import BuiltKind

_SDF_RESOLUTION = "physxSDFMeshCollision:sdfResolution"
# Each column, and what population would have written.
_COOKING: dict[str, dict[str, float]] = {
    "PhysxConvexDecompositionCollisionAPI": {
        "physxConvexDecompositionCollision:maxConvexHulls": 32,
        "physxConvexDecompositionCollision:voxelResolution": 500_000,
    },
    "PhysxSDFMeshCollisionAPI": {
        "physxSDFMeshCollision:sdfNarrowBandThickness": 0.01,
        "physxSDFMeshCollision:sdfMargin": 0.01,
        "physxSDFMeshCollision:sdfTriangleCountReductionFactor": 1,
    },
    "PhysxSphereFillCollisionAPI": {"physxSphereFillCollision:voxelResolution": 50_000},
}
_DEEP, _MUCH = 0.1, 0.1  # a hollow counts if it is this share of the mesh's size, under this share of its area
_SAMPLES = 400


@rule(
    "concave-mesh-as-hull",
    Severity.WARNING,
    reads=Reads.USD,
    on=["Mesh"],
    fix="Apply PhysicsMeshCollisionAPI, and set physics:approximation to convexDecomposition or sdf. "
    "If the hull will do, set it to convexHull.",
)
def concave_mesh_as_hull(prim: PrimContext) -> Iterator[Hit]:
    """A concave mesh on a dynamic body collides as its convex hull.

    A dynamic body cannot have a triangle mesh. Without an approximation that it can have, ovphysx wraps the mesh in
    one hull, and logs nothing.
    """
    column = "physics:approximation"
    holder = prim if names.COLLIDER in prim.schemas else prim.stage.prim(parent_of(prim.path))
    if (
        not prim.has_row
        or not gives_shape(prim)
        or not override(prim, column)
        or not holder.is_built_as(BuiltKind.SHAPE)
    ):
        return
    is_asked_for = any(source.written(column) not in (None, "none", "meshSimplification") for source in (prim, holder))
    if is_asked_for or not holder.parsed("physics:collisionEnabled"):
        return  # an approximation that is misspelt, or lacks its API, has a finding of its own
    cells = [prim.cell(name) for name in ("points", "faceVertexCounts", "faceVertexIndices")]
    if _is_hollow(*(cell.value if cell else b"" for cell in cells)):
        message = "Objects cannot enter this mesh's cavities: on a dynamic body it collides as one convex hull."
        yield Hit(message, column)


@rule(
    "cooking-default-differs",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=tuple(row for api, columns in _COOKING.items() for row in recorded_as("note", api, *columns)),
    on=["PhysicsMeshCollisionAPI"],
    fix="Apply the approximation's PhysX API, and write the column.",
)
def cooking_default_differs(prim: PrimView) -> Iterator[Hit]:
    """A mesh is cooked with other settings than the schema's where their columns are absent.

    This concerns the hull count and voxel resolution of a convex decomposition, the voxel resolution of a sphere
    fill, and the band, margin and triangle reduction of a distance field.
    """
    for api, columns in _COOKING.items():
        if api == "PhysxSDFMeshCollisionAPI" and prim.parsed(_SDF_RESOLUTION) <= 0:
            continue
        for column, fallback in columns.items():
            if prim.is_absent(column) and not inert(prim, column):
                used = f"{short(column)} at {prim.parsed(column):g}, not the schema's {fallback:g}"
                yield Hit(f"The mesh is cooked with {used}, because that column is absent.", column)


@rule(
    "sdf-resolution-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("note", "PhysxSDFMeshCollisionAPI", _SDF_RESOLUTION),
    on=["PhysicsMeshCollisionAPI"],
    fix=f"Apply PhysxSDFMeshCollisionAPI, and write {_SDF_RESOLUTION}. USD's value for it is 256.",
)
def sdf_resolution_absent(prim: PrimView) -> Iterator[Hit]:
    """Without a resolution, a mesh that asks for a signed distance field gets none.

    The parser takes 0 and cooks a plain triangle mesh, which a dynamic body cannot have.
    """
    is_missing = prim.is_absent(_SDF_RESOLUTION) or "PhysxSDFMeshCollisionAPI" not in prim.schemas
    if prim.type_name == "Mesh" and prim.parsed("physics:approximation") == "sdf" and is_missing:
        severity = Severity.WARNING if prim.body and prim.body.is_dynamic else Severity.INFO
        message = "It is cooked as a triangle mesh, not an SDF, because the parser finds no sdfResolution."
        yield Hit(message, _SDF_RESOLUTION, severity=severity)


@lru_cache(maxsize=64)
def _is_hollow(points: bytes, counts: bytes, indices: bytes) -> bool:
    """A convex mesh lies wholly behind each of its faces. A large mesh is sampled."""
    corners = np.frombuffer(points, np.float32).reshape(-1, 3).astype(float)
    sizes, order = np.frombuffer(counts, np.int32), np.frombuffer(indices, np.int32)
    if not order.size or sizes.sum() != order.size or sizes.min() < 0 or order.max() >= len(corners) or order.min() < 0:
        return False
    corners -= corners.mean(axis=0)
    starts, places = np.repeat(np.cumsum(sizes) - sizes, sizes), np.arange(len(order))
    starts, places = starts[places - starts >= 2], places[places - starts >= 2]  # a fan of triangles for each face
    first, second, third = (corners[order[picks]] for picks in (starts, places - 1, places))
    normals = np.cross(second - first, third - first)
    normals *= np.sign((first * normals).sum()) or 1  # outwards, whichever way the faces wind
    areas, depth = np.linalg.norm(normals, axis=1), _DEEP * np.linalg.norm(np.ptp(corners, axis=0))
    opening = normals.sum(axis=0)  # zero for a closed surface
    if (width := np.linalg.norm(opening)) > _MUCH * areas.sum() and np.ptp(corners @ opening) > depth * width:
        return True
    first, normals, areas = (values[:: 1 + len(areas) // _SAMPLES] for values in (first, normals, areas))
    heights = corners[:: 1 + len(corners) // (4 * _SAMPLES)] @ normals.T - (first * normals).sum(axis=1)
    return bool(areas[heights.max(axis=0) > depth * areas].sum() > _MUCH * areas.sum())

"""The columns of geometry, of colliders, and of the cooking of meshes."""

import math
from dataclasses import replace

from ..model import names
from ..model.cells import DOUBLE, FLT_MAX, ColumnType
from .column import INT, POINT, Column, Component, Producer, api, flag, prim_type, real, targets, token

_AXIS = token("axis", "Z", "X", "Y")
_INDICES = ColumnType("int32", is_array=True)
_MARGIN = real("physxConvexGeometry:margin", 0.0, "length", producer=Producer.SUPPLIED, clamp=(0, math.inf))
_NO_SHAPE = "no shape is built"


def _length(name: str, default: float) -> Column:
    return Column(name, DOUBLE, default, "length")


def _weld(name: str) -> Column:
    return real(name, -FLT_MAX, "length", is_unset=lambda gap: not gap >= 0, when_unset="no welding")


def _cooking(name: str, approximations: str, *columns: Column, gated: bool) -> Component:
    marked = (replace(column, gated=gated) for column in columns)
    return api(name, *marked, requires=names.COLLIDER, approximations=tuple(approximations.split()))


COMPONENTS = (
    prim_type("Plane", _AXIS),
    prim_type("Cube", _length("size", 1.0)),
    prim_type("Sphere", _length("radius", 1.0)),
    prim_type("Capsule", _length("radius", 0.5), _length("height", 1.0), _AXIS),
    prim_type("Cylinder", _length("radius", 1.0), _length("height", 2.0), _AXIS, _MARGIN),
    prim_type("Cone", _length("radius", 1.0), _length("height", 2.0), _AXIS, _MARGIN),
    prim_type(
        "Mesh",
        Column("points", replace(POINT, is_array=True), None, "length", Producer.AUTHORED, when_unset=_NO_SHAPE),
        Column("faceVertexIndices", _INDICES, producer=Producer.AUTHORED, when_unset=_NO_SHAPE),
        Column("faceVertexCounts", _INDICES, producer=Producer.AUTHORED, when_unset=_NO_SHAPE),
        Column("holeIndices", _INDICES, is_unset=lambda holes: not holes, when_unset="no holes"),
        flag("doubleSided", False),
        token("orientation", "rightHanded", "leftHanded"),
    ),
    api(
        names.COLLIDER,
        flag("physics:collisionEnabled", True),
        targets("physics:simulationOwner", "its body's scene, or the default one"),
    ),
    api(
        "PhysxCollisionAPI",
        real(
            "physxCollision:contactOffset",
            -1.0,
            "length",
            producer=Producer.SUPPLIED,
            is_unset=lambda offset: offset == -math.inf,
            when_unset="computed from the shape's size",
        ),
        real("physxCollision:restOffset", 0.0, "length", is_unset=lambda offset: offset == -math.inf),
        real("physxCollision:torsionalPatchRadius", 0.0, "length"),
        real("physxCollision:minTorsionalPatchRadius", 0.0, "length"),
        requires=names.COLLIDER,
    ),
    api("PhysxTriggerAPI", requires=names.COLLIDER),
    api(
        "PhysicsMeshCollisionAPI",
        token(
            "physics:approximation",
            *("none", "convexHull", "convexDecomposition", "boundingSphere", "boundingCube"),
            *("meshSimplification", "sphereFill", "sdf"),
        ),
        requires=names.COLLIDER,
    ),
    _cooking(
        "PhysxConvexHullCollisionAPI",
        "convexHull",
        real("physxConvexHullCollision:minThickness", 0.001, "length"),
        Column("physxConvexHullCollision:hullVertexLimit", INT, 64),
        gated=True,
    ),
    _cooking(
        "PhysxConvexDecompositionCollisionAPI",
        "convexDecomposition",
        real("physxConvexDecompositionCollision:minThickness", 0.001, "length"),
        Column("physxConvexDecompositionCollision:maxConvexHulls", INT, 16),
        Column("physxConvexDecompositionCollision:hullVertexLimit", INT, 64),
        Column("physxConvexDecompositionCollision:voxelResolution", INT, 100_000),
        real("physxConvexDecompositionCollision:errorPercentage", 10.0),
        flag("physxConvexDecompositionCollision:shrinkWrap", False),
        gated=False,
    ),
    _cooking(
        "PhysxSDFMeshCollisionAPI",
        "sdf",
        Column("physxSDFMeshCollision:sdfResolution", INT, 0, when_unset="no distance field"),
        Column("physxSDFMeshCollision:sdfSubgridResolution", INT, 6),
        token("physxSDFMeshCollision:sdfBitsPerSubgridPixel", "BitsPerPixel16", "BitsPerPixel8", "BitsPerPixel32"),
        real("physxSDFMeshCollision:sdfNarrowBandThickness", 0.0),
        real("physxSDFMeshCollision:sdfMargin", 0.0),
        flag("physxSDFMeshCollision:sdfEnableRemeshing", False),
        real("physxSDFMeshCollision:sdfTriangleCountReductionFactor", 0.0),
        gated=True,
    ),
    _cooking(
        "PhysxSphereFillCollisionAPI",
        "sphereFill",
        Column("physxSphereFillCollision:maxSpheres", INT, 128),
        Column("physxSphereFillCollision:seedCount", INT, 1000),
        Column("physxSphereFillCollision:voxelResolution", INT, 100_000),
        token("physxSphereFillCollision:fillMode", "flood", "raycast", "surface"),
        gated=False,
    ),
    _cooking(
        "PhysxTriangleMeshCollisionAPI", "none sdf", _weld("physxTriangleMeshCollision:weldTolerance"), gated=False
    ),
    _cooking(
        "PhysxTriangleMeshSimplificationCollisionAPI",
        "meshSimplification",
        real("physxTriangleMeshSimplificationCollision:metric", 0.55),
        _weld("physxTriangleMeshSimplificationCollision:weldTolerance"),
        gated=False,
    ),
)

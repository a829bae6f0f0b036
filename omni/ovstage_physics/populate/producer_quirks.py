"""Where NVIDIA's producer does something that the schema definitions do not say.

Everything else about a family of schemas follows from its definitions. Each entry here was
measured against the real producer, and tests/populate/test_parity.py keeps measuring it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..model import names
from ..model.cells import FLOAT, FLT_MAX, VECTOR, ColumnType
from ..model.units import EARTH_GRAVITY, Units
from .schemas import INSTANCE_PLACEHOLDER

# Physics schemas that only modify another, and so do not earn a prim a row.
MODIFIERS = frozenset(
    """
    PhysicsDriveAPI PhysicsFilteredPairsAPI PhysicsJointStateAPI PhysicsLimitAPI PhysicsMassAPI
    PhysicsMeshCollisionAPI OmniPhysicsDeformablePoseAPI PhysxArticulationAPI
    PhysxAutoDeformableBodyAPI PhysxAutoDeformableHexahedralMeshAPI PhysxAutoDeformableMeshSimplificationAPI
    PhysxBaseDeformableBodyAPI PhysxCameraAPI PhysxCameraDroneAPI PhysxCameraFollowAPI
    PhysxCameraFollowLookAPI PhysxCameraFollowVelocityAPI PhysxCollisionAPI PhysxContactReportAPI
    PhysxConvexDecompositionCollisionAPI PhysxConvexHullCollisionAPI PhysxCookedDataAPI PhysxLimitAPI
    PhysxMaterialAPI PhysxMeshMergeCollisionAPI PhysxMimicJointAPI PhysxPhysicsDistanceJointAPI
    PhysxPhysicsInstancer PhysxRigidBodyAPI PhysxSDFMeshCollisionAPI PhysxSceneAPI PhysxSceneQuasistaticAPI
    PhysxSphereFillCollisionAPI PhysxSplinesSurfaceVelocityAPI PhysxSurfaceDeformableBodyAPI
    PhysxSurfaceVelocityAPI PhysxTriangleMeshCollisionAPI PhysxTriangleMeshSimplificationCollisionAPI
    PhysxTriggerAPI PhysxTriggerStateAPI PhysxVehicleBrakesAPI PhysxVehicleNonlinearCommandResponseAPI
    """.split()
)

SHAPE_CONSUMERS = frozenset(
    {
        names.COLLIDER,
        "PhysxCharacterControllerAPI",
        "PhysxParticleSetAPI",
        "NewtonSiteAPI",
        "OmniPhysicsCurvesDeformableSimAPI",
        "OmniPhysicsSurfaceDeformableSimAPI",
        "OmniPhysicsVolumeDeformableSimAPI",
    }
)
# These get the material that USD resolves for them; other prims keep their bindings as authored.
MATERIAL_CONSUMERS = frozenset({names.COLLIDER, names.RIGID_BODY, "OmniPhysicsBodyAPI"})
PHYSICS_MATERIALS = frozenset({names.MATERIAL, "OmniPhysicsBaseMaterialAPI", "PhysxPBDMaterialAPI"})

_DIMENSIONS = frozenset({"size", "radius", "height", "axis", "points", "faceVertexCounts", "faceVertexIndices"})
SHAPE_GEOMETRY = _DIMENSIONS | {
    *("holeIndices", "orientation", "doubleSided", "tetVertexIndices", "surfaceFaceVertexIndices"),
    *("positions", "velocities", "accelerations"),
}
TARGET_GEOMETRY = _DIMENSIONS | {"basis", "curveVertexCounts", "type", "widths", "wrap"}
SUBSET_PROPERTIES = frozenset({"elementType", "indices"})
INSTANCER_PROPERTIES = frozenset(
    {
        *("prototypes", "protoIndices", "ids", "invisibleIds", "purpose", "visibility"),
        *("positions", "orientations", "orientationsf", "scales"),
        *("velocities", "angularVelocities", "accelerations"),
    }
)

# Collections that are published as the list of their members, and the schema that a member must have.
EXPANDED_COLLECTIONS = {"colliders": names.COLLIDER, "quasistaticactors": names.RIGID_BODY}

# The one key of customData that is published.
LOCAL_VELOCITIES = "physics:localSpaceVelocities"

# What `device="gpu"` writes over a scene's own settings.
GPU_SCENE = {"physxScene:enableGPUDynamics": True, "physxScene:broadphaseType": "GPU"}


class Supplied(NamedTuple):
    """A value that the producer writes where none is authored, even without the column's own API."""

    needs: tuple[str, ...]  # types or APIs, all of which the prim must have
    column: str
    value: Callable[[Units], Any]
    type: ColumnType = FLOAT
    lost_when_authored: bool = False  # no schema declares it, so an authored value is not published either


def _per_meter(meters: float) -> Callable[[Units], Any]:
    return lambda units: np.float32(meters) / np.float32(units.meters_per_unit)


def _energy_threshold(coefficient: float) -> Callable[[Units], Any]:
    # In single precision and in this order, to match the producer to the last bit.
    speed = _per_meter(10)
    return lambda units: np.float32(coefficient) * speed(units) * speed(units)


_SCENE, _BODY = (names.SCENE,), (names.RIGID_BODY,)
SUPPLIED = (
    Supplied(_SCENE, "physics:gravityDirection", lambda units: units.down, VECTOR),
    Supplied(_SCENE, "physics:gravityMagnitude", _per_meter(EARTH_GRAVITY)),
    Supplied(_SCENE, "physxScene:frictionOffsetThreshold", _per_meter(0.04)),
    Supplied(_SCENE, "physxScene:frictionCorrelationDistance", _per_meter(0.025)),
    Supplied(_BODY, "physxRigidBody:sleepThreshold", _energy_threshold(5e-5)),
    Supplied(_BODY, "physxRigidBody:stabilizationThreshold", _energy_threshold(1e-5)),
    Supplied(_BODY, "physxRigidBody:maxDepenetrationVelocity", _per_meter(3)),
    Supplied(_BODY, "physxRigidBody:maxLinearVelocity", lambda _: 1e16),
    Supplied(_BODY, "physxRigidBody:maxContactImpulse", lambda _: FLT_MAX),
    Supplied(("Plane", names.COLLIDER), "physxCollision:contactOffset", _per_meter(0.02)),
    Supplied(("Cylinder", names.COLLIDER), "physxConvexGeometry:margin", lambda _: 0, lost_when_authored=True),
    Supplied(("Cone", names.COLLIDER), "physxConvexGeometry:margin", lambda _: 0, lost_when_authored=True),
    Supplied(("PhysicsJoint",), "physxJoint:maxJointVelocity", lambda _: FLT_MAX, lost_when_authored=True),
    Supplied(("PhysxJointAxisAPI",), f"physxJointAxis:{INSTANCE_PLACEHOLDER}:maxJointVelocity", lambda _: FLT_MAX),
    Supplied(
        ("PhysxDrivePerformanceEnvelopeAPI",),
        f"physxDrivePerformanceEnvelope:{INSTANCE_PLACEHOLDER}:maxActuatorVelocity",
        lambda _: FLT_MAX,
    ),
)

"""The columns of rigid bodies, articulations and materials."""

import math

from ..model import names
from ..model.cells import BOOL, FLT_MAX, VECTOR, ColumnType
from .column import INT, POINT, QUATERNION, Column, Producer, Scaled, api, flag, prim_type, real, targets, token

_ZERO = (0.0, 0.0, 0.0)
_ENERGY = "length^2/s^2"
_SUPPLIED = Producer.SUPPLIED
_COMBINE = ("average", "min", "max", "multiply")
_FROM_SHAPES = "computed from the shapes"


def _not_positive(value: float) -> bool:
    return not value > 0


def _all_zero(values: list[float]) -> bool:
    return not any(values)


COMPONENTS = (
    prim_type("Xform"),
    prim_type("Material"),
    api(
        names.RIGID_BODY,
        flag("physics:rigidBodyEnabled", True),
        flag("physics:kinematicEnabled", False),
        flag("physics:startsAsleep", False),
        Column("physics:velocity", VECTOR, _ZERO, "length/s"),
        Column("physics:angularVelocity", VECTOR, _ZERO, "deg/s"),
        Column(
            "usd-metadata:customData:physics:localSpaceVelocities",
            BOOL,
            producer=Producer.COMPUTED,
            when_unset="the engine's own setting",
        ),
        targets("physics:simulationOwner", "the default scene"),
    ),
    api(
        "PhysicsMassAPI",
        real("physics:mass", -1.0, "mass", is_unset=_not_positive, when_unset="volume times density"),
        real("physics:density", -1.0, "mass/length^3", is_unset=_not_positive, when_unset="the material's, or water's"),
        Column(
            "physics:centerOfMass",
            POINT,
            units="length",
            is_unset=lambda point: not all(map(math.isfinite, point)),
            when_unset=_FROM_SHAPES,
        ),
        Column(
            "physics:diagonalInertia",
            ColumnType("float32", 3),
            units="mass*length^2",
            is_unset=_all_zero,
            when_unset=_FROM_SHAPES,
        ),
        Column("physics:principalAxes", QUATERNION, (0.0, 0.0, 0.0, 1.0), is_unset=_all_zero),
    ),
    api(
        "PhysxRigidBodyAPI",
        real("physxRigidBody:linearDamping", 0.0, "1/s"),
        real("physxRigidBody:angularDamping", 0.05, "1/s"),
        real("physxRigidBody:maxLinearVelocity", 1e16, "length/s", producer=_SUPPLIED, clamp=(-math.inf, 1e16)),
        real("physxRigidBody:maxAngularVelocity", 5729.58, "deg/s", clamp=(0, 1e16), is_unset=lambda top: top < 0),
        real("physxRigidBody:sleepThreshold", Scaled(10, 2, 5e-5), _ENERGY, producer=_SUPPLIED),
        real("physxRigidBody:stabilizationThreshold", Scaled(10, 2, 1e-5), _ENERGY, producer=_SUPPLIED),
        real("physxRigidBody:maxDepenetrationVelocity", Scaled(3), "length/s", producer=_SUPPLIED),
        real("physxRigidBody:contactSlopCoefficient", 0.0),
        real("physxRigidBody:maxContactImpulse", FLT_MAX, "mass*length/s", producer=_SUPPLIED, clamp=(0, FLT_MAX)),
        real("physxRigidBody:cfmScale", 0.025),
        Column("physxRigidBody:solverPositionIterationCount", INT, 16),
        Column("physxRigidBody:solverVelocityIterationCount", INT, 1),
        flag("physxRigidBody:enableCCD", False),
        flag("physxRigidBody:enableSpeculativeCCD", False),
        flag("physxRigidBody:disableGravity", False),
        flag("physxRigidBody:retainAccelerations", False),
        flag("physxRigidBody:enableGyroscopicForces", True),
        flag("physxRigidBody:solveContact", True),
        Column("physxRigidBody:lockedPosAxis", INT, 0),
        Column("physxRigidBody:lockedRotAxis", INT, 0),
        requires=names.RIGID_BODY,
    ),
    api(
        "PhysxSurfaceVelocityAPI",
        flag("physxSurfaceVelocity:surfaceVelocityEnabled", True),
        flag("physxSurfaceVelocity:surfaceVelocityLocalSpace", True),
        Column("physxSurfaceVelocity:surfaceVelocity", VECTOR, _ZERO, "length/s"),
        Column("physxSurfaceVelocity:surfaceAngularVelocity", VECTOR, _ZERO, "deg/s"),
        requires=names.RIGID_BODY,
    ),
    api(
        "PhysxSplinesSurfaceVelocityAPI",
        flag("physxSplinesSurfaceVelocity:surfaceVelocityEnabled", True),
        real("physxSplinesSurfaceVelocity:surfaceVelocityMagnitude", 0.0, "length/s"),
        targets("physxSplinesSurfaceVelocity:surfaceVelocityCurve", "no curve, so the surface stays still"),
        requires=names.RIGID_BODY,
    ),
    api(
        "PhysxContactReportAPI",
        real("physxContactReport:threshold", Scaled(1), "mass*length/s", is_unset=lambda impulse: impulse == 1),
        targets("physxContactReport:reportPairs", "every contact is reported"),
    ),
    api("PhysicsFilteredPairsAPI", targets("physics:filteredPairs", "no pair is filtered")),
    api(names.ARTICULATION_ROOT),
    api(
        "PhysxArticulationAPI",
        flag("physxArticulation:articulationEnabled", True),
        real("physxArticulation:sleepThreshold", Scaled(10, 2, 5e-5), _ENERGY),
        real("physxArticulation:stabilizationThreshold", Scaled(10, 2, 1e-2), _ENERGY),
        Column("physxArticulation:solverPositionIterationCount", INT, 32, clamp=(1, 255)),
        Column("physxArticulation:solverVelocityIterationCount", INT, 1, clamp=(0, 255)),
        flag("physxArticulation:enabledSelfCollisions", True),
        requires=names.ARTICULATION_ROOT,
    ),
    api(
        "MaterialBindingAPI",
        targets(names.PHYSICS_BINDING, "an ancestor's material, or the scene's", Producer.COMPUTED, gated=False),
        targets("material:binding", "an ancestor's material, or the scene's", gated=False),
    ),
    api(
        names.MATERIAL,
        real("physics:staticFriction", 0.5),
        real("physics:dynamicFriction", 0.5),
        real("physics:restitution", 0.0),
        real("physics:density", -1.0, "mass/length^3", is_unset=_not_positive, when_unset="the body's, or water's"),
    ),
    api(
        "PhysxMaterialAPI",
        token("physxMaterial:frictionCombineMode", *_COMBINE),
        token("physxMaterial:restitutionCombineMode", *_COMBINE),
        token("physxMaterial:dampingCombineMode", *_COMBINE),
        flag("physxMaterial:compliantContactAccelerationSpring", False),
        real("physxMaterial:compliantContactStiffness", 0.0, "force/length"),
        real("physxMaterial:compliantContactDamping", 0.0, "force*s/length"),
        requires=names.MATERIAL,
    ),
)

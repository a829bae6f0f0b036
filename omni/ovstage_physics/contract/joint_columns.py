"""The columns of joints, and which instances of the per-axis APIs each joint type reads."""

import math

from ..model import names
from ..model.cells import FLT_MAX
from .column import POINT, QUATERNION, Column, Component, Producer, api, flag, prim_type, real, targets, token

D6 = "PhysicsJoint"
REVOLUTE = "PhysicsRevoluteJoint"
PRISMATIC = "PhysicsPrismaticJoint"
SPHERICAL = "PhysicsSphericalJoint"
DISTANCE = "PhysicsDistanceJoint"
GEAR = "PhysxPhysicsGearJoint"
RACK = "PhysxPhysicsRackAndPinionJoint"
ARTICULABLE = frozenset({D6, REVOLUTE, PRISMATIC, SPHERICAL, "PhysicsFixedJoint"})

LIMIT, DRIVE, STATE = "PhysicsLimitAPI", "PhysicsDriveAPI", "PhysicsJointStateAPI"
LIMIT_TUNING, AXIS, ENVELOPE = "PhysxLimitAPI", "PhysxJointAxisAPI", "PhysxDrivePerformanceEnvelopeAPI"
PER_AXIS = (LIMIT, DRIVE, STATE, LIMIT_TUNING, AXIS, ENVELOPE)

TURNS, _SLIDES = ("rotX", "rotY", "rotZ"), ("transX", "transY", "transZ")
ANGULAR_INSTANCES = frozenset({*TURNS, "angular", "cone"})
INSTANCES_READ: dict[str, dict[str, tuple[str, ...]]] = {
    D6: {
        **dict.fromkeys((LIMIT, DRIVE, LIMIT_TUNING), (*_SLIDES, *TURNS, "distance")),
        STATE: (*_SLIDES, *TURNS),
        AXIS: TURNS,
        ENVELOPE: TURNS,
    },
    REVOLUTE: dict.fromkeys((DRIVE, STATE, LIMIT_TUNING, AXIS, ENVELOPE), ("angular",)),
    PRISMATIC: dict.fromkeys((DRIVE, STATE, LIMIT_TUNING, AXIS, ENVELOPE), ("linear",)),
    SPHERICAL: {LIMIT_TUNING: ("cone",), AXIS: TURNS},
    DISTANCE: {LIMIT_TUNING: ("distance",)},
}

_AXIS = token("physics:axis", "X", "Y", "Z")
_POSITION, _SPEED, _EFFORT = "deg | length", "deg/s | length/s", "torque | force"
_STIFFNESS, _DAMPING = "torque/deg | force/length", "torque*s/deg | force*s/length"
_NO_JOINT = "no joint is built"


def _unlimited(name: str, units: str, producer: Producer = Producer.RESOLVED) -> Column:
    return real(name, FLT_MAX, units, producer=producer, is_unset=lambda value: not math.isfinite(value))


def _joint(name: str, *columns: Column) -> Component:
    return prim_type(name, *columns, extends=D6)


COMPONENTS = (
    prim_type(
        D6,
        targets(names.BODY0, "the world"),
        targets(names.BODY1, "the world"),
        Column("physics:localPos0", POINT, (0.0, 0.0, 0.0), "length"),
        Column("physics:localRot0", QUATERNION, (0.0, 0.0, 0.0, 1.0)),
        Column("physics:localPos1", POINT, (0.0, 0.0, 0.0), "length"),
        Column("physics:localRot1", QUATERNION, (0.0, 0.0, 0.0, 1.0)),
        flag("physics:jointEnabled", True),
        flag("physics:collisionEnabled", False),
        _unlimited("physics:breakForce", "mass*length/s^2"),
        _unlimited("physics:breakTorque", "mass*length^2/s^2"),
        flag("physics:excludeFromArticulation", False),
    ),
    _joint("PhysicsFixedJoint"),
    _joint(REVOLUTE, _AXIS, real("physics:lowerLimit", 0.0, "deg"), real("physics:upperLimit", 0.0, "deg")),
    _joint(PRISMATIC, _AXIS, real("physics:lowerLimit", 0.0, "length"), real("physics:upperLimit", 0.0, "length")),
    _joint(SPHERICAL, _AXIS, real("physics:coneAngle0Limit", 0.0, "deg"), real("physics:coneAngle1Limit", 0.0, "deg")),
    _joint(
        DISTANCE,
        real("physics:minDistance", -1.0, "length", when_unset="no minimum"),
        real("physics:maxDistance", -1.0, "length", when_unset="no maximum"),
    ),
    _joint(
        GEAR, real("physics:gearRatio", 0.0), targets("physics:hinge0", _NO_JOINT), targets("physics:hinge1", _NO_JOINT)
    ),
    _joint(
        RACK,
        real("physics:ratio", 0.0, "deg/length"),
        targets("physics:hinge", _NO_JOINT),
        targets("physics:prismatic", _NO_JOINT),
    ),
    api(LIMIT, real("limit:<inst>:physics:low", 0.0, _POSITION), real("limit:<inst>:physics:high", 0.0, _POSITION)),
    api(
        DRIVE,
        token("drive:<inst>:physics:type", "force", "acceleration"),
        real("drive:<inst>:physics:targetPosition", 0.0, _POSITION),
        real("drive:<inst>:physics:targetVelocity", 0.0, _SPEED),
        real("drive:<inst>:physics:stiffness", 0.0, _STIFFNESS),
        real("drive:<inst>:physics:damping", 0.0, _DAMPING),
        _unlimited("drive:<inst>:physics:maxForce", _EFFORT),
    ),
    api(
        STATE, real("state:<inst>:physics:position", 0.0, _POSITION), real("state:<inst>:physics:velocity", 0.0, _SPEED)
    ),
    api(
        LIMIT_TUNING,
        real("physxLimit:<inst>:restitution", 0.0, clamp=(0, FLT_MAX)),
        real("physxLimit:<inst>:bounceThreshold", 0.0, "rad/s | length/s"),  # the schema says deg/s
        real("physxLimit:<inst>:stiffness", 0.0, _STIFFNESS),
        real("physxLimit:<inst>:damping", 0.0, _DAMPING),
    ),
    api(
        AXIS,
        real("physxJointAxis:<inst>:armature", 0.0, "mass*length^2 | mass"),
        _unlimited("physxJointAxis:<inst>:maxJointVelocity", _SPEED, Producer.SUPPLIED),
        real("physxJointAxis:<inst>:staticFrictionEffort", 0.0, _EFFORT),
        real("physxJointAxis:<inst>:dynamicFrictionEffort", 0.0, _EFFORT),
        real("physxJointAxis:<inst>:viscousFrictionCoefficient", 0.0, _DAMPING),
    ),
    api(
        ENVELOPE,
        _unlimited("physxDrivePerformanceEnvelope:<inst>:maxActuatorVelocity", _SPEED, Producer.SUPPLIED),
        real("physxDrivePerformanceEnvelope:<inst>:velocityDependentResistance", 0.0, _DAMPING),
        real("physxDrivePerformanceEnvelope:<inst>:speedEffortGradient", 0.0, "deg/s/torque | length/s/force"),
        requires=f"{DRIVE}:<inst>",
    ),
    api(
        "PhysxPhysicsDistanceJointAPI",
        flag("physxPhysicsDistanceJoint:springEnabled", False),
        real("physxPhysicsDistanceJoint:springStiffness", 0.0, "force/length"),
        real("physxPhysicsDistanceJoint:springDamping", 0.0, "force*s/length"),
        requires=DISTANCE,
    ),
)

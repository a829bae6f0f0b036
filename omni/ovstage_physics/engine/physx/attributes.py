"""ovphysx's name for each Quantity."""

from ...model.changeset import Quantity

# A body has one value for each of its shapes, and ovphysx does not say which is whose.
PER_SHAPE = {
    Quantity.STATIC_FRICTION: "staticFriction",
    Quantity.DYNAMIC_FRICTION: "dynamicFriction",
    Quantity.RESTITUTION: "restitution",
    Quantity.CONTACT_OFFSET: "contactOffset",
    Quantity.REST_OFFSET: "restOffset",
}
ATTRIBUTES = PER_SHAPE | {
    Quantity.DRIVE_TYPE: "jointDriveType",
    Quantity.APPLIED_EFFORT: "jointActuationForce",
    Quantity.EFFORT: "jointProjectedForce",
    Quantity.MASS: "mass",
    Quantity.GRAVITY_DISABLED: "disableGravity",
    Quantity.LIMITS: "jointLimit",
    Quantity.ARMATURE: "jointArmature",
    Quantity.POSITION: "position",
    Quantity.ORIENTATION: "orientation",
    Quantity.LINEAR_VELOCITY: "linearVelocity",
    Quantity.ANGULAR_VELOCITY: "angularVelocity",
    Quantity.KINEMATIC_TARGET: "kinematicTargetPosition",
    Quantity.JOINT_POSITION: "jointPosition",
    Quantity.JOINT_VELOCITY: "jointVelocity",
    Quantity.TARGET_POSITION: "jointPositionTarget",
    Quantity.TARGET_VELOCITY: "jointVelocityTarget",
    Quantity.STIFFNESS: "jointStiffness",
    Quantity.DAMPING: "jointDamping",
    Quantity.MAX_FORCE: "jointMaxForce",
}

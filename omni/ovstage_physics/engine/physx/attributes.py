"""ovphysx's name for each Quantity."""

from ...model.changeset import Quantity

ATTRIBUTES = {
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

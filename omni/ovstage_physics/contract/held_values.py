"""The columns whose values can be read back from the engine, and where in a prim's engine values each is."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import joints
from .view import PrimView

_OF_AN_AXIS = {
    "drive:{}:physics:targetPosition": "target_position",
    "drive:{}:physics:targetVelocity": "target_velocity",
    "drive:{}:physics:stiffness": "stiffness",
    "drive:{}:physics:damping": "damping",
    "drive:{}:physics:maxForce": "max_force",
    "physxJointAxis:{}:maxJointVelocity": "max_velocity",
    "physxJointAxis:{}:armature": "armature",
    "physxJointAxis:{}:staticFrictionEffort": "joint_friction",
    "physxJointAxis:{}:dynamicFrictionEffort": "joint_dynamic_friction",
    "physxJointAxis:{}:viscousFrictionCoefficient": "joint_viscous_friction",
    "physxDrivePerformanceEnvelope:{}:maxActuatorVelocity": "max_actuator_velocity",
    "physxDrivePerformanceEnvelope:{}:velocityDependentResistance": "velocity_dependent_resistance",
    "physxDrivePerformanceEnvelope:{}:speedEffortGradient": "speed_effort_gradient",
}
_OF_A_SHAPE = {"physxCollision:contactOffset": "contact_offset", "physxCollision:restOffset": "rest_offset"}
_UNLIMITED = 1e30


def held_values(prim: PrimView, engine: Mapping[str, Any]) -> dict[str, Any]:
    """What the engine holds for each column that can be read back, in the column's own terms."""
    return dict([*_body_values(prim, engine), *_joint_values(prim, engine)])


def agrees(effective: Any, held: Any) -> bool:
    """Whether a column's value is the engine's, to what float32 and a change of units leave of it."""
    wanted, found = (np.clip(np.array(value, float), -_UNLIMITED, _UNLIMITED) for value in (effective, held))
    return bool(np.allclose(wanted, found, rtol=1e-3, atol=1e-5 * np.abs(wanted).max(), equal_nan=True))


def _body_values(prim: PrimView, engine: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if "mass" not in engine:
        return
    yield "physxRigidBody:disableGravity", engine["gravity_disabled"]
    if engine["shape_count"] == 1 and "shape" in engine["built_as"]:
        yield from ((column, engine[key][0]) for column, key in _OF_A_SHAPE.items())
    if not engine.get("mass_follows_at_next_step"):
        yield "physics:mass", engine["mass"]
        if authored := prim.parsed("physics:diagonalInertia"):  # the engine's is in the body's axes
            moments = np.linalg.eigvalsh(np.nan_to_num(np.reshape(engine["inertia"], (3, 3))))
            yield "physics:diagonalInertia", moments[np.argsort(np.argsort(authored))].tolist()
        if all(prim.world_scale):
            yield "physics:centerOfMass", np.divide(engine["center_of_mass"], prim.world_scale).tolist()


def _joint_values(prim: PrimView, engine: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    axes, bounds = joints.moving_axes(prim), engine.get("limits", ())
    if not axes or len(bounds) != 2 * len(axes):
        return
    for index, axis in enumerate(axes):
        for column, key in _OF_AN_AXIS.items():
            yield column.format(axis), np.atleast_1d(engine[key])[index].item()
        if limit := joints.limits(prim).get(axis):
            yield from zip(limit.columns, bounds[2 * index :], strict=False)

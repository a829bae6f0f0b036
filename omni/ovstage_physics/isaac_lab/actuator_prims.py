"""A stage's NewtonActuator prims, as explicit actuators. They have the stage's units, but radians."""

import math

from pxr import Usd

from ..contract.joint_columns import DRIVE, REVOLUTE
from ..lint.actuator_prims import DC_MOTOR, DELAY, MAX_EFFORT, control_law, joint_of, number_of
from ..model.actuators import MOST_DELAY, Actuator
from ..model.errors import InputError
from .overrides import ActuatorAttribute, Overrides

_CURVE = ("saturationEffort", "velocityLimit")


def add_actuator_prims(overrides: Overrides, prims: list[Usd.Prim]) -> None:
    """A joint keeps the first actuator that it has, and a configuration's comes before any."""
    explicit = {actuator.joint for actuator in overrides.actuators}  # the configuration's
    for prim in prims:
        joint, law = joint_of(prim), control_law(prim)
        if not (joint and law):
            continue
        is_angular, path = joint.GetTypeName() == REVOLUTE, str(joint.GetPath())
        instance, per_radian = ("angular", math.degrees(1)) if is_angular else ("linear", 1.0)
        drive = f"drive:{instance}:physics:"
        if path in explicit or any((path, drive + name) in overrides.origins for name in ("stiffness", "damping")):
            continue
        kp, kd = (ActuatorAttribute(prim, law, name) for name in ("newton:kp", "newton:kd"))
        limits = [ActuatorAttribute(prim, MAX_EFFORT, "newton:maxEffort")]
        limits.append(ActuatorAttribute(prim, DC_MOTOR, "newton:maxMotorEffort"))
        limit = min(limits, key=lambda attribute: _amount(*attribute))
        overrides.apply(joint, f"{DRIVE}:{instance}")
        overrides.set(joint, drive + "type", "force", "token", kp)
        overrides.set(joint, drive + "stiffness", _amount(*kp), "float", kp, per_radian)
        overrides.set(joint, drive + "damping", _amount(*kd), "float", kd, per_radian)
        overrides.set(joint, drive + "maxForce", _amount(*limit), "float", limit)
        stall_effort, free_speed = (_amount(prim, DC_MOTOR, f"newton:{name}") for name in _CURVE)
        if not free_speed or (math.isinf(stall_effort) and math.isfinite(free_speed)):
            raise InputError(f"{prim.GetPath()}: give its DC motor a saturationEffort, and a velocityLimit above 0.")
        if (delay := _amount(prim, DELAY, "newton:delaySteps")) > MOST_DELAY:
            raise InputError(f"{prim.GetPath()}: newton:delaySteps counts physics steps. Write {MOST_DELAY:,} at most.")
        bias = number_of(prim, law, "newton:constEffort")
        overrides.actuators.append(Actuator(path, stall_effort, free_speed * per_radian, delay, bias))


def _amount(prim: Usd.Prim, api: str, name: str) -> float:
    if not (value := number_of(prim, api, name)) >= 0:
        raise InputError(f"{prim.GetPath()}: {name} is {value:g}. Write a number of 0 or more.")
    return value

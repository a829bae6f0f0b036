"""Reading NewtonActuator prims. They have no rows, and the host may not know their schemas."""

import math

from pxr import Usd

from ..contract.joint_columns import PRISMATIC, REVOLUTE

ACTUATOR = "NewtonActuator"
PD, PID = "NewtonPDControlAPI", "NewtonPIDControlAPI"
MAX_EFFORT, DC_MOTOR, DELAY = "NewtonMaxEffortClampingAPI", "NewtonDCMotorClampingAPI", "NewtonActuatorDelayAPI"
TARGETS = "newton:targets"
# For each API: the value of its attributes where they are not authored, and where the API is not applied.
_FALLBACKS = {
    PD: (0.0, 0.0),
    PID: (0.0, 0.0),
    MAX_EFFORT: (math.inf, math.inf),
    DC_MOTOR: (math.inf, math.inf),
    DELAY: (1.0, 0.0),
}


def actuator_prims(stage: Usd.Stage) -> list[Usd.Prim]:
    """Instances are entered only if a prototype has one, since most stages have none and may be large."""
    is_instanced = any(ACTUATOR in map(Usd.Prim.GetTypeName, Usd.PrimRange(own)) for own in stage.GetPrototypes())
    prims = stage.Traverse(Usd.TraverseInstanceProxies()) if is_instanced else stage.Traverse()
    return [prim for prim in prims if prim.GetTypeName() == ACTUATOR]


def apis_of(actuator: Usd.Prim) -> list[str]:
    return list(actuator.GetPrimTypeInfo().GetAppliedAPISchemas())


def joint_of(actuator: Usd.Prim) -> Usd.Prim | None:
    targets = relationship.GetTargets() if (relationship := actuator.GetRelationship(TARGETS)) else []
    joint = actuator.GetStage().GetPrimAtPath(targets[0]) if targets else None
    return joint if joint and joint.IsActive() and joint.GetTypeName() in (REVOLUTE, PRISMATIC) else None


def control_law(actuator: Usd.Prim) -> str | None:
    """The API that has its gains."""
    return next((api for api in apis_of(actuator) if api in (PD, PID)), None)


def number_of(actuator: Usd.Prim, api: str, name: str) -> float:
    """NaN for what is no number."""
    unauthored, unapplied = _FALLBACKS[api]
    if api not in apis_of(actuator):
        return unapplied
    value = attribute.Get() if (attribute := actuator.GetAttribute(name)) else None
    return unauthored if value is None else float(value) if isinstance(value, int | float) else math.nan

"""The axes that the parser makes of a joint."""

import math

from ..model.axis import Axis, Mimic
from ..model.control import AxisName
from . import joints
from .effective import NEWTON_SEEDS, effective
from .joint_columns import AXIS, DRIVE, ENVELOPE, TURNS
from .view import PrimView

MIMIC, NEWTON_MIMIC = "PhysxMimicJointAPI", "NewtonMimicAPI"


def axes_of(joint: PrimView) -> list[Axis]:
    return [_axis(joint, instance) for instance in joints.moving_axes(joint)]


def _axis(joint: PrimView, instance: str) -> Axis:
    has_drive, limit = instance in joint.instances(DRIVE), joints.limits(joint).get(instance)

    def of_drive(name: str) -> float:
        return float(joint.parsed(f"drive:{instance}:physics:{name}")) if has_drive else 0.0

    def tuning(name: str, absent: float = 0.0) -> float:
        if instance in joint.instances(AXIS):
            return float(effective(joint, f"physxJointAxis:{instance}:{name}"))
        return joint.number(NEWTON_SEEDS[name]) or absent

    speeds = [tuning("maxJointVelocity", math.inf)]
    if instance in joint.instances(ENVELOPE):
        speeds.append(joint.parsed(f"physxDrivePerformanceEnvelope:{instance}:maxActuatorVelocity"))
    low, high = limit.values if limit and limit.active else (-math.inf, math.inf)
    return Axis(
        joint.path,
        instance,
        direction="XYZ".index(instance[-1] if instance in TURNS else joint.parsed("physics:axis")),
        limits=(_bound(low), _bound(high)),
        has_drive=has_drive,
        is_acceleration_drive=has_drive and joint.parsed(f"drive:{instance}:physics:type") == "acceleration",
        stiffness=of_drive("stiffness"),
        damping=of_drive("damping"),
        effort_limit=_bound(of_drive("maxForce")) if has_drive else math.inf,
        target=of_drive("targetPosition"),
        target_velocity=of_drive("targetVelocity"),
        speed_limit=_bound(min(speeds)),
        friction=max(tuning("staticFrictionEffort"), tuning("dynamicFrictionEffort")),
        viscous_friction=tuning("viscousFrictionCoefficient"),
        armature=tuning("armature"),
        mimic=_mimic(joint, instance),
    )


def _bound(value: float) -> float:
    return value if joints.is_bound(value) else math.copysign(math.inf, value)


def _mimic(joint: PrimView, instance: str) -> Mimic | None:
    """A joint with one axis takes a mimic API of any instance."""
    for own in [instance] if instance in TURNS else TURNS:
        if f"{MIMIC}:{own}" in joint.schemas:
            prefix = f"physxMimicJoint:{own}:"
            leader = _leader(joint, f"{prefix}referenceJoint", joint.written(f"{prefix}referenceJointAxis"))
            gearing, offset = _number(joint, f"{prefix}gearing", 1.0), _number(joint, f"{prefix}offset", 0.0)
            return Mimic(leader, -gearing, -offset, f"{prefix}gearing") if leader else None
    is_on = NEWTON_MIMIC in joint.schemas and joint.written("newton:mimicEnabled") is not False
    if is_on and (leader := _leader(joint, "newton:mimicJoint", None)):
        ratio, offset = _number(joint, "newton:mimicCoef1", 1.0), _number(joint, "newton:mimicCoef0", 0.0)
        return Mimic(leader, ratio, offset, "newton:mimicCoef1")
    return None


def _leader(joint: PrimView, column: str, wanted: str | None) -> AxisName | None:
    path = joint.first_target(column)
    instances = joints.moving_axes(joint.stage.prim(path)) if path else []
    return AxisName(path, wanted if wanted in instances else instances[0]) if path and instances else None


def _number(joint: PrimView, column: str, absent: float) -> float:
    value = joint.number(column)
    return absent if value is None else value

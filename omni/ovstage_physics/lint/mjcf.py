"""What a stage that was converted from MJCF says of a joint's actuators and spring, and the drive that does the same.

An actuator's force is gain * control + offset + slope * length + drag * speed, where length is gear * qpos. MuJoCo sums
a joint's actuators and its spring. Its qpos is USD's joint position plus mjc:ref, in radians.
"""

import math
from typing import Any, NamedTuple

from ..contract.joint_columns import DRIVE, PRISMATIC, REVOLUTE
from ..contract.joints import BOUNDS, is_bound
from ..model import names
from ..model.repair import Opinion, Repair, Verb
from ..usd.urdf import urdf_effort
from . import repairs
from .contexts import PrimContext

_UNLIMITED = (-math.inf, math.inf)
# With one of these off, the numbers on the joints and actuators do not say what MuJoCo does.
_FLAGS = ("actuation", "spring", "clampctrl")


class Actuator(NamedTuple):
    """A MuJoCo actuator's effect on its joint at zero control, per radian or unit of length."""

    stiffness: float
    damping: float
    constant: float  # the effort at a qpos of zero, at rest
    force_limits: tuple[float, float]
    reach: tuple[float, float]  # the efforts that any command can give
    is_linear: bool  # so that a drive can stand for it

    @property
    def is_motor(self) -> bool:
        """Whether it does nothing until it is commanded."""
        return self.is_linear and not (self.stiffness or self.damping or self.constant)


class Drive(NamedTuple):
    """The equivalent drive, in the units of Actuator, with positions from USD's zero."""

    stiffness: float
    damping: float
    constant: float
    effort_limit: float
    has_spring: bool  # the joint's own spring is part of it


def setting(prim: PrimContext, name: str, default: Any = None) -> Any:
    opinion = prim.authoring.opinion(f"mjc:{name}") if f"mjc:{name}" in prim.authored.foreign else None
    return default if opinion is None or opinion.value is None else opinion.value


def joint_of(actuator: PrimContext) -> PrimContext | None:
    """None unless it acts on one hinge or slider."""
    targets = actuator.foreign_targets
    joint = actuator.stage.prim(targets[0]) if len(targets) == 1 else None
    return joint if joint and joint.type_name in (REVOLUTE, PRISMATIC) else None


def instance_of(joint: PrimContext) -> str:
    return "angular" if joint.type_name == REVOLUTE else "linear"


def actuators_of(joint: PrimContext) -> list[Actuator]:
    if joint.type_name not in (REVOLUTE, PRISMATIC) or not joint.usd:
        return []
    return [read_actuator(prim, joint) for prim in joint.stage.actuators_on(joint)]


def read_actuator(prim: PrimContext, joint: PrimContext) -> Actuator:
    bias_type = setting(prim, "biasType", "none")
    offset, slope, drag = _numbers(prim, "biasPrm", 0.0, 0.0, 0.0) if bias_type != "none" else (0.0, 0.0, 0.0)
    (gain,), (gear,) = _numbers(prim, "gainPrm", 1.0), _numbers(prim, "gear", 1.0)
    stiffness, damping = -slope * gear**2, -drag * gear**2
    if drag > 0 and gain == -slope:  # MuJoCo takes that for a damping ratio
        damping = 2 * drag * math.sqrt(max(stiffness, 0) * (joint.stage.inertia_at(joint.path) or math.nan))
    controls, forces = _control_range(prim, joint), _range(prim, "forceRange", "forceLimited")
    constant = gear * (gain * _clamped(0.0, *controls) + offset)
    is_linear = (
        bias_type in ("none", "affine")
        and setting(prim, "gainType", "fixed") == "fixed"
        and setting(prim, "dynType", "none") in ("none", "filter", "filterexact")
        and stiffness >= 0
        and damping >= 0
        and math.isfinite(constant)
    )
    is_direct = is_linear and bias_type == "none" and bool(gain)
    reach = tuple(_clamped(gain * control, *forces) for control in controls) if is_direct else forces
    return Actuator(stiffness, damping, constant, _scaled(forces, gear), _scaled(reach, gear), is_linear)


def effort_limit(joint: PrimContext) -> float | None:
    """The most that the joint's motor gives, by its MJCF or its URDF. Of two limits that differ by sign, the lesser."""
    if urdf := urdf_effort(joint.usd, joint.units, is_torque=joint.type_name != PRISMATIC):
        return urdf
    reaches = [actuator.reach for actuator in actuators_of(joint)] or [_UNLIMITED]
    sums = (_clamped(sum(ends), *_joint_limits(joint)) for ends in zip(*reaches, strict=True))
    return min((abs(end) for end in sums if 0 < abs(end) < math.inf), default=None)


def spring_stiffness(joint: PrimContext) -> float:
    return _numbers(joint, "stiffness", 0.0)[0]


def drive_of(joint: PrimContext) -> Drive | None:
    """None where no drive does what the joint's servos do."""
    servos = [actuator for actuator in actuators_of(joint) if not actuator.is_motor]
    scene, zero = _scene_of(joint), _angle(joint, "ref")
    is_switched_off = scene and (
        setting(scene, "option:actuatorgroupdisable")
        or not all(setting(scene, f"flag:{flag}", True) for flag in _FLAGS)
    )
    if is_switched_off or math.isnan(zero) or not all(servo.is_linear for servo in servos):
        return None
    if len(servos) > 1 and any(servo.force_limits != _UNLIMITED for servo in servos):
        return None
    low, high = _UNLIMITED
    if servos:
        low, high = (_clamped(end, *_joint_limits(joint)) for end in servos[0].force_limits)
    stiffness, damping, constant = (
        math.fsum(terms) for terms in zip((0, 0, 0), *(servo[:3] for servo in servos), strict=True)
    )
    spring, rest = spring_stiffness(joint), _angle(joint, "springref")
    # A drive's effort limit would hold back the spring too.
    has_spring = (
        spring > 0 and math.isinf(high) and math.isfinite(rest) and not any(_numbers(joint, "springdamper", 0, 0))
    )
    if has_spring:
        stiffness, constant = stiffness + spring, constant + spring * rest
    if not math.isclose(-low, high) or (constant and not (stiffness or damping)):
        return None
    return Drive(stiffness, damping, constant - stiffness * zero, high, has_spring)


def has_gain(joint: PrimContext) -> bool:
    gains = (f"drive:{axis}:physics:{gain}" for axis in joint.instances(DRIVE) for gain in ("stiffness", "damping"))
    return any(map(joint.parsed, gains))


def is_spring_carried(joint: PrimContext) -> bool:
    """Whether the joint's drive is as stiff as its spring and its servos together."""
    if joint.type_name not in (REVOLUTE, PRISMATIC) or not spring_stiffness(joint) > 0:
        return False
    wanted = spring_stiffness(joint) + sum(actuator.stiffness for actuator in actuators_of(joint))
    stiffness = joint.parsed(f"drive:{instance_of(joint)}:physics:stiffness")
    return math.isclose(stiffness / _per_unit(joint), wanted, rel_tol=0.01)


def is_mere_spring(joint: PrimContext) -> bool:
    """Whether the drive models a passive spring, which is not meant to hold a pose."""
    return is_spring_carried(joint) and not any(actuator.stiffness for actuator in actuators_of(joint))


def conversion(joint: PrimContext) -> Repair:
    """Gives a joint without gains its drive, and takes mjc:ref out of its limits. Empty if that cannot be exact."""
    if joint.type_name not in (REVOLUTE, PRISMATIC) or has_gain(joint) or not (drive := drive_of(joint)):
        return ()
    axis, per_unit, opinions = instance_of(joint), _per_unit(joint), []
    if drive.stiffness or drive.damping:
        target = "targetPosition" if drive.stiffness else "targetVelocity"
        values = {
            "stiffness": drive.stiffness * per_unit,
            "damping": drive.damping * per_unit,
            target: drive.constant / (drive.stiffness or drive.damping) / per_unit,
            "maxForce": drive.effort_limit,
        }
        opinions.append(Opinion(joint.path, Verb.APPLY, f"{DRIVE}:{axis}"))
        opinions += (
            repairs.assigned(joint.path, f"drive:{axis}:physics:{name}", value + 0.0, "float")
            for name, value in values.items()
        )
    if zero := _angle(joint, "ref") / per_unit:
        bounds = {column: joint.parsed(column) for column in BOUNDS}
        opinions += (
            repairs.assigned(joint.path, name, end - zero, "float") for name, end in bounds.items() if is_bound(end)
        )
        opinions += repairs.blocked(joint, "mjc:ref")
    return repairs.editable(joint, *opinions) if opinions else ()


def _per_unit(joint: PrimContext) -> float:
    return math.radians(1) if joint.type_name == REVOLUTE else 1.0


def _scene_of(joint: PrimContext) -> PrimContext | None:
    scenes = map(joint.stage.prim, joint.stage.rows.of_type(names.SCENE))
    return next((scene for scene in scenes if "MjcSceneAPI" in scene.authored.foreign), None)


def _angle(joint: PrimContext, name: str) -> float:
    """In radians, or a length. NaN if the scene that gives its unit was left behind, as by a reference to the robot."""
    (value,) = _numbers(joint, name, 0.0)
    if not value or joint.type_name != REVOLUTE:
        return value
    if not (scene := _scene_of(joint)):
        return math.nan
    return value if setting(scene, "compiler:angle") == "radian" else math.radians(value)


def _control_range(actuator: PrimContext, joint: PrimContext) -> tuple[float, float]:
    (share,), (low, high) = _numbers(actuator, "inheritRange", 0.0), map(joint.parsed, BOUNDS)
    if share > 0 and is_bound(low) and is_bound(high) and setting(actuator, "ctrlLimited") != "false":
        middle, half = (_per_unit(joint) * value / 2 for value in (high + low, share * (high - low)))
        return middle - half, middle + half
    return _range(actuator, "ctrlRange", "ctrlLimited")


def _joint_limits(joint: PrimContext) -> tuple[float, float]:
    return _range(joint, "actuatorfrcrange", "actuatorfrclimited")


def _numbers(prim: PrimContext, name: str, *defaults: float) -> list[float]:
    """The first few of a setting's numbers. What is no number is NaN."""
    value = setting(prim, name, [])
    given = [*(value if isinstance(value, list) else [value])][: len(defaults)]
    return [item if isinstance(item, int | float) else math.nan for item in (*given, *defaults[len(given) :])]


def _range(prim: PrimContext, name: str, flag: str) -> tuple[float, float]:
    """One of no width, or that is switched off, is no bound."""
    (low,), (high,) = (_numbers(prim, f"{name}:{end}", 0.0) for end in ("min", "max"))
    return (low, high) if low < high and setting(prim, flag) not in ("false", False) else _UNLIMITED


def _scaled(ends: tuple[float, ...], gear: float) -> tuple[float, float]:
    low, high = sorted(gear * end if gear else 0.0 for end in ends)
    return low, high


def _clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)

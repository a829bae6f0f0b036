"""The drive that acts as one of MuJoCo's position servos does when it is given no command."""

import math
from typing import Any

from ..contract.joint_columns import DRIVE, PRISMATIC, REVOLUTE
from ..contract.joints import BOUNDS
from ..model.repair import Opinion, Repair, Verb
from . import repairs
from .subject import Subject

_PLAIN = {"biasType": "affine", "gainType": "fixed", "dynType": "none"}


def drive_for(actuator: Subject, joint: Subject) -> Repair:
    """Empty for an actuator that no drive can stand for.

    Its force is gain * control + offset + slope * length + drag * speed, where length is gear times the position.
    """
    is_plain = all(_setting(actuator, name, kind) == kind for name, kind in _PLAIN.items())
    if not is_plain or joint.type_name not in (REVOLUTE, PRISMATIC):
        return ()
    offset, slope, drag = _numbers(actuator, "biasPrm", 0.0, 0.0, 0.0)
    (gain,), (gear,) = _numbers(actuator, "gainPrm", 1.0), _numbers(actuator, "gear", 1.0)
    if not (slope < 0 and gear):
        return ()
    stiffness, damping = -slope * gear**2, -drag * gear**2
    if drag > 0:  # MuJoCo takes that for a damping ratio
        if not (inertia := joint.stage.inertia_at(joint.path)):
            return ()
        damping = 2 * drag * math.sqrt(stiffness * inertia)
    axis, per_unit = ("angular", math.radians(1)) if joint.type_name == REVOLUTE else ("linear", 1.0)
    control = _clamped(0.0, *_range(actuator, "ctrlRange"))
    target = (gain * control + offset) / (-slope * gear) / per_unit
    caps = (abs(gear) * _symmetric(*_range(actuator, "forceRange")), _symmetric(*_range(joint, "actuatorfrcrange")))
    values = {
        "stiffness": stiffness * per_unit,
        "damping": damping * per_unit,
        "targetPosition": _clamped(target, *map(joint.parsed, BOUNDS)),
        "maxForce": min(caps),
    }
    if any(map(math.isnan, (*values.values(), *caps))):
        return ()
    opinions = (
        repairs.assigned(joint.path, f"drive:{axis}:physics:{name}", value + 0.0, "float")
        for name, value in values.items()
    )
    return repairs.editable(joint, Opinion(joint.path, Verb.APPLY, f"{DRIVE}:{axis}"), *opinions)


def _setting(prim: Subject, name: str, default: Any) -> Any:
    opinion = prim.authoring.opinion(f"mjc:{name}") if f"mjc:{name}" in prim.authored.foreign else None
    return default if opinion is None or opinion.value is None else opinion.value


def _numbers(prim: Subject, name: str, *defaults: float) -> list[float]:
    """The first few of a setting's numbers. What is no number is NaN."""
    value = _setting(prim, name, [])
    given = [*(value if isinstance(value, list) else [value])][: len(defaults)]
    return [item if isinstance(item, int | float) else math.nan for item in (*given, *defaults[len(given) :])]


def _range(prim: Subject, name: str) -> tuple[float, float]:
    """One of no width is no bound."""
    (low,), (high,) = (_numbers(prim, f"{name}:{end}", 0.0) for end in ("min", "max"))
    return (-math.inf, math.inf) if low >= high else (low, high)


def _symmetric(low: float, high: float) -> float:
    """A drive has one cap for both ways. NaN where the two differ."""
    return high if math.isclose(-low, high) else math.nan


def _clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)

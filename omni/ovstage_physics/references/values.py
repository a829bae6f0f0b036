"""The values that both sides build, and how ours are set to theirs. All are in SI units and radians."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..analysis.robot_model import Body, RobotModel
from ..contract.effective import NEWTON_SEEDS
from ..contract.joint_columns import AXIS, DRIVE
from ..lint.contexts import PrimContext, StageContext
from ..lint.repairs import blocked, with_value
from ..lint.rule import Hit
from ..lint.wording import listed, number, per_radian, short
from ..model import names
from ..model.axis import Axis
from ..model.changeset import Quantity
from ..model.control import AxisName
from ..model.paths import name_of
from ..model.repair import Repair
from ..model.transforms import quaternion_of
from ..rules import RULES
from .reference import Difference

_ALIKE = 0.01
_UNLIMITED = 1e15
_LEAST_MASS = 1e-6  # kg, for a body that has none. The engine takes 0 for 1 kg


class BuiltValues(NamedTuple):
    """What a reference has built, by the names of the fields of Body and Axis."""

    bodies: Mapping[str, Mapping[str, Any]]
    axes: Mapping[AxisName, Mapping[str, Any]]


class Setting(NamedTuple):
    """A value of ours, changed."""

    prim: str
    column: str
    old: Any  # in the column's own units
    new: Any
    repair: Repair


# The field of an Axis, the quantity whose units it has, and the ends of its columns.
_OF_A_DRIVE = {
    "stiffness": (Quantity.STIFFNESS, ("stiffness",)),
    "damping": (Quantity.DAMPING, ("damping",)),
    "effort_limit": (Quantity.EFFORT, ("maxForce",)),
    "target": (Quantity.TARGET_POSITION, ("targetPosition",)),
    "target_velocity": (Quantity.TARGET_VELOCITY, ("targetVelocity",)),
}
_OF_AN_AXIS = {
    "armature": (Quantity.ARMATURE, ("armature",)),
    "friction": (Quantity.EFFORT, ("dynamicFrictionEffort", "staticFrictionEffort")),
    "viscous_friction": (Quantity.DAMPING, ("viscousFrictionCoefficient",)),
    "speed_limit": (Quantity.JOINT_VELOCITY, ("maxJointVelocity",)),
}


def value_differences(stage: StageContext, model: RobotModel, theirs: BuiltValues, reference: str) -> list[Difference]:
    """One for each column, with all the prims on which it differs."""
    by_column: dict[str, list[Setting]] = {}
    for setting in _settings(stage, model, theirs):
        by_column.setdefault(setting.column, []).append(setting)
    return [difference_of(stage, group, reference) for group in by_column.values()]


def difference_of(stage: StageContext, group: list[Setting], reference: str) -> Difference:
    (path, column, old, new, _), prims = group[0], tuple(dict.fromkeys(setting.prim for setting in group))
    prim, others = stage.prim(path), prims[1:]
    message = f"Its {short(column)} is {shown(prim, column, old)}, and {shown(prim, column, new)} in {reference}."
    message += f" It also differs on {listed(map(name_of, others))}." if others else ""
    repair = tuple(opinion for setting in group for opinion in setting.repair)
    finding = RULES["built-differently"].finding(Hit(message, column, prims=prims, repair=repair))
    if all(isinstance(value, float) and math.isfinite(value) for value in (old, new)):
        finding.measured.update(model=old, reference=new)
    return Difference.of(finding, f"{short(column)} as in {reference}")


def axis_setting(joint: PrimContext, axis: Axis, field: str, value: float) -> Setting:
    quantity, endings = (_OF_A_DRIVE | _OF_AN_AXIS)[field]
    factor = joint.units.si_factor(quantity, axis.is_angular)
    old, new = float(getattr(axis, field) / factor), float(value / factor)
    if field in _OF_A_DRIVE:
        column = axis.drive_column(endings[0])
        return Setting(joint.path, column, old, new, with_value(joint, column, new, api=f"{DRIVE}:{axis.instance}"))
    columns, seed = [f"physxJointAxis:{axis.instance}:{ending}" for ending in endings], NEWTON_SEEDS[endings[0]]
    if joint.number(seed) and not any(map(joint.is_authored, columns)):
        return Setting(joint.path, seed, old, new, with_value(joint, seed, new))
    repair = (
        opinion for column in columns for opinion in with_value(joint, column, new, api=f"{AXIS}:{axis.instance}")
    )
    return Setting(joint.path, columns[0], old, new, (*repair, *blocked(joint, seed)))


def mass_setting(prim: PrimContext, body: Body, mass: float) -> Setting:
    """An authored inertia is scaled with it, as one that follows from the shapes is."""
    old, new = (float(value / prim.units.kilograms_per_unit) for value in (body.mass, max(mass, _LEAST_MASS)))
    repair = with_value(prim, "physics:mass", new, api=names.MASS)
    if prim.is_authored(column := "physics:diagonalInertia"):
        repair += with_value(prim, column, [moment * new / old for moment in prim.parsed(column)], "float3")
    return Setting(prim.path, "physics:mass", old, new, repair)


def shown(prim: PrimContext, column: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return f"({', '.join(map(number, value))})"
    if abs(value) >= _UNLIMITED:
        return "unlimited"
    slot = prim.slot(column)
    unit = prim.units.spelled(slot.units).replace("*", " ") if slot and slot.units else ""
    return f"{number(value)} {unit}{per_radian(value, unit)}".strip()


def _settings(stage: StageContext, model: RobotModel, theirs: BuiltValues) -> Iterator[Setting]:
    for mechanism in model.mechanisms:
        for body in (body for body in mechanism.bodies if body.path in theirs.bodies):
            yield from _body_settings(stage.prim(body.path), body, theirs.bodies[body.path], mechanism.size)
        for axis in (axis for joint in mechanism.joints for axis in joint.axes if axis.name in theirs.axes):
            yield from _axis_settings(stage.prim(axis.joint), axis, theirs.axes[axis.name])


def _body_settings(prim: PrimContext, body: Body, theirs: Mapping[str, Any], size: float) -> Iterator[Setting]:
    metres, kilograms = prim.units.meters_per_unit, prim.units.kilograms_per_unit
    mass, inertia = max(theirs["mass"], _LEAST_MASS), theirs["inertia"]
    inertia = inertia if np.trace(inertia) > 0 else np.eye(3) * mass * (size / 100) ** 2
    moments, axes = np.linalg.eigh(inertia)
    frame = np.eye(4)
    frame[:3, :3] = axes.T * np.linalg.det(axes)
    diagonal = (moments / kilograms / metres**2).tolist()
    of_inertia = (
        *with_value(prim, "physics:diagonalInertia", diagonal, "float3", names.MASS),
        *with_value(prim, "physics:principalAxes", quaternion_of(frame).tolist(), "quatf"),
    )
    if not _is_alike(body.mass, mass):
        yield (setting := mass_setting(prim, body, mass))._replace(repair=(*setting.repair, *of_inertia))
    elif np.abs(body.inertia - inertia).max() > _ALIKE * moments.max():
        own = (np.linalg.eigvalsh(body.inertia) / kilograms / metres**2).tolist()
        yield Setting(prim.path, "physics:diagonalInertia", own, diagonal, of_inertia)
    if np.linalg.norm(body.centre - theirs["centre"]) > _ALIKE / 10 * size:
        old, new = ((centre / metres / prim.world_scale).tolist() for centre in (body.centre, theirs["centre"]))
        column = "physics:centerOfMass"
        yield Setting(prim.path, column, old, new, with_value(prim, column, new, "point3f", names.MASS))
    switches = (
        ("disableGravity", not body.has_gravity, not theirs.get("has_gravity", body.has_gravity), "bool"),
        ("linearDamping", body.dampings[0], theirs.get("dampings", body.dampings)[0], "float"),
        ("angularDamping", body.dampings[1], theirs.get("dampings", body.dampings)[1], "float"),
    )
    for name, old, new, usd_type in (switch for switch in switches if switch[1] != switch[2]):
        column = f"physxRigidBody:{name}"
        yield Setting(prim.path, column, old, new, with_value(prim, column, new, usd_type, "PhysxRigidBodyAPI"))


def _axis_settings(joint: PrimContext, axis: Axis, theirs: Mapping[str, Any]) -> Iterator[Setting]:
    for field in (*_OF_A_DRIVE, *_OF_AN_AXIS):
        if field in theirs and not _is_alike(getattr(axis, field), theirs[field]):
            yield axis_setting(joint, axis, field, theirs[field])
    limits = theirs.get("limits", axis.limits)
    if not all(map(_is_alike, axis.limits, limits)) and axis.instance in ("angular", "linear"):
        factor = joint.units.si_factor(Quantity.JOINT_POSITION, axis.is_angular)
        is_upper = _is_alike(axis.limits[0], limits[0])
        repair = (
            opinion
            for side in (False, True)
            for opinion in with_value(joint, axis.limit_column(side), float(limits[side] / factor))
        )
        old, new = (float(ends[is_upper] / factor) for ends in (axis.limits, limits))
        yield Setting(joint.path, axis.limit_column(is_upper), old, new, tuple(repair))


def _is_alike(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ALIKE, abs_tol=1e-7) or min(first, second) > _UNLIMITED

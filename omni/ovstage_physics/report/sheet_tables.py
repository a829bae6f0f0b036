"""A robot's data sheet as words, for a terminal or a page."""

import math
from collections.abc import Iterator

from ..lint.wording import number, per_radian
from ..model.changeset import Quantity
from ..model.data_sheet import JointSheet, RobotSheet
from ..model.units import Units
from . import words


def summary(robot: RobotSheet) -> str:
    """What follows the robot's path."""
    clones = f" and {words.count(len(robot.paths) - 1, 'clone')}" if len(robot.paths) > 1 else ""
    base, axes = "fixed" if robot.is_fixed else "floating", words.count(len(robot.joints), "axis", "axes")
    return f"{clones}: {base} base, {number(robot.mass)} {robot.units.mass_name}, {axes}"


def joint_tables(robot: RobotSheet) -> Iterator[list[list[str]]]:
    """One for the axes that turn, and one for those that slide. Each starts with a row of names and one of units."""
    for is_angular in (True, False):
        if joints := [joint for joint in robot.joints if joint.is_angular == is_angular]:
            yield _rows(joints, robot.units)


def actuator_configuration(robot: RobotSheet) -> Iterator[str]:
    """The lines of Python that give Isaac Lab its drives, in SI units and radians."""
    joints = [joint for joint in robot.joints if joint.stiffness or joint.damping]
    columns = {"stiffness": Quantity.STIFFNESS, "damping": Quantity.DAMPING, "effort_limit": Quantity.EFFORT}
    yield "ImplicitActuatorCfg("
    yield f"    joint_names_expr={[joint.label for joint in joints]},"
    for name, quantity in columns.items():
        values = {one.label: getattr(one, name) * robot.units.si_factor(quantity, one.is_angular) for one in joints}
        if any(map(math.isfinite, values.values())):
            rounded = {label: float(f"{min(value, 1e9):.4g}") for label, value in values.items()}
            yield f"    {'effort_limit_sim' if name == 'effort_limit' else name}={rounded},"
    yield ")"


def _rows(joints: list[JointSheet], units: Units) -> list[list[str]]:
    place, effort = ("deg", "torque") if joints[0].is_angular else ("length", "force")
    dimensions = (place, f"{effort}/{place}", f"{effort}*s/{place}", effort, effort)
    rows = [
        ["joint", "limits", "stiffness", "damping", "cap", "gravity", "freq.", "damp."],
        ["", *(units.spelled(each) for each in dimensions), "Hz", "ratio"],
    ]
    noise = 1e-4 * max(abs(joint.gravity_effort) for joint in joints)
    for joint in joints:
        limits = "none" if math.isinf(joint.limits[1]) else "..".join(map(number, joint.limits))
        drive = [joint.stiffness, joint.damping, joint.effort_limit] if joint.effort_limit else [None] * 3
        load = joint.gravity_effort if abs(joint.gravity_effort) > noise else 0.0
        gains = (_figure(gain) + per_radian(gain, dimensions[1]) for gain in drive[:2])
        rest = map(_figure, (drive[2], load, joint.natural_frequency, joint.damping_ratio))
        rows.append([joint.label, limits, *gains, *rest])
    return rows


def _figure(value: float | None) -> str:
    return "-" if value is None else "none" if math.isinf(value) else number(value)

"""A robot's data sheet as words, for a terminal or a page."""

import math
from collections.abc import Iterator

from ..lint.wording import number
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
        rows.append([joint.label, limits, *map(_figure, (*drive, load, joint.natural_frequency, joint.damping_ratio))])
    return rows


def _figure(value: float | None) -> str:
    return "-" if value is None else "none" if math.isinf(value) else number(value)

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


def joint_tables(robot: RobotSheet, *, with_responses: bool = False) -> Iterator[list[list[str]]]:
    """One for the axes that turn, and one for those that slide. Each starts with a row of names and one of units.

    A page has the width for each axis's load and step response too.
    """
    for is_angular in (True, False):
        if joints := [joint for joint in robot.joints if joint.is_angular == is_angular]:
            rows = _rows(joints, robot.units)
            if with_responses:
                responses = [["load / limit", "rise time", "overshoot"], ["", "s", ""], *map(_response, joints)]
                rows = [[row[0], *more, *row[1:]] for row, more in zip(rows, responses, strict=True)]
            yield rows


def failed_tests(robot: RobotSheet, label: str) -> list[str]:
    return [name for name, test in robot.tests.items() if label in test.failing]


def weakest(robot: RobotSheet) -> str | None:
    """The label of the axis that fails the most tests, and then has the least effort to spare against gravity."""

    def weakness(joint: JointSheet) -> tuple[int, float]:
        return len(failed_tests(robot, joint.label)), round(_load_share(joint) or 0.0, 2)

    joint = max(robot.joints, key=weakness, default=None)
    return joint.label if joint and any(weakness(joint)) else None


def actuator_configuration(robot: RobotSheet) -> Iterator[str]:
    """The lines of Python that give Isaac Lab its drives, in SI units and radians."""
    joints = [joint for joint in robot.joints if joint.stiffness or joint.damping]
    columns = {"stiffness": Quantity.STIFFNESS, "damping": Quantity.DAMPING, "effort_limit": Quantity.EFFORT}
    yield "ImplicitActuatorCfg("
    yield f"    joint_names_expr={[joint.label for joint in joints]},"
    for name, quantity in columns.items():
        values = {
            joint.label: getattr(joint, name) * robot.units.si_factor(quantity, joint.is_angular) for joint in joints
        }
        if any(map(math.isfinite, values.values())):
            rounded = {label: float(f"{min(value, 1e9):.4g}") for label, value in values.items()}
            yield f"    {'effort_limit_sim' if name == 'effort_limit' else name}={rounded},"
    yield ")"


def _rows(joints: list[JointSheet], units: Units) -> list[list[str]]:
    place, effort = ("deg", "torque") if joints[0].is_angular else ("length", "force")
    dimensions = (place, f"{effort}/{place}", f"{effort}*s/{place}", effort, effort)
    rows = [
        ["joint", "limits", "stiffness", "damping", "max effort", "gravity", "freq.", "damp."],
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


def _load_share(joint: JointSheet) -> float | None:
    """Gravity's effort in the starting pose, over the effort limit."""
    return abs(joint.gravity_effort) / joint.effort_limit if 0 < joint.effort_limit < 1e30 else None


def _response(joint: JointSheet) -> list[str]:
    share, step = _load_share(joint), joint.step
    rise = "-" if not step else "never" if step.rise_time is None else number(step.rise_time)
    return ["-" if share is None else f"{share:.0%}", rise, f"{step.overshoot:.0%}" if step else "-"]


def _figure(value: float | None) -> str:
    return "-" if value is None else "none" if math.isinf(value) else number(value)

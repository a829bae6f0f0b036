"""Data sheets and tests for a terminal."""

import math
from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text

from ...bench.tuning import Remark
from ...diagnose.wording import number
from ...model.data_sheet import JointSheet, RobotSheet, TestResult, Verdict
from ...model.units import Units
from .. import words
from .text import grid, indented, text

_STYLES = {Verdict.PASS: "green", Verdict.FAIL: "bold red", Verdict.SKIPPED: "dim"}


def data_sheet(robot: RobotSheet) -> Iterator[RenderableType]:
    clones = f" and {words.count(len(robot.paths) - 1, 'clone')}" if len(robot.paths) > 1 else ""
    base, axes = "fixed" if robot.is_fixed else "floating", words.count(len(robot.joints), "axis", "axes")
    facts = f"{clones}: {base} base, {number(robot.mass)} {robot.units.mass_name}, {axes}"
    yield Text.assemble(text(robot.paths[0], "bold"), text(facts))
    for is_angular in (True, False):
        if joints := [joint for joint in robot.joints if joint.is_angular == is_angular]:
            yield _joint_table(joints, robot.units)


def verdict_list(robot: RobotSheet, before: RobotSheet | None = None) -> Iterator[RenderableType]:
    rows: list[list[Text]] = []
    for name, result in robot.tests.items():
        if before:
            rows.append([text(name, "bold"), text("before", "dim"), *_result(before.tests[name])])
            rows.append([text(""), text("after", "dim"), *_result(result)])
        else:
            rows.append([text(name, "bold"), *_result(result)])
    yield indented(grid(rows, len(rows[0])))
    yield text("")


def remark_list(remarks: Iterable[Remark]) -> Iterator[RenderableType]:
    joints: dict[str, list[str]] = {}
    for remark in remarks:
        joints.setdefault(remark.text, []).append(remark.joint)
    for said, (first, *others) in joints.items():
        yield text(first + (f" and {len(others):,} more" if others else ""), "bold")
        yield indented(text(said))


def _result(result: TestResult) -> tuple[Text, Text]:
    return text(result.verdict.value, _STYLES[result.verdict]), text(result.account)


def _joint_table(joints: list[JointSheet], units: Units) -> Text:
    """Plain lines, since a table that is fitted to a narrow terminal would break names and numbers."""
    place, effort = ("deg", "torque") if joints[0].is_angular else ("length", "force")
    dimensions = (place, f"{effort}/{place}", f"{effort}*s/{place}", effort, effort)
    rows = [
        ["joint", "limits", "stiffness", "damping", "cap", "gravity", "freq.", "damp."],
        ["", *(words.spelled_units(each, units) for each in dimensions), "Hz", "ratio"],
    ]
    noise = 1e-4 * max(abs(joint.gravity_effort) for joint in joints)
    for joint in joints:
        limits = "none" if math.isinf(joint.limits[1]) else "..".join(map(number, joint.limits))
        drive = [joint.stiffness, joint.damping, joint.max_effort] if joint.max_effort else [None] * 3
        load = joint.gravity_effort if abs(joint.gravity_effort) > noise else 0.0
        rows.append([joint.name, limits, *map(_figure, (*drive, load, joint.natural_frequency, joint.damping_ratio))])
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(name_width), *map(str.rjust, cells, widths)]) + "\n" for name, *cells in rows]
    return Text.assemble(text("".join(lines[:2]), "dim"), text("".join(lines[2:])))


def _figure(value: float | None) -> str:
    return "-" if value is None else "none" if math.isinf(value) else number(value)

"""Data sheets and tests for a terminal."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text

from ...model.data_sheet import RobotSheet, TestResult, Verdict
from ...robot.tuning import Remark
from .. import sheet_tables
from .text import grid, indented, text

_STYLES = {Verdict.PASS: "green", Verdict.FAIL: "bold red", Verdict.SKIPPED: "dim"}


def data_sheet(robot: RobotSheet) -> Iterator[RenderableType]:
    yield Text.assemble(text(robot.paths[0], "bold"), text(sheet_tables.summary(robot)))
    yield from map(_aligned, sheet_tables.joint_tables(robot))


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


def _aligned(rows: list[list[str]]) -> Text:
    """Plain lines, since a table that is fitted to a narrow terminal would break names and numbers."""
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(name_width), *map(str.rjust, cells, widths)]) + "\n" for name, *cells in rows]
    return Text.assemble(text("".join(lines[:2]), "dim"), text("".join(lines[2:])))

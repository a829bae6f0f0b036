"""What `diff` found, for a terminal or as Markdown."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rich.console import RenderableType

from ..lint.wording import number
from ..model.cells import FLT_MAX
from ..model.diff_result import ADDED, REMOVED, RENAMED, Change, DiffResult
from ..model.finding import Finding, Severity
from . import words
from .terminal.text import grid, indented, text

_MOST_ROWS = 40  # of one section


class _Section(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]  # each starts with a prim


def diff_for_terminal(result: DiffResult, everything: bool) -> Iterator[RenderableType]:
    for title, _, rows in _sections(result, everything):
        yield text(title, "bold")
        shown = rows if everything else rows[:_MOST_ROWS]
        for prim in dict.fromkeys(row[0] for row in shown):
            own = [[text(cell) for cell in row[1:]] for row in shown if row[0] == prim]
            yield indented(text(prim, "cyan"))
            yield indented(indented(grid(own, len(own[0]))))
        if len(rows) > len(shown):
            yield indented(text(f"… and {len(rows) - len(shown):,} more. --all shows them.", "dim"))
    yield text(_verdict(result), "bold")


def diff_markdown(result: DiffResult, everything: bool) -> Iterator[str]:
    yield f"**{_verdict(result)}**"
    for title, headings, rows in _sections(result, everything):
        shown = rows if everything else rows[:_MOST_ROWS]
        yield from ("", f"### {title}", "", _row(headings), _row(("---",) * len(headings)))
        yield from (_row(tuple(map(_escaped, row))) for row in shown)
        yield from ("", f"And {len(rows) - len(shown):,} more.") if len(rows) > len(shown) else ()


def _verdict(result: DiffResult) -> str:
    if result.changes:
        return f"{words.count(len(result.changes), 'physical change')}."
    if not (findings := [*result.new_findings, *result.gone_findings]):
        return "No physical change."
    are_notes = all(finding.severity is Severity.INFO for finding in findings)
    what = "some notes, which --all shows," if are_notes else "the findings"
    return f"The engine is given the same values, but {what} differ."


def _sections(result: DiffResult, everything: bool) -> list[_Section]:
    of_structure = [change for change in result.changes if change.what in (ADDED, REMOVED, RENAMED)]
    values = [(change.prim, change.what, _transition(change)) for change in result.changes[len(of_structure) :]]
    robots: list[tuple[str, ...]] = []
    for robot in result.robots:
        for name, (old, new) in robot.tests.items():
            robots += [(robot.path, f"{name}, before", old), (robot.path, f"{name}, now", new)]
        if robot.distance:
            moved = f"After 1 s, {robot.body} is {number(robot.distance)} {result.length_unit} from where it was."
            robots.append((robot.path, "motion", moved))
    sections = [
        _Section("Parts", ("Prim", "Change"), [(change.prim, _structure_text(change)) for change in of_structure]),
        _Section("Values, the largest change first", ("Prim", "Value", "Change"), list(values)),
        _Section("New findings", ("Prim", "Finding", "Says"), _finding_rows(result.new_findings, everything)),
        _Section(
            "Findings that are gone", ("Prim", "Finding", "Said"), _finding_rows(result.gone_findings, everything)
        ),
        _Section("Robots", ("Robot", "Test", "Outcome"), robots),
    ]
    return [section for section in sections if section.rows]


def _structure_text(change: Change) -> str:
    return f"renamed from {change.old}" if change.what == RENAMED else f"{change.old or change.new} {change.what}"


def _transition(change: Change) -> str:
    return f"{_value(change.old)} → {_value(change.new)} {change.unit}".rstrip()


def _value(value: Any) -> str:
    if isinstance(value, float) and abs(value) > FLT_MAX / 2:
        return "unlimited"
    return "none" if value in (None, []) else words.value(value)


def _finding_rows(findings: list[Finding], everything: bool) -> list[tuple[str, ...]]:
    return [
        (
            finding.prim + (f" and {len(finding.prims) - 1:,} more" if len(finding.prims) > 1 else ""),
            f"{finding.severity} {finding.id}",
            words.account(finding.message, finding.confirmed_by),
        )
        for finding in findings
        if everything or finding.severity is not Severity.INFO
    ]


def _row(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(cell: str) -> str:
    """Markup stays text. GitHub finds mentions and links even after a backslash, so those are broken by a comment."""
    plain = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(words.printable(cell).split()))
    return re.sub(r"[@#]|:(?=//)|(?<=www)\.", r"\g<0><!-- -->", plain)

"""Runs, rows and findings for a terminal. Users' text goes through `text`, so it is never markup."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...lint.wording import listed
from ...model import names
from ...model.finding import AtFault, Finding
from ...model.readback import Built, LogLine
from .. import words
from ..short_paths import ShortPaths

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "cyan"}
_WHERE = {True: " (not in omni.physx)", False: " (in omni.physx too)", None: ""}
_SHOWN_LOG_LINES = 8


def text(content: object, style: str = "") -> Text:
    return Text(words.printable(content), style)


def indented(content: RenderableType) -> Padding:
    return Padding(content, (0, 0, 0, 2), expand=False)


def grid(rows: Iterable[Iterable[RenderableType]], columns: int) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(columns):
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def run_summary(built: Built, steps: int, seconds: float, device: str) -> Iterator[RenderableType]:
    bodies, shapes = words.count(built.bodies, "body", "bodies"), words.count(built.shapes, "shape")
    joints, articulations = words.count(built.joints, "joint"), words.count(built.articulations, "articulation")
    yield text(f"Built {bodies}, {shapes}, {joints} and {articulations}.")
    yield text(f"Simulated {words.count(steps, 'step')} ({seconds:.4g} s) on the {device.upper()}.")


def engine_log(lines: Iterable[LogLine]) -> Iterator[RenderableType]:
    repeats = Counter(lines)
    for line, times in list(repeats.items())[:_SHOWN_LOG_LINES]:
        suffix = f" ({times} times)" if times > 1 else ""
        yield text(f"ovphysx {line.severity}: ", SEVERITY_STYLES[line.severity]) + text(
            line.text + suffix, "not bold default"
        )
    if len(repeats) > _SHOWN_LOG_LINES:
        yield text(
            f'… and {len(repeats) - _SHOWN_LOG_LINES} more from ovphysx. --json lists them all, under "log".', "dim"
        )


def finding_list(
    found: Iterable[Finding], command: str = "check", paths: Iterable[str] = ()
) -> Iterator[RenderableType]:
    """`paths` are the stage's prims. Messages shorten those, and the heading and the fix have them whole."""
    short = ShortPaths(paths).in_text
    for finding in found:
        others = f" and {len(finding.prims) - 1:,} more" if len(finding.prims) > 1 else ""
        yield Text.assemble(
            text(finding.severity.value, SEVERITY_STYLES[finding.severity]),
            text(f" {finding.prim}{others}", "bold"),
            text(f" [{finding.id}]", "dim"),
            text(" (valid USD; the engine is at fault)" if finding.at_fault is AtFault.ENGINE else "", "dim"),
            text(_WHERE[finding.is_ovphysx_only], "dim"),
        )
        yield indented(text(short(finding.message)))
        if finding.confirmed_by:
            yield indented(Text.assemble(text("Confirmed: ", "green"), text(short(finding.confirmed_by))))
        if finding.alternatives:
            yield indented(text(short(f"Also fixed by a change to {words.alternatives(finding)}."), "dim"))
        if others_affected := [path for path in finding.affected if path not in finding.prims]:
            yield indented(text(short(f"Affects {listed(others_affected)}."), "dim"))
        for line in finding.log:
            yield indented(text(f"ovphysx: {line}", "dim"))
        label = f"Fix ({command} --fix does it): " if finding.repair else "Fix: "
        yield indented(Text.assemble(text(label, "green"), text(finding.fix)))


def row_list(rows: Mapping[str, Mapping[str, Any]]) -> Iterator[RenderableType]:
    for path, columns in rows.items():
        yield Text.assemble(text(path, "bold"), text(f"  {columns.get(names.PRIM_TYPE, '')}", "cyan"))
        width = max(map(len, columns))
        lines = (
            f"  {name:<{width}}  {words.value(value)}" for name, value in columns.items() if name != names.PRIM_TYPE
        )
        yield text("\n".join(lines))

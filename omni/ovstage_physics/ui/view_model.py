"""What the panel shows, as text. No UI imports, so it can be tested and reused anywhere."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..checker.configs import config_at
from ..lint.wording import number
from ..model.check_config import CheckConfig
from ..model.edits import Edit, Route
from ..model.errors import InputError
from ..model.finding import Finding, Severity
from ..model.inspection import ColumnReport, Inspection
from ..model.readback import LogLine
from ..playback.controller import Controller, State
from ..playback.playback import Playback
from ..report import words
from ..report.quantities import SOURCES, in_stage_units, named_value, quantity
from ..report.short_paths import ShortPaths
from ..workers.install import SIZE, packages_folder
from .answer import filtered, shortened

_MOST_FINDINGS, _MOST_EDITS, _MOST_PRIMS, _MOST_LINES = 40, 12, 20, 20
_SECONDS_UNNOTICED = 0.4
_NOTICES = {
    State.OFF: "Turn it on to simulate the open stage with ovphysx, and to inspect the values that the engine uses.",
    State.NO_STAGE: "Open a stage.",
}
_ROUTES = {
    Route.UPDATE: "updated in place",
    Route.COLLIDER: "collider rebuilt",
    Route.BODY: "body rebuilt",
    Route.JOINT: "joint rebuilt",
    Route.ARTICULATION: "articulation rebuilt",
    Route.REATTACH: "stage re-attached",
    Route.HELD: "held back",
    Route.IGNORED: "no effect",
}


class Header(NamedTuple):
    state: State
    facts: str
    notice: str = ""
    progress: float | None = None
    waiting: str = ""  # for work that can be cancelled


class ColumnLine(NamedTuple):
    name: str
    value: str
    source: str
    parser_default: str
    effective: str
    remark: str
    is_surprise: bool


class EditLine(NamedTuple):
    path: str
    what: str
    how: str
    took_effect: bool


@dataclass(frozen=True, slots=True)
class PrimPage:
    title: str = ""
    subtitle: str = ""
    notice: str = ""
    others: tuple[str, ...] = ()  # the rest of the selection
    findings: tuple[Finding, ...] = ()
    groups: dict[str, list[ColumnLine]] = field(default_factory=dict)
    values: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # derived ones, and the engine's
    as_json: str = ""
    divergences: tuple[Finding, ...] = ()  # from omni.physx, by the last comparison


@dataclass(frozen=True, slots=True)
class StagePage:
    findings: tuple[Finding, ...] = ()
    finding_count: int = 0
    edits: tuple[EditLine, ...] = ()
    log: tuple[LogLine, ...] = ()  # the latest first
    notice: str = ""


@dataclass(slots=True)
class Filter:
    search: str = ""
    only_surprises: bool = False

    def matches(self, *texts: str | None) -> bool:
        haystack = " ".join(filter(None, texts)).lower()
        return all(word in haystack for word in self.search.lower().split())

    def keeps(self, finding: Finding) -> bool:
        is_routine = self.only_surprises and finding.severity is Severity.INFO
        return not is_routine and self.matches(finding.id, finding.message, finding.column, finding.prim)


def header(controller: Controller) -> Header:
    state, playback, waiting = controller.state, controller.playback, _waiting(controller)
    if controller.installation:
        return Header(state, "", controller.installation.status, controller.installation.progress, waiting)
    if state is State.NEEDS_PACKAGES:
        offer = f"Install downloads NVIDIA's packages, under their own licences, into {packages_folder()}: {SIZE}."
        return Header(state, "", f"{controller.problem} {offer} Or name a Python that has them.")
    if playback is None:
        return Header(state, "", controller.problem or _NOTICES.get(state, ""), waiting=waiting)
    simulation = playback.simulation
    facts = [playback.device.upper(), simulation.mode.value, words.count(len(simulation.rows), "row")]
    timings = [f"step {1e3 * playback.step_seconds:.1f} ms", f"sync {1e3 * playback.sync_seconds:.1f} ms"]
    return Header(state, f"{', '.join(facts)}\nt = {simulation.time:.2f} s, {', '.join(timings)}", waiting=waiting)


def pages(
    controller: Controller, wanted: Filter, divergences: Sequence[Finding] = (), *, with_stage: bool = True
) -> tuple[PrimPage, StagePage]:
    """The pages of the selected prim and of the stage. Raises BusyError while the engine cannot be asked."""
    playback = controller.playback
    if playback is None:
        return PrimPage(), StagePage()
    settings, notice = settings_of(playback)
    with playback.diagnosis() as diagnosis:
        seconds = playback.simulation.time
        inspect = partial(diagnosis.inspect, seconds=seconds)
        paths = ShortPaths(playback.simulation.rows)
        prim = _prim_page(inspect, controller.selection, wanted, settings, divergences)
        prim = replace(prim, findings=shortened(prim.findings, paths), divergences=shortened(prim.divergences, paths))
        if not with_stage:
            return prim, StagePage()
        kept, left_out = filtered(settings, diagnosis.findings(seconds))
        stage = _stage_page(playback, kept, wanted, f"{left_out} {notice}".strip())
        return prim, replace(stage, findings=shortened(stage.findings, paths))


def suggested_log(playback: Playback) -> str:
    """The first log that the project's settings name for the stage."""
    return next(iter(settings_of(playback)[0].commands), "")


def beside_the_stage(playback: Playback, typed: str) -> Path:
    """A path as the user typed it. A relative one starts from the stage's folder."""
    return Path(os.path.dirname(playback.simulation.stage.GetRootLayer().realPath), os.path.expanduser(typed))


def log_status(playback: Playback) -> str:
    if (log := playback.player.log) is None:
        return ""
    seconds = playback.simulation.time
    progress = (
        f"{seconds:.1f} of {number(log.seconds)} s." if seconds < log.seconds else "ended. Its last targets hold."
    )
    return " ".join([f"Playing {log.name}: {progress}", *playback.player.remarks])


def settings_of(playback: Playback) -> tuple[CheckConfig, str]:
    """The project's settings, and a sentence on what of them is not in use."""
    try:
        settings = config_at(playback.simulation.stage.GetRootLayer().realPath)
    except InputError as error:
        return CheckConfig(), f"The project's settings are not in use. {error}"
    configuration = os.path.basename(settings.isaaclab)
    return settings, f"Play runs the stage without the overrides of {configuration}." if configuration else ""


def _waiting(controller: Controller) -> str:
    activity = controller.activity
    if activity is None or (controller.playback and activity.seconds < _SECONDS_UNNOTICED):
        return ""
    return f"{activity.what}: {activity.seconds:.0f} s"


def _prim_page(
    inspect: Callable[[str], Inspection],
    selection: Sequence[str],
    wanted: Filter,
    settings: CheckConfig,
    divergences: Sequence[Finding],
) -> PrimPage:
    if not selection:
        return PrimPage(notice="Select a prim to see the values that ovphysx uses for it.")
    path, *others = selection
    try:
        found = inspect(path)
    except InputError:
        return PrimPage(path, notice="This prim is not on the stage any more.")
    measured = tuple(finding for finding in divergences if path in finding.prims)
    repeated = {(finding.id, finding.column) for finding in measured}
    own = [finding for finding in filtered(settings, found.findings)[0] if (finding.id, finding.column) not in repeated]
    found = replace(found, findings=(*measured, *own))
    by_group = in_stage_units(found).groups()
    groups = {group: [*_column_lines(found, columns, wanted)] for group, columns in by_group.items()}
    values = {"Derived": _values(found.derived, wanted), "Engine": _values(found.engine, wanted)}
    notices = [f"ovphysx never sees this prim. {found.no_row}"] if found.no_row else []
    if found.dropped_schemas:
        notices.append(f"Applied, but unknown to ovphysx: {', '.join(found.dropped_schemas)}.")
    findings = tuple(filter(wanted.keeps, own))
    if not (found.no_row or findings or measured or any(groups.values())):
        notices.append("Nothing here matches the search." if wanted.search else "No surprises on this prim.")
    return PrimPage(
        path,
        found.type + (f", the first of {len(others) + 1:,} selected" if others else ""),
        " ".join(notices),
        tuple(others[:_MOST_PRIMS]),
        findings,
        {group: lines for group, lines in groups.items() if lines},
        {title: lines for title, lines in values.items() if lines and not found.no_row},
        json.dumps(found.to_dict(), indent=2),
        measured,
    )


def _stage_page(playback: Playback, found: list[Finding], wanted: Filter, notice: str) -> StagePage:
    findings = list(filter(wanted.keeps, found))
    # A drag is one line, not one for each frame.
    edits = list(dict.fromkeys(reversed(playback.simulation.recent_edits)))[:_MOST_EDITS]
    log = [line for line in reversed(playback.log) if wanted.matches(line.text)][:_MOST_LINES]
    return StagePage(tuple(findings[:_MOST_FINDINGS]), len(findings), tuple(map(_edit_line, edits)), tuple(log), notice)


def _column_lines(found: Inspection, columns: Mapping[str, ColumnReport], wanted: Filter) -> Iterator[ColumnLine]:
    explained = {finding.column for finding in found.findings if finding.severity is not Severity.INFO}
    for name, column in columns.items():
        is_surprise = bool(column.surprise) or name in explained
        value, default, effective = (
            "" if shown is None else quantity(shown, column)
            for shown in (column.value, column.parser_default, column.effective)
        )
        if (is_surprise or not wanted.only_surprises) and wanted.matches(name, column.group, value):
            source = SOURCES[column.source] + (f" in {os.path.basename(column.layer)}" if column.layer else "")
            remark = f"Inert: {column.inert}" if column.inert else column.surprise or column.note
            yield ColumnLine(name, value, source, default, effective, remark, is_surprise)


def _values(values: Mapping[str, Any], wanted: Filter) -> list[tuple[str, str]]:
    lines = ((name.replace("_", " "), named_value(name, value)) for name, value in values.items() if value != [])
    return [line for line in lines if not wanted.only_surprises and wanted.matches(*line)]


def _edit_line(edit: Edit) -> EditLine:
    columns = ", ".join(edit.columns[:3]) + (f" and {len(edit.columns) - 3} more" if len(edit.columns) > 3 else "")
    how = _ROUTES[edit.route] + (f": {edit.reason}" if edit.reason else "")
    return EditLine(edit.path, columns or edit.change, how, edit.took_effect)

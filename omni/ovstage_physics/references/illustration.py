"""The pictures of a comparison: our runs with the reference as a ghost, and the gap as each cause is removed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..diagnose.illustration import AS_AUTHORED, MOST_RERUN_FINDINGS, Replayer, replaying, reporting_failure
from ..drawing.plots import Line, Plot, Role
from ..drawing.replay import Replay
from ..drawing.spotlight import Illustration, Spotlight, overview_of, spotlight_on
from ..lint.wording import number
from ..model.command_log import CommandLog
from ..model.finding import Finding
from ..model.paths import name_of
from .ghost import with_measured_ghost, with_simulated_ghost
from .simulators import length_text
from .trial_record import Step, TrialRecord

_LEAST_SPANS = {"m": 0.002, "deg": 0.5}


def illustrate_comparison(
    stage: Usd.Stage, findings: Sequence[Finding], records: Sequence[TrialRecord], mode: str
) -> Illustration:
    """The findings are the comparison's, the gravest first."""
    illustration = Illustration()
    with reporting_failure(illustration), replaying(stage, findings, mode, illustration, True, True) as replayer:
        for record in records:
            title = f"{AS_AUTHORED if record is records[0] else 'With any earlier causes removed.'} {_run_of(record)}"
            overview = overview_of(_replay(replayer, record, record.steps[0], title))
            illustration.overviews.append(overview._replace(plots=[_gap_plots(record, record.steps)], subject=""))
        # A finding may have been moved to a configuration's line since it was recorded.
        recorded = {_key(finding): (record, steps) for record in records[::-1] for finding, steps in record.findings}
        for finding in [finding for finding in findings if _key(finding) in recorded][:MOST_RERUN_FINDINGS]:
            illustration.spotlights[finding] = _spotlight(replayer, finding, *recorded[_key(finding)])
        for finding in (finding for finding in findings if finding not in illustration.spotlights):
            overview = illustration.overviews[0]
            illustration.spotlights[finding] = spotlight_on(finding, overview.replays)._replace(plots=overview.plots)
    return illustration


def _key(finding: Finding) -> tuple[object, ...]:
    return finding.id, finding.prims, finding.time, finding.confirmed_by


def _run_of(record: TrialRecord) -> str:
    return f"The run {record.name}."


def _spotlight(replayer: Replayer, finding: Finding, record: TrialRecord, steps: Sequence[Step]) -> Spotlight:
    titles = [f"With {step.change}." if step.change else _run_of(record) for step in steps]
    replays = [_replay(replayer, record, step, title) for step, title in zip(steps, titles, strict=True)]
    prim = steps[0].gap.prim
    spotlight = spotlight_on(replace(finding, affected=finding.affected or (prim,)), replays)
    # With several causes, the finding's own two runs are shown against the gap with none removed.
    gaps = _gap_plots(record, [record.steps[0], *steps] if steps[0].change else steps)
    of_the_joint = (next((own for axis, own in replay.plots.items() if axis.joint == prim), []) for replay in replays)
    return spotlight._replace(subject=prim, plots=[[*gaps, *own[:1]] for own in of_the_joint])


def _replay(replayer: Replayer, record: TrialRecord, step: Step, title: str) -> Replay:
    replay = replace(replayer.replay(step.scenario), title=title)
    if record.motion:
        return with_simulated_ghost(replay, record.motion) if record.motion.bodies else replay
    assert isinstance(step.scenario.commands, CommandLog)
    return with_measured_ghost(replay, step.scenario.commands)


def _gap_plots(record: TrialRecord, steps: Sequence[Step]) -> list[Plot]:
    """A line for each step, whose change comes on top of those before it."""
    lines: dict[tuple[str, str], list[tuple[Line, str]]] = {}  # each with its figure, by the plot's title and unit
    for index, step in enumerate(steps):
        role = Role.UNFIXED if not index else Role.FIXED if step is steps[-1] else Role.PARTLY_FIXED
        name = f"{'and ' if index > 1 else ''}with {step.change}" if step.change else "before"
        for title, unit, times, values in step.gap.curves:
            peak = float(np.fmax.reduce(values))
            largest = length_text(peak) if unit == "m" else f"{number(round(peak, 3))} {unit}"
            figure = largest if record.motion else f"{step.gap.text} at {name_of(step.gap.prim)}"
            lines.setdefault((title, unit), []).append((Line(name, role, times, values), figure))
    lead = "Over all bodies, at most" if record.motion else "On the rows that no fit has seen:"
    plots = []
    for (title, unit), own in lines.items():
        note = f"{lead} {', then '.join(figure for _, figure in own)}."
        plots.append(Plot(title, unit, [line for line, _ in own], _LEAST_SPANS.get(unit, 0.0), note))
    return plots

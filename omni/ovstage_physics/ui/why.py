"""The panel's "Why?": a diagnosis of the run since Play, on a copy of the stage."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..analysis.tolerances import SHORTEST_RUN
from ..checker.check import configured_check
from ..diagnose.examination import Examination
from ..lint.contexts import Intent
from ..lint.rule import Reads
from ..lint.wording import listed, number
from ..model import names
from ..model.cells import Array
from ..model.check_config import CheckConfig
from ..model.check_result import CheckResult
from ..model.finding import Finding, Severity
from ..model.options import Device, Mode
from ..model.paths import ROOT, is_under, lineage
from ..model.readback import Poses
from ..model.rows import Rows
from ..model.units import Units
from ..playback.played_run import RecordedRun
from ..report import words
from ..rollout.runner import Runner
from ..rollout.setups import unsupported
from ..rules import RULES
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .answer import Answer, StageCopy, filtered

_MOST_BODIES_WATCHED_WHOLE = 60
_SAME_PLACE = 0.02  # m
_STATIC = (Reads.ROWS, Reads.USD, Reads.STAGE, Reads.DEVICE, Reads.LOG)  # the panel shows these without being asked


def scope_of(rows: Rows, selected: str | None) -> str:
    """The prim whose bodies are watched. A small stage is watched whole, so a gripper's dropped part is seen too."""
    bodies = rows.with_schema(names.RIGID_BODY)
    if not selected or len(bodies) <= _MOST_BODIES_WATCHED_WHOLE:
        return ROOT
    is_joint = selected in rows and rows[selected].type_name in names.JOINT_TYPES
    has_body = any(path in bodies for path in (*lineage(selected), *rows.tree.under(selected)))
    return selected if is_joint or has_body else ROOT


def why(
    copy: StageCopy, run: RecordedRun | None, scope: str, mode: str, worker: Worker, on_run: Callable[[], None]
) -> Answer:
    """With no run, it checks the stage as `check` does, under the logs that the settings name."""
    stage, settings = copy.open(), copy.settings()
    # The findings are filtered last, so that what the settings leave out can be counted.
    unfiltered = CheckConfig(settings.steps or CheckConfig().steps, settings.budget, device=Device.CPU, mode=Mode(mode))
    if run:
        result = _replayed(stage, run, unfiltered, scope, worker, on_run)
        start = run.replay.start
        subject = f"the run from {number(start)} to {number(round(start + run.replay.scenario.seconds, 2))} s"
    else:
        configured = unfiltered._replace(commands=settings.commands, isaaclab=settings.isaaclab, ignore=("RB",))
        result = configured_check(stage, configured, worker, within=scope, on_run=on_run)
        subject = "a run of the stage as authored"
    reasons = {skipped.reason for skipped in result.coverage.skipped}  # the coverage says those already
    relevant = [finding for finding in result.findings if _is_relevant(finding, scope)]
    kept, left_out = filtered(settings, (finding for finding in relevant if finding.message not in reasons))
    shown = [finding for finding in kept if finding.experiment or RULES[finding.id].reads not in _STATIC]
    notes = [str(result.coverage), run.remark if run else "", left_out]
    if static := len(kept) - len(shown):
        notes.append(f"The stage has {words.count(static, 'other error or warning', 'other errors and warnings')}.")
    shown.sort(key=lambda finding: (finding.severity is Severity.INFO, not finding.confirmed_by))
    is_judged = result.coverage.watched > 0 and not (run and run.replay.scenario.seconds < SHORTEST_RUN)
    is_partial = bool(result.coverage.skipped or (run and run.remark))
    headline = _headline(shown, subject, is_judged=is_judged, is_partial=is_partial, is_filtered=bool(left_out))
    if run and not any(finding.confirmed_by for finding in shown):
        mismatch, fixtures = _replay_caveats(stage, run, mode, worker, on_run)
        headline = f"The replay did not repeat {subject}, so that run is not explained." if mismatch else headline
        notes = [mismatch, fixtures, *notes]
    return Answer(headline, tuple(shown), tuple(filter(None, notes)))


def _replayed(
    stage: Usd.Stage, run: RecordedRun, settings: CheckConfig, scope: str, worker: Worker, on_run: Callable[[], None]
) -> CheckResult:
    run.retime(stage)
    examination = Examination(
        sources=[run.replay.scenario],
        steps=settings.steps,
        intent=Intent.SIMULATION,
        budget=settings.budget,
        within=scope,
        device=settings.device,
        mode=settings.mode,
        isolated=worker,
        on_run=on_run,
    )
    return run.replay.annotated(examination.of(stage))


def _replay_caveats(
    stage: Usd.Stage, run: RecordedRun, mode: str, worker: Worker, on_run: Callable[[], None]
) -> tuple[str, str]:
    """Why a healthy replay may say nothing of the run: that it ends elsewhere, and that it was given a support.

    Each is a sentence, or empty. A replay lacks the time of a drag, and of an edit that is not a drive's.
    """
    with closing(Pipeline.load(private_stage(stage), Device.CPU, mode, worker)) as pipeline:
        runner = Runner(pipeline)
        runner.on_run = on_run
        rollout = runner.rollout(replace(run.replay.scenario, with_contacts=False))
        poses = pipeline.engine.poses()
    falling = [mechanism.name for mechanism in unsupported(rollout.model)] if rollout.model.g else []
    fixtures = f"Nothing is below {listed(falling)}, so a mount or a ground plane was added." if falling else ""
    return _mismatch(poses, run.end, rollout.units) if run.end else "", fixtures


def _mismatch(poses: Poses, end: Poses, units: Units) -> str:
    replayed = dict(zip(poses.paths, poses.positions, strict=True))
    shown = zip(end.paths, end.positions, strict=True)
    distances = ((_distance(replayed[body], position), body) for body, position in shown if body in replayed)
    distance, body = max(distances, default=(0.0, ""))
    metres = distance * units.meters_per_unit
    return f"In the replay, {body} ends {number(metres)} m from where it was shown." if metres > _SAME_PLACE else ""


def _distance(first: Array, second: Array) -> float:
    """Two positions that have both blown up count as the same."""
    finite = [bool(np.isfinite(position).all()) for position in (first, second)]
    return float(np.linalg.norm(first - second)) if all(finite) else math.inf if any(finite) else 0.0


def _is_relevant(finding: Finding, scope: str) -> bool:
    is_near = any(is_under(path, scope) or is_under(scope, path) for path in finding.prims)
    return bool(finding.experiment) or (is_near and finding.severity is not Severity.INFO and not finding.is_verdict)


def _headline(findings: list[Finding], subject: str, *, is_judged: bool, is_partial: bool, is_filtered: bool) -> str:
    if confirmed := sum(bool(finding.confirmed_by) for finding in findings):
        return f"{words.count(confirmed, 'confirmed cause')} in {subject}."
    if findings:
        return f"No cause was confirmed in {subject}."
    if not is_judged:
        return f"No body was judged in {subject}."
    if is_filtered:
        return f"Nothing that the settings keep was found in {subject}."
    return f"No symptom was found in {'the judged part of ' if is_partial else ''}{subject}."

"""Checking an asset: its findings, SimReady's verdicts, a trial run and the engine's log."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Literal, SupportsIndex

from ..diagnose.subject import Evidence, Intent
from ..diagnose.trial import Trial
from ..model.check_result import CheckResult
from ..model.errors import InputError
from ..rules import RULES
from ..simulation.pipeline import FRAME, Pipeline, StageOrPath
from ..workers.interpreter import Worker

Phase = Literal["build", "check", "close"]


def check(
    stage_or_path: StageOrPath,
    steps: int = 60,
    static: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    *,
    device: str = "auto",
    mode: str = "resolved",
    isolated: bool | Worker = False,
    on_phase: Callable[[Phase], object] = lambda phase: None,
) -> CheckResult:
    """Checks a `Usd.Stage` or a file, as the command `check` does. It never edits the stage.

    steps: the length of the trial run. 0 leaves it out.
    static: the asset is meant not to move.
    select, ignore: ids of findings, prefixes such as "RB", or patterns such as "trial-*".
    device, mode, isolated: as for `Simulation`.
    on_phase: is called as each phase starts.
    """
    if not isinstance(steps, SupportsIndex) or steps < 0:
        raise InputError(f"steps is a whole number, 0 or more, and not {steps!r}. Write check(stage, steps=60).")
    selected = RULES.selection(select or (), ignore or ())
    on_phase("build")
    with closing(Pipeline.load(stage_or_path, device, mode, isolated)) as pipeline:
        on_phase("check")
        engine, intent = pipeline.engine, Intent.STATIC_ASSET if static else Intent.MOVING_ASSET
        built = engine.built()
        findings = pipeline.diagnosis.judge(intent, selected, partial(_run_trial, pipeline, steps))
        result = CheckResult(findings, built, pipeline.device.value, engine.poses())
        on_phase("close")
    return result


def _run_trial(pipeline: Pipeline, steps: int, evidence: Evidence) -> Trial:
    start = pipeline.engine.poses()
    trial = Trial(evidence, start, FRAME)
    if steps:
        trial.observe(start)
    for _ in range(steps):
        pipeline.step()
        trial.observe(pipeline.engine.poses())
    trial.log = pipeline.engine.take_log()
    return trial

"""Checking an asset: its findings, SimReady's verdicts, a trial run, the engine's log, and experiments."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Literal, SupportsIndex

from pxr import Usd

from ..diagnose.families import MOST_BODIES
from ..diagnose.investigation import investigate
from ..lint.folding import gravest_first
from ..lint.subject import Evidence, Intent
from ..lint.trial import Trial
from ..model.check_result import CheckResult
from ..model.errors import InputError
from ..model.gate import Gate
from ..model.options import BUDGET, Edition, RobotTest
from ..model.paths import ROOT
from ..rules import RULES
from ..simulation.pipeline import FRAME, Pipeline, StageOrPath, stage_of
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .required_tests import required_tests

Phase = Literal["build", "check", "close"]


def check(
    stage_or_path: StageOrPath,
    steps: int = 60,
    static: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    *,
    budget: int = BUDGET,
    within: str = ROOT,
    simready: str = Edition.FIRST.value,
    require: str | Iterable[str] = (),
    device: str = "auto",
    mode: str = "resolved",
    isolated: bool | Worker = False,
    on_phase: Callable[[Phase], object] = lambda phase: None,
    on_run: Callable[[], object] = lambda: None,
) -> CheckResult:
    """Checks a `Usd.Stage` or a file, as the command `check` does. It never edits the stage.

    steps: the length of the trial run. 0 leaves it out, and the experiments too.
    static: the asset is meant not to move. There are no experiments.
    select, ignore: ids of findings, prefixes such as "RB", or patterns such as "trial-*".
    budget: the most steps that experiments may take. With 0, symptoms are reported without their causes.
    within: only the robots and bodies at this prim are watched for symptoms.
    simready: the edition of SimReady's rules, "asset-requirements" or "2026.10".
    require: the robot tests that must pass, of "hold", "step", "range" and "floor".
    device, mode, isolated: as for `Simulation`.
    on_phase, on_run: are called as each phase starts, and each run of the experiments.
    """
    for name, count in (("steps", steps), ("budget", budget)):
        if not isinstance(count, SupportsIndex) or count < 0:
            raise InputError(f"{name} is a whole number, 0 or more, and not {count!r}. Write check(stage, {name}=60).")
    selected, edition = RULES.selection(select or (), ignore or ()), Edition(simready)
    if selected and all(RULES[id].only_in not in (None, edition) for id in selected):
        other = RULES[min(selected)].only_in
        raise InputError(
            f"{min(selected)} belongs to the edition {other} of SimReady's rules. Pass --simready {other}."
        )
    required = [RobotTest(test) for test in ([require] if isinstance(require, str) else require)]
    on_phase("build")
    given, experiments = stage_of(stage_or_path), bool(steps) and not static
    stage = private_stage(given) if experiments else given
    with closing(
        Pipeline.load(stage, device, mode, isolated, contacts=MOST_BODIES if experiments else False)
    ) as pipeline:
        on_phase("check")
        engine, intent = pipeline.engine, Intent.STATIC_ASSET if static else Intent.MOVING_ASSET
        built = engine.built()
        findings = pipeline.diagnosis.judge(intent, edition, selected, partial(_run_trial, pipeline, steps))
        real_device, poses = pipeline.device.value, engine.poses()
        if experiments:
            findings = investigate(pipeline, findings, selected, budget, isolated, within, on_run)
        on_phase("close")
    if required and built.articulations:
        load = partial(Pipeline.load, device=device, mode=mode, isolated=isolated, contacts=True)
        findings = gravest_first([*findings, *required_tests(given, load, required, RULES.selection((), ignore or ()))])
    return CheckResult(findings, built, real_device, poses)


def gated_check(
    stage: Usd.Stage, gate: Gate, isolated: bool | Worker, on_phase: Callable[[Phase], object] = lambda phase: None
) -> CheckResult:
    """As `check`, less what the gate ignores or accepts."""
    result = check(
        stage,
        gate.steps,
        gate.static,
        gate.select,
        gate.ignore,
        budget=gate.budget,
        simready=gate.simready,
        require=gate.require,
        device=gate.device,
        mode=gate.mode,
        isolated=isolated,
        on_phase=on_phase,
    )
    return replace(result, findings=gate.standing(result.findings))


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

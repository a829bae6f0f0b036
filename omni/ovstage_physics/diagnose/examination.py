"""A whole check of a stage: its static findings, a trial run, and a diagnosis for each source of commands."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Literal

import numpy as np
from pxr import Usd

from ..analysis import tolerances
from ..analysis.detectors import GRAVE, measures_of
from ..lint.contexts import Intent, StageContext
from ..lint.failures import failure
from ..lint.folding import gravest_first
from ..lint.rule import Hit, Reads
from ..lint.trial import Trial
from ..lint.wording import number
from ..model.check_result import CheckResult
from ..model.command_log import NO_COMMANDS, CommandLog
from ..model.coverage import Coverage
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.finding import INCOMPLETE, Finding
from ..model.options import BUDGET, Device, Edition
from ..model.paths import ROOT
from ..model.scenario import AT_REST_SECONDS, Controller, Scenario
from ..model.trace import Trace
from ..rollout.runner import Runner
from ..rules import RULES
from ..rules.causes.commands import command_findings
from ..simulation.pipeline import FRAME, Pipeline
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .delivery import Source, delivered, scenario_of
from .diagnosis import Diagnosis
from .results import Results

Phase = Literal["build", "check", "close"]

MOST_WATCHED = 20_000  # bodies
_LONGEST_ANIMATION = 600.0  # seconds
_AFTER_THE_ANIMATION = 0.5
_FALLING = 0.5  # m/s


@dataclass(frozen=True, kw_only=True)
class Examination:
    """The validated arguments of `check`."""

    sources: Sequence[Source] = ()
    steps: int = 60
    static: bool = False
    selected: Collection[str] = frozenset(RULES)
    edition: Edition = Edition.FIRST
    intent: Intent = Intent.MOVING_ASSET
    budget: int = BUDGET
    within: str = ROOT
    device: str = "auto"
    mode: str = "resolved"
    isolated: bool | Worker = False
    loader: Callable[[Usd.Stage], Pipeline] | None = None  # in place of those three. It must turn contacts on
    more_findings: Callable[[Pipeline], Sequence[Finding]] = lambda pipeline: ()  # of the stage before its first step
    on_phase: Callable[[Phase], object] = lambda phase: None
    on_run: Callable[[], object] = lambda: None

    def of(self, given: Usd.Stage) -> CheckResult:
        """Checks a stage, without editing it."""
        self.on_phase("build")
        moves = bool(self.steps) and not self.static
        stage, contacts = private_stage(given) if moves or self.sources else given, MOST_WATCHED if moves else False
        load = self.loader or partial(
            Pipeline.load, device=self.device, mode=self.mode, isolated=self.isolated, contacts=contacts
        )
        with ExitStack() as exits, np.errstate(all="ignore"):  # a run may overflow
            pipeline = exits.enter_context(closing(load(stage)))
            self.on_phase("check")
            built, resolved = pipeline.engine.built(), [scenario_of(source, pipeline) for source in self.sources]
            scenarios = [scenario for scenario, _ in resolved] or [_as_authored(pipeline)]
            remarks = [remark for _, own in resolved for remark in own]
            remarks += self.more_findings(pipeline)
            runner = Runner(pipeline)
            findings = pipeline.diagnosis.judge(
                self.intent, self.edition, self.selected, partial(self._trial, runner, scenarios[0])
            )
            device, poses, paths = pipeline.device, pipeline.engine.poses(), tuple(pipeline.stored_rows)
            results = Results([*findings, *remarks], pipeline.diagnosis.stage_context().units)
            searches = any(RULES[id].reads is Reads.SYMPTOM for id in self.selected)
            needs_runs = moves and (
                searches or any(finding.repair for finding in findings if finding.id in self.selected)
            )
            if needs_runs and (
                device is Device.GPU or (not pipeline.synchroniser.has_contacts and self.within != ROOT)
            ):
                pipeline.close()  # a GPU's contacts name no colliders, and its runs do not repeat
                worker = pipeline.worker or device is Device.GPU
                runner = Runner(
                    exits.enter_context(
                        closing(Pipeline.load(private_stage(given), Device.CPU, pipeline.mode, worker, contacts=True))
                    )
                )
            runner.on_run = self.on_run
            coverage = self._diagnose(
                runner, scenarios, results, self.budget if searches else None, needs_runs=needs_runs
            )
            self.on_phase("close")
        file = stage.GetRootLayer().realPath or None
        chosen = (finding for finding in results.findings if finding.id in self.selected or finding.id == INCOMPLETE)
        return CheckResult(
            gravest_first(replace(finding, file=finding.file or file) for finding in chosen),
            built,
            device.value,
            poses,
            coverage,
            scenarios[0],
            paths,
        )

    def _trial(self, runner: Runner, scenario: Scenario, context: StageContext) -> Trial:
        if not self.steps:
            return Trial(context, runner.pipeline.engine.take_log())
        scenario = replace(
            scenario, seconds=self.steps * FRAME, commands=scenario.commands or NO_COMMANDS, with_contacts=False
        )
        runs = list(runner.rollout(scenario, about=partial(_astray, context.units.meters_per_unit)).runs())
        return Trial(context, runner.pipeline.engine.take_log(), runs[-1], tuple(measures_of(runs, bool, GRAVE)))

    def _diagnose(
        self, runner: Runner, scenarios: Sequence[Scenario], results: Results, budget: int | None, *, needs_runs: bool
    ) -> Coverage:
        stage, poses = runner.stage_context(), runner.pipeline.engine.poses()
        bodies = sorted(path for path in poses.paths if stage.prim(path).is_dynamic)
        count = len(bodies) + sum(
            int(instancer.orientations.any(axis=1).sum()) for instancer in poses.instancers.values()
        )
        if count > len(bodies):
            results.skip(poses.instancers, "The instances of a point instancer are not judged.")
        if not needs_runs or not runner.pipeline.synchroniser.has_contacts:
            self._without_a_run(runner, scenarios, results)
            reason = (
                "The asset is meant not to move."
                if self.static
                else "No run was asked for."
                if not needs_runs
                else f"The stage has over {MOST_WATCHED:,} bodies, so only its trial run was judged."
            )
            results.skip(bodies if not needs_runs else [ROOT], reason, is_a_warning=needs_runs)
            if needs_runs:
                results.withdraw_repairs()
            return Coverage(0, count, tuple(results.skipped))
        watched, how = set(bodies), []
        try:
            for source, given in zip(self.sources or scenarios, scenarios, strict=True):
                scenario = delivered(source, given, runner, results)
                (diagnosis := Diagnosis(runner, results, scenario, budget, self.within)).finish()
                watched &= diagnosis.watched
                how.append(_under(scenario, diagnosis.exercised))
        except EngineError as error:  # the stage as authored ran, so what is known of it stands
            message = f"An experiment ended the engine, and no more were run. {str(error).splitlines()[0]}"
            watched = _given_up(results, bodies, RULES[INCOMPLETE].finding(Hit(message)))
        except OvstagePhysicsError:
            raise
        except Exception as error:
            watched = _given_up(results, bodies, failure("The experiments", error))
        if budget is None:
            results.skip(watched, "No finding about the motion was selected.")
        return Coverage(
            len(watched) if budget is not None else 0,
            count,
            tuple(results.skipped),
            ", and ".join(how) if watched else "",
        )

    def _without_a_run(self, runner: Runner, scenarios: Sequence[Scenario], results: Results) -> None:
        for scenario in scenarios:
            if isinstance(log := scenario.commands, CommandLog):
                run = next(runner.rollout(replace(scenario, seconds=0.0, with_contacts=False)).runs())
                starts = {
                    signals.axis.name: float(signals.positions[0])
                    for robot in run.model.mechanisms
                    for signals in run.axes(robot)
                }
                results.audit += (
                    finding for finding, _ in command_findings(runner.stage_context(), run.model, log, starts)
                )


def _as_authored(pipeline: Pipeline) -> Scenario:
    """The scenario with no commands, which lasts as long as the stage's animation."""
    stage = pipeline.stage
    seconds = (max(_last_samples(pipeline), default=-np.inf) - stage.GetStartTimeCode()) / stage.GetTimeCodesPerSecond()
    return Scenario(min(max(AT_REST_SECONDS, seconds + _AFTER_THE_ANIMATION), _LONGEST_ANIMATION))


def _last_samples(pipeline: Pipeline) -> Iterator[float]:
    for prim in filter(None, map(pipeline.stage.GetPrimAtPath, pipeline.synchroniser.population.animated)):
        yield from (time for attribute in prim.GetAuthoredAttributes() for time in attribute.GetTimeSamples()[-1:])


def _astray(metres: float, trace: Trace) -> list[str]:
    """The bodies that the trial run's rules may concern.

    Reading all of a large stage would take longer than the run.
    """
    speeds = np.linalg.norm(np.diff(trace.positions, axis=0), axis=2) * metres / np.diff(trace.times)[:, None]
    if not len(speeds):
        return []
    is_finite = np.isfinite(
        np.concatenate([trace.orientations[-1], trace.linear_velocities[-1], trace.angular_velocities[-1]], axis=1)
    ).all(axis=1)
    is_calm = is_finite & (speeds[-1] < _FALLING) & (speeds.max(axis=0) < tolerances.EXPLOSION_SPEED)
    return [trace.bodies[index] for index in np.flatnonzero(~is_calm)]


def _given_up(results: Results, bodies: Sequence[str], finding: Finding) -> set[str]:
    results.withdraw_repairs()
    results.add(finding)
    results.skip(bodies, "The experiments could not be completed.")
    return set()


def _under(scenario: Scenario, exercised: int) -> str:
    commands, seconds = scenario.commands, f"for {number(scenario.seconds)} s"
    if commands is None:
        robots = f", and moved the servos of {exercised:,} robot{'s' * (exercised > 1)}" if exercised else ""
        return f"{seconds} with no commands but the stage's own{robots}"
    return f"{seconds} under {commands.name if isinstance(commands, CommandLog) else _name_of(commands)}"


def _name_of(controller: Controller) -> str:
    return PurePath(controller.file).name if controller.file else "the controller"

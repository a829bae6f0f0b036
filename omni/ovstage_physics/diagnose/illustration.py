"""Running a stage once more for its pictures: as authored, and as each experiment that confirmed a cause had it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..drawing.assembly import ON_A_PAGE, draw
from ..drawing.body_plots import body_plots
from ..drawing.colliders import MeshCache
from ..drawing.plots import Plot
from ..drawing.replay import Replay, has_every_substep, replay_of
from ..drawing.spotlight import Illustration, Spotlight, overview_of, prims_at_fault, spotlight_on
from ..model.errors import EngineError
from ..model.finding import Finding, Severity
from ..model.options import Device
from ..model.progress import reported
from ..model.scenario import Change, Experiment, Failure, Scenario
from ..rollout.runner import Runner
from ..rollout.setups import setups_of
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage
from .attribute_changes import attribute_changes

MOST_RERUN_FINDINGS = 6  # that get runs of their own
AS_AUTHORED = "As authored."


@reported("Drawing the page")
def illustrate(
    stage: Usd.Stage,
    findings: Sequence[Finding],
    mode: str,
    *,
    moves: bool,
    isolated: bool = True,
    scenario: Scenario | None = None,
) -> Illustration:
    """The findings are the gravest first. Unless the stage `moves`, each picture is a still."""
    illustration = Illustration()
    with reporting_failure(illustration), replaying(stage, findings, mode, illustration, moves, isolated) as replayer:
        usual = replayer.usual_scenarios(scenario or Scenario())
        illustration.overviews += (overview_of(replayer.replay(setup)) for setup in usual)
        first = illustration.overviews[0].replays[0]
        experiments = {finding: finding.experiment for finding in findings if finding.experiment}
        if moves and not first.drawing.left_out:  # a large stage takes long to build again
            fixable = (finding for finding in findings if finding.repair and finding.severity is not Severity.INFO)
            for finding in fixable:
                experiments.setdefault(finding, Experiment(usual[0], Change("the fix", finding.repair)))
        for finding, experiment in list(experiments.items())[:MOST_RERUN_FINDINGS]:
            illustration.spotlights[finding] = replayer.spotlight(finding, experiment)
        for finding in findings:
            if finding not in illustration.spotlights:
                illustration.spotlights[finding] = spotlight_on(replace(finding, experiment=None), [first])
    return illustration


@contextmanager
def reporting_failure(illustration: Illustration) -> Iterator[None]:
    """If the engine fails, the page keeps its findings and the pictures made so far."""
    try:
        yield
    except EngineError as error:
        illustration.problem = f"Pictures are missing. {str(error).splitlines()[0]}"


@contextmanager
def replaying(
    stage: Usd.Stage, findings: Sequence[Finding], mode: str, illustration: Illustration, moves: bool, isolated: bool
) -> Iterator["Replayer"]:
    """Loads a private copy of the stage, and notes its prims and the findings' attributes in the illustration."""
    pipeline = Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=ON_A_PAGE.bodies)
    with closing(pipeline), np.errstate(all="ignore"):
        authored = pipeline.diagnosis.stage_context()
        illustration.paths = tuple(authored.rows)
        illustration.changes = {finding: attribute_changes(finding, authored) for finding in findings}
        yield Replayer(Runner(pipeline), prims_at_fault(findings), moves)


class Replayer:
    """Runs and draws scenarios, each only once."""

    def __init__(self, runner: Runner, first: Sequence[str], moves: bool) -> None:
        self._runner, self._first, self._moves, self._meshes = runner, first, moves, MeshCache()
        self._replays: dict[tuple[object, ...], Replay] = {}

    def usual_scenarios(self, scenario: Scenario) -> list[Scenario]:
        """As a check runs it: what has nothing to stand on is held in the air, and then set on a ground plane."""
        if not self._moves:
            return [scenario]
        model = self._runner.load(scenario).model()
        setups = list(setups_of(self._runner.stage_context(), model, scenario))
        return [setup.scenario for setup in setups if len(setups) == 1 or any(setup.scenario.edits)]

    def spotlight(self, finding: Finding, experiment: Experiment) -> Spotlight:
        runs = {experiment.scenario: ""}
        if change := experiment.change:
            runs[experiment.scenario.with_change(change)] = f"With {change.text}."
        replays = [self.replay(scenario, title) for scenario, title in runs.items()]
        spotlight = spotlight_on(finding, replays, opens_at_onset=experiment.scenario.commands is not None)
        if not (failure := experiment.failure):
            return spotlight
        failures = (failure, failure._replace(onset=0.0))  # the run with the change is judged from its start
        return spotlight._replace(plots=[self._plots(*run) for run in zip(runs, replays, failures, strict=False)])

    def replay(self, scenario: Scenario, title: str = "") -> Replay:
        runner, key = self._runner, (tuple(filter(None, scenario.edits)), scenario.commands, scenario.seconds)
        if key not in self._replays:
            runner.load(scenario)
            drawing = draw(runner.stage_context(), ON_A_PAGE, self._first, self._meshes)
            shown = replace(scenario, seconds=scenario.seconds * self._moves, with_contacts=True)
            # At the diagnosis's own samples, so that a plot has the figures of its finding.
            model, trace, _ = runner.rollout(shown, about=lambda trace: drawing.bodies)
            substeps, rate = trace, runner.pipeline.rate
            wants_budgets = trace.joints and self._moves and len(trace.bodies) <= ON_A_PAGE.bodies
            if wants_budgets and not has_every_substep(trace, rate):
                substeps = runner.rollout(shown, interval=None, about=lambda trace: ()).trace
            exact = substeps if trace.contacts and has_every_substep(substeps, rate) else None
            self._replays[key] = replay_of(title or scenario.remark or AS_AUTHORED, drawing, model, trace, exact)
        return self._replays[key]

    def _plots(self, scenario: Scenario, replay: Replay, failure: Failure) -> list[Plot]:
        if signals := replay.run.axis((failure.prim, failure.part)):
            return replay.plotter.of(signals, failure)
        self._runner.load(scenario)
        return body_plots(replay.run, replay.plotter.samples, failure, self._runner.stage_context())

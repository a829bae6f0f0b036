"""Watching a whole stage under one source of commands, and studying each island that shows a symptom."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from ..analysis import tolerances
from ..analysis.grasps import gripping
from ..analysis.robot_model import Mechanism, RobotModel
from ..analysis.symptom import Kind
from ..lint.contexts import StageContext
from ..lint.wording import number
from ..mechanics import fixtures
from ..model import names
from ..model.changeset import Quantity
from ..model.command_log import CommandLog
from ..model.control import GAINS
from ..model.finding import Finding
from ..model.paths import ROOT, is_under, lineage
from ..model.progress import reported
from ..model.repair import Repair
from ..model.scenario import Change, Controller, Scenario
from ..rollout.exercise import exercise_of
from ..rollout.logs import log_of
from ..rollout.runner import Runner
from ..rollout.setups import Setup, setups_of
from ..rollout.spare_runners import SpareRunners
from ..rules.causes.commands import command_findings
from .families import Family, Island, families_of, islands_of
from .reading import Reading
from .reruns import Budget
from .results import Results
from .side_effects import harm_of, without_harmful_repairs
from .study import Study

_MOST_BYSTANDERS = 40  # bodies that run along in an experiment that is not about them
_NOT_MOVED_BY_CONTACTS_ALONE = ("PhysxVehicleAPI", "PhysxForceAPI")
_ABOUT_AUTHORED_GAINS = ("robot-without-drives", "drive-without-gain")
_SHOWN_BY_A_RUN = ("command-beyond-limit", "command-beyond-speed-limit", "effort-against-drive")


class Diagnosis:
    """With no budget, only the audit's repairs are tried."""

    def __init__(self, runner: Runner, results: Results, scenario: Scenario, budget: int | None, within: str) -> None:
        self.watched: set[str] = set()  # the bodies
        self.exercised = 0  # robots
        self._runner, self._results, self._scenario, self._within = runner, results, scenario, within
        self._spares = SpareRunners(runner)
        self._budget = None if budget is None else Budget(budget)
        self._log: CommandLog | None = None
        self._of_commands: dict[Finding, Change] = {}
        self._cures: tuple[Repair, ...] = ()
        self._troubled: set[str] = set()  # the mechanisms with a symptom that is not cured

    def finish(self) -> None:
        with closing(self._spares):
            self._finish()

    def _finish(self) -> None:
        model = self._runner.load(self._scenario).model()
        stage = self._runner.stage_context()
        mechanisms = self._watchable(stage, model)
        self.watched = {body.path for mechanism in mechanisms for body in mechanism.bodies}
        if not mechanisms:
            return
        if self._within != ROOT:
            self._scenario = self._isolated(self._scenario, model, _near(model, mechanisms))
            model = self._runner.load(self._scenario).model()
        setups = list(setups_of(self._runner.stage_context(), model, self._scenario))
        first, shown = None, set[str]()
        if len(setups) > 1 and self._scenario.commands and self._is_pushed():  # as a drone is, which needs no floor
            setups = [Setup(self._scenario)]
        for setup in setups:
            reading = self._watch(setup, is_first=first is None)
            first, shown = (
                first or reading,
                shown | {symptom.prim for symptom in reading.symptoms if not symptom.may_be_meant},
            )
        # What is wrong with the commands on paper is only noted where the run shows nothing of it.
        self._results.demote(_SHOWN_BY_A_RUN, {prim for finding in self._of_commands for prim in finding.prims} - shown)
        is_replay = self._log or self._scenario.stage_seconds is not None  # which is judged only as it happened
        if first and self._budget and not is_replay:
            self._exercise(first)

    def _watchable(self, stage: StageContext, model: RobotModel) -> list[Mechanism]:
        has_scenes, found = len(stage.rows.of_type(names.SCENE)) > 1, []
        for mechanism in model.mechanisms:
            prims = [stage.prim(body.path) for body in mechanism.bodies]
            parts = mechanism.paths
            if (
                not any(is_under(path, self._within) for path in parts)
                and stage.graph.body_of(self._within) not in parts
            ):
                self._results.skip(mechanism.body_at, f"Only what is at {self._within} was asked about.")
            elif any(not prim.schemas.isdisjoint(_NOT_MOVED_BY_CONTACTS_ALONE) for prim in prims):
                self._results.skip(mechanism.body_at, "Vehicles, and bodies under PhysxForceAPI, are not judged.")
            elif has_scenes and any(prim.first_target("physics:simulationOwner") for prim in prims):
                self._results.skip(mechanism.body_at, "Bodies that name one of several scenes are not judged.")
            else:
                found.append(mechanism)
        return found

    def _is_watched(self, mechanism: Mechanism) -> bool:
        return not self.watched.isdisjoint(mechanism.body_at)

    def _is_pushed(self) -> bool:
        commands = self._scenario.commands
        events = (
            self._runner.rollout(self._scenario).trace.events
            if isinstance(commands, Controller)
            else commands.events
            if commands
            else ()
        )
        return any(event.orders.pushes for event in events)

    @reported("Simulating the stage")
    def _watch(self, setup: Setup, *, is_first: bool) -> Reading:
        runner, results = self._runner, self._results
        setup = setup._replace(scenario=replace(setup.scenario, edits=(*setup.scenario.edits, *self._cures)))
        whole = Reading(runner.rollout(setup.scenario), setup, self._is_watched)
        if is_first:
            self._check_commands(setup.scenario, whole)
        self._note_gaps(whole)
        harm = partial(harm_of, runner=runner, setup=setup, is_watched=self._is_watched, before=whole)
        results.audit = without_harmful_repairs(results.audit, harm)
        if self._budget and whole.symptoms:
            runner.load(setup.scenario)
            self._study(
                setup,
                whole,
                families_of(runner.stage_context(), islands_of(whole.runs, whole.symptoms)),
            )
        return whole

    def _check_commands(self, scenario: Scenario, whole: Reading) -> None:
        """Checks the commands as a log, whatever sent them. They may make some static findings irrelevant."""
        runner, run, commands = self._runner, whole.runs[0], scenario.commands
        axes = [
            signals
            for mechanism in run.model.mechanisms
            if self._is_watched(mechanism)
            for signals in run.axes(mechanism)
        ]
        self._results.demote(
            ["drive-target-beyond-limit"],
            {signals.axis.joint for signals in axes if signals.is_commanded or gripping(run, signals).any()},
        )
        if commands is None and not any(signals.is_commanded for signals in axes):
            return
        runner.load(scenario)
        self._log = commands if isinstance(commands, CommandLog) else log_of(whole.rollout.trace, runner.pipeline)
        starts = {signals.axis.name: float(signals.positions[0]) for signals in axes}
        found = command_findings(runner.stage_context(), run.model, self._log, starts)
        self._of_commands = {
            finding: change for finding, change in found if any(name.joint in finding.prims for name in starts)
        }
        self._results.audit += self._of_commands
        driven = {
            run.model.mechanism_of.get(channel.axis.joint)
            for channel in self._log.channels
            if channel.quantity in (*GAINS, Quantity.APPLIED_EFFORT)
        }
        parts = (path for mechanism in driven if mechanism for path in mechanism.paths)
        self._results.demote(_ABOUT_AUTHORED_GAINS, {above for path in parts for above in (*lineage(path), ROOT)})

    def _note_gaps(self, whole: Reading) -> None:
        short = any(run.seconds < tolerances.SHORTEST_RUN - 1e-6 for run in whole.runs)
        blown = next((symptom for symptom in whole.symptoms if symptom.kind is Kind.BLOW_UP), None)
        if blown:
            self._results.skip(
                sorted(self.watched), f"The run ended at {number(blown.onset)} s, where a pose was no longer finite."
            )
        elif short:
            reason = f"A run of under {tolerances.SHORTEST_RUN} s, as between two writes of state, is not judged."
            self._results.skip(
                sorted(self.watched),
                reason,
                is_a_warning=not any(run.seconds >= tolerances.SHORTEST_RUN for run in whole.runs),
            )

    def _study(self, setup: Setup, whole: Reading, families: Sequence[Family]) -> None:
        assert self._budget
        scenario, now, model = setup.scenario, whole, whole.rollout.model
        for family in families:
            alone = (
                self._isolated(setup.scenario, model, _near(model, family.island.mechanisms))
                if self._budget.steps > 0
                else setup.scenario
            )
            start = (scenario, now)
            if alone is not setup.scenario:
                reading = Reading(self._runner.rollout(alone), setup, self._is_watched)
                self._budget.steps -= len(reading.rollout.trace.times) * 3.0 / max(alone.seconds, 3.0)
                is_same = all(
                    (measure := reading.like(symptom)) and measure.is_present for symptom in family.island.symptoms[:1]
                )
                start = (alone, reading) if is_same else start
            study = Study(
                self._runner,
                self._spares,
                self._results,
                self._budget,
                setup,
                family,
                *start,
                self._log,
                self._of_commands,
            )
            study.finish()
            self._cures += tuple(map(family.for_all, study.scenario.edits[len(start[0].edits) :]))
            if start[0] is scenario:
                scenario, now = study.scenario, study.now
            names = {mechanism.name for mechanism in family.island.mechanisms}
            self._troubled.update(
                family.everywhere(
                    symptom.mechanism
                    for symptom in study.now.symptoms
                    if symptom.mechanism in names and not symptom.may_be_meant
                )
            )

    @reported("Moving each servo through its range")
    def _exercise(self, at_rest: Reading) -> None:
        runner, model = self._runner, at_rest.rollout.model
        robots = [
            mechanism
            for mechanism in model.mechanisms
            if self._is_watched(mechanism)
            and any(signals.is_servo for signals in at_rest.runs[0].axes(mechanism))
            and mechanism.name not in self._troubled
        ]
        if not robots or any(symptom.kind is Kind.BLOW_UP for symptom in at_rest.symptoms):
            return
        runner.load(start := replace(self._scenario, edits=(*self._scenario.edits, *self._cures)))
        families = families_of(runner.stage_context(), (Island((robot,)) for robot in robots))
        start = self._isolated(start, model, [family.island.mechanisms[0] for family in families])
        still = next(runner.rollout(replace(start, seconds=0.0, with_contacts=False)).runs())
        chosen = [still.model.mechanism_of[family.island.mechanisms[0].name] for family in families]
        if not (setup := exercise_of(runner.stage_context(), still, chosen)):
            return
        setup = setup._replace(scenario=replace(setup.scenario, edits=(*start.edits, *setup.scenario.edits)))
        families = [family for family in families if family.island.mechanisms[0].name in setup.changed]
        self.exercised = sum(1 + len(family.counterparts) for family in families)
        whole = Reading(runner.rollout(setup.scenario), setup, lambda mechanism: mechanism.name in setup.changed)
        shown = {symptom.mechanism for symptom in whole.symptoms}
        self._study(setup, whole, [family for family in families if family.island.mechanisms[0].name in shown])

    def _isolated(self, scenario: Scenario, model: RobotModel, kept: Sequence[Mechanism]) -> Scenario:
        """The scenario without the other mechanisms, if they are many and no controller or event may name them."""
        commands, bodies = scenario.commands, [body.path for mechanism in kept for body in mechanism.bodies]
        others = sum(len(mechanism.bodies) for mechanism in model.mechanisms) - len(bodies)
        if others <= _MOST_BYSTANDERS or isinstance(commands, Controller) or (commands and commands.events):
            return scenario
        self._runner.load(scenario)
        stage = self._runner.stage_context()
        if commands:
            joints = {joint.path for mechanism in kept for joint in mechanism.joints}
            commands = replace(
                commands,
                channels={
                    channel: values for channel, values in commands.channels.items() if channel.axis.joint in joints
                },
            )
        return replace(
            scenario,
            commands=commands,
            edits=(*scenario.edits, fixtures.isolation(stage, stage.usd, bodies, keeps_statics=True)),
        )


def _near(model: RobotModel, mechanisms: Sequence[Mechanism]) -> list[Mechanism]:
    """The mechanisms, and all that is within their reach."""
    if len(mechanisms) > _MOST_BYSTANDERS:
        return list(mechanisms)
    places = np.array([mechanism.base.pose[3, :3] for mechanism in model.mechanisms])
    near = list(mechanisms)
    for mechanism in mechanisms:
        distances = np.linalg.norm(places - mechanism.base.pose[3, :3], axis=1)
        near += (
            model.mechanisms[index]
            for index in np.argsort(distances, kind="stable")[:8]
            if distances[index] < 1.5 * mechanism.size
        )
    return list({mechanism.name: mechanism for mechanism in near}.values())

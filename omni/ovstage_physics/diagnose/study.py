"""From the symptoms of one island to their causes, one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..analysis.budget import Term
from ..analysis.run import Run
from ..analysis.symptom import Key, Kind, Symptom
from ..lint import accounts
from ..lint.repairs import with_value
from ..lint.rule import Rule
from ..lint.wording import number
from ..model.changeset import Quantity
from ..model.command_log import DRIVE_COLUMNS, Channel, CommandLog
from ..model.control import GAINS
from ..model.finding import Finding
from ..model.progress import reported
from ..model.scenario import Change, Scenario
from ..rollout.runner import Runner
from ..rollout.setups import Setup
from ..rollout.spare_runners import SpareRunners
from ..rules.causes.case import WHEEL_SYMPTOMS, Case, Suspect
from ..rules.causes.evidence import forces_of, grip_friction, moments_of
from ..simulation.pipeline import FRAME
from .families import Family
from .reading import Reading
from .reruns import STEPS_OF_A_RUN, Budget, Reruns
from .results import Results, SymptomReport
from .search import OutOfBudgetError, Search
from .suspects import suspects_for

_RUNS_FOR_A_NOTE = 3
_MOST_UNEXPLAINED = 3  # symptoms of one island that are searched in vain
_JOLT_SHARE, _JOLT_ANGLE = 0.02, np.radians(3)  # the least by which an overlap must move or turn a body, to matter
_OPEN_LOOP = "A replay has no feedback, so a robot that balances cannot be judged past its fall at {time} s."


class _Cause(NamedTuple):
    source: Rule | Finding
    report: SymptomReport
    search: Search[Reading]
    is_harmless: bool


@dataclass
class Study:
    """Finds an island's causes in turn. Each confirmed change stays in force while the next symptom is studied."""

    runner: Runner
    spares: SpareRunners
    results: Results
    budget: Budget
    setup: Setup
    family: Family
    scenario: Scenario
    now: Reading
    log: CommandLog | None  # the commands of the run, whatever sent them
    of_commands: Mapping[Finding, Change]
    _causes: list[_Cause] = field(default_factory=list)

    def finish(self) -> None:
        names = {mechanism.name for mechanism in self.family.island.mechanisms}
        start, examined = self.scenario, set[Key]()
        unexplained: list[tuple[SymptomReport, Search[Reading], bool]] = []
        while pending := [
            symptom for symptom in self.now.symptoms if symptom.mechanism in names and symptom.key not in examined
        ]:
            symptom, others = pending[0], pending[1:]
            examined.add(symptom.key)
            with reported(f"Searching for the cause at {symptom.prim}"):
                failure = self._examine(symptom, others)
            if failure:
                unexplained.append(failure)
                gives_up = (
                    sum(not entry[0].symptom.may_be_meant for entry in unexplained) >= _MOST_UNEXPLAINED or failure[2]
                )
                examined.update(other.key for other in others if _may_follow(other, symptom, gives_up=gives_up))
        for cause in self._needed_causes(start):
            self.results.add_cause(*cause[:3], is_harmless=cause.is_harmless)
        standing = [failure for failure in unexplained if not self.now.has_ended(failure[0].symptom)]
        for index, (report, search, is_reported) in enumerate(standing):
            follows = any(_may_follow(report.symptom, entry[0].symptom, gives_up=True) for entry in standing[:index])
            if not (is_reported or follows or report.symptom.kind is Kind.BLOCKED):
                self.results.add_unexplained(report, search, is_note=self._is_open_loop_fall(report.symptom))

    def _needed_causes(self, start: Scenario) -> list[_Cause]:
        """The causes, without any that later ones make unnecessary."""
        kept = list(self._causes)
        for cause in self._causes[:-1]:
            rest, scenario = [other for other in kept if other is not cause], start
            for proof in filter(None, (other.search.cause for other in rest)):
                scenario = scenario.with_change(proof.change)
            after = self.now.of(self.runner.rollout(scenario))
            if all(after.has_ended(other.report.symptom) for other in kept) and not after.worse_than(self.now):
                kept, self.scenario, self.now = rest, scenario, after
        return kept

    def _examine(self, symptom: Symptom, others: list[Symptom]) -> tuple[SymptomReport, Search[Reading], bool] | None:
        """Unless it finds the cause, it gives what it has tried, and whether the audit accounts for the symptom."""
        before, is_note = self.now, symptom.may_be_meant and not symptom.values.get("balances")
        least = max(self.budget.steps - _RUNS_FOR_A_NOTE * STEPS_OF_A_RUN, 0) if is_note else 0
        has_joints = any(joint.axes for mechanism in self.family.island.mechanisms for joint in mechanism.joints)
        reruns = Reruns(
            self.runner,
            self.spares,
            self.scenario,
            before,
            symptom,
            self.budget,
            least,
            self.scenario.seconds,
            has_joints,
        )
        excerpt = reruns.excerpt()
        # All of this is read now: the case does not outlive the first experiment.
        case = self._case(symptom, others, (excerpt or reruns).scenario)
        suspects, report = suspects_for(case, self.results.audit, self.of_commands), self._report(case)
        if symptom.kind is Kind.BLOCKED:  # pressing on something is most often meant
            suspects = suspects._replace(
                sources={
                    suspect: source
                    for suspect, source in suspects.sources.items()
                    if suspect.is_defect or (suspect.share and suspect.oddness >= 1)
                }
            )
        ours = {(opinion.prim, opinion.name) for repair in self.scenario.edits for opinion in repair}
        sources = {
            replace(suspect, changes=[self._replayed(change) for change in suspect.changes]): source
            for suspect, source in suspects.sources.items()
            if not suspect.is_setting or not any((prim, suspect.hit.column) in ours for prim in suspect.hit.prims)
        }
        size, search, quick = case.mechanism.size, Search(reruns.attempt, reruns.repeats, reruns.foresee), None
        try:
            if sources and not reruns.is_repeatable():
                remark = "It does not show from slightly different starts, so no cause can be confirmed."
                return report._replace(remark=f"{report.remark} {remark}".strip()), search, suspects.is_reported
            quick = _confirmed_search(excerpt, search, list(sources)) if excerpt else None
        except OutOfBudgetError:
            search.is_cut_short = True
        if quick:
            search = quick
        elif not search.is_cut_short:
            search.among(list(sources))
        if not (proof := search.cause):
            if self._is_open_loop_fall(symptom):
                self.results.skip(
                    self.family.everywhere(report.bodies), remark := _OPEN_LOOP.format(time=number(symptom.onset))
                )
                report = report._replace(remark=f"{report.remark} {remark}".strip())
            return report, search, suspects.is_reported
        after = proof.outcome.seen
        is_mere_overlap = all(other.kind is Kind.OVERLAP for other in (symptom, *filter(after.has_ended, others)))
        is_harmless = is_mere_overlap and _start_alike(before.runs[0], after.runs[0], report.bodies, size)
        source = sources.get(proof.suspect) or next(
            sources[suspect]
            for suspect in sources
            if suspect.hit.column == proof.suspect.hit.column and set(proof.suspect.hit.prims) <= set(suspect.hit.prims)
        )
        self._causes.append(_Cause(source, report, search, is_harmless))
        self.results.demote(
            ["trial-fell-through"] if symptom.kind is Kind.FALL_THROUGH else [],
            self.family.everywhere(report.bodies),
        )
        self.scenario = replace(self.scenario.with_change(proof.change), remark="With the causes before it fixed.")
        self.now, self.log = after, proof.change.log or self.log
        return None

    def _case(self, symptom: Symptom, others: list[Symptom], shortest: Scenario) -> Case:
        run, close_up = self.now.run_of(symptom), None
        has_budget = run.axis((symptom.prim, symptom.part)) or symptom.kind in (Kind.SLIP, *WHEEL_SYMPTOMS)
        if (
            has_budget
            and not symptom.may_be_meant
            and self.runner.pipeline.rate * run.dt > 1.01
            and self.budget.steps > 0
        ):
            first, last = moments_of(symptom)
            since, scenario = (
                max(first - 2 * FRAME, float(run.times[0])),
                replace(shortest, seconds=last + 2 * FRAME),
            )
            close_up = next(self.runner.rollout(scenario, interval=None, since=since).runs())
        self.runner.load(self.scenario)
        return Case(self.runner.stage_context(), run, symptom, others, close_up, self.log)

    def _report(self, case: Case) -> SymptomReport:
        forces, units, loads, measured = forces_of(case), case.stage.units, "", {}
        if case.axis and forces.terms and case.kind is not Kind.BLOCKED:
            factor, is_angular = units.si_factor(Quantity.EFFORT, case.axis.axis.is_angular), case.axis.axis.is_angular
            terms = {term: value / factor for term, value in forces.terms.items()}
            is_saturated = case.symptom.values.get("saturation", 0) > 0.5
            limit = case.axis.effort_limits[case.window[1]] / factor if is_saturated else None
            loads = accounts.loads(terms, forces.way, is_angular, units, limit)
            largest = max(map(abs, terms.values()))
            measured = {
                f"{term}_effort": float(number(abs(value)))
                for term, value in terms.items()
                if abs(value) > 0.01 * largest or term is Term.GRAVITY
            }
        elif case.grasp and case.grasp.is_pinched and case.kind is Kind.SLIP:
            friction, weight = grip_friction(case, case.grasp), case.mechanism.mass * case.run.g
            is_loose = not case.mechanism.mounts and case.mechanism is not case.grasp.robot
            weighs = f", and it weighs {case.force(weight)}" if is_loose else ""
            loads = f"The grip's friction can bear {case.force(friction)}{weighs}."
            measured = {"grip_friction": float(number(case.in_forces(friction)))} | (
                {"weight": float(number(case.in_forces(weight)))} if is_loose else {}
            )
        remark = self.setup.scenario.remark if case.symptom.mechanism in self.setup.changed else ""
        commands = self.scenario.commands
        commanded = {channel for channel in (self.log.channels if self.log else ()) if channel.quantity in GAINS}
        bodies = tuple(body.path for body in case.bodies)
        return SymptomReport(
            case.symptom,
            self.family,
            self.scenario,
            bodies,
            loads,
            measured,
            remark,
            commanded,
            commands.file if commands else None,
            case.mechanism.base.path,
            forces.way,
        )

    def _replayed(self, change: Change) -> Change:
        """Other commands take the place of animated targets only once those hold still."""
        if not change.log or self.scenario.commands:
            return change
        stage = self.runner.stage_context()
        animated: list[Channel] = [channel for channel in change.log.channels if channel.quantity in DRIVE_COLUMNS]
        columns = (
            (stage.prim(axis.joint), f"drive:{axis.instance}:physics:{DRIVE_COLUMNS[quantity]}")
            for axis, quantity in animated
        )
        return change._replace(
            repair=(
                *change.repair,
                *(opinion for prim, column in columns for opinion in with_value(prim, column, prim.parsed(column))),
            )
        )

    def _is_open_loop_fall(self, symptom: Symptom) -> bool:
        return (
            symptom.kind is Kind.TIPPING
            and bool(symptom.values["balances"])
            and isinstance(self.scenario.commands, CommandLog)
        )


def _confirmed_search(excerpt: Reruns, whole: Search[Reading], suspects: list[Suspect]) -> Search[Reading] | None:
    """A search in an excerpt, if one whole run then bears out its cause. What it rules out, it may rule out wrongly."""
    excerpt.is_repeatable()
    (search := Search(excerpt.attempt, excerpt.repeats, excerpt.foresee)).among(suspects)
    if not (proof := search.cause):
        return None
    (confirmation := Search(whole.attempt, whole.repeats, outcomes=whole.outcomes)).confirm(proof.suspect, proof.change)
    if not (confirmed := confirmation.cause):
        return None
    confirmed = confirmed._replace(outcome=confirmed.outcome._replace(others_left=proof.outcome.others_left))
    search.proofs[search.proofs.index(proof)] = confirmed
    return search


def _may_follow(other: Symptom, symptom: Symptom, *, gives_up: bool) -> bool:
    """Whether a symptom probably has the same unconfirmed cause."""
    if (symptom.may_be_meant and symptom.kind is not Kind.TIPPING) or symptom.kind is Kind.OVERLAP:
        return other.kind is symptom.kind
    return (
        gives_up
        or other.kind is symptom.kind
        or other.may_be_meant
        or symptom.kind in (Kind.TIPPING, Kind.BLOW_UP, Kind.FLING)
    )


def _start_alike(before: Run, after: Run, bodies: tuple[str, ...], size: float) -> bool:
    first = slice(before.samples(1 / 3))
    own, other = (np.array([run.poses(body)[first] for body in bodies]) for run in (before, after))
    if own.shape != other.shape:
        return False
    moved = np.linalg.norm(own[..., 3, :3] - other[..., 3, :3], axis=-1)
    turned = np.arccos((((own[..., :3, :3] * other[..., :3, :3]).sum(axis=(-2, -1)) - 1) / 2).clip(-1, 1))
    return bool(moved.max() < _JOLT_SHARE * size and turned.max() < _JOLT_ANGLE)

"""The trials against another simulator: as the stage is, on a ground plane, and with its servos moved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from ..contract.axes import NEWTON_MIMIC
from ..lint.contexts import PrimContext, StageContext
from ..lint.repairs import cleared, editable
from ..lint.rule import Hit
from ..lint.wording import number, short
from ..mechanics.fixtures import is_fixture
from ..model.cells import Array
from ..model.command_log import NO_COMMANDS, CommandLog
from ..model.finding import Finding
from ..model.paths import in_prototype
from ..model.repair import Opinion, Repair, Verb
from ..model.scenario import Change, Scenario
from ..rollout.exercise import exercise_of
from ..rollout.logs import log_of
from ..rollout.setups import setups_of
from ..rules import RULES
from ..rules.causes.parameters import IDENTITY, columns_of, parameters_of
from .motion import Motion, Tolerance, distances
from .reference import Bench, Difference, Gap, GapCurve, Trial, without

_SECONDS, _SECONDS_ON_THE_FLOOR = 2.0, 1.0
_LANDING = 0.5  # of the largest mechanism's size. On the floor, all that counts is whether it falls through
_SCATTER_MARGIN = 3
_DRIFT_OF_A_WALKER = 3  # times that of other bodies, since each footfall adds to it


class Staging(NamedTuple):
    """A scenario, with what its edits do, for a simulator that does not read USD."""

    name: str  # it follows a time, as in "after 2 s under pick.csv"
    scenario: Scenario
    floor: float | None = None  # the height of a ground plane that is added, in metres
    is_held: bool = False  # free bases are held, and nothing collides


class Simulator(Protocol):
    name: str
    tolerance: Tolerance
    reads_usd: bool  # so that a change to the stage may change its motion too

    def start(self, bench: Bench) -> tuple[Scenario, list[Finding]]:
        """The edits that put the stage where the simulator starts, and what there is to say of that."""

    def motion(self, bench: Bench, staging: Staging, *, is_nudged: bool = False) -> Motion: ...

    def differences(self, bench: Bench, scenario: Scenario) -> list[Difference]:
        """After `motion`."""

    def caveat(self, staging: Staging) -> str:
        """A sentence on what it has in that run, and ovphysx cannot be given."""


class Simulated(NamedTuple):
    """A simulator as a reference."""

    simulator: Simulator

    @property
    def name(self) -> str:
        return self.simulator.name

    def trials(self, bench: Bench, log: CommandLog | None) -> Iterator[Trial]:
        simulator = self.simulator
        start, remarks = simulator.start(bench)
        start = replace(start, seconds=_SECONDS, commands=NO_COMMANDS)
        name = f"under {log.name}" if log else "with no commands"
        if not log and bench.runner.pipeline.synchroniser.population.is_animated:
            trace = bench.rollout(start).trace
            bench.runner.load(start)
            log, name = replace(log_of(trace, bench.runner.pipeline), events=()), "under its animated targets"
        start = replace(start, seconds=log.seconds, commands=log) if log else start
        yield (first := _Trial(bench, simulator, Staging(name, start), simulator.tolerance, remarks))
        if log:
            return
        stage, model = bench.read(start)
        for setup in (setup for setup in setups_of(stage, model, start) if setup.floor is not None):
            landing = replace(
                setup.scenario, seconds=_SECONDS_ON_THE_FLOOR, edits=(*start.edits, *setup.scenario.edits)
            )
            coarse = Tolerance(_LANDING * max(mechanism.size for mechanism in model.mechanisms), math.inf)
            yield _Trial(bench, simulator, Staging("on a ground plane", landing, setup.floor), coarse)
        # The servos are those that the reference has.
        alike = without(first.known, replace(start, seconds=0.0))
        still = next(bench.rollout(alike).runs())
        if exercise := exercise_of(bench.runner.stage_context(), still, still.model.mechanisms):
            moved = replace(exercise.scenario, edits=(*start.edits, *exercise.scenario.edits))
            yield _Trial(bench, simulator, Staging("of moving its servos", moved, is_held=True), simulator.tolerance)


class _Trial:
    def __init__(
        self,
        bench: Bench,
        simulator: Simulator,
        staging: Staging,
        tolerance: Tolerance,
        remarks: Sequence[Finding] = (),
    ) -> None:
        self.name, self.scenario = staging.name, staging.scenario
        self._bench, self._simulator, self._staging = bench, simulator, staging
        self._theirs, self._remarks = simulator.motion(bench, staging), list(remarks)
        self.motion: Motion | None = self._theirs
        self.known: list[Difference] = []  # as `differences` last gave them
        if not self._theirs.bodies:
            hit = Hit(
                "The stage has no rigid body that forces move, so no motion was compared.", fix="Run check on it."
            )
            self._remarks.append(RULES["not-compared"].finding(hit))
        self._scatter = np.zeros(self._theirs.positions.shape[:2])  # over the tolerance, at their times
        model = bench.read(self.scenario)[1]
        mechanisms = [model.mechanism_of.get(body) for body in self._theirs.bodies]
        walks = np.array([bool(mechanism and mechanism.joints and not mechanism.mounts) for mechanism in mechanisms])
        self._tolerance = tolerance._replace(share=tolerance.share * np.where(walks, _DRIFT_OF_A_WALKER, 1))
        self._groups = np.unique(
            [mechanism.name if mechanism else "" for mechanism in mechanisms], return_inverse=True
        )[1]
        self._depths = [
            len(list(mechanism.carrying(body))) if mechanism else 0
            for mechanism, body in zip(mechanisms, self._theirs.bodies, strict=True)
        ]

    def gap(self, scenario: Scenario) -> Gap:
        ours, bodies = Motion.of(self._bench.rollout(scenario)), self._theirs.bodies
        if not bodies:
            return Gap(0.0, 0.0, "nothing", "/", 0.0)
        apart = distances(ours, self._theirs, self._tolerance)
        allowed = np.maximum(1, _SCATTER_MARGIN * self._scatter[self._rows_at(ours.times, self._theirs.times)])
        ratios = apart.ratios / allowed
        first = int((ratios.max(axis=1) >= min(1, ratios.max())).argmax())
        parting = np.flatnonzero(ratios[first] >= ratios[first].max() / 2)
        worst, is_calm = np.unravel_index(ratios.argmax(), ratios.shape), (allowed == 1) & np.isfinite(apart.metres)
        if not np.isfinite(apart.metres[worst]):
            text = "a pose that is not finite"
        elif apart.of_metres[worst] >= apart.of_radians[worst]:
            text = length_text(apart.metres[is_calm].max(initial=apart.metres[worst]))
        else:
            text = f"{number(round(math.degrees(apart.radians[is_calm].max(initial=apart.radians[worst])), 3))} deg"
        # The logarithm keeps one body that flies off from hiding the others.
        score = float(np.expm1(np.log1p(ratios.max(axis=1)).mean()))
        prim = bodies[min(parting, key=self._depths.__getitem__)]
        is_calm[worst] = True  # what is chaotic is left out of the curves, as it is of the text
        distance, angle = (np.fmax.reduce(np.where(is_calm, values, np.nan), axis=1) for values in apart[:2])
        curves = (
            GapCurve("Gap in position", "m", ours.times, distance),
            GapCurve("Gap in orientation", "deg", ours.times, np.degrees(angle)),
        )
        return Gap(float(ratios.max()), score, text, prim, float(ours.times[first]), curves)

    def differences(self, scenario: Scenario) -> list[Difference]:
        self.known = list(filter(_is_of_the_stage, self._simulator.differences(self._bench, scenario)))
        return self.known

    def guesses(self, scenario: Scenario) -> list[Difference]:
        fixes = [
            Difference.of(finding) for finding in self._bench.audit(scenario) if finding.repair or finding.proposal
        ]
        ours = {(opinion.prim, opinion.name) for repair in scenario.edits for opinion in repair}
        return [*filter(_is_of_the_stage, fixes), *_settings(self._bench.read(scenario)[0], ours, self._simulator.name)]

    def allow_for_scatter(self, scenario: Scenario | None) -> None:
        if scenario:
            plain, nudged = (Motion.of(self._bench.rollout(replace(scenario, nudge=seed))) for seed in (0, 1))
            plain = plain.at(plain.times, self._theirs)
        else:
            plain, nudged = self._theirs, self._simulator.motion(self._bench, self._staging, is_nudged=True)
        scatter = np.maximum.accumulate(distances(nudged, plain, self._tolerance).ratios)
        scatter = scatter[self._rows_at(self._theirs.times, nudged.times)]
        for group in np.unique(self._groups):  # a mechanism is chaotic as a whole
            own = self._groups == group
            self._scatter[:, own] = np.maximum(self._scatter[:, own], scatter[:, own].max(axis=1, keepdims=True))

    def caveat(self) -> str:
        return self._simulator.caveat(self._staging)

    def holds(self, change: Change) -> bool:
        """The reference must move as it did without the change."""
        simulator, staging = self._simulator, self._staging._replace(scenario=self.scenario.with_change(change))
        if not simulator.reads_usd:
            return True
        apart = distances(simulator.motion(self._bench, staging), self._theirs, simulator.tolerance)
        return bool(apart.ratios.max(initial=0) < 1)

    def remarks(self) -> list[Finding]:
        if not (is_chaotic := self._scatter >= 1).any():
            return self._remarks
        time = round(float(self._theirs.times[is_chaotic.any(axis=1).argmax()]), 3)
        prims = tuple(self._theirs.bodies[column] for column in np.flatnonzero(is_chaotic[-1]))
        message = (
            f"After {number(time)} s {self.name}, it is chaotic: a tiny change to the start moves it by more than "
            "the tolerance. From then on, only far larger differences are judged."
        )
        return [*self._remarks, RULES["run-chaotic"].finding(Hit(message, prims=prims, time=time))]

    @staticmethod
    def _rows_at(times: Array, of: Array) -> Array:
        return np.asarray(np.searchsorted(of, times - 1e-9).clip(max=len(of) - 1))


def _is_of_the_stage(difference: Difference) -> bool:
    """False for one that our own mount or ground plane causes, whose fix would damage the user's stage."""
    return not any(map(is_fixture, (*difference.finding.prims, *(edit.prim for edit in difference.change.repair))))


def _settings(stage: StageContext, ours: set[tuple[str, str]], reference: str) -> Iterator[Difference]:
    """Each authored setting of the table of parameters, cleared wherever it is authored."""
    holders: dict[str, list[str]] = {}  # by a column, or an API
    for prim in (stage.prim(path) for path in stage.rows if not in_prototype(path) and not is_fixture(path)):
        for column in columns_of(prim) if prim.usd else ():
            is_setting = parameters_of(column) and short(column) not in IDENTITY and (prim.path, column) not in ours
            if is_setting and prim.is_authored(column) and column.startswith(("physx", "newton:")):
                holders.setdefault(column, []).append(prim.path)
        if NEWTON_MIMIC in prim.schemas:
            holders.setdefault(NEWTON_MIMIC, []).append(prim.path)
    for column, prims in holders.items():
        repair = tuple(opinion for path in prims for opinion in _without(stage.prim(path), column))
        hit = Hit(f"ovphysx reads its {column}, and {reference} moves as if it had none.", column, prims=tuple(prims))
        finding = RULES["read-differently"].finding(replace(hit, repair=repair))
        yield Difference(finding, Change(f"{short(column)} cleared", repair), is_guess=True)


def _without(prim: PrimContext, column: str) -> Repair:
    return editable(prim, Opinion(prim.path, Verb.REMOVE, column)) if column in prim.schemas else cleared(prim, column)


def length_text(metres: float) -> str:
    return f"{number(metres)} m" if metres >= 0.1 else f"{number(round(metres * 1000, 3))} mm"

"""Running a scenario again with changes, to see what becomes of one symptom."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from ..analysis import tolerances
from ..analysis.symptom import Kind, Symptom
from ..model.command_log import CommandLog
from ..model.scenario import AT_REST_SECONDS, Change, Controller, Scenario
from ..rollout.logs import state_in
from ..rollout.runner import Rollout, Runner, Stop
from ..rollout.spare_runners import SpareRunners
from ..rules.causes.case import Suspect
from ..simulation.pipeline import FRAME
from .reading import Reading
from .search import STANDS_OUT, Outcome, OutOfBudgetError

STEPS_OF_A_RUN = round(AT_REST_SECONDS / FRAME)  # that a whole run counts for, however long it is
_CHAOTIC = (Kind.BLOW_UP, Kind.FLING, Kind.JITTER, Kind.TIPPING)
_NUDGES = (1, 2)
_LEAD, _TAIL = 1.0, 1.5  # the seconds of an excerpt before a symptom's onset, and after it is plain
_LONGEST_EXCERPT = 0.35  # of the run. A longer one saves less than its confirmation costs


@dataclass
class Budget:
    steps: float  # that are left


@dataclass
class Reruns:
    """Each stops as soon as the symptom is back."""

    runner: Runner
    spares: SpareRunners
    scenario: Scenario
    before: Reading
    symptom: Symptom
    budget: Budget
    reserve: float  # the steps of the budget that are not for this symptom
    whole_seconds: float  # of the run that `scenario` may be an excerpt of
    has_joints: bool  # loose bodies repeat
    _nudges: list[int] = field(default_factory=list, init=False)
    _size_at_stop: float | None = field(default=None, init=False)
    _started: dict[Change, Future[Rollout]] = field(default_factory=dict, init=False)
    _stopped: dict[int, Reading] = field(default_factory=dict, init=False)  # by the id of their rollout

    def excerpt(self) -> "Reruns | None":
        """Those of only the seconds around the symptom, from a saved state, if that is shorter and still shows it.

        A controller has a state of its own, and animation has other bodies', so only a log can be resumed.
        """
        scenario, symptom, runner = self.scenario, self.symptom, self.runner
        start, end = max(symptom.onset - _LEAD, 0.0), min(symptom.evident + _TAIL, scenario.seconds)
        is_resumable = (
            isinstance(scenario.commands, CommandLog) and not runner.pipeline.synchroniser.population.is_animated
        )
        if not is_resumable or end - start > _LONGEST_EXCERPT * scenario.seconds or not self._can_afford():
            return None
        runner.load(scenario)
        part = replace(
            scenario, seconds=end, saved=state_in(self.before.rollout.trace, start, runner.pipeline) if start else None
        )
        reading = self.before.of(self._charged(runner.rollout(part)))
        measure = reading.like(symptom)
        return replace(self, scenario=part, before=reading, symptom=measure) if measure and measure.is_present else None

    def is_repeatable(self) -> bool:
        """Under feedback a run may be chaotic. Then a symptom, and its end, count only if other starts agree."""
        if isinstance(self.scenario.commands, Controller):
            self._nudges = [nudge for nudge in _NUDGES if self._shows(self._read(replace(self.scenario, nudge=nudge)))]
            return len(self._nudges) == len(_NUDGES)
        self._nudges = [_NUDGES[0]] if self.symptom.kind in _CHAOTIC and self.has_joints else []
        return True

    def foresee(self, changes: Sequence[Change]) -> None:
        """Starts as many of them as there are spare runners. Only those that are then attempted count or cost."""
        self._started = {change: self._started[change] for change in changes if change in self._started}
        for change in (change for change in changes[1:] if change not in self._started):
            if not (future := self.spares.start(self.scenario.with_change(change), self._stop())):
                break
            self._started[change] = future

    def attempt(self, change: Change, suspect: Suspect | None) -> Outcome[Reading]:
        symptom, before, stop = self.symptom, self.before, self._stop_time
        after = self._read(self.scenario.with_change(change), self._started.pop(change, None))
        is_whole = not self._shows(after) or after.rollout.trace.times[-1] > stop + 2 * FRAME
        if not is_whole and self._size_at_stop is None:
            self._size_at_stop = then.size if (then := before.until(stop).like(symptom)) else symptom.size
        measure, has_ended = after.like(symptom), after.has_ended(symptom)
        left = measure.size / (symptom.size if is_whole else self._size_at_stop or symptom.size) if measure else 0.0
        stands_out = bool(suspect and (suspect.is_seen or suspect.oddness >= STANDS_OUT))
        changed = {opinion.prim for opinion in change.repair}
        harms = after.harms(before, symptom, changed, stands_out=stands_out) if is_whole else after.worse_than(before)
        others = {other.kind for other in after.symptoms if not other.may_be_meant and other.kind is not symptom.kind}
        kept = after if has_ended and not harms else before  # or memory would grow with every rerun
        return Outcome(left if has_ended or measure else 1.0, has_ended, bool(harms), kept, len(others))

    def repeats(self, change: Change) -> bool:
        scenario = self.scenario.with_change(change)
        return all(self._read(replace(scenario, nudge=nudge)).has_ended(self.symptom) for nudge in self._nudges)

    @property
    def _stop_time(self) -> float:
        return self.symptom.evident + tolerances.SHORTEST_RUN

    def _stop(self) -> Stop | None:
        start = self.scenario.saved.time if self.scenario.saved else 0.0
        is_early = self._stop_time - start < 0.8 * (self.scenario.seconds - start)
        return (self._stop_time, self._is_back) if is_early else None

    def _is_back(self, so_far: Rollout) -> bool:
        if is_back := self._shows(reading := self.before.of(so_far)):
            self._stopped[id(so_far)] = reading
        return is_back

    def _shows(self, reading: Reading) -> bool:
        return bool((measure := reading.like(self.symptom)) and measure.is_present)

    def _read(self, scenario: Scenario, started: Future[Rollout] | None = None) -> Reading:
        if not self._can_afford():
            raise OutOfBudgetError
        rollout = self._charged(started.result() if started else self.runner.rollout(scenario, stop=self._stop()))
        return self._stopped.pop(id(rollout), None) or self.before.of(rollout)

    def _can_afford(self) -> bool:
        return self.budget.steps - STEPS_OF_A_RUN >= self.reserve

    def _charged(self, rollout: Rollout) -> Rollout:
        seconds = rollout.trace.times[-1] - rollout.trace.times[0]
        self.budget.steps -= STEPS_OF_A_RUN * min(1, seconds / max(self.whole_seconds, AT_REST_SECONDS))
        return rollout

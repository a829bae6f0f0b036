"""A rollout with the detectors' measures, and comparing two of those."""

from collections.abc import Callable, Collection
from dataclasses import replace

from ..analysis.detectors import in_order, measures_of
from ..analysis.robot_model import Mechanism
from ..analysis.run import Run
from ..analysis.symptom import Key, Kind, Symptom
from ..rollout.runner import Rollout
from ..rollout.setups import Setup

Watched = Callable[[Mechanism], bool]

_GONE, _WORSE = 0.6, 1.5  # of a symptom's size. It must also get below, or be above, its tolerance
# While a body has one of these, nothing else that it would do can be seen.
_MASKS = (
    Kind.BLOW_UP,
    Kind.LAUNCH,
    Kind.OVERLAP,
    Kind.ADRIFT,
    Kind.FALL_THROUGH,
    Kind.FLING,
    Kind.SUSPENDED,
    Kind.BREAK,
)
_GRAVE = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING, Kind.SINKING, Kind.BREAK)
# What the robot is told to do. These can no longer be measured when the grip never closes or the wheels stop.
_TASKS = (Kind.SLIP, Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.BUMPING, Kind.OFF_TARGET, Kind.OFF_SPEED, Kind.MIMIC_ERROR)
# One measure can turn into the other.
_NEXT_OF_KIN = {
    Kind.SWING: Kind.JITTER,
    Kind.JITTER: Kind.SWING,
    Kind.LIMP: Kind.OFF_TARGET,
    Kind.BLOCKED: Kind.OFF_TARGET,
    Kind.TWIST: Kind.SLIP,
}


class Reading:
    def __init__(self, rollout: Rollout, setup: Setup, is_watched: Watched) -> None:
        self.rollout, self.runs = rollout, list(rollout.runs())
        self._setup, self._is_watched = setup, is_watched
        self.measures: dict[Key, Symptom] = {
            measure.key: measure for measure in measures_of(self.runs, is_watched, setup.detectors)
        }
        judged = (
            setup.judge(self.run_of(measure), measure) for measure in self.measures.values() if measure.is_present
        )
        self.symptoms = in_order(filter(None, judged))

    def run_of(self, symptom: Symptom) -> Run:
        return next((run for run in self.runs if run.times[-1] >= symptom.onset), self.runs[-1])

    def of(self, rollout: Rollout) -> "Reading":
        """Another rollout, judged in the same way."""
        return Reading(rollout, self._setup, self._is_watched)

    def until(self, seconds: float) -> "Reading":
        trace = self.rollout.trace
        cut = self.rollout._replace(trace=trace.between(0, int(trace.times.searchsorted(seconds + 1e-6))))
        return self.of(cut)

    def like(self, symptom: Symptom) -> Symptom | None:
        kinds = (symptom.kind, _NEXT_OF_KIN.get(symptom.kind))
        found = (self.measures.get((kind, symptom.prim, symptom.part)) for kind in kinds if kind)
        return max(filter(None, found), key=lambda measure: measure.size, default=None)

    def has_ended(self, symptom: Symptom) -> bool:
        if any(symptom.kind is Kind.BLOW_UP for symptom in self.symptoms):
            return False
        if (measure := self.like(symptom)) is None:
            return symptom.kind not in _TASKS
        return measure.size < min(1, _GONE * symptom.size)

    def worse_than(self, before: "Reading") -> list[Symptom]:
        return [
            symptom
            for symptom in self.symptoms
            if not symptom.may_be_meant and (not (old := before.like(symptom)) or symptom.size > _WORSE * old.size)
        ]

    def harms(self, before: "Reading", cured: Symptom, changed: Collection[str], *, stands_out: bool) -> list[Symptom]:
        """The symptoms that a change made worse, and the commanded motions that it lost."""
        worse = self.worse_than(before)
        if cured.kind in _MASKS:
            return [symptom for symptom in worse if symptom.kind in _GRAVE]
        # A joint that now holds passes its load to the next. And a run that now gets further may meet another fault.
        worse = [
            symptom
            for symptom in worse
            if symptom.kind in _GRAVE or (symptom.kind is not cured.kind and (before.like(symptom) or not stands_out))
        ]
        moving = before.rollout.model.mechanism_of
        tasks = (
            measure
            for measure in before.measures.values()
            if measure.kind in _TASKS[:2]
            and measure.prim not in changed
            and measure.prim in moving
            and not measure.may_be_meant
        )
        return [*worse, *(replace(task, size=1.0) for task in tasks if not self.like(task) and not task.is_present)]

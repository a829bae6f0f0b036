"""Trying a symptom's suspects, until one ends it and starts no other."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..analysis.case import FEWEST_SAMPLES, Change, Suspect, symptoms_of
from ..analysis.observation import Observation
from ..analysis.symptom import HALF_GONE, Kind, Symptom
from ..model.trace import Trace
from ..rollout.lab import LONGEST_RUN, Lab

# While a body has one of these, nothing else that it would do can be seen.
_MASKS = (Kind.BLOW_UP, Kind.LAUNCH, Kind.OVERLAP, Kind.ADRIFT, Kind.FALL_THROUGH, Kind.FLING, Kind.SUSPENDED)
_GRAVE = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING, Kind.SINKING)
# These can no longer be measured when the grip never closes or the wheels stop, which is no cure.
_MUST_BE_MEASURED = (Kind.SLIP, Kind.WHEELSPIN, Kind.BUMPING)


class Reading(NamedTuple):
    """A run, and every measure of it."""

    trace: Trace
    measures: list[Symptom]

    @classmethod
    def of(cls, run: Observation, watched: Collection[str]) -> "Reading":
        return cls(
            run.trace,
            symptoms_of(run, (one for one in run.mechanisms if any(body.path in watched for body in one.bodies))),
        )

    def like(self, symptom: Symptom) -> Symptom | None:
        return next((measure for measure in self.measures if measure.key == symptom.key), None)

    def has_ended(self, symptom: Symptom) -> bool:
        measure = self.like(symptom)
        if symptom.kind is Kind.SWING:  # it is not measured while the joint is off its target
            measure = measure or self.like(replace(symptom, kind=Kind.OFF_TARGET))
        if measure is None:
            return symptom.kind not in _MUST_BE_MEASURED and len(self.trace.times) > FEWEST_SAMPLES
        return measure.size < max(HALF_GONE, min(1, symptom.size / 30))


class Proof(NamedTuple):
    suspect: Suspect
    change: Change
    after: Reading


@dataclass
class Search:
    """It leaves the lab as it found it."""

    lab: Lab
    watched: Collection[str]
    before: Reading
    symptom: Symptom
    last_step: int  # of the lab's, by the budget
    ruled_out: list[Suspect] = field(default_factory=list)
    is_cut_short: bool = False

    def among(self, suspects: Iterable[Suspect]) -> Proof | None:
        for suspect in sorted(suspects, key=lambda suspect: -suspect.weight):
            if proof := self._smallest_cure(suspect):
                return proof
            if self.is_cut_short:
                break
            self.ruled_out.append(suspect)
        return None

    def _smallest_cure(self, suspect: Suspect) -> Proof | None:
        """The smallest change goes first. The largest goes next, since one run then rules out all between."""
        changes, readings = suspect.changes, dict[int, Reading | None]()

        def reading(index: int) -> Reading | None:
            if index not in readings:
                readings[index] = self._try(changes[index])
            return readings[index]

        proof = None
        for index, change in enumerate(changes):
            if index and not proof and not ((most := reading(len(changes) - 1)) and self._has_changed(most)):
                break
            if (after := reading(index)) and self._is_cured(after):
                proof = Proof(suspect, change, after)
                if not self._goes_half_way(after):
                    break
        return proof

    def _try(self, change: Change) -> Reading | None:
        lab, depth = self.lab, self.lab.depth
        if lab.steps + LONGEST_RUN > self.last_step:
            self.is_cut_short = True
            return None
        lab.change(change.repair)
        after = Reading.of(lab.run(), self.watched)
        lab.back_to(depth)
        return after

    def _has_changed(self, after: Reading) -> bool:
        return after.has_ended(self.symptom) or bool(self._started(after))

    def _is_cured(self, after: Reading) -> bool:
        return after.has_ended(self.symptom) and not self._started(after)

    def _goes_half_way(self, after: Reading) -> bool:
        """Whether another symptom has shrunk, and yet stays. A larger change may end that too."""
        pairs = ((now, self.before.like(now)) for now in after.measures if now.is_present)
        return any(earlier and now.size < earlier.size / 2 for now, earlier in pairs)

    def _started(self, after: Reading) -> list[Symptom]:
        """A joint that now holds passes its load to the next, so a symptom of the same kind is no news."""
        known = {measure.key for measure in self.before.measures if measure.size > HALF_GONE}
        new = (one for one in after.measures if one.is_present and not one.may_be_meant and one.key not in known)
        if self.symptom.kind in _MASKS:
            return [one for one in new if one.kind in _GRAVE]
        return [one for one in new if one.kind is not self.symptom.kind or one.kind in _GRAVE]

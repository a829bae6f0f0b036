"""Trying suspects, to find those that end a symptom without side effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from ..model.repair import Verb
from ..model.scenario import Change
from ..rules.causes.case import Suspect

Seen = TypeVar("Seen")

POINTED_AT = 0.2  # the least share of the forces
_ENOUGH = 0.4  # evidence, for a cure to be called the cause
STANDS_OUT, _TENFOLD = 0.5, 1.0  # powers of ten
_SHRUNK, _NEARLY_GONE = 0.9, 0.25  # of the symptom
_MOST_ALTERNATIVES = 3  # that are tried once a cause is confirmed
_HALVINGS = 2  # of the range in which the least change that cures lies


class Outcome(NamedTuple, Generic[Seen]):
    left: float  # of the symptom
    has_ended: bool
    is_harmful: bool
    seen: Seen
    others_left: int = 0  # of the run's other symptoms

    @property
    def is_cure(self) -> bool:
        return self.has_ended and not self.is_harmful


class Proof(NamedTuple, Generic[Seen]):
    suspect: Suspect
    change: Change
    outcome: Outcome[Seen]

    @property
    def is_cause(self) -> bool:
        """Whether evidence supports the change, or it only restores a value.

        Any other may just overpower the symptom.
        """
        suspect = self.suspect
        return suspect.evidence >= _ENOUGH or (suspect.is_setting and self.outcome.left < _NEARLY_GONE)


class OutOfBudgetError(Exception):
    """No more runs may be made."""


@dataclass
class Search(Generic[Seen]):
    attempt: Callable[[Change, Suspect | None], Outcome[Seen]]  # runs with a change. It may raise OutOfBudgetError
    repeats: Callable[[Change], bool] = lambda change: True  # whether a cure holds from slightly different starts
    foresee: Callable[[Sequence[Change]], None] = lambda changes: None  # is told what is likely to be attempted next
    proofs: list[Proof[Seen]] = field(default_factory=list)
    ruled_out: list[Suspect] = field(default_factory=list)
    harmful: list[Change] = field(default_factory=list)  # these end the symptom, and make something else worse
    is_cut_short: bool = False
    outcomes: dict[Change, Outcome[Seen]] = field(default_factory=dict)

    @property
    def cause(self) -> Proof[Seen] | None:
        """The cure that ends the most symptoms, and then has the most evidence.

        One that would hide any symptom leads only where no other passes.
        """
        causes = [proof for proof in self.proofs if proof.is_cause]
        best = min(
            causes,
            key=lambda proof: (proof.suspect.hides, proof.outcome.others_left, _rank(proof.suspect)),
            default=None,
        )
        rivals = (proof for proof in causes if best and _is_rival(proof.suspect, best.suspect))
        return next((proof for proof in rivals if best and _cures_better(proof.outcome, best.outcome)), best)

    def among(self, suspects: Sequence[Suspect]) -> None:
        ranked = sorted(suspects, key=_rank)
        singly = [
            suspect
            for suspect in ranked
            if suspect.is_seen
            or suspect.share >= POINTED_AT
            or (suspect.oddness >= STANDS_OUT and not suspect.is_setting)
        ]
        try:
            self._one_by_one([suspect for suspect in singly if not suspect.hides])
            if not self.cause or self.cause.suspect.evidence < 1 + STANDS_OUT or self.cause.outcome.others_left:
                settings = [suspect for suspect in ranked if suspect.is_setting and suspect not in singly]
                for is_odd in (True, False)[: 1 if self.cause else 2]:
                    self._bisect([suspect for suspect in settings if (suspect.oddness >= STANDS_OUT) == is_odd])
            if cause := self.cause:
                settled = [*self.ruled_out, *(proof.suspect for proof in self.proofs)]
                rivals = (suspect for suspect in ranked if _is_rival(suspect, cause.suspect) and suspect not in settled)
                self._bisect(list({suspect.hit.column: suspect for suspect in rivals}.values()))
            if not self.cause:
                self._one_by_one(
                    [
                        suspect
                        for suspect in ranked
                        if not suspect.hides
                        and not suspect.is_setting
                        and suspect not in singly
                        and suspect.evidence > 0
                    ][:3]
                )
            if not self.cause or self.cause.suspect.evidence < 1:
                self._one_by_one([suspect for suspect in singly if suspect.hides][: 1 if self.cause else None])
            if cause := self.cause:
                self.proofs[self.proofs.index(cause)] = self._least(cause)
        except OutOfBudgetError:
            self.is_cut_short = not self.cause

    def confirm(self, suspect: Suspect, change: Change) -> None:
        """Tries a change that cured elsewhere, and larger ones of that suspect if it is too small here."""
        if proof := self._by_value(replace(suspect, first=suspect.changes.index(change)), is_thorough=True):
            self.proofs.append(proof._replace(suspect=suspect))

    def _one_by_one(self, suspects: Sequence[Suspect]) -> None:
        spare = _MOST_ALTERNATIVES
        for place, suspect in enumerate(suspects):
            if cause := self.cause:
                # However odd its value looked, a cure that leaves other symptoms may only be avoiding the fault. And
                # a run cannot tell which of a drive's two gains is off.
                is_in_doubt = cause.outcome.others_left or _are_one_drive(suspect, cause.suspect)
                least = POINTED_AT if is_in_doubt else max(POINTED_AT, cause.suspect.evidence - 1.5)
                if not spare or (suspect.evidence < least and not suspect.hides):
                    continue
                if (suspect.hit.column, suspect.hit.prims[0]) in {
                    (proof.suspect.hit.column, prim) for proof in self.proofs for prim in proof.suspect.hit.prims
                }:
                    continue
                spare -= 1
            self.foresee([later.changes[later.first] for later in suspects[place:]])
            if proof := self._by_value(suspect, is_thorough=not self.cause):
                self.proofs.append(proof)
            else:
                self._dismiss(suspect)

    def _dismiss(self, suspect: Suspect) -> None:
        ending = [change for change in suspect.changes if change in self.outcomes and self.outcomes[change].has_ended]
        if not ending:
            self.ruled_out.append(suspect)
        elif not suspect.hides:
            self.harmful += [change for change in ending if self.outcomes[change].is_harmful][:1]

    def _by_value(self, suspect: Suspect, *, is_thorough: bool) -> Proof[Seen] | None:
        """Searches a suspect's values: further while the symptom shrinks, and back after side effects."""
        low, high, index = -1, len(suspect.changes), suspect.first
        for _ in range(4 if is_thorough else 2):
            outcome = self._outcome(suspect.changes[index], suspect)
            if outcome.is_cure and self.repeats(suspect.changes[index]):
                return Proof(suspect, suspect.changes[index], outcome)
            is_promising = outcome.left < _SHRUNK or (
                is_thorough and (suspect.is_seen or suspect.is_setting or suspect.evidence >= 1 - POINTED_AT)
            )
            if outcome.has_ended and len(suspect.changes) > 3:
                high = index
            elif is_promising:
                low = index
            else:
                break
            if high - low < 2:
                break
            index = min(low + 6, high - 1) if high == len(suspect.changes) > 3 else (low + high) // 2
            if outcome.left >= _SHRUNK and len(suspect.changes) > 3:  # only the largest change can still show an effect
                index = high - 1
        return None

    def _least(self, proof: Proof[Seen]) -> Proof[Seen]:
        """Bisects for the least change that ends the symptom, unless the value is already an estimate."""
        suspect, high = proof.suspect, proof.suspect.changes.index(proof.change)
        tried = [index for index in range(high) if suspect.changes[index] in self.outcomes]
        if len(suspect.changes) > 3 and (tried or not suspect.is_estimated):
            low = max(tried, default=-1)
            for _ in range(_HALVINGS):
                if high - low > 2:
                    outcome = self._outcome(change := suspect.changes[middle := (low + high + 1) // 2], suspect)
                    if (
                        outcome.is_cure
                        and outcome.others_left <= proof.outcome.others_left
                        and outcome.left < max(_NEARLY_GONE, 1.5 * proof.outcome.left)
                        and self.repeats(change)
                    ):
                        proof, high = Proof(suspect, change, outcome), middle
                    else:
                        low = middle
        return proof

    def _bisect(self, settings: Sequence[Suspect], *later: Sequence[Suspect]) -> None:
        """Restores all the values at once, and bisects the group."""
        if len(settings) == 1:
            if proof := self._by_value(settings[0], is_thorough=True):
                self.proofs.append(self._narrowed(proof))
            else:
                self._dismiss(settings[0])
        elif settings:
            halves = settings[: len(settings) // 2], settings[len(settings) // 2 :]
            self.foresee([_together(group) for group in (settings, *halves, *later)])
            outcome = self._outcome(_together(settings), None)
            if outcome.left > 1 - _NEARLY_GONE and not (outcome.is_harmful and len(settings) > 3 and not self.cause):
                self.ruled_out += settings
                return
            known = len(self.proofs)
            self._bisect(halves[0], halves[1], *later)
            if len(self.proofs) == known:
                self._bisect(halves[1], *later)

    def _narrowed(self, proof: Proof[Seen]) -> Proof[Seen]:
        """Narrows a group of siblings down to one prim, unless it takes several."""
        prims = proof.suspect.hit.prims
        for half in (prims[: len(prims) // 2], prims[len(prims) // 2 :]) if len(prims) > 1 else ():
            repair = tuple(
                opinion for opinion in proof.change.repair if opinion.prim in half or opinion.verb is Verb.UNINSTANCE
            )
            change = Change(proof.change.text.partition(", and likewise")[0], repair)
            if (outcome := self._outcome(change, proof.suspect)).is_cure:
                suspect = replace(proof.suspect, hit=replace(proof.suspect.hit, prims=half), changes=[change], first=0)
                return self._narrowed(Proof(suspect, change, outcome))
        return proof

    def _outcome(self, change: Change, suspect: Suspect | None) -> Outcome[Seen]:
        if change not in self.outcomes:
            self.outcomes[change] = self.attempt(change, suspect)
        return self.outcomes[change]


def _is_rival(suspect: Suspect, cause: Suspect) -> bool:
    """Whether it is a tenfold outlier on the same prim. New gains can make up for that, and would take the blame."""
    is_outlier = suspect.is_setting and suspect.oddness >= _TENFOLD and not suspect.hides
    return is_outlier and not (cause.is_setting or cause.is_seen) and cause.hit.prims[0] in suspect.hit.prims


def _are_one_drive(first: Suspect, second: Suspect) -> bool:
    gains = {(suspect.hit.column or "").rpartition(":")[2] for suspect in (first, second)}
    return gains == {"stiffness", "damping"} and first.hit.prims[0] in second.hit.prims


def _cures_better(first: Outcome[Seen], second: Outcome[Seen]) -> bool:
    return first.left < second.left / 2 and first.others_left <= second.others_left


def _together(settings: Sequence[Suspect]) -> Change:
    """The first change that is tried for a group."""
    if len(settings) == 1:
        return settings[0].changes[settings[0].first]
    return Change("", tuple(opinion for setting in settings for opinion in setting.changes[-1].repair))


def _rank(suspect: Suspect) -> tuple[bool, float, float]:
    return suspect.hides, -round(suspect.evidence, 1), -round(suspect.oddness, 1)

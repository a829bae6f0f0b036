"""From the symptoms of a stage to their causes, one at a time."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from ..analysis.case import Case
from ..analysis.grips import holds_a_part
from ..analysis.observation import Observation
from ..analysis.symptom import Key, Kind, Symptom
from ..model.finding import Finding
from ..model.repair import Experiment, Repair
from ..model.trace import Trace
from ..rollout.lab import LONGEST_RUN, Lab
from ..rollout.setups import Setup
from .casebook import Casebook, Complaint
from .lineup import lineup_for
from .search import Reading, Search
from .side_effects import harm_of, without_harmful_repairs

_RUNS_FOR_A_NOTE = 2
_FIRST_MOMENTS = slice(None, 20)
_JOLT_SHARE, _JOLT_DEGREES = 0.02, 3.0  # the least by which an overlap must move or turn a body, to matter


class Inquiry:
    """Each cure stays in force, so that the next symptom is studied without the last one's cause."""

    def __init__(
        self, lab: Lab, watched: Collection[str], casebook: Casebook, budget: int | None, set_aside: Repair
    ) -> None:
        """`set_aside` is what has been taken off the lab's stage. With no budget, only the repairs are tried."""
        self._searches = budget is not None
        self._set_aside = set_aside
        self._lab, self._watched, self._casebook = lab, watched, casebook
        self._last_step = budget or 0
        self._examined: set[Key] = set()
        self._cures: Repair = ()

    def study(self, setup: Setup) -> None:
        lab, casebook = self._lab, self._casebook
        lab.change((*setup.fixtures, *self._cures))
        spent, run = lab.steps, lab.run()
        now = Reading.of(run, self._watched)
        wanted = {one.key for one in now.measures if one.is_present and setup.counts(run, one)} - self._examined
        if not spent:
            self._excuse_grips(run)
        casebook.audit = without_harmful_repairs(
            casebook.audit, partial(harm_of, lab=lab, watched=self._watched, before=now, setup=setup)
        )
        self._last_step += lab.steps - spent  # only the search for causes counts against the budget
        while self._searches and (pending := [one for one in now.measures if one.is_present and one.key in wanted]):
            case = Case(lab.recall(now.trace), pending[0], pending[1:])
            now, settled = self._examine(case, now, setup)
            self._examined.update(symptom.key for symptom in settled)
            wanted -= self._examined
        lab.back_to(0)

    def _excuse_grips(self, run: Observation) -> None:
        """A finger that stalls on its part never gets to its limit, so its target may lie anywhere."""
        for mechanism in (one for one in run.mechanisms if one.name in self._watched and not run.blown_up):
            fingers = [axis.joint.path for axis in run.axes(mechanism) if holds_a_part(run, axis)]
            self._casebook.demote("drive-target-beyond-limit", mechanism.name, fingers)

    def _examine(self, case: Case, before: Reading, setup: Setup) -> tuple[Reading, list[Symptom]]:
        """Returns the run to go on from, and the symptoms that are dealt with."""
        lab, casebook, symptom = self._lab, self._casebook, case.symptom
        # All of this is read now: the case does not outlive the first experiment.
        lineup, size = lineup_for(case, casebook.audit), case.mechanism.size
        touched = {mechanism.name for mechanism in case.mechanisms}
        remark = setup.remark if symptom.mechanism in setup.changed else ""
        setting = (*self._set_aside, *setup.fixtures, *self._cures)
        title = "With the causes before it mended." if self._cures else remark
        run = Experiment(setting, title, shows_at_once=symptom.kind in (Kind.OVERLAP, Kind.BUMPING))
        complaint = Complaint(symptom, tuple(body.path for body in case.bodies), remark, run)

        last_step = lab.steps + _RUNS_FOR_A_NOTE * LONGEST_RUN if symptom.may_be_meant else self._last_step
        search = Search(lab, self._watched, before, symptom, min(last_step, self._last_step))
        if not (proof := search.among(lineup.sources)):
            if not lineup.is_reported:
                casebook.add_unexplained(complaint, search)
            return before, [symptom, *(other for other in case.others if _may_follow(other, symptom, touched))]

        ended, source = [other for other in case.others if proof.after.has_ended(other)], lineup.sources[proof.suspect]
        if isinstance(source, Finding):
            casebook.bear_out(source, complaint, proof)
        else:
            is_mere_overlap = all(one.kind is Kind.OVERLAP for one in (symptom, *ended))
            is_harmless = is_mere_overlap and _start_alike(before.trace, proof.after.trace, complaint.bodies, size)
            casebook.add_cause(source, complaint, proof, is_harmless=is_harmless)
        if symptom.kind is Kind.FALL_THROUGH:
            casebook.demote("trial-fell-through", symptom.mechanism, complaint.bodies)
        lab.change(proof.change.repair)
        self._cures += proof.change.repair
        return proof.after, [symptom, *ended]


def _may_follow(other: Symptom, symptom: Symptom, touched: Collection[str]) -> bool:
    """Whether it is likely to have the cause that was not found, and so would be tried in vain."""
    if other.mechanism != symptom.mechanism:
        return other.kind is symptom.kind and other.mechanism in touched
    if symptom.may_be_meant and symptom.kind is not Kind.TIPPING:
        return False
    return symptom.kind is not Kind.OVERLAP or other.kind is Kind.OVERLAP


def _start_alike(before: Trace, after: Trace, bodies: Sequence[str], size: float) -> bool:
    first, second = ([trace.bodies.index(body) for body in bodies] for trace in (before, after))
    moved = before.positions[_FIRST_MOMENTS, first] - after.positions[_FIRST_MOMENTS, second]
    alike = (before.orientations[_FIRST_MOMENTS, first] * after.orientations[_FIRST_MOMENTS, second]).sum(axis=2)
    turned = np.degrees(2 * np.arccos(np.abs(alike).clip(max=1)))
    return bool(np.linalg.norm(moved, axis=2).max() < _JOLT_SHARE * size and turned.max() < _JOLT_DEGREES)

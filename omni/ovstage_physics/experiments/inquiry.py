"""From the symptoms of a stage to findings: one for each cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..diagnose.rule import Hit, Reads, Rule
from ..diagnose.wording import described, listed, number, short
from ..model.errors import EngineError
from ..model.finding import Finding, Severity
from ..model.paths import ROOT, lineage
from ..model.repair import Repair
from ..model.trace import Trace
from ..motion.case import Case, Change, Suspect
from ..motion.symptom import Kind, Symptom
from ..rules import RULES
from .families import Families
from .lab import LONGEST_RUN, Lab
from .search import Proof, Reading, Search
from .setups import Setup
from .side_effects import without_harmful_repairs

_UNEXPLAINED, _CUT_SHORT = RULES["motion-unexplained"], RULES["diagnosis-cut-short"]
_OF_A_WARNING, _OF_A_NOTE = 2.0, 0.82  # the weights of the audit's findings as suspects
_OF_THE_TRIAL = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING)  # which it has findings of its own for
_RUNS_FOR_A_NOTE = 2
_FIRST_MOMENTS = slice(None, 20)
_JOLT_SHARE, _JOLT_DEGREES = 0.02, 3.0  # the least by which an overlap must move or turn a body, to matter


class Inquiry:
    """Each cure stays in force, so that the next symptom is studied without the last one's cause."""

    def __init__(self, lab: Lab, families: Families, standing: Sequence[Finding], budget: int) -> None:
        self.findings = list(standing)
        self._lab, self._families, self._budget = lab, families, budget
        self._standing_count = len(standing)
        self._examined: set[tuple[Kind, str, str]] = set()
        self._cures: Repair = ()
        self._unfinished: list[str] = []

    def study(self, setup: Setup) -> None:
        lab, watched = self._lab, self._families.counterparts
        lab.change((*setup.fixtures, *self._cures))
        spent, run = lab.steps, lab.run()
        now = Reading.of(run, watched)
        wanted = {one.key for one in now.measures if one.is_present and setup.counts(run, one)} - self._examined
        if not spent:
            self.findings = without_harmful_repairs(lab, watched, now, self.findings)
        self._budget += lab.steps - spent  # only the search for causes counts
        while pending := [one for one in now.measures if one.is_present and one.key in wanted]:
            case = Case(lab.recall(now.trace), pending[0], pending[1:])
            now, settled = self._examine(case, now, setup.remark if pending[0].mechanism in setup.changed else "")
            wanted -= settled
            self._examined |= settled
        lab.back_to(0)

    def give_up(self, error: EngineError) -> None:
        reason = str(error).splitlines()[0]
        self.findings.append(
            _CUT_SHORT.finding(
                Hit(
                    f"An experiment ended the engine, and no more were run. {reason}",
                    fix="Mend the other findings first.",
                )
            )
        )

    def remarks(self) -> Iterator[Finding]:
        if self._unfinished:
            yield _CUT_SHORT.finding(
                Hit(
                    "The budget of steps ran out before every suspect was tried.",
                    prims=tuple(dict.fromkeys(self._unfinished)),
                )
            )
        if count := self._families.left_out:
            yield _CUT_SHORT.finding(
                Hit(f"The stage is large, so {count:,} of its bodies and robots were not watched for symptoms.")
            )

    def _examine(self, case: Case, before: Reading, remark: str) -> tuple[Reading, set[tuple[Kind, str, str]]]:
        """Returns the run to go on from, and the symptoms that are dealt with."""
        lab, symptom = self._lab, case.symptom
        # All of this is read now: the case does not outlive the first experiment.
        audited = self._bearing_on(case)
        owners: list[tuple[Suspect, Rule | int]] = [*self._audited_suspects(audited)]
        serious = (self.findings[index] for index in audited if self.findings[index].severity is not Severity.INFO)
        known = [finding for finding in serious if finding.id in _UNEXPLAINED.explained_by]
        if symptom.kind is Kind.OVERLAP or all(finding.repair or finding.proposal for finding in known):
            owners += self._suspects(case)
        bodies, size, paths = [body.path for body in case.mechanism.bodies], case.mechanism.size, case.mechanism.paths
        affected = self._families.everywhere(symptom.mechanism, (body.path for body in case.bodies))

        last_step = (
            min(self._budget, lab.steps + _RUNS_FOR_A_NOTE * LONGEST_RUN) if symptom.may_be_meant else self._budget
        )
        search = Search(lab, self._families.counterparts, before, symptom, last_step)
        proof = search.among([suspect for suspect, _ in owners])
        if proof is None:
            is_reported = symptom.kind in _OF_THE_TRIAL and any(
                self.findings[index].id.startswith("trial-") for index in audited
            )
            if not known and not is_reported:
                self.findings.append(replace(self._unexplained(search, remark), affected=affected))
            # What follows from it would only be tried in vain, and be reported twice.
            return before, {
                symptom.key,
                *(
                    one.key
                    for one in case.others
                    if one.mechanism == symptom.mechanism
                    and (symptom.kind is not Kind.OVERLAP or one.kind is Kind.OVERLAP)
                ),
            }

        ended = [one for one in case.others if proof.after.has_ended(one)]
        owner = next(owner for suspect, owner in owners if suspect is proof.suspect)
        if isinstance(owner, int):
            self.findings[owner] = self._borne_out(self.findings[owner], symptom, proof, affected)
        else:
            has_effect = any(one.kind is not Kind.OVERLAP for one in ended) or _differ(
                before.trace, proof.after.trace, bodies, size
            )
            is_note = symptom.may_be_meant or (symptom.kind is Kind.OVERLAP and not has_effect)
            self._report(owner, symptom, proof, affected, remark, is_note)
        if symptom.kind is Kind.FALL_THROUGH:
            self._demote("trial-fell-through", paths | set(affected))
        lab.change(proof.change.repair)
        self._cures += proof.change.repair
        return proof.after, {symptom.key, *(one.key for one in ended)}

    def _bearing_on(self, case: Case) -> list[int]:
        """The findings of the audit that stand on what misbehaves."""
        parts = [*case.bodies, *(collider for body in case.bodies for collider in body.colliders)]
        parts += (joint for body in case.bodies for joint in body.joints)
        near = {above for part in parts for above in lineage(part.path)} | {ROOT, case.run.scene, case.symptom.part}
        near |= {above for axis in case.axes for above in lineage(axis.joint.path)} | {case.mechanism.base.path}
        near |= {other for axis in case.axes for other, _ in case.run.stage.rows.referrers(axis.joint.path)}
        if case.axis is None:
            near |= {path for mechanism in case.mechanisms for path in mechanism.paths}
            near |= (
                set(case.run.stage.rows.of_type("PhysicsCollisionGroup")) if case.kind is Kind.FALL_THROUGH else set()
            )
        standing = enumerate(self.findings[: self._standing_count])
        untried = ((index, one) for index, one in standing if not one.confirmed_by)
        return [index for index, one in untried if not one.is_verdict and not near.isdisjoint(one.prims)]

    def _audited_suspects(self, audited: list[int]) -> Iterator[tuple[Suspect, int]]:
        for index in audited:
            finding = self.findings[index]
            is_note = finding.severity is Severity.INFO
            if repair := finding.proposal or (() if is_note else finding.repair):
                weight = _OF_A_NOTE if is_note else _OF_A_WARNING + (finding.id in _UNEXPLAINED.explained_by)
                yield Suspect(Hit("", finding.column), [Change(described(repair), repair)], weight=weight), index

    def _suspects(self, case: Case) -> list[tuple[Suspect, Rule]]:
        rules = RULES.matching(Reads.SYMPTOM, case.run.stage, frozenset({case.kind}))
        found = [(suspect, rule) for rule in rules for suspect in rule.check(case) or ()]
        return [
            (suspect, rule)
            for suspect, rule in found
            if not any("OvstagePhysics" in path for path in suspect.hit.prims[:1])
        ]

    def _report(
        self, rule: Rule, symptom: Symptom, proof: Proof, affected: tuple[str, ...], remark: str, is_note: bool
    ) -> None:
        hit = proof.suspect.hit
        message = " ".join(filter(None, (symptom.account, hit.message, remark)))
        prims = self._families.everywhere(symptom.mechanism, hit.prims)
        hit = replace(hit, message=message, prims=prims, proposal=proof.change.repair)
        finding = rule.finding(replace(hit, severity=Severity.INFO) if is_note else hit)
        self.findings.append(self._confirmed(finding, symptom, proof, affected))

    def _borne_out(self, audited: Finding, symptom: Symptom, proof: Proof, affected: tuple[str, ...]) -> Finding:
        """A note of the audit that proves to do harm is a warning."""
        finding = self._confirmed(audited, symptom, proof, affected)
        does_harm = audited.severity is Severity.INFO and not symptom.may_be_meant
        return replace(
            finding,
            severity=Severity.WARNING if does_harm else audited.severity,
            confirmed_by=f"{finding.confirmed_by} As it is: {symptom.account}",
        )

    def _confirmed(self, finding: Finding, symptom: Symptom, proof: Proof, affected: tuple[str, ...]) -> Finding:
        after = proof.after.like(symptom)
        confirmed_by = f"with {proof.change.text}, {after.relief if after else 'that no longer happens'}."
        measured = _rounded(symptom.measured | proof.suspect.measured)
        return replace(finding, measured=measured, confirmed_by=confirmed_by, affected=affected)

    def _unexplained(self, search: Search, remark: str) -> Finding:
        symptom = search.symptom
        tried = dict.fromkeys(
            short(one.hit.column) if one.hit.column else one.changes[0].text for one in search.ruled_out
        )
        outcome = f"Ruled out: {listed(tried, 12)}." if tried else "No cause was found."
        if search.is_cut_short and not symptom.may_be_meant:
            outcome += " The budget ran out."
            self._unfinished.append(symptom.prim)
        hit = Hit(
            " ".join(filter(None, (symptom.account, remark, outcome))),
            prims=self._families.everywhere(symptom.mechanism, [symptom.prim]),
            severity=Severity.INFO if symptom.may_be_meant else None,
        )
        return replace(_UNEXPLAINED.finding(hit), measured=_rounded(symptom.measured))

    def _demote(self, id: str, paths: frozenset[str]) -> None:
        """A finding of the trial run whose cause is now known stays, as a note."""
        for index, finding in enumerate(self.findings):
            if finding.id == id and paths.issuperset(finding.prims):
                self.findings[index] = replace(finding, severity=Severity.INFO)


def _differ(before: Trace, after: Trace, bodies: Sequence[str], size: float) -> bool:
    """Whether two runs start out differently enough to be seen."""
    first, second = ([trace.bodies.index(body) for body in bodies] for trace in (before, after))
    moved = before.positions[_FIRST_MOMENTS, first] - after.positions[_FIRST_MOMENTS, second]
    alike = (before.orientations[_FIRST_MOMENTS, first] * after.orientations[_FIRST_MOMENTS, second]).sum(axis=2)
    turned = np.degrees(2 * np.arccos(np.abs(alike).clip(max=1)))
    return not (np.linalg.norm(moved, axis=2).max() < _JOLT_SHARE * size and turned.max() < _JOLT_DEGREES)


def _rounded(measured: dict[str, float]) -> dict[str, float]:
    return {name: float(number(value)) for name, value in measured.items() if np.isfinite(value)}

"""The findings of an inquiry: those of the audit, and what each search adds to them."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..analysis.symptom import Symptom
from ..lint.rule import Hit, Rule
from ..lint.wording import listed, number, short
from ..model.finding import Finding, Severity
from ..model.repair import Experiment
from ..rules import RULES
from .families import Families
from .search import Proof, Search

UNEXPLAINED = RULES["motion-unexplained"]
_CUT_SHORT = RULES["diagnosis-cut-short"]
_MOST_RULED_OUT = 12


class Complaint(NamedTuple):
    """A symptom, with what a finding says about it besides."""

    symptom: Symptom
    bodies: tuple[str, ...]  # that move wrongly
    remark: str  # on how the stage was set up
    run: Experiment  # in which it was seen


class Casebook:
    def __init__(self, audit: Sequence[Finding], families: Families) -> None:
        self.audit = list(audit)
        self._families = families
        self._added: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        return [*self.audit, *self._added]

    def add_cause(self, rule: Rule, complaint: Complaint, proof: Proof, *, is_harmless: bool) -> None:
        symptom, hit = complaint.symptom, proof.suspect.hit
        hit = replace(
            hit,
            message=_sentences(symptom.account, hit.message, complaint.remark),
            prims=self._families.everywhere(symptom.mechanism, hit.prims),
            severity=hit.severity or (Severity.INFO if is_harmless or symptom.may_be_meant else None),
            proposal=proof.change.repair,
        )
        self._added.append(self._confirmed(rule.finding(hit), complaint, proof))

    def bear_out(self, audited: Finding, complaint: Complaint, proof: Proof) -> None:
        """Gives a finding of the audit its proof. A note that does harm becomes a warning."""
        finding, symptom = self._confirmed(audited, complaint, proof), complaint.symptom
        does_harm = audited.severity is Severity.INFO and not symptom.may_be_meant
        self.audit[self.audit.index(audited)] = replace(
            finding,
            severity=Severity.WARNING if does_harm else audited.severity,
            confirmed_by=_sentences(finding.confirmed_by or "", "As it is:", symptom.account, complaint.remark),
        )

    def add_unexplained(self, complaint: Complaint, search: Search) -> None:
        symptom = complaint.symptom
        tried = dict.fromkeys(short(one.hit.column or one.changes[0].text) for one in search.ruled_out)
        outcome = f"Ruled out: {listed(tried, _MOST_RULED_OUT)}." if tried else "No cause was found."
        prims = self._families.everywhere(symptom.mechanism, [symptom.prim])
        if search.is_cut_short and not symptom.may_be_meant:
            outcome += " The budget ran out."
            self.add_shortfall("The budget of steps ran out before every suspect was tried.", prims=prims)
        message = _sentences(symptom.account, complaint.remark, outcome)
        finding = UNEXPLAINED.finding(
            Hit(message, prims=prims, severity=Severity.INFO if symptom.may_be_meant else None)
        )
        measured, affected = _rounded(symptom.measured), self._affected(complaint)
        self._added.append(replace(finding, measured=measured, affected=affected, experiment=complaint.run))

    def add_shortfall(self, message: str, *, prims: tuple[str, ...] = (), fix: str | None = None) -> None:
        self._added.append(_CUT_SHORT.finding(Hit(message, prims=prims, fix=fix)))

    def add_gap(self, finding: Finding) -> None:
        """A repair that could not be tried is not offered."""
        self.audit = [replace(one, repair=()) for one in self.audit]
        self._added.append(finding)

    def demote(self, id: str, mechanism: str, paths: Iterable[str]) -> None:
        """Makes a note of a finding of the audit, if it stands on nothing but those prims and their clones."""
        everywhere: Collection[str] = self._families.everywhere(mechanism, paths)
        for index, finding in enumerate(self.audit):
            if finding.id == id and set(finding.prims).issubset(everywhere):
                self.audit[index] = replace(finding, severity=Severity.INFO)

    def _confirmed(self, finding: Finding, complaint: Complaint, proof: Proof) -> Finding:
        after = proof.after.like(complaint.symptom)
        return replace(
            finding,
            measured=_rounded(complaint.symptom.measured | proof.suspect.measured),
            confirmed_by=f"with {proof.change.text}, {after.relief if after else 'that no longer happens'}.",
            affected=self._affected(complaint),
            experiment=complaint.run._replace(change=proof.change.repair, text=proof.change.text),
        )

    def _affected(self, complaint: Complaint) -> tuple[str, ...]:
        return self._families.everywhere(complaint.symptom.mechanism, complaint.bodies)


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _rounded(measured: dict[str, float]) -> dict[str, float]:
    return {name: float(number(value)) for name, value in measured.items() if math.isfinite(value)}

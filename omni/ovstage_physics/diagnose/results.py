"""The findings of a diagnosis: the static ones, and what each search for a cause adds to them."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..analysis.symptom import Kind, Symptom
from ..lint import accounts
from ..lint.folding import fold
from ..lint.rule import Hit, Rule
from ..lint.wording import listed, number, short
from ..model.command_log import channel_of
from ..model.coverage import Skipped
from ..model.finding import Alternative, Finding, Severity
from ..model.paths import is_under, name_of
from ..model.scenario import Experiment, Failure, Scenario
from ..model.units import Units
from ..rules import RULES
from ..rules.causes.evidence import moments_of
from .families import Family
from .reading import Reading
from .search import Proof, Search
from .suspects import UNEXPLAINED

_CUT_SHORT = RULES["diagnosis-cut-short"]
_MOST_RULED_OUT = 12
_FURTHER = " For the rest of the run, it takes"
_OF_A_MECHANISM = (Kind.TIPPING, Kind.WHEELSPIN, Kind.OFF_COURSE)
_PART_SYMPTOMS = (Kind.SLIP, Kind.BLOCKED, Kind.TWIST, Kind.SLIDING)


class SymptomReport(NamedTuple):
    """A symptom, with the context that its finding reports."""

    symptom: Symptom
    family: Family
    scenario: Scenario  # in which it was seen
    bodies: tuple[str, ...]  # that move wrongly
    loads: str  # a sentence on its effort budget
    measured: dict[str, float]
    remark: str
    commanded: Collection[tuple[object, object]]  # the channels whose values the commands set
    commands_file: str | None
    base: str  # of its mechanism
    way: float  # the sign of the direction in which its joint should move

    @property
    def shown(self) -> Symptom:
        """A symptom of a whole mechanism is keyed by its first body in the alphabet, and reported at its base."""
        symptom = self.symptom
        is_of_the_whole = symptom.prim == symptom.mechanism and symptom.kind in _OF_A_MECHANISM
        return replace(symptom, prim=self.base) if is_of_the_whole else symptom


class Results:
    def __init__(self, audit: Sequence[Finding], units: Units) -> None:
        self.audit = list(audit)
        self.skipped: list[Skipped] = []
        self._units = units
        self._causes: list[tuple[str, Finding]] = []  # each with its mechanism
        self._others: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        return [*self.audit, *(finding for _, finding in self._causes), *fold(self._others)]

    def add_cause(
        self, source: Rule | Finding, report: SymptomReport, search: Search[Reading], *, is_harmless: bool
    ) -> None:
        proof = search.cause
        assert proof
        symptom, hit, family = report.symptom, proof.suspect.hit, report.family
        is_meant = is_harmless or (symptom.may_be_meant and not _shows_a_fault(report, proof))
        if audited := source if isinstance(source, Finding) else self._audited_at(hit, source):
            self._confirm_audited(audited, report, search, is_meant=is_meant)
            return
        assert isinstance(source, Rule)
        prims = family.everywhere(hit.prims)
        is_elsewhere = bool(proof.change.log) or channel_of(hit.prims[0], hit.column or "") in report.commanded
        cause = hit.message
        if hit.prims[0] != report.shown.prim:
            cause = re.sub(r"^Its (\w+)", lambda found: f"The {found[1]} of {name_of(hit.prims[0])}", cause)
        hit = replace(
            hit,
            message=_sentences(
                accounts.account(report.shown, self._units, hit.prims[0]), report.loads, cause, report.remark
            ),
            prims=prims,
            severity=hit.severity or (Severity.INFO if is_meant else None),
            proposal=() if is_elsewhere else family.for_all(proof.change.repair),
        )
        finding = self._confirmed(source.finding(hit), report, search)
        finding = replace(finding, file=report.commands_file) if is_elsewhere else finding
        for index, (mechanism, known) in enumerate(self._causes):
            is_same = (known.id, known.column) == (finding.id, finding.column) and (
                mechanism == symptom.mechanism or known.prims == prims
            )
            if is_same or any((opinion.prim, opinion.name) == (prims[0], hit.column) for opinion in known.proposal):
                self._causes[index] = (mechanism, _joined(known, finding))
                return
        self._causes.append((symptom.mechanism, finding))

    def add_unexplained(self, report: SymptomReport, search: Search[Reading], *, is_note: bool = False) -> None:
        symptom, prims = report.symptom, report.family.everywhere([report.symptom.prim])
        tried = dict.fromkeys(short(suspect.hit.column or suspect.changes[0].text) for suspect in search.ruled_out)
        outcome = f"Ruled out: {listed(tried, _MOST_RULED_OUT)}." if tried else "No cause was found."
        if search.proofs:
            text, at = search.proofs[0].change.text, search.proofs[0].suspect.hit.prims[0]
            outcome = f"It ends with {text} on {at}, but nothing points at that as the cause."
        elif search.harmful:
            ends = f"It ends with {search.harmful[0].text}, but then something else gets worse."
            outcome = f"{ends} {outcome}" if tried else ends
        is_note |= symptom.may_be_meant
        if search.is_cut_short and not is_note:
            outcome += " The budget ran out."
            self.skip(prims, "The budget of steps ran out before every suspect was tried.", is_a_warning=True)
        message = _sentences(accounts.account(symptom, self._units), report.loads, report.remark, outcome)
        finding = UNEXPLAINED.finding(Hit(message, prims=prims, severity=Severity.INFO if is_note else None))
        self._others.append(self._with_symptom(finding, report, search))

    def add(self, finding: Finding) -> None:
        self._others.append(finding)

    def skip(self, prims: Iterable[str], reason: str, *, is_a_warning: bool = False) -> None:
        own = tuple(prims)
        earlier = next((skipped for skipped in self.skipped if skipped.reason == reason), None)
        self.skipped = [skipped for skipped in self.skipped if skipped is not earlier]
        self.skipped.append(Skipped(tuple(dict.fromkeys((*(earlier.prims if earlier else ()), *own))), reason))
        if is_a_warning:
            self._others.append(_CUT_SHORT.finding(Hit(reason, prims=own)))

    def withdraw_repairs(self) -> None:
        """A repair that could not be tried is not offered."""
        self.audit = [replace(finding, repair=()) for finding in self.audit]

    def demote(self, ids: Collection[str], paths: Collection[str]) -> None:
        """Makes a note of a finding of the audit, if it stands on nothing but those prims and is not confirmed."""
        for index, finding in enumerate(self.audit):
            if finding.id in ids and not finding.confirmed_by and all(prim in paths for prim in finding.prims):
                self.audit[index] = replace(finding, severity=Severity.INFO)

    def _audited_at(self, hit: Hit, rule: Rule) -> Finding | None:
        """A finding of the audit that is about the same value, or that says the same in other words."""
        for finding in (finding for finding in self.audit if not finding.is_verdict and not finding.confirmed_by):
            is_same = hit.column and finding.column == hit.column and hit.prims[0] in finding.prims
            explains = finding.id in rule.explained_by and any(is_under(hit.prims[0], prim) for prim in finding.prims)
            if (is_same or explains) and finding.severity is not Severity.INFO:
                return finding
        return None

    def _confirm_audited(
        self, audited: Finding, report: SymptomReport, search: Search[Reading], *, is_meant: bool
    ) -> None:
        """Adds the confirming experiment to a static finding. A note that does harm becomes a warning."""
        finding, proof = self._confirmed(audited, report, search), search.cause
        account = accounts.account(report.shown, self._units, audited.prim)
        self.audit[self.audit.index(audited)] = replace(
            finding,
            severity=Severity.WARNING if audited.severity is Severity.INFO and not is_meant else audited.severity,
            confirmed_by=_sentences(finding.confirmed_by or "", "Without that:", account, report.loads, report.remark),
            proposal=audited.proposal
            or (report.family.for_all(proof.change.repair) if proof and not audited.repair else ()),
        )

    def _confirmed(self, finding: Finding, report: SymptomReport, search: Search[Reading]) -> Finding:
        proof = search.cause
        assert proof
        relief = accounts.relief(report.symptom, proof.outcome.seen.like(report.symptom), self._units)
        finding = self._with_symptom(finding, report, search)
        more = {name: float(number(value)) for name, value in proof.suspect.measured.items() if math.isfinite(value)}
        return replace(finding, confirmed_by=f"with {proof.change.text}, {relief}.", measured=finding.measured | more)

    def _with_symptom(self, finding: Finding, report: SymptomReport, search: Search[Reading]) -> Finding:
        symptom, cause = report.symptom, search.cause
        others = (
            Alternative(prim, proof.suspect.hit.column)
            for proof in search.proofs
            if proof is not cause
            for prim in proof.suspect.hit.prims
        )
        return replace(
            finding,
            time=round(symptom.onset, 3),
            measured=accounts.measured(symptom, self._units) | report.measured,
            affected=report.family.everywhere(report.bodies),
            alternatives=tuple(dict.fromkeys((*finding.alternatives, *others))),
            experiment=Experiment(
                report.scenario,
                cause.change if cause else None,
                symptom.kind in (Kind.OVERLAP, Kind.BUMPING),
                Failure(
                    symptom.kind.value,
                    report.shown.prim,
                    symptom.part,
                    symptom.onset,
                    moments_of(symptom),
                    report.way,
                ),
            ),
        )


def _joined(first: Finding, later: Finding) -> Finding:
    """One cause that showed twice, as in the air and then on a floor, or whose first fix fell short."""
    if (first.severity, later.severity) == (Severity.INFO, Severity.WARNING) and first.id == later.id:
        first, later = replace(later, proposal=first.proposal), replace(first, proposal=later.proposal)
    opinions = {opinion[:3]: opinion for opinion in (*first.proposal, *later.proposal)}
    further = f"{_FURTHER} {later.experiment.change.text}." if later.experiment and later.experiment.change else ""
    return replace(
        first,
        prims=tuple(dict.fromkeys((*first.prims, *later.prims))),
        affected=tuple(dict.fromkeys((*first.affected, *later.affected))),
        alternatives=tuple(dict.fromkeys((*first.alternatives, *later.alternatives))),
        proposal=tuple(opinions.values()),
        confirmed_by=(first.confirmed_by or "").partition(_FURTHER)[0] + further
        if later.proposal != first.proposal
        else first.confirmed_by,
    )


def _shows_a_fault(report: SymptomReport, proof: Proof[Reading]) -> bool:
    """Whether the cause says that a symptom which might have been meant is not."""
    symptom, suspect = report.symptom, proof.suspect
    is_commanded = report.scenario.commands is not None
    if symptom.kind is Kind.TIPPING and symptom.values["balances"]:
        return not suspect.hides
    if symptom.kind is Kind.FALL_THROUGH:  # a lid may be switched off on purpose, but not the table of a task
        return suspect.is_defect or (is_commanded and suspect.hit.column == "physics:collisionEnabled")
    is_of_a_part = symptom.kind in _PART_SYMPTOMS or (symptom.kind is Kind.PASS_THROUGH and suspect.is_setting)
    return suspect.is_defect or (is_commanded and is_of_a_part and suspect.evidence >= 1.5)


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))

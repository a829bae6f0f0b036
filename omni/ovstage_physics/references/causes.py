"""Finding the causes of the gap in each trial, until the rest is noise."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..analysis.tolerances import SHORTEST_RUN
from ..diagnose.search import Outcome, OutOfBudgetError, Search
from ..lint.folding import gravest_first
from ..lint.rule import Hit
from ..lint.wording import listed, number, short
from ..model.command_log import CommandLog
from ..model.compare_result import ComparedRun, CompareResult
from ..model.finding import Alternative, Finding, Severity
from ..model.scenario import Change, Experiment
from ..rules import RULES
from ..rules.causes.case import Suspect
from .reference import Bench, Difference, Gap, Reference, Trial, without
from .trial_record import Step, TrialRecord

_WELL_WITHIN = 0.5  # of the tolerance
_ALIKE = 1.1  # the ratio of two scores that count as the same
_LEFT_BY_A_FIT, _LEFT_BY_A_GUESS = 0.7, 0.25  # the most of the gap that each may leave, to count as a cause
_MOST_GUESSED = 5
_MOST_RULED_OUT = 12


def compared(
    bench: Bench, reference: Reference, log: CommandLog | None, on_trial: Callable[[TrialRecord], object] | None = None
) -> CompareResult:
    causes: list[Difference] = []
    findings: dict[tuple[object, ...], Finding] = {}
    runs = []
    for trial in reference.trials(bench, log):
        study = _Study(bench, trial, causes)
        study.finish()
        causes += study.proved
        runs.append(study.summary())
        if on_trial:
            on_trial(study.record())
        for finding in study.findings:
            known = findings.get(key := (finding.id, finding.column, finding.prims))
            findings[key] = known if known and known.severity.rank <= finding.severity.rank else finding
    agrees = all(run.agrees for run in runs)
    # Where two repairs set one value, that of a cause comes last, and so stays.
    noted = (finding.repair for finding in findings.values() if not finding.confirmed_by)
    repair = tuple(opinion for own in (*noted, *(cause.change.repair for cause in causes)) for opinion in own)
    last = tuple(dict.fromkeys(repair[::-1]))[::-1]
    return CompareResult(reference.name, agrees, gravest_first(findings.values()), tuple(runs), last)


class _Study:
    """Causes can mask each other. So all known differences are taken away at once, and each is then put back."""

    def __init__(self, bench: Bench, trial: Trial, earlier: Sequence[Difference]) -> None:
        self.causes: list[Difference] = []
        self.proved: list[Difference] = []
        self.findings: list[Finding] = []
        self._bench, self._trial = bench, trial
        self._start = without(earlier, trial.scenario)
        self._gaps: dict[tuple[Difference, ...], Gap] = {}
        self._ruled_out: list[str] = []
        self._shown_by: list[tuple[Finding, list[Step]]] = []
        self._is_cut_short = self._is_noise = False

    def finish(self) -> None:
        trial, known = self._trial, self._trial.differences(self._start)
        if self._gap([]).size >= 1:
            trial.allow_for_scatter(None)
            self._gaps.clear()
        if self._gap([]).size >= 1:
            try:
                self._find_causes(known)
            except OutOfBudgetError:
                self._is_cut_short = True
        cured = without(self.causes, self._start)
        if self._gap(self.causes).size >= 1:
            trial.allow_for_scatter(cured)
            if (left := trial.gap(cured)).size >= 1:
                self.findings.append(finding := self._unexplained(left))
                self._shown_by.append((finding, [Step("the causes removed" * bool(self.causes), cured, left)]))
            self._is_noise = left.size < 1
        for cause in self.causes:
            self.findings.append(finding := self._confirmed(cause))
            self.proved += [cause] if finding.confirmed_by else []
            others = [other for other in self.causes if other is not cause]
            before = self._step("the other causes removed" * bool(others), others)
            self._shown_by.append((finding, [before, self._step(cause.change.text, self.causes)]))
        self.findings += (self._noted(difference) for difference in known if difference not in self.causes)
        self.findings += trial.remarks()

    def summary(self) -> ComparedRun:
        before, after = self._gap([]), self._gap(self.causes)
        # Where it is chaotic from the start, nothing was seen to agree.
        is_judged = not any(
            finding.id == "run-chaotic" and (finding.time or 0) < SHORTEST_RUN for finding in self.findings
        )
        agrees = is_judged and (before.size < 1 or (self._is_noise and not self.causes))
        return ComparedRun(self._trial.name, round(self._start.seconds, 3), before.text, after.text, agrees)

    def record(self) -> TrialRecord:
        changes = ["", *(cause.change.text for cause in self.causes)]
        steps = [self._step(change, self.causes[:count]) for count, change in enumerate(changes)]
        return TrialRecord(self._trial.name, self._trial.motion, steps, self._shown_by)

    def _step(self, change: str, removed: Sequence[Difference]) -> Step:
        return Step(change, without(removed, self._start), self._gap(removed))

    def _find_causes(self, known: list[Difference]) -> None:
        self.causes, suspected = self._needed(known), list(known)
        for _ in range(_MOST_GUESSED):
            if self._gap(self.causes).size < 1 or not (guessed := self._guess()):
                return
            suspected.append(guessed)  # it may have masked one that was dropped
            self.causes = self._needed(suspected) or self._needed([*self.causes, guessed])

    def _needed(self, differences: list[Difference]) -> list[Difference]:
        """Drops each difference that does not reduce the gap. Dropping a harmful one can make another unnecessary."""
        kept, best, count = differences, self._tried(differences), None
        while count != len(kept):
            count = len(kept)
            for difference in kept[::-1]:
                gap = self._tried(rest := [other for other in kept if other is not difference])
                if gap.size < _WELL_WITHIN or (gap.score <= _ALIKE * best.score and (gap.size < 1 or best.size >= 1)):
                    kept, best = rest, min(best, gap, key=lambda candidate: candidate.score)
        left = self._gap(kept)
        return kept if left.size < 1 or left.score < _LEFT_BY_A_FIT * self._gap([]).score else []

    def _guess(self) -> Difference | None:
        now, guesses = self._gap(self.causes), self._trial.guesses(without(self.causes, self._start))
        of_change = {guess.change: guess for guess in guesses}

        def attempt(change: Change, suspect: Suspect | None) -> Outcome[Difference]:
            difference = of_change.get(change) or Difference(guesses[0].finding, change, is_guess=True)
            gap = self._tried([*self.causes, difference])
            most = _LEFT_BY_A_GUESS if difference.is_guess else _LEFT_BY_A_FIT
            left = gap.score / now.score
            return Outcome(left, gap.size < 1 or left < most, gap.size >= 1 and left > _ALIKE, difference)

        search = Search(attempt, self._trial.holds)
        search.among(list(map(_suspect, guesses)))
        self._is_cut_short = search.is_cut_short
        self._ruled_out = [short(suspect.hit.column or suspect.changes[0].text) for suspect in search.ruled_out]
        if not search.cause:
            return None
        proof = min(
            (proof for proof in search.proofs if proof.is_cause), key=lambda proof: round(proof.outcome.left, 1)
        )
        hit = proof.suspect.hit
        guess = next(
            guess for guess in guesses if guess.finding.column == hit.column and hit.prims[0] in guess.finding.prims
        )
        others = (other.suspect.hit for other in search.proofs if other is not proof)
        alternatives = tuple(Alternative(other.prims[0], other.column) for other in others)
        finding = replace(guess.finding, prims=hit.prims, repair=proof.change.repair, alternatives=alternatives)
        return replace(guess, finding=finding, change=proof.change)

    def _tried(self, differences: Sequence[Difference]) -> Gap:
        if tuple(differences) not in self._gaps:
            self._bench.charge()
        return self._gap(differences)

    def _gap(self, differences: Sequence[Difference]) -> Gap:
        if (key := tuple(differences)) not in self._gaps:
            self._gaps[key] = self._trial.gap(without(differences, self._start))
        return self._gaps[key]

    def _confirmed(self, cause: Difference) -> Finding:
        others = [other for other in self.causes if other is not cause]
        alone, closed, finding = self._gap(others), self._gap(self.causes), cause.finding
        falls = f"the gap falls from {alone.text} to {closed.text}"
        if closed.size > alone.size / _ALIKE:
            falls = f"the mean gap falls by {1 - closed.score / (alone.score or 1):.0%}"
        if cause.is_fitted and closed.size >= 1 and closed.score > _LEFT_BY_A_GUESS * self._gap([]).score:
            message = f"{finding.message} With that {falls}, which is too little to confirm it."
            return replace(finding, message=message, repair=(), time=round(alone.time, 3))
        beside = ", once the other causes are removed" if others else ""
        return replace(
            finding,
            severity=min(finding.severity, Severity.WARNING, key=lambda severity: severity.rank),
            confirmed_by=f"with {cause.change.text}, {falls}{beside}. "
            f"The two first diverge at {alone.prim}, after {number(alone.time)} s {self._trial.name}.",
            time=round(alone.time, 3),
            affected=(alone.prim,),
            repair=cause.change.repair,
            experiment=Experiment(without(others, self._start), cause.change),
        )

    def _noted(self, difference: Difference) -> Finding:
        """A difference as a note. Its repair is kept only if a run shows it to be harmless."""
        now = self._gap(self.causes)
        try:
            gap = self._tried([*self.causes, difference])
        except OutOfBudgetError:
            return replace(difference.finding, severity=Severity.INFO, repair=())
        is_harmless = gap.size < _WELL_WITHIN or gap.score <= _ALIKE * now.score
        return replace(difference.finding, severity=Severity.INFO, repair=difference.change.repair * is_harmless)

    def _unexplained(self, left: Gap) -> Finding:
        lead = "With the causes above removed, it" if self.causes else "It"
        parts = [f"{lead} diverges from the reference after {number(left.time)} s {self._trial.name}, by {left.text}."]
        parts += [f"Ruled out: {listed(dict.fromkeys(self._ruled_out), _MOST_RULED_OUT)}."] if self._ruled_out else []
        parts.append(self._trial.caveat())
        audit = self._bench.audit(without(self.causes, self._start))
        if suspected := [
            f"{finding.id} ({finding.column})" if finding.column else finding.id
            for finding in audit
            if not finding.repair
        ]:
            parts.append(f"These findings of check have no fix to try: {listed(dict.fromkeys(suspected))}.")
        parts += ["The budget ran out."] if self._is_cut_short else []
        return RULES["motion-differs"].finding(
            Hit(" ".join(filter(None, parts)), prims=(left.prim,), time=round(left.time, 3))
        )


def _suspect(guess: Difference) -> Suspect:
    hit = Hit("", guess.finding.column, prims=guess.finding.prims)
    return Suspect(hit, [guess.change], share=float(not guess.is_guess), is_setting=guess.is_guess)

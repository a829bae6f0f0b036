"""A running simulation's commands as a scenario, and the ways in which its replay differs."""

from dataclasses import replace
from typing import NamedTuple

from ..contract.view import StageView
from ..lint.folding import gravest_first
from ..lint.rule import Hit
from ..lint.wording import listed, number
from ..model.check_result import CheckResult
from ..model.coverage import Skipped
from ..model.paths import ROOT
from ..model.scenario import Scenario
from ..rules import RULES
from ..simulation.pipeline import Pipeline


class Replay(NamedTuple):
    scenario: Scenario
    start: float  # the seconds since the reset at which the record begins
    edited: tuple[str, ...]

    @classmethod
    def of(cls, pipeline: Pipeline) -> "Replay":
        history = pipeline.history
        log = history.log(StageView(pipeline.stored_rows).units)
        stage_seconds = pipeline.stage_seconds + history.start if pipeline.synchroniser.population.is_animated else None
        return cls(Scenario(log.seconds, log, stage_seconds=stage_seconds), history.start, tuple(history.edited))

    def annotated(self, result: CheckResult) -> CheckResult:
        findings, skipped = result.findings, list(result.coverage.skipped)
        if self.start:
            reason = (
                f"The record no longer reaches back to the start, so the first {number(self.start)} s are not judged. "
                "Messages count from there."
            )
            skipped.append(Skipped((ROOT,), reason))
            later = [
                finding if finding.time is None else replace(finding, time=round(finding.time + self.start, 3))
                for finding in findings
            ]
            findings = [
                *later,
                RULES["diagnosis-cut-short"].finding(
                    Hit(reason, fix="Call diagnose() sooner, or reset between episodes.")
                ),
            ]
        if self.edited:
            skipped.append(
                Skipped(
                    self.edited,
                    f"The replay has the edits of {listed(self.edited)} from its start, not from their time.",
                )
            )
        return replace(
            result, findings=gravest_first(findings), coverage=replace(result.coverage, skipped=tuple(skipped))
        )

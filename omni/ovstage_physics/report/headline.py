"""The top of a page: what was found, what was judged, and what was not."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..lint.wording import listed, number
from ..model.compare_result import CompareResult
from ..model.coverage import Coverage
from ..model.data_sheet import RobotSheet, Verdict
from ..model.finding import Finding, Severity
from . import words

_PARTIAL = "partial"


class Headline(NamedTuple):
    tone: str  # a severity, "partial", or "ok" where all was judged and nothing is wrong
    title: str
    scope: str  # sentences


def check_headline(findings: Sequence[Finding], coverage: Coverage) -> Headline:
    tone, faults = _faults(findings)
    if not coverage.watched:
        return Headline(tone or _PARTIAL, f"{faults}. Motion was not judged", str(coverage))
    if coverage.watched < coverage.of or coverage.skipped:
        return Headline(tone or _PARTIAL, f"{faults}. Not all motion was judged", str(coverage))
    return Headline(tone or "ok", faults, str(coverage))


def run_headline(findings: Sequence[Finding], seconds: float) -> Headline:
    tone, faults = _faults(findings)
    scope = f"This replays {number(seconds)} s. Only how the stage is built was checked, and not how it moves."
    return Headline(tone or _PARTIAL, f"Motion was not judged. {faults} in how the stage is built", scope)


def robot_headline(findings: Sequence[Finding], robots: Sequence[RobotSheet], coverage: Coverage) -> Headline:
    checked = check_headline(findings, coverage)
    if not robots:
        scope = f"The engine built no articulation. {checked.scope}"
        return Headline(_faults(findings)[0] or _PARTIAL, f"No robot to test. {checked.title}", scope)
    tests = [(name, test) for robot in robots for name, test in robot.tests.items()]
    verdicts = Counter(test.verdict for _, test in tests)
    ran = verdicts[Verdict.PASS] + verdicts[Verdict.FAIL]
    skipped = dict.fromkeys(name for name, test in tests if test.verdict is Verdict.SKIPPED)
    scope = f"Not tested: {listed(skipped)}. {checked.scope}" if skipped else checked.scope
    if failed := verdicts[Verdict.FAIL]:
        return Headline(Severity.ERROR, f"{failed:,} of {words.count(ran, 'test')} failed. {checked.title}", scope)
    if not ran:
        return Headline(_faults(findings)[0] or _PARTIAL, f"No test could be run. {checked.title}", scope)
    return Headline(checked.tone, f"{words.count(ran, 'test')} passed. {checked.title}", scope)


def compare_headline(result: CompareResult, after_fix: CompareResult | None = None) -> Headline:
    tone, _ = _faults(result.findings)
    sentences = list(map(words.compared_run, result.runs))
    if after_fix:
        sentences.append(f"With the layer that --fix wrote, it {words.agreement(after_fix)}.")
    title = words.agreement(result)
    causes = sum(bool(finding.confirmed_by) for finding in result.findings)
    title += "" if result.agrees else f": {words.count(causes, 'confirmed cause') if causes else 'no confirmed cause'}"
    tone = tone or (Severity.WARNING if not result.agrees else _PARTIAL if result.is_partial else "ok")
    return Headline(tone, title[0].upper() + title[1:], " ".join(sentences))


def _faults(findings: Sequence[Finding]) -> tuple[str, str]:
    """The gravest severity, if above a note, and the counts in words."""
    counts = Counter(finding.severity for finding in findings)
    faults = [severity for severity in (Severity.ERROR, Severity.WARNING) if counts[severity]]
    if not faults:
        return "", "No errors or warnings"
    return faults[0].value, " and ".join(words.count(counts[severity], severity.value) for severity in faults)

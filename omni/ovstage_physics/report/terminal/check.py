"""The outcome of `check`, for a terminal."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from rich.console import RenderableType

from ...checker.fix import FixOutcome
from ...model.check_result import CheckResult
from ...model.finding import Finding, Severity
from .. import words
from .text import finding_list, indented, text


def checked_file(file: Path, result: CheckResult, everything: bool) -> Iterator[RenderableType]:
    shown = _shown(found := result.findings, everything)
    yield from finding_list((finding for finding in shown if not finding.is_verdict), paths=result.paths)
    if verdicts := [finding for finding in shown if finding.is_verdict]:
        yield text(f"By SimReady's rules, edition {verdicts[0].edition}:", "bold")
        yield from finding_list(verdicts, paths=result.paths)
    hint = ""
    if fixable := sum(bool(finding.repair) for finding in shown):
        hint += f" --fix OUT.usda has a fix for {fixable:,} of them."
    if proposed := sum(bool(finding.has_sound_proposal and not finding.repair) for finding in shown):
        hint += f" --fix OUT.usda --proposals writes the confirmed change for {proposed:,}."
    yield text(f"{file}: {_tally(found, everything)}.{hint}", "bold")
    yield text(str(result.coverage))


def fix_summary(outcome: FixOutcome, everything: bool) -> Iterator[RenderableType]:
    fixed, remaining = _shown(outcome.fixed, everything), _shown(outcome.after.findings, everything)
    yield text("Fixed:" if fixed else "Nothing could be fixed automatically.", "bold green")
    for finding in fixed:
        others = f" and {len(finding.prims) - 1:,} more" if len(finding.prims) > 1 else ""
        yield indented(text(f"{finding.prim}{others} [{finding.id}]"))
    groups = {
        "Still there after its fix:": [finding for finding in remaining if finding.repair],
        "No automatic fix:": [finding for finding in remaining if not finding.repair],
    }
    for heading, group in groups.items():
        if group:
            yield text(heading, "bold")
            yield from finding_list(group, paths=outcome.after.paths)
    before, after = asdict(outcome.before.built), asdict(outcome.after.built)
    counts = (
        f"{kind} {before[kind]:,}{f' -> {count:,}' if count != before[kind] else ''}" for kind, count in after.items()
    )
    yield text(f"The engine built: {', '.join(counts)}.")
    yield text(f"Wrote {outcome.layer}, a layer over the input: {_tally(outcome.after.findings, everything)}.", "bold")
    yield text(str(outcome.after.coverage))


def _shown(found: list[Finding], everything: bool) -> list[Finding]:
    return [finding for finding in found if everything or finding.severity is not Severity.INFO]


def _tally(found: list[Finding], everything: bool) -> str:
    counts = Counter(finding.severity for finding in found)
    parts = [words.count(counts[severity], severity.value) for severity in (Severity.ERROR, Severity.WARNING)]
    if notes := counts[Severity.INFO]:
        parts.append(words.count(notes, "note") + ("" if everything else " (--all shows notes)"))
    return ", ".join(parts)

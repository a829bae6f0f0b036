"""The outcome of `check`, for a terminal."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from rich.console import RenderableType

from ...checker.fix import FixOutcome
from ...model.finding import Finding, Severity
from .. import words
from .text import finding_list, indented, text


def checked_file(file: Path, found: list[Finding], everything: bool) -> Iterator[RenderableType]:
    yield from finding_list(_shown(found, everything))
    fixable = sum(bool(each.repair) for each in _shown(found, everything))
    hint = f" --fix OUT.usda has a fix for {fixable:,} of them." if fixable else ""
    yield text(f"{file}: {_tally(found, everything)}.{hint}", "bold")


def fix_summary(outcome: FixOutcome, everything: bool) -> Iterator[RenderableType]:
    fixed, remaining = _shown(outcome.fixed, everything), _shown(outcome.after.findings, everything)
    yield text("Mended:" if fixed else "Nothing could be mended without a person's choice.", "bold green")
    for each in fixed:
        others = f" and {len(each.prims) - 1:,} more" if len(each.prims) > 1 else ""
        yield indented(text(f"{each.prim}{others} [{each.id}]"))
    groups = {
        "Still there after its fix:": [each for each in remaining if each.repair],
        "Needs a person's choice:": [each for each in remaining if not each.repair],
    }
    for heading, group in groups.items():
        if group:
            yield text(heading, "bold")
            yield from finding_list(group)
    before, after = asdict(outcome.before.built), asdict(outcome.after.built)
    counts = (
        f"{kind} {before[kind]:,}{f' -> {count:,}' if count != before[kind] else ''}" for kind, count in after.items()
    )
    yield text(f"The engine built: {', '.join(counts)}.")
    yield text(f"Wrote {outcome.layer}, a layer over the input: {_tally(outcome.after.findings, everything)}.", "bold")


def _shown(found: list[Finding], everything: bool) -> list[Finding]:
    return [each for each in found if everything or each.severity is not Severity.INFO]


def _tally(found: list[Finding], everything: bool) -> str:
    counts = Counter(each.severity for each in found)
    parts = [words.count(counts[each], each.value) for each in (Severity.ERROR, Severity.WARNING)]
    if notes := counts[Severity.INFO]:
        parts.append(words.count(notes, "note") + ("" if everything else " (--all shows notes)"))
    return ", ".join(parts)

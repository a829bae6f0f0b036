"""Rules for people: `explain` in a terminal, and the manual's list of findings."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ..diagnose.rule import Rule
from .terminal.text import SEVERITY_STYLES, grid, indented, text

_PREFACE = """# Findings

`ovstage-physics explain ID` prints any of these. A finding shows on a prim only while its condition holds there. The
severity given is the usual one: a case that does no harm is `info`. "Recorded as" names the rows of the list of
findings that comes with ovphysx.

This page is made from the rules, by `ovstage-physics explain --markdown > docs/findings.md`.
"""


def as_dict(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "severity": rule.severity.value,
        "title": rule.title,
        "cause": rule.cause,
        "remedy": rule.remedy,
        "at_fault": rule.at_fault,
        "versions": list(rule.versions),
        "can_affect_a_stage": rule.can_show,
        "recorded": [row.to_dict() for row in rule.recorded],
    }


def explanation(rule: Rule) -> Iterator[RenderableType]:
    yield Text.assemble(text(rule.id, "bold"), "  ", text(_severity(rule), SEVERITY_STYLES[rule.severity]))
    yield indented(text(f"{rule.title}\n"))
    yield indented(grid(((text(label, "dim"), text(content)) for label, content in _facts(rule)), 2))


def listing(rules: Iterable[Rule]) -> Iterator[RenderableType]:
    yield grid(((text(rule.id, "bold"), text(_severity(rule)), text(rule.title)) for rule in rules), 3)


def markdown(rules: Iterable[Rule]) -> str:
    sections = (
        f"## {rule.id}\n\n{rule.title}\n\n- **Severity:** {_severity(rule)}\n"
        + "".join(f"- **{label}:** {content.replace('<inst>', '&lt;inst&gt;')}\n" for label, content in _facts(rule))
        for rule in rules
    )
    return "\n".join([_PREFACE, *sections])


def _severity(rule: Rule) -> str:
    return rule.severity.value if rule.can_show else "never shown"


def _facts(rule: Rule) -> Iterator[tuple[str, str]]:
    yield "Cause", rule.cause
    yield "Remedy", rule.remedy
    if rule.blames_engine:
        yield "At fault", "The engine. The USD is valid."
    yield "Holds for", f"ovphysx {', '.join(rule.versions)}{', on rows written by hand' if rule.by_hand_only else ''}"
    components: dict[tuple[str, str], list[str]] = {}
    for row in rule.recorded:
        components.setdefault((row.kind, row.column), []).append(row.component)
    if components:
        listed = (f"{kind}, {column} of {', '.join(each)}" for (kind, column), each in components.items())
        yield "Recorded as", "; ".join(listed)

"""Rules as text: `explain` in a terminal, and the manual's list of findings."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ..lint.rule import Reads, Rule
from ..model.finding import AtFault
from ..rules.examples import examples
from .terminal.text import SEVERITY_STYLES, grid, indented, text

_DIFF_STYLES = {"-": "red", "+": "green"}
_PREFACE = """# Findings

`ovstage-physics explain ID` prints any of these. A finding shows on a prim only while its condition holds there. The
severity given is the usual one: a case that does no harm is `info`. "Recorded as" names the rows of the list of
findings that comes with ovphysx.

Most examples are a diff from a healthy stage to a faulty one, with the finding that the tests get for it. A `row`
was written straight into an ovstage, in centimetres.

This page is made from the rules, by `ovstage-physics explain --markdown > docs/findings.md`.
"""


def as_dict(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "severity": rule.severity.value,
        "title": rule.title,
        "cause": rule.cause,
        "remedy": rule.fix,
        "at_fault": rule.at_fault.value,
        "versions": list(rule.versions),
        "can_affect_a_stage": _can_show(rule),
        "recorded": [row.to_dict() for row in rule.recorded],
        "example": example._asdict() if (example := examples().get(rule.id)) else None,
    }


def explanation(rule: Rule) -> Iterator[RenderableType]:
    yield Text.assemble(text(rule.id, "bold"), "  ", text(_severity(rule), SEVERITY_STYLES[rule.severity]))
    yield indented(text(f"{rule.title}\n"))
    yield indented(grid(((text(label, "dim"), text(content)) for label, content in _facts(rule)), 2))
    if example := examples().get(rule.id):
        yield text("\nExample", "bold")
        for line in example.case.splitlines():
            yield text(f"  {line}", _DIFF_STYLES.get(line[:1], ""))
        if example.finding:
            yield indented(text(f"\n{example.finding}"))


def listing(rules: Iterable[Rule]) -> Iterator[RenderableType]:
    yield grid(((text(rule.id, "bold"), text(_severity(rule)), text(rule.title)) for rule in rules), 3)


def markdown(rules: Iterable[Rule]) -> str:
    """The manual's page: an index, then the rules of each subject."""
    by_subject: dict[str, list[Rule]] = {}
    for rule in sorted(rules, key=lambda rule: rule.subject):
        by_subject.setdefault(rule.subject, []).append(rule)
    index = "| Subject | Findings |\n| --- | --- |\n"
    sections = []
    for subject, members in by_subject.items():
        links = (f"[{rule.id}](#{rule.id.lower().replace('.', '')})" for rule in members)
        index += f"| {subject} | {', '.join(links)} |\n"
        sections += [f"## {subject}\n", *map(_section, members)]
    return "\n".join([_PREFACE, index, *sections])


def _section(rule: Rule) -> str:
    facts = (f"- **{label}:** {content.replace('<inst>', '&lt;inst&gt;')}\n" for label, content in _facts(rule))
    section = f"### {rule.id}\n\n{rule.title}\n\n- **Severity:** {_severity(rule)}\n{''.join(facts)}"
    if example := examples().get(rule.id):
        section += f"\n```diff\n{example.case}\n```\n"
        section += "".join(f"\n> {line}\n" for line in example.finding.splitlines()).replace("\n\n>", "\n>\n>")
    return section


def _severity(rule: Rule) -> str:
    return rule.severity.value if _can_show(rule) else "never shown"


def _can_show(rule: Rule) -> bool:
    """False for an entry of ovphysx's own list of findings that changes no simulation."""
    return rule.reads is not Reads.NOTHING or not rule.recorded


def _facts(rule: Rule) -> Iterator[tuple[str, str]]:
    yield "Cause", rule.cause
    yield "Fix", rule.fix
    if rule.at_fault is AtFault.ENGINE:
        yield "At fault", "The engine. The USD is valid."
    if rule.explained_by:
        yield "Left out where explained by", ", ".join(sorted(rule.explained_by))
    if rule.is_verdict:
        yield "Edition", rule.only_in or "both"
    yield "Holds for", f"ovphysx {', '.join(rule.versions)}{', on rows written by hand' if rule.by_hand_only else ''}"
    components: dict[tuple[str, str], list[str]] = {}
    for row in rule.recorded:
        components.setdefault((row.kind, row.column), []).append(row.component)
    if components:
        listed = (f"{kind}, {column} of {', '.join(each)}" for (kind, column), each in components.items())
        yield "Recorded as", "; ".join(listed)

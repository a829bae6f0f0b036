"""Folding the findings of clones into one, and putting findings in order."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..model.finding import Finding

_PARENT_PATH = re.compile(r"(?<![\w.])(?:/\w+)+(?=/\w)")


def fold(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for all the prims of which it says the same, the gravest first.

    Paths in messages count by their last name, since each clone names its own parts. The first prim's words are kept.
    """
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        groups.setdefault(_likeness(finding), []).append(finding)
    return gravest_first(map(_merged, groups.values()))


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.severity.rank, finding.prim, finding.id, finding.message))


def _likeness(finding: Finding) -> tuple[object, ...]:
    gist = _PARENT_PATH.sub("", finding.message) if "/" in finding.message else finding.message
    return finding.id, finding.severity, gist, finding.fix, finding.column, finding.recorded, bool(finding.repair)


def _merged(group: list[Finding]) -> Finding:
    group.sort(key=lambda finding: (finding.prim, finding.message))
    prims = sorted({path for finding in group for path in finding.prims})
    repair = dict.fromkeys(opinion for finding in group for opinion in finding.repair)
    proposal = dict.fromkeys(opinion for finding in group for opinion in finding.proposal)
    affected = tuple(dict.fromkeys(path for finding in group for path in finding.affected))
    return replace(group[0], prims=tuple(prims), repair=tuple(repair), proposal=tuple(proposal), affected=affected)

"""The findings of a stage, kept for each prim, so that an edit rechecks only what it touched."""

from collections.abc import Iterable
from dataclasses import replace

from ..contract.view import PrimView, StageView
from ..model import names
from ..model.finding import Finding, Severity
from ..model.paths import ROOT, in_prototype
from .registry import rules_for

_GRAVEST_FIRST = list(Severity)


def check(prim: PrimView) -> list[Finding]:
    found = [finding for rule in rules_for(prim) for finding in rule.findings(prim)]
    return sorted(found, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))


def fold(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for all the prims of which it says the same, the gravest first."""
    prims: dict[Finding, list[str]] = {}
    for finding in findings:
        prims.setdefault(replace(finding, prims=()), []).extend(finding.prims)
    folded = [replace(finding, prims=tuple(sorted(paths))) for finding, paths in prims.items()]
    return sorted(folded, key=lambda each: (_GRAVEST_FIRST.index(each.severity), each.prim, each.id, each.message))


class Ledger:
    def __init__(self) -> None:
        self._found: dict[str, list[Finding]] = {}
        self._edited: set[str] = {ROOT}

    def invalidate(self, paths: Iterable[str]) -> None:
        self._edited.update(paths)

    def findings(self, stage: StageView) -> list[Finding]:
        if ROOT in self._edited:
            self._found.clear()
        for path in {ROOT, *stage.rows} if ROOT in self._edited else self._affected(stage):
            self._found.pop(path, None)
            # A prototype is checked where it is instanced.
            if (path in stage.rows or path == ROOT) and not in_prototype(path) and (found := check(stage.prim(path))):
                self._found[path] = found
        self._edited.clear()
        return fold(finding for found in self._found.values() for finding in found)

    def _affected(self, stage: StageView) -> set[str]:
        """A rule may look at ancestors and at targets, and from a joint along the joints and bodies tied to it."""
        rows = stage.rows
        affected = self._edited | {path for root in self._edited for path in rows.tree.under(root)}
        pending = list(affected)
        while pending:
            path = pending.pop()
            row = rows.get(path)
            bodies = (*row.targets(names.BODY0), *row.targets(names.BODY1)) if row else ()
            fresh = {*bodies, *(referrer for referrer, _ in rows.referrers(path))} - affected
            affected |= fresh
            pending += fresh
        return affected

"""The findings of a stage, kept for each prim, so that an edit rechecks only what it touched."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..contract.view import PrimView, StageView
from ..model import names
from ..model.finding import Finding, Severity
from ..model.paths import ROOT, PathTree, in_prototype, lineage
from ..rules.invalid_values import value_invalid
from .registry import rules_for
from .rule import is_verdict
from .subject import Evidence

_GRAVEST_FIRST = list(Severity)
_PARENT_PATH = re.compile(r"(?<![\w.])(?:/\w+)+(?=/\w)")


def check(prim: PrimView) -> list[Finding]:
    """SimReady judges assets, and a simulation need not be one. Its verdicts have weight only in `check`."""
    found = [finding for rule in rules_for(prim) for finding in rule.findings(prim)]
    if invalid := {each.column for each in found if each.id == value_invalid.id}:  # others would only echo its NaN
        found = [each for each in found if each.id == value_invalid.id or each.column not in invalid]
    found = [replace(each, severity=Severity.INFO) if is_verdict(each) else each for each in found]
    return sorted(found, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))


def fold(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for all the prims of which it says the same, the gravest first.

    Paths in messages count by their last name, since each clone names its own parts. The first prim's words are kept.
    """
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for each in findings:
        gist = _PARENT_PATH.sub("", each.message) if "/" in each.message else each.message
        key = (each.id, each.severity, gist, each.fix, each.column, each.file, each.recorded, bool(each.repair))
        groups.setdefault(key, []).append(each)
    folded = map(_merged, groups.values())
    return sorted(folded, key=lambda each: (_GRAVEST_FIRST.index(each.severity), each.prim, each.id, each.message))


def _merged(group: list[Finding]) -> Finding:
    group.sort(key=lambda each: (each.prim, each.message))
    prims = sorted({path for each in group for path in each.prims})
    repair = dict.fromkeys(opinion for each in group for opinion in each.repair)
    return replace(group[0], prims=tuple(prims), repair=tuple(repair))


class Ledger:
    def __init__(self) -> None:
        self._found: dict[str, list[Finding]] = {}
        self._targets: dict[str, set[tuple[str, str]]] = {}  # as they were when the prim was last checked
        self._checked = PathTree()  # the keys of both
        self._edited: set[str] = {ROOT}
        self._folded: list[Finding] = []

    def invalidate(self, paths: Iterable[str]) -> None:
        self._edited.update(paths)

    def findings(self, stage: StageView) -> list[Finding]:
        if not self._edited:
            return list(self._folded)
        is_whole = ROOT in self._edited
        affected = self._under(stage, ROOT) if is_whole else self._affected(stage)
        # A prototype is checked where it is instanced.
        paths = [path for path in {ROOT, *affected} if not in_prototype(path)]
        if isinstance(stage, Evidence):
            stage.prefetch(None if is_whole else [path for path in paths if path in stage.rows and path != ROOT])
        with np.errstate(all="ignore"):  # a transform may hold anything
            for path in paths:
                self._recheck(stage.prim(path))
        self._edited.clear()
        self._folded = fold(finding for found in self._found.values() for finding in found)
        return list(self._folded)

    def _recheck(self, prim: PrimView) -> None:
        self._found.pop(prim.path, None)
        self._targets.pop(prim.path, None)
        if found := check(prim):
            self._found[prim.path] = found
        if targets := prim.row.relationships():
            self._targets[prim.path] = targets
        if prim.path != ROOT:
            (self._checked.add if found or targets else self._checked.discard)(prim.path)

    def _under(self, stage: StageView, root: str) -> set[str]:
        in_usd = stage.paths_under(root) if isinstance(stage, Evidence) else ()
        return {root, *stage.rows.tree.under(root), *self._checked.under(root), *in_usd}

    def _affected(self, stage: StageView) -> set[str]:
        """A rule may look up and down the hierarchy, along relationships, and through all that joints tie together."""
        rows = stage.rows
        edited = {path for root in self._edited for path in self._under(stage, root)}
        links = {
            link for path in edited for link in (*self._targets.get(path, ()), *stage.prim(path).row.relationships())
        }
        owners = (each for path in edited for each in lineage(path) if rows.has_schema(each, names.RIGID_BODY))
        affected = {*edited, *owners, *(target for target, column in links if column in names.JOINT_ENDS)}
        pending = list(affected)
        while pending:
            path = pending.pop()
            ends = (target for side in names.JOINT_ENDS for target in stage.prim(path).row.targets(side))
            bodies = [body.path for end in ends if (body := stage.prim(end).body)]
            fresh = {*bodies, *(referrer for referrer, _ in rows.referrers(path))} - affected
            affected |= fresh
            pending += fresh
        targets = (target.partition(".")[0] for target, _ in links)
        return {each for path in (*affected, *targets) for each in lineage(path)}

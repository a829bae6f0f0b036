"""Attaching each line of the engine's log to the finding that causes it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..contract.joint_columns import PRISMATIC
from ..contract.view import PrimView, StageView
from ..model.finding import Finding, Severity
from ..model.readback import LogLine
from .registry import Registry
from .rule import Reads

_PATH = re.compile(r"(?<![\w.])(?:/\w+)+")
_SOURCE_POSITION = re.compile(r",? FILE /.*", re.DOTALL)
_HARMLESS = re.compile(r"deprecated|adjusted the thickness|only in one collision group")
_LONGEST = 300
_MOST_LINES = 2  # for one finding: clones would repeat a line without end


class EngineLine(NamedTuple):
    """A line of the log, as a rule sees it."""

    text: str
    prims: tuple[str, ...]  # those that it names
    is_harmless: bool

    @property
    def shortened(self) -> str:
        return self.text if len(self.text) <= _LONGEST else f"{self.text[:_LONGEST]}…"


def with_log(findings: Iterable[Finding], log: Iterable[LogLine], stage: StageView, rules: Registry) -> list[Finding]:
    """The findings, each with its lines, and those of the rules that read the lines left over.

    Findings that a user has left out keep their lines, which would otherwise report them again in other words.
    """
    found = list(findings)
    causes = _Causes(found, rules)
    for text in dict.fromkeys(" ".join(_SOURCE_POSITION.sub("", line.text).split()) for line in log):
        line = _read(text, stage)
        index = causes.of(line)
        if index is None:
            for rule in rules.matching(Reads.LOG, stage):
                found += map(rule.finding, rule.check(line) or ())
        elif len(found[index].log) < _MOST_LINES:
            found[index] = replace(found[index], log=(*found[index].log, line.shortened))
    return found


class _Causes:
    """The findings that can be the cause of a line, by their place in the list."""

    def __init__(self, findings: list[Finding], rules: Registry) -> None:
        self._signs: dict[int, tuple[str, ...]] = {}
        self._by_prim: dict[str, list[int]] = {}
        for index, finding in enumerate(findings):
            rule = rules[finding.id]
            if finding.severity is Severity.INFO or rule.is_verdict:
                continue
            if rule.log_signs:
                self._signs[index] = rule.log_signs
            for path in finding.prims:
                self._by_prim.setdefault(path, []).append(index)

    def of(self, line: EngineLine) -> int | None:
        """The likeliest cause. A line may name no prim, or another than the one at fault, so signs count first."""
        nearby = [index for path in line.prims for index in self._by_prim.get(path, ())]
        signed = [index for index, signs in self._signs.items() if any(sign in line.text for sign in signs)]
        candidates = [index for index in nearby if index in signed] or signed
        if not candidates and not line.is_harmless:
            candidates = nearby
        return next(iter(candidates), None)


def _read(text: str, stage: StageView) -> EngineLine:
    prims = tuple(path for path in _PATH.findall(text) if path in stage.rows)
    is_false_snap = "disjointed" in text and bool(prims) and _cannot_snap(stage.prim(prims[0]))
    return EngineLine(text, prims, is_false_snap or bool(_HARMLESS.search(text)))


def _cannot_snap(joint: PrimView) -> bool:
    """The engine expects a snap of a slider that starts away from zero, and of a joint that is switched off."""
    return joint.type_name == PRISMATIC or joint.parsed("physics:jointEnabled") is False

"""Trying changes before they are offered."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TypeVar

from ..analysis.symptom import HALF_GONE, Kind, Symptom
from ..model.finding import Finding
from ..model.repair import Repair
from ..rollout.lab import Lab
from ..rollout.setups import Setup
from .search import Reading

Item = TypeVar("Item")
_OF_A_SWING = (Kind.OFF_TARGET, Kind.SWING)  # their size depends on the moment at which the run ends
_ALWAYS_WORSE = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING, Kind.STRETCH, Kind.SINKING, Kind.JITTER)


def harmful_among(items: Sequence[Item], harm_of: Callable[[Sequence[Item]], str | None]) -> dict[Item, str]:
    """The items to leave out, so that the rest together do no harm. One trial clears them all, where none does."""
    kept: list[Item] = []
    harms: dict[Item, str] = {}
    pending = [list(items)] if items else []
    while pending:
        group = pending.pop()
        if not (harm := harm_of([*kept, *group])):
            kept += group
        elif len(group) == 1:
            harms[group[0]] = harm
        else:
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return harms


def harm_of(repair: Repair, lab: Lab, watched: Collection[str], before: Reading, setup: Setup) -> str | None:
    """What gets worse with a change."""
    depth = lab.depth
    lab.change(repair)
    after = Reading.of(run := lab.run(), watched)
    worse = next((one for one in after.measures if _is_worse(one, before) and setup.counts(run, one)), None)
    lab.back_to(depth)
    return f"at {worse.prim}: {worse.account}" if worse else None


def without_harmful_repairs(findings: Sequence[Finding], harm: Callable[[Repair], str | None]) -> list[Finding]:
    """The findings, less each repair that makes the motion worse."""
    repairs = list(dict.fromkeys(finding.repair for finding in findings if finding.repair))
    harms = harmful_among(repairs, lambda tried: harm(tuple(opinion for repair in tried for opinion in repair)))
    return [_withdrawn(one, harms[one.repair]) if one.repair in harms else one for one in findings]


def _is_worse(symptom: Symptom, before: Reading) -> bool:
    """A drive that a repair brings to life may fall short of its target, and still do better than none."""
    if not symptom.is_present or (symptom.may_be_meant and symptom.kind is not Kind.SLIP):
        return False
    if earlier := before.like(symptom):
        return earlier.size < HALF_GONE * (1 if symptom.kind in _OF_A_SWING else symptom.size)
    return symptom.kind in _ALWAYS_WORSE


def _withdrawn(finding: Finding, harm: str) -> Finding:
    fix = f"{finding.fix} `--fix` does not do it, because that was tried, with this result {harm}"
    return replace(finding, repair=(), fix=fix)

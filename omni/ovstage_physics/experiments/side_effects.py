"""Trying the audit's repairs before they are offered."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..model.finding import Finding, Severity
from ..motion.symptom import HALF_GONE, Kind, Symptom
from .lab import Lab
from .search import Reading

_ALWAYS_WORSE = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING, Kind.STRETCH, Kind.SINKING, Kind.JITTER)


def without_harmful_repairs(
    lab: Lab, watched: Collection[str], before: Reading, findings: Sequence[Finding]
) -> list[Finding]:
    """The findings, less each repair that makes the motion worse. One run clears them all, where none does."""

    def harm_of(tried: Sequence[Finding]) -> Symptom | None:
        depth = lab.depth
        lab.change(tuple(opinion for finding in tried for opinion in finding.repair))
        after = Reading.of(lab.run(), watched)
        lab.back_to(depth)
        return next((symptom for symptom in after.measures if _is_worse(symptom, before)), None)

    offered = [finding for finding in findings if finding.repair and finding.severity is not Severity.INFO]
    if not offered or not (harm := harm_of(offered)):
        return list(findings)
    harms = {finding: harm_of([finding]) if len(offered) > 1 else harm for finding in offered}
    return [_withdrawn(finding, own) if (own := harms.get(finding)) else finding for finding in findings]


def _is_worse(symptom: Symptom, before: Reading) -> bool:
    """A drive that a repair brings to life may fall short of its target, and still do better than none."""
    if not symptom.is_present or symptom.may_be_meant:
        return False
    if earlier := before.like(symptom):
        return earlier.size < HALF_GONE
    return symptom.kind in _ALWAYS_WORSE


def _withdrawn(finding: Finding, harm: Symptom) -> Finding:
    fix = (
        f"{finding.fix} `--fix` does not do it, because that was tried, with this result at {harm.prim}: {harm.account}"
    )
    return replace(finding, repair=(), fix=fix)

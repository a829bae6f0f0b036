"""The suspects for a symptom: the audit's findings that bear on it, and those that the rules give."""

from collections.abc import Iterable
from typing import NamedTuple

from ..analysis.case import Case, Change, Suspect
from ..analysis.symptom import Kind
from ..lint.rule import Hit, Reads, Rule
from ..lint.wording import described
from ..mechanics.fixtures import is_fixture
from ..model import names
from ..model.finding import Finding, Severity
from ..model.paths import ROOT, lineage
from ..rules import RULES
from .casebook import UNEXPLAINED

# The weights of the audit's findings. A note ranks below a rule's suspect that the run plainly points at.
_OF_A_KNOWN_CAUSE, _OF_A_WARNING, _OF_A_NOTE = 3.0, 2.0, 0.82
_ALSO_REPORTED_AS = {
    Kind.BLOW_UP: ("trial-nan", "trial-explosion"),
    Kind.FLING: ("trial-explosion",),
    Kind.FALL_THROUGH: ("trial-fell-through",),
    Kind.SLIP: ("drive-target-beyond-limit",),
}


class Lineup(NamedTuple):
    """Plain data, which outlives the case."""

    sources: dict[Suspect, Rule | Finding]
    is_reported: bool  # a finding of the audit already accounts for the symptom


def lineup_for(case: Case, audit: Iterable[Finding]) -> Lineup:
    near = _bearing_on(case)
    bearing = [finding for finding in audit if not finding.is_verdict and not near.isdisjoint(finding.prims)]
    untried = [finding for finding in bearing if not finding.confirmed_by]
    serious = [finding for finding in untried if finding.severity is not Severity.INFO]
    known = [finding for finding in serious if finding.id in UNEXPLAINED.explained_by]
    sources: dict[Suspect, Rule | Finding] = {}
    for finding in untried:
        if repair := finding.proposal or (finding.repair if finding in serious else ()):
            weight = _OF_A_KNOWN_CAUSE if finding in known else _OF_A_WARNING if finding in serious else _OF_A_NOTE
            sources[Suspect(Hit("", finding.column), [Change(described(repair), repair)], weight=weight)] = finding
    # Beside a known cause that cannot be tried, a change that hides the symptom would be blamed in its place.
    if case.kind is Kind.OVERLAP or all(finding.repair or finding.proposal for finding in known):
        for rule in RULES.matching(Reads.SYMPTOM, case.run.stage, frozenset({case.kind})):
            suspects = (suspect for suspect in rule.check(case) or () if not is_fixture(suspect.hit.prims[0]))
            sources |= dict.fromkeys(suspects, rule)
    is_echoed = any(finding.id in _ALSO_REPORTED_AS.get(case.kind, ()) for finding in serious)
    return Lineup(sources, bool(known) or is_echoed)


def _bearing_on(case: Case) -> set[str | None]:
    """The prims at which a finding may be about what misbehaves."""
    rows, joints = case.run.stage.rows, [axis.joint for axis in case.axes]
    parts = [*joints, *(part for body in case.bodies for part in (body, *body.colliders, *body.joints))]
    near = {ROOT, case.run.scene, case.symptom.part, case.mechanism.base.path}
    near.update(body.path for mount in case.mechanism.mounts for body in mount.joined_bodies)
    near.update(above for part in parts for above in lineage(part.path))
    near.update(coupled for joint in joints for coupled, _ in rows.referrers(joint.path))
    if case.axis is None:
        near.update(path for mechanism in case.mechanisms for path in mechanism.paths)
    if case.kind is Kind.FALL_THROUGH:
        near.update(rows.of_type(names.COLLISION_GROUP))
    return near

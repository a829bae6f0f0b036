"""The suspects for a symptom: the static findings that may concern it, and those from the rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..analysis.symptom import Kind
from ..contract.scene import simulated_scenes
from ..lint.rule import Hit, Reads, Rule
from ..lint.wording import described
from ..mechanics.fixtures import is_fixture
from ..model import names
from ..model.finding import Finding, Severity
from ..model.paths import ROOT, lineage
from ..model.scenario import Change
from ..rules import RULES
from ..rules.causes.case import Case, Suspect
from .search import STANDS_OUT

UNEXPLAINED = RULES["motion-unexplained"]
_ALSO_REPORTED_AS = {
    Kind.BLOW_UP: ("trial-nan", "trial-explosion"),
    Kind.FLING: ("trial-explosion",),
    Kind.FALL_THROUGH: ("trial-fell-through",),
    Kind.SLIP: ("drive-target-beyond-limit",),
    Kind.WHIP: ("command-wraps",),
}


class Suspects(NamedTuple):
    """The suspects as plain data, with no reference to the case."""

    sources: dict[Suspect, Rule | Finding]
    is_reported: bool  # a finding of the audit already accounts for the symptom


def suspects_for(case: Case, audit: Sequence[Finding], of_commands: Mapping[Finding, Change]) -> Suspects:
    near = _bearing_on(case)
    bearing = [
        finding
        for finding in audit
        if not finding.is_verdict and not finding.confirmed_by and not near.isdisjoint(finding.prims)
    ]
    serious = [finding for finding in bearing if finding.severity is not Severity.INFO]
    known = [finding for finding in serious if finding.id in UNEXPLAINED.explained_by]
    sources: dict[Suspect, Rule | Finding] = {}
    for finding in bearing:
        repair = finding.proposal or (finding.repair if finding in serious else ())
        if change := of_commands.get(finding) or (Change(described(repair, case.stage), repair) if repair else None):
            hit, is_serious = Hit("", finding.column, prims=finding.prims), finding in serious
            is_known = finding in known or finding in of_commands
            sources[
                Suspect(
                    hit,
                    [change],
                    share=0,
                    is_seen=is_serious,
                    oddness=float(is_known or not is_serious),
                    is_defect=is_serious,
                )
            ] = finding
    # Beside a known cause that cannot be tried, a change that merely overpowers it would be blamed in its place.
    is_accounted_for = case.kind is not Kind.OVERLAP and any(
        not (finding.repair or finding.proposal) and (not case.axis or _is_on_its_chain(case, finding))
        for finding in known
        if not case.log or case.symptom.prim in finding.prims
    )
    for rule, suspect in _rule_suspects(case):
        if not is_accounted_for or (not suspect.hides and (suspect.is_seen or suspect.oddness >= STANDS_OUT)):
            sources[suspect] = RULES[suspect.rule] if suspect.rule else rule
    is_echoed = any(finding.id in _ALSO_REPORTED_AS.get(case.kind, ()) for finding in serious)
    return Suspects(sources, is_echoed or any(not case.log or case.symptom.prim in finding.prims for finding in known))


def _rule_suspects(case: Case) -> Iterator[tuple[Rule, Suspect]]:
    for rule in RULES.matching(Reads.SYMPTOM, case.stage, frozenset({case.kind})):
        for suspect in rule.check(case) or ():
            if suspect.changes and (prims := tuple(path for path in suspect.hit.prims if not is_fixture(path))):
                yield rule, replace(suspect, hit=replace(suspect.hit, prims=prims))


def _is_on_its_chain(case: Case, finding: Finding) -> bool:
    """Whether it is on a joint of the mechanism, or on the stage. One on a collider need not be why a joint sags."""
    return any(prim == ROOT or case.stage.graph.is_joint(prim) or not case.prim(prim).body for prim in finding.prims)


def _bearing_on(case: Case) -> set[str]:
    """The prims whose findings may concern the symptom."""
    stage, joints = case.stage, [signals.axis.joint for signals in case.axes]
    bodies = [case.prim(body.path) for body in case.bodies]
    if case.axis is None or case.log:
        bodies = [case.prim(body.path) for mechanism in case.mechanisms for body in mechanism.bodies]
    parts = [*joints, *(part.path for body in bodies for part in (body, *body.colliders, *body.joints))]
    near = {ROOT, *simulated_scenes(stage.rows), case.symptom.part, case.mechanism.base.path}
    near.update(end for mount in case.mechanism.mounts for end in mount.ends)
    near.update(above for part in parts for above in lineage(part))
    near.update(coupled for joint in joints for coupled, _ in stage.rows.referrers(joint))
    if case.kind in (Kind.FALL_THROUGH, Kind.PASS_THROUGH):
        near.update(stage.rows.of_type(names.COLLISION_GROUP))
    return near

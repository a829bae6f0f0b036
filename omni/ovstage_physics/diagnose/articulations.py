"""Articulations, their couplings and their tendons: what was asked for, against what was built."""

from collections.abc import Iterator

from ..contract import joints
from ..contract.joint_columns import REVOLUTE
from ..contract.joints import can_articulate
from ..model import names
from ..model.finding import Severity
from ..model.paths import lineage, parent_of
from ..model.readback import Made
from .rule import Hit
from .subject import Subject, usd_rule

_MIMIC = "PhysxMimicJointAPI"
_TENDONS = {"PhysxTendonAxisRootAPI": Made.FIXED_TENDON, "PhysxTendonAttachmentRootAPI": Made.SPATIAL_TENDON}
_LOOSE = "its bodies are simulated one by one, with no joint state, mimic joints or tendons"


def bodies_of(joint: Subject) -> list[Subject]:
    return [joint.stage.prim(body.path) for side in names.JOINT_ENDS if (body := joints.body_of(joint, side))]


def assembly(start: Subject) -> list[Subject]:
    """The bodies that an articulation would take, from a body or a joint."""
    pending = bodies_of(start) if start.type_name in names.JOINT_TYPES else [start]
    found = {body.path: body for body in pending}
    while pending:
        for joint in filter(can_articulate, pending.pop().joints):
            fresh = {body.path: body for body in bodies_of(joint) if body.path not in found}
            found |= fresh
            pending += fresh.values()
    return list(found.values())


def lost_articulation(start: Subject) -> bool:
    """Whether a root at, above or beside the assembly came to nothing. That is then the cause of what follows."""
    stage, bodies = start.stage, assembly(start)
    if any(body.was_made(Made.LINK) for body in bodies):
        return False
    near = {path for each in (start, *bodies) for path in lineage(each.path)}
    near |= {joint.path for body in bodies for joint in body.joints}
    near |= {path for parent in {parent_of(body.path) for body in bodies} for path in stage.rows.tree.children(parent)}
    roots = (stage.prim(path) for path in near if stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    return any(_is_enabled(root) and not root.was_made(Made.ARTICULATION) for root in roots)


@usd_rule(
    "articulation-link-kinematic",
    Severity.ERROR,
    on=[names.RIGID_BODY],
    remedy="Clear physics:kinematicEnabled, and hold the link with a fixed joint to the world.",
)
def articulation_link_kinematic(prim: Subject) -> Iterator[Hit]:
    """A kinematic body keeps its articulation from being built.

    PhysX has no kinematic links. ovphysx builds loose bodies and plain joints instead.
    """
    if _is_kinematic_link(prim) and any(_is_enabled(root) for root in _roots_over(prim)) and lost_articulation(prim):
        yield Hit(f"No articulation is built, because this link is kinematic: {_LOOSE}.", "physics:kinematicEnabled")


@usd_rule(
    "articulation-not-built",
    Severity.ERROR,
    on=[names.ARTICULATION_ROOT],
    remedy=f"Put {names.ARTICULATION_ROOT} on the base link, on the joint that fixes it, or on a prim above all links.",
)
def articulation_not_built(prim: Subject) -> Iterator[Hit]:
    """An articulation root gives no articulation.

    There is no jointed body at or below it, or its links already belong to another root, or the engine refused it.
    """
    if not prim.has_row or prim.was_made(Made.ARTICULATION) or not _is_enabled(prim) or prim.is_stencil:
        return
    if any(names.ARTICULATION_ROOT in each.schemas for each in prim.ancestors()) or prim.is_adrift:
        return  # articulation-root-nested, value-invalid
    below = [prim.stage.prim(path) for path in prim.stage.rows.tree.under(prim.path)]
    starts = [each for each in below if names.RIGID_BODY in each.schemas or each.type_name in names.JOINT_TYPES]
    bodies: dict[str, Subject] = {}
    for start in starts:
        if start.path not in bodies and not any(body.path in bodies for body in bodies_of(start)):
            bodies |= {body.path: body for body in assembly(start)}
    if not starts:
        yield Hit("No articulation is built, because there is no body or joint at or below this root.", names.SCHEMAS)
    elif any(body.was_made(Made.LINK) for body in bodies.values()):
        message = "This root gives no articulation of its own, because its links belong to another root."
        yield Hit(message, names.SCHEMAS, Severity.WARNING, "Keep one root for each articulation.")
    elif any(map(_is_kinematic_link, bodies.values())):
        return  # articulation-link-kinematic
    elif not any(can_articulate(joint) for body in bodies.values() for joint in body.joints):
        message = "No articulation is built, because no joint that one could take holds the bodies below this root."
        yield Hit(message, names.SCHEMAS, Severity.WARNING)
    else:
        yield Hit(f"ovphysx built no articulation for this root: {_LOOSE}.", names.SCHEMAS)


@usd_rule(
    "mimic-not-built",
    Severity.WARNING,
    on=[_MIMIC],
    remedy="Put both joints in one articulation, give each finite limits, and set the referenceJoint.",
)
def mimic_not_built(prim: Subject) -> Iterator[Hit]:
    """A mimic joint does not follow its reference.

    ovphysx couples only joints of one articulation, and revolute joints only if they have limits.
    """
    for axis in ("rotX", "rotY", "rotZ") if prim.was_made(Made.JOINT | Made.LINK_JOINT) else ():
        if f"{_MIMIC}:{axis}" not in prim.schemas:
            continue
        column = f"physxMimicJoint:{axis}:referenceJoint"
        reference = prim.stage.prim(target) if (target := prim.first_target(column)) else None
        lead = "The joint does not follow its reference, because"
        if not prim.was_made(Made.LINK_JOINT):
            if not lost_articulation(prim):
                yield Hit(f"{lead} it is not in an articulation.", column)
        elif reference is None:
            yield Hit(f"{lead} {column} is not set.", column, fix="Name the joint that it should follow.")
        elif prim.type_name == REVOLUTE and not joints.limits(prim)["angular"].active:
            fix = "Author physics:lowerLimit and physics:upperLimit, as wide as the motion needs."
            yield Hit(f"{lead} a revolute mimic joint needs finite limits, and it has none.", joints.BOUNDS[0], fix=fix)
        elif reference.type_name == REVOLUTE and not joints.limits(reference)["angular"].active:
            fix = "Author physics:lowerLimit and physics:upperLimit on that joint, as wide as the motion needs."
            yield Hit(f"{lead} {reference.path} is revolute, and so needs finite limits too.", column, fix=fix)
        elif reference.was_made(Made.JOINT):
            yield Hit(f"{lead} {reference.path} is not in the articulation.", column)


@usd_rule(
    "tendon-not-built",
    Severity.ERROR,
    on=_TENDONS,
    remedy="Keep the whole tendon in one articulation, with one instance name and an unbroken chain from its root.",
)
def tendon_not_built(prim: Subject) -> Iterator[Hit]:
    """A tendon's root gives no tendon.

    Tendons exist only in articulations.
    """
    for api, made in _TENDONS.items():
        if api in prim.schemas and not prim.was_made(made) and not prim.is_stencil and not lost_articulation(prim):
            cause = "" if prim.was_made(Made.LINK | Made.LINK_JOINT) else ", because it is not in an articulation"
            yield Hit(f"ovphysx built no tendon for this {api}{cause}.", names.SCHEMAS)


def _is_enabled(root: Subject) -> bool:
    return bool(root.parsed("physxArticulation:articulationEnabled"))


def _is_kinematic_link(body: Subject) -> bool:
    if not body.parsed("physics:kinematicEnabled"):
        return False
    return names.ARTICULATION_ROOT in body.schemas or any(map(can_articulate, body.joints))


def _roots_over(link: Subject) -> Iterator[Subject]:
    bodies = assembly(link)
    members = (*bodies, *(joint for body in bodies for joint in body.joints))
    above = {each.path: each for member in members for each in (member, *member.ancestors())}
    return (each for each in above.values() if names.ARTICULATION_ROOT in each.schemas)

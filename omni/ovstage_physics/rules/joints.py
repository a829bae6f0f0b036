"""Joints and their frames."""

import math
from collections.abc import Iterator

import numpy as np

from ..contract import joints
from ..contract.joint_columns import D6, DRIVE, PRISMATIC, REVOLUTE, SPHERICAL
from ..contract.joints import can_articulate
from ..lint.assemblies import axis_of, lost_articulation
from ..lint.build_failures import LOOK_CLOSER, hit_with_cause, is_lost, is_lost_body
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, declared, recorded_as, rule
from ..lint.wording import quantity
from ..model import names
from ..model.finding import Severity
from ..model.readback import BuiltKind

_BODY_ENABLED = "physics:rigidBodyEnabled"
_FIXED = "PhysicsFixedJoint"
_LARGEST_GAP, _LARGEST_TWIST = 0.005, 3.0  # metres and degrees that a joint may be out before it shows
_AXES = "XYZ"


@rule(
    "joint-not-built",
    Severity.ERROR,
    reads=Reads.USD,
    explained_by=["body-not-built", "target-missing", "held-back", "articulation-link-kinematic"],
    log_signs=["closed articulation", "no bodies defined at body0 and body1"],
    on=[D6],
    fix=LOOK_CLOSER,
)
def joint_not_built(prim: PrimContext) -> Iterator[Hit]:
    """A joint is not built.

    It closes a loop in an articulation, or joins nothing that can move, or the engine dropped it for another reason.
    The joint that holds an articulation's base becomes no object, and if it is a fixed joint nothing is lost.
    """
    if not is_lost(prim, BuiltKind.JOINT | BuiltKind.LINK_JOINT) or not prim.parsed("physics:jointEnabled"):
        return
    targets = [target for side in names.JOINT_ENDS for target in prim.row.targets(side)]
    bodies = prim.joined_bodies
    links = [body for body in bodies if body.is_built_as(BuiltKind.LINK)]
    lead = "The joint does nothing"
    if not all(target in prim.stage.rows for target in targets):
        yield Hit(f"{lead}: it names a prim that the engine lacks.", explained_at=[prim.path])
    elif lost := [body.path for body in bodies if is_lost_body(body)]:
        yield Hit(f"{lead}: {lost[0]} is not simulated.", explained_at=lost)
    elif len({body.path for body in bodies}) < len(bodies):
        yield Hit(f"{lead}: both its ends are on one body.", names.BODY1, fix="Point one end at another body.")
    elif not any(body.is_dynamic for body in bodies) and targets:
        yield Hit(
            f"{lead}: neither end is a dynamic body.",
            names.BODY1,
            severity=Severity.WARNING,
            fix=f"Name a body that has {names.RIGID_BODY} and is not kinematic.",
            explained_at=lost_articulation(prim),
        )
    elif len(links) == 2 and can_articulate(prim):
        fix = (
            "Merge joints between one pair of bodies into a D6 joint. "
            f"To close a true loop, set {names.EXCLUDED_FROM_ARTICULATION}."
        )
        yield Hit(
            f"{lead}: it closes a loop, and an articulation must be a tree.", names.EXCLUDED_FROM_ARTICULATION, fix=fix
        )
    elif len(links) == 1 and can_articulate(prim) and sum(body.is_dynamic for body in bodies) == 1:
        if off := next((body for body in bodies if not body.parsed(_BODY_ENABLED)), None):
            message = f"{prim.path} welds the articulation to the world, because this body is disabled."
            yield Hit(message, _BODY_ENABLED, prims=(off.path,), fix="Enable the body, or remove the joint too.")
        elif _is_bare(prim):
            message = "The joint welds the articulation's base to the world, though it locks no axis."
            yield Hit(message, severity=Severity.INFO, fix=f"If that is meant, make it a {_FIXED}.")
        elif not _is_rigid(prim):
            fix = "Fix a base link to the world, and hang this joint from that link."
            yield Hit("The joint does not move: an articulation's joint to the world welds its base.", fix=fix)
    else:
        yield hit_with_cause(prim, lead, "ovphysx did not build it")


@rule(
    "joint-snaps",
    Severity.WARNING,
    reads=Reads.USD,
    log_signs=["disjointed body transforms"],
    on=[D6],
    fix="Set localPos0, localRot0, localPos1 and localRot1 so that the two frames meet, or move the bodies.",
)
def joint_snaps(prim: PrimContext) -> Iterator[Hit]:
    """A joint's two frames do not meet, so its bodies jump when the simulation starts.

    An articulation puts its links in place as it is built, and logs nothing. A plain joint pulls in the first step.
    """
    slides, turns = _constraints(prim)
    if not (slides or turns) or not prim.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT) or prim.is_stencil:
        return
    ends = [prim.first_target(side) for side in names.JOINT_ENDS]
    if not all(end is None or end in prim.stage.rows for end in ends) or not prim.parsed("physics:jointEnabled"):
        return
    first, second = prim.stage.graph.joint_frames(prim.path)
    with np.errstate(all="ignore"):
        offset = first[:3, :3] @ (second[3, :3] - first[3, :3])
        gap = math.hypot(*(max(low - offset[axis], offset[axis] - high, 0) for axis, (low, high) in slides.items()))
        alignments = (first[:3, :3] * second[:3, :3]).sum(axis=1)
    twist = math.degrees(math.acos(max(-1.0, min(1.0, *alignments[turns])))) if turns else 0.0
    when = "as it is built (step 0)" if prim.is_built_as(BuiltKind.LINK_JOINT) else "from step 1"
    if gap * prim.units.meters_per_unit > _LARGEST_GAP:
        apart = quantity(gap, "length", prim.units)
        yield Hit(
            f"The joint snaps together {when}: its frames are {apart} further apart than it allows.",
            "physics:localPos0",
        )
    elif twist > _LARGEST_TWIST:
        yield Hit(f"The joint snaps round {when}: its frames are misaligned by {twist:.0f} deg.", "physics:localRot0")


@rule(
    "joints-stacked",
    Severity.WARNING,
    reads=Reads.USD,
    on=[REVOLUTE, PRISMATIC],
    fix="Put a light link between each two of them, or use one D6 joint that leaves those axes free.",
)
def joints_stacked(prim: PrimContext) -> Iterator[Hit]:
    """Several joints between the same two bodies weld them.

    In MuJoCo their degrees of freedom add up. In PhysX each locks every axis but its own, and so locks the others.
    """
    if not _is_plain_axis(prim) or not (bodies := prim.joined_bodies):
        return
    ends = {body.path for body in bodies}
    fewest = min((body.joints for body in bodies), key=len)
    stack = [joint for joint in fewest if _is_plain_axis(joint) and {body.path for body in joint.joined_bodies} == ends]
    if not all(_moves_alike(prim, other) for other in stack if other is not prim):
        other_end = "its two bodies" if len(ends) == 2 else "its body and the world"
        yield Hit(f"The joint does not move: {len(stack)} joints join {other_end}, and each locks the others' axes.")


declared(
    "joint-frame-default-flipped",
    Severity.INFO,
    "A joint's frames start as a half turn about X, and are then always overwritten.",
    "The parser's record of a joint is made with the quaternion (1, 0, 0, 0). Every joint replaces it, with the "
    "identity if the column is absent.",
    fix="Nothing to do.",
    subject=__doc__,
    recorded=recorded_as("fragile", names.JOINT_TYPES, "physics:localRot0"),
)


declared(
    "break-force-spelling",
    Severity.INFO,
    "An unbreakable joint is FLT_MAX to one parser and inf to the other.",
    "Both reach PhysX as FLT_MAX, for the force and for the torque.",
    fix="Nothing to do.",
    subject=__doc__,
    recorded=recorded_as("note", names.JOINT_TYPES, "physics:breakForce"),
)


declared(
    "distance-spring-flag-unused",
    Severity.INFO,
    "The parser notes whether any distance joint has a spring, and never uses the answer.",
    "It asks each prim instead, with the same result.",
    fix="Nothing to do.",
    subject=__doc__,
    recorded=recorded_as("note", "PhysxPhysicsDistanceJointAPI", "physxPhysicsDistanceJoint:springEnabled"),
)


def _is_plain_axis(joint: PrimContext) -> bool:
    is_plain = joint.type_name in (REVOLUTE, PRISMATIC) and joint.is_built_as(BuiltKind.JOINT)
    return is_plain and bool(joint.parsed("physics:jointEnabled"))


def _moves_alike(joint: PrimContext, other: PrimContext) -> bool:
    """As the two hinges of a door do."""
    first, second = (axis_of(each)[1] for each in (joint, other))
    return joint.type_name == other.type_name and abs(float(first @ second)) > math.cos(math.radians(_LARGEST_TWIST))


def _is_bare(joint: PrimContext) -> bool:
    """Whether it says nothing of how it should move. Older assets fix their base with such a joint."""
    return joint.type_name == D6 and not joints.limits(joint) and not joint.instances(DRIVE)


def _is_rigid(joint: PrimContext) -> bool:
    locked = [limit for limit in joints.limits(joint).values() if limit.active and limit.values[0] >= limit.values[1]]
    return joint.type_name == _FIXED or len(locked) >= (6 if joint.type_name == D6 else 1)


def _constraints(joint: PrimContext) -> tuple[dict[int, tuple[float, float]], list[int]]:
    """How far apart the frames may be along each axis, and the axes that must point the same way."""
    every, limits = [0, 1, 2], joints.limits(joint)
    meeting = dict.fromkeys(every, (0.0, 0.0))
    if joint.type_name == D6:
        locked = {axis for axis, limit in limits.items() if limit.values[0] > limit.values[1]}
        names_of = {index: f"trans{_AXES[index]}" for index in every}
        slides = {
            index: (0, 0) if axis in locked else limits[axis].values
            for index, axis in names_of.items()
            if axis in limits
        }
        return slides, [
            index for index in every if all(f"rot{_AXES[other]}" in locked for other in every if other != index)
        ]
    if joint.type_name in (REVOLUTE, PRISMATIC):
        own = _AXES.index(joint.parsed("physics:axis"))
        return (meeting, [own]) if joint.type_name == REVOLUTE else (meeting | {own: _travel(limits["linear"])}, every)
    return {"PhysicsFixedJoint": (meeting, every), SPHERICAL: (meeting, [])}.get(joint.type_name, ({}, []))


def _travel(limit: joints.Limit) -> tuple[float, float]:
    """How far a slider may go. Limits in the wrong order have a finding of their own."""
    return limit.values if limit.values[0] <= limit.values[1] else (-math.inf, math.inf)

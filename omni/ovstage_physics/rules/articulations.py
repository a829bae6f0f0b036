"""Articulations."""

import math
from collections.abc import Iterator

from pxr import UsdGeom

from ..contract.effective import inert
from ..contract.joint_columns import D6, DRIVE
from ..contract.joints import can_articulate, limits
from ..contract.view import PrimView
from ..lint import mjcf
from ..lint.assemblies import assembly, is_enabled_root, lost_articulation
from ..lint.contexts import PrimContext
from ..lint.repairs import editable, root_moved, with_value
from ..lint.rule import Hit, Reads, alike, recorded_as, rule
from ..lint.wording import listed, with_unit
from ..model import names
from ..model.cells import FLT_MAX
from ..model.finding import AtFault, Severity
from ..model.joint_graph import ends_of
from ..model.paths import lineage, parent_of
from ..model.readback import BuiltKind
from ..model.repair import Repair
from ..usd.urdf import urdf_effort

_SLEEP, _STABILIZATION = "physxArticulation:sleepThreshold", "physxArticulation:stabilizationThreshold"
_ONE_ROOT = "Keep one root for each articulation."
_NOT_KINEMATIC = "Clear physics:kinematicEnabled, and hold the link with a fixed joint to the world."
_LOOSE = "its bodies are simulated one by one, with no joint state, mimic joints or tendons"


@rule(
    "articulation-not-built",
    Severity.ERROR,
    reads=Reads.USD,
    explained_by=["articulation-root-nested", "articulation-link-kinematic", "value-invalid", "body-not-built"],
    log_signs=["part of an articulation"],
    on=[names.ARTICULATION_ROOT],
    fix=f"Put {names.ARTICULATION_ROOT} on the base link, on the joint that fixes it, or on a prim above all links.",
)
def articulation_not_built(prim: PrimContext) -> Iterator[Hit]:
    """No articulation is built for an articulation root.

    There is no jointed body at or below it, or its links already belong to another root, or the engine refused it.
    """
    if not prim.has_row or prim.is_built_as(BuiltKind.ARTICULATION) or not is_enabled_root(prim) or prim.is_stencil:
        return
    if prim.is_adrift:
        message = "No articulation is built, because a transform at or above this root is invalid."
        yield Hit(message, names.XFORM, explained_at=list(lineage(prim.path)))
        return
    is_nested = prim.stage.graph.nearest(parent_of(prim.path), names.ARTICULATION_ROOT) is not None
    below = [prim.stage.prim(path) for path in prim.stage.rows.tree.under(prim.path)]
    starts = [member for member in below if names.RIGID_BODY in member.schemas or member.type_name in names.JOINT_TYPES]
    bodies: dict[str, PrimContext] = {}
    for start in starts:
        if start.path not in bodies and not any(body.path in bodies for body in start.joined_bodies):
            bodies |= {body.path: body for body in assembly(start)}
    if is_nested:
        message = "This root gives no articulation, because it is inside another root."
        yield Hit(message, names.SCHEMAS, severity=Severity.WARNING, fix=_ONE_ROOT, explained_at=[prim.path])
    elif not starts:
        yield Hit("No articulation is built, because there is no body or joint at or below this root.", names.SCHEMAS)
    elif any(body.is_built_as(BuiltKind.LINK) for body in bodies.values()):
        message = "This root gives no articulation of its own, because its links belong to another root."
        yield Hit(message, names.SCHEMAS, severity=Severity.WARNING, fix=_ONE_ROOT)
    elif kinematic := [body.path for body in bodies.values() if _is_kinematic_link(body)]:
        message = f"No articulation is built, because {kinematic[0]} is kinematic: {_LOOSE}."
        yield Hit(message, names.SCHEMAS, fix=_NOT_KINEMATIC, explained_at=kinematic)
    elif not any(can_articulate(joint) for body in bodies.values() for joint in body.joints):
        message = "No articulation is built, because no supported joint connects the bodies below this root."
        yield Hit(message, names.SCHEMAS, severity=Severity.WARNING)
    else:
        yield Hit(f"ovphysx built no articulation for this root: {_LOOSE}.", names.SCHEMAS)


@rule(
    "articulation-link-kinematic",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    log_signs=["with kinematic bodies", "between static bodies", "part of an articulation"],
    on=[names.RIGID_BODY],
    fix=_NOT_KINEMATIC,
)
def articulation_link_kinematic(prim: PrimContext) -> Iterator[Hit]:
    """A kinematic body keeps its articulation from being built.

    PhysX has no kinematic links. ovphysx builds loose bodies and plain joints instead.
    """
    if (
        _is_kinematic_link(prim)
        and any(is_enabled_root(root) for root in _roots_over(prim))
        and lost_articulation(prim)
    ):
        yield Hit(f"No articulation is built, because this link is kinematic: {_LOOSE}.", "physics:kinematicEnabled")


@rule(
    "articulation-loop",
    Severity.WARNING,
    reads=Reads.USD,
    log_signs=["closed articulation"],
    on=[D6],
    fix=f"Set {names.EXCLUDED_FROM_ARTICULATION} on the joint of the loop that matters least, "
    "or merge stacked joints into a D6 joint.",
)
def articulation_loop(prim: PrimContext) -> Iterator[Hit]:
    """A joint closes a loop, and the engine chose to leave it out of the articulation.

    It is built as a plain joint, which is softer and has no joint state. Where it is one of several hinges between the
    same two links, it fights the one that was taken, and the robot thrashes. On the CPU, ovphysx 0.7.0 drops some
    such joints instead, which shows as `joint-not-built`.
    """
    is_plain = prim.is_built_as(BuiltKind.JOINT) and can_articulate(prim)
    if is_plain and sum(body.is_built_as(BuiltKind.LINK) for body in prim.joined_bodies) == 2:
        yield Hit(
            "The joint closes a loop, so it is built outside the articulation, with no joint state.",
            names.EXCLUDED_FROM_ARTICULATION,
            proposal=with_value(prim, "physics:jointEnabled", False, "bool"),
        )


@rule(
    "articulation-base-floats",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.ARTICULATION_ROOT],
    fix=f"Move {names.ARTICULATION_ROOT} and its settings to that joint, or to a prim above it and all the links.",
)
def articulation_base_floats(prim: PrimContext) -> Iterator[Hit]:
    """A robot that is bolted down is built with a floating base.

    A root on a body always floats. Its fixed joint to the world is then a plain joint, which gives under load, and its
    dynamics have six more rows. The URDF and MuJoCo converters lay robots out like this.
    """
    if not (prim.has_row and prim.is_built_as(BuiltKind.LINK) and prim.is_built_as(BuiltKind.ARTICULATION)):
        return
    for joint in prim.joints:
        is_mount = joint.type_name == "PhysicsFixedJoint" and len(joint.joined_bodies) == 1
        if is_mount and can_articulate(joint) and joint.is_built_as(BuiltKind.JOINT):
            message = (
                f"The base floats, and {joint.path} holds it only as a plain joint, because the root is on a body."
            )
            yield Hit(message, repair=_fixed_by(prim, joint))
            return


@rule(
    "articulation-axis-locked",
    Severity.WARNING,
    reads=Reads.USD,
    log_signs=["Translation DOF is expected to be locked"],
    on=[D6],
    fix=f"Use a prismatic joint, with a link between it and any hinge, or set {names.EXCLUDED_FROM_ARTICULATION}.",
)
def articulation_axis_locked(prim: PrimContext) -> Iterator[Hit]:
    """A D6 joint that should slide is locked, because it is in an articulation.

    There a D6 joint can only turn.
    """
    if prim.type_name == D6 and prim.is_built_as(BuiltKind.LINK_JOINT):
        locked = {axis for axis, limit in limits(prim).items() if limit.values[0] >= limit.values[1]}
        if free := [axis for axis in ("transX", "transY", "transZ") if axis not in locked]:
            yield Hit(f"The joint does not slide along {listed(free)}: in an articulation, ovphysx locks that.")


@rule(
    "robot-without-drives",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.ARTICULATION_ROOT],
    fix="Set its gains from your controller, or run `ovstage-physics tune`, which computes them.",
)
def robot_without_drives(prim: PrimContext) -> Iterator[Hit]:
    """A robot hangs limp, because none of its motors has a gain.

    A joint counts as a motor if it has a drive, a URDF effort limit or an MJCF motor. A mechanism with none of
    those may be passive by design.
    """
    if not prim.has_row or not prim.is_built_as(BuiltKind.ARTICULATION):
        return
    stage = prim.stage
    below = map(stage.prim, stage.rows.tree.under(prim.path))
    seen: set[PrimContext] = set()
    for start in (body for member in below for body in member.joined_bodies or [member]):
        if start in seen or not start.is_built_as(BuiltKind.LINK):
            continue
        seen.update(links := assembly(start))
        joints = {joint.path: joint for link in links for joint in link.joints if can_articulate(joint)}.values()
        if not any(map(_has_gain, joints)) and (count := sum(map(_has_motor, joints))):
            carried = tuple(dict.fromkeys(link.path for joint in joints for link in joint.joined_bodies[-1:]))
            message = (
                f"The robot hangs limp: it has motors on {count} of its joints, and none has a stiffness or damping."
            )
            yield Hit(message, affected=carried)


@rule(
    "articulation-root-nested",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("note", names.ARTICULATION_ROOT, names.SCHEMAS),
    fix="Keep PhysicsArticulationRootAPI on one of the two prims.",
)
def articulation_root_nested(prim: PrimView) -> Iterator[Hit]:
    """An articulation root below another is skipped.

    ovphysx logs an error and builds nothing for the inner root.
    """
    if outer := prim.stage.graph.nearest(parent_of(prim.path), names.ARTICULATION_ROOT):
        yield Hit(f"This root is inside the articulation root {outer}, so ovphysx skips it.", names.SCHEMAS)


@rule(
    "articulation-stabilization-default",
    Severity.INFO,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("defect", "PhysxArticulationAPI", _STABILIZATION),
    fix=f"If the scene enables stabilization, author {_STABILIZATION}.",
)
def articulation_stabilization_default(prim: PrimView) -> Iterator[Hit]:
    """An articulation's default stabilization threshold is 1,000 times the documented one.

    The schema gives 1e-5 times the square of the tolerance speed, and the parser has 1e-2. It matters only in a
    scene with physxScene:enableStabilization on.
    """
    if prim.is_absent(_STABILIZATION) and not inert(prim, _STABILIZATION):
        used, meant = (with_unit(prim, _STABILIZATION, prim.parsed(_STABILIZATION) / factor) for factor in (1, 1e3))
        message = f"It is stabilized early: with no stabilizationThreshold, the parser uses {used}, not {meant}."
        yield Hit(message, _STABILIZATION)


@rule(
    "articulation-sleep-unscaled",
    Severity.INFO,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("defect", "PhysxArticulationAPI", _SLEEP),
    fix=f"If it matters when the articulation falls asleep, author {_SLEEP}.",
)
def articulation_sleep_unscaled(prim: PrimView) -> Iterator[Hit]:
    """When an articulation falls asleep depends on who wrote the rows.

    Population publishes the schema's 5e-5 and, unlike for rigid bodies, does not scale it to the stage's units.
    Without the column the parser takes 5e-5 * (10 / metersPerUnit)^2, and so sleeps at a higher speed.
    """
    slot = prim.slot(_SLEEP)
    if slot and not prim.is_authored(_SLEEP) and not inert(prim, _SLEEP):
        scaled = slot.column.default_at(prim.units)
        parser_default, fallback = (with_unit(prim, _SLEEP, value) for value in (scaled, 5e-5))
        if prim.is_absent(_SLEEP):
            message = (
                f"It sleeps sooner: sleepThreshold is absent, so the parser uses {parser_default}, not {fallback}."
            )
            yield Hit(message, _SLEEP)
        elif not math.isclose(scaled, 5e-5):
            message = (
                f"It sleeps later: sleepThreshold is not authored, so it is the schema's {fallback}, "
                f"not the parser's default of {parser_default}."
            )
            yield Hit(message, _SLEEP)


def _has_gain(joint: PrimContext) -> bool:
    return mjcf.has_gain(joint) and not mjcf.is_mere_spring(joint)


def _has_motor(joint: PrimContext) -> bool:
    has_drive = joint.instances(DRIVE) and not mjcf.is_mere_spring(joint)
    has_actuator = any(actuator.is_motor for actuator in mjcf.actuators_of(joint))
    return bool(has_drive or has_actuator or urdf_effort(joint.usd, joint.units, is_torque=True))


def _fixed_by(root: PrimContext, joint: PrimContext) -> Repair:
    """Empty where a base that is fixed would not do what the joint does."""
    can_break = any(joint.parsed(f"physics:break{kind}") < FLT_MAX for kind in ("Force", "Torque"))
    anchors = (joint.stage.prim(path) for end in ends_of(joint.row) for path in lineage(end))
    if can_break or any(
        anchor.usd and UsdGeom.Xformable(anchor.usd).TransformMightBeTimeVarying() for anchor in anchors
    ):
        return ()
    return editable(joint, *root_moved(root.usd, joint.path))


def _is_kinematic_link(body: PrimContext) -> bool:
    if not body.parsed("physics:kinematicEnabled"):
        return False
    return names.ARTICULATION_ROOT in body.schemas or any(map(can_articulate, body.joints))


def _roots_over(link: PrimContext) -> Iterator[PrimContext]:
    bodies = assembly(link)
    members = (*bodies, *(joint for body in bodies for joint in body.joints))
    above = {above.path: above for member in members for above in (member, *member.ancestors())}
    return (prim for prim in above.values() if names.ARTICULATION_ROOT in prim.schemas)

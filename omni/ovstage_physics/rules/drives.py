"""Drives and joint axes."""

import math
from collections.abc import Iterator

from ..contract.axes import MIMIC, NEWTON_MIMIC
from ..contract.components import instances
from ..contract.effective import NEWTON_SEEDS, inert, override
from ..contract.joint_columns import AXIS, DRIVE, ENVELOPE
from ..contract.view import PrimView
from ..lint.assemblies import start_of
from ..lint.contexts import PrimContext
from ..lint.repairs import with_value
from ..lint.rule import Hit, Reads, declared, recorded_as, rule
from ..lint.wording import effort, short, with_unit
from ..model.finding import Severity
from ..usd.urdf import urdf_effort


@rule("drive-without-gain", Severity.WARNING, reads=Reads.USD, on=[DRIVE], fix="Author the gain that the target needs.")
def drive_without_gain(prim: PrimContext) -> Iterator[Hit]:
    """A drive has a target, and no gain to reach it with.

    Its effort is stiffness * position error + damping * velocity error, up to the effort limit, maxForce.
    """
    for axis in prim.instances(DRIVE):
        prefix = f"drive:{axis}:physics:"
        position, velocity, stiffness, damping, most = (
            prim.parsed(prefix + name)
            for name in ("targetPosition", "targetVelocity", "stiffness", "damping", "maxForce")
        )
        if position and not stiffness and not (velocity and damping):
            starts_there = math.isclose(start_of(prim, axis), position, rel_tol=0.01)
            fault = "Nothing holds the joint at" if starts_there else "Nothing pulls the joint to"
            target = with_unit(prim, f"{prefix}targetPosition", position)
            message = f"{fault} its target position of {target}, because its stiffness is 0."
            severity = Severity.INFO if starts_there and damping else None  # a damper that was posed with its target
            yield Hit(message, f"{prefix}stiffness", severity=severity, fix=f"Author {prefix}stiffness.")
        elif velocity and not damping and not stiffness:
            target = with_unit(prim, f"{prefix}targetVelocity", velocity)
            message = f"The joint never reaches its target velocity of {target}, because its damping is 0."
            yield Hit(message, f"{prefix}damping", fix=f"Author {prefix}damping.")
        elif not most and (stiffness or velocity):
            message = "The drive does nothing, because its effort limit, maxForce, is 0."
            yield Hit(message, f"{prefix}maxForce", fix="Raise maxForce, or clear it for no limit.")


@rule(
    "driven-joint-disabled",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE, MIMIC, NEWTON_MIMIC],
    fix="Set physics:jointEnabled to true.",
)
def driven_joint_disabled(prim: PrimContext) -> Iterator[Hit]:
    """A joint inside a robot is disabled, so all that it carried falls away.

    A joint that is disabled until something is picked up has no drive and mimics no joint, or joins bodies that other
    joints hold.
    """
    if not prim.has_row or prim.parsed("physics:jointEnabled") or len(bodies := prim.joined_bodies) != 2:
        return
    has_gain = any(prim.parsed(f"drive:{axis}:physics:stiffness") for axis in prim.instances(DRIVE))
    is_follower = bool(instances(prim.schemas, MIMIC)) or NEWTON_MIMIC in prim.schemas
    stage, graph = prim.stage, prim.stage.graph
    loose = graph.connected(
        bodies[1].path, through=lambda path: stage.prim(path).parsed("physics:jointEnabled") is not False
    )
    is_held = any(path == bodies[0].path or len(graph.bodies_of(path)) == 1 for path in loose)
    if (has_gain or is_follower) and bodies[1].is_dynamic and not is_held:
        role = "has a drive" if has_gain else "mimics another"
        yield Hit(f"Nothing holds {bodies[1].path}: its joint {role}, and is disabled.", "physics:jointEnabled")


@rule(
    "urdf-effort-ignored",
    Severity.INFO,
    reads=Reads.USD,
    on=[DRIVE],
    fix="Copy the limit to the drive's maxForce, in the stage's units.",
)
def urdf_effort_ignored(prim: PrimContext) -> Iterator[Hit]:
    """A drive has no maxForce, though its URDF gave an effort limit.

    The converter leaves the limit in urdf:limit:effort, which no engine reads. The simulated motor is then stronger
    than the real one.
    """
    for axis in prim.instances(DRIVE):
        column = f"drive:{axis}:physics:maxForce"
        if not prim.is_authored(column) and (limit := urdf_effort(prim.usd, prim.units, is_torque=axis != "linear")):
            allowed = effort(limit, prim.units, is_torque=axis != "linear")
            message = f"The drive has no effort limit, where the URDF allows {allowed}."
            yield Hit(message, column, repair=with_value(prim, column, limit))


@rule(
    "envelope-instance-unknown",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=recorded_as("note", ENVELOPE, "physxDrivePerformanceEnvelope:<inst>:maxActuatorVelocity"),
    fix="Use the instance linear on a prismatic joint, angular on a revolute one, and rotX to rotZ on a D6.",
)
def envelope_instance_unknown(prim: PrimView) -> Iterator[Hit]:
    """A drive's envelope is read as angular unless its instance is named linear.

    Any other name has its velocities converted from degrees, if the joint reads that instance at all.
    """
    for instance in instances(prim.schemas, ENVELOPE):
        if instance not in ("linear", "angular", "rotX", "rotY", "rotZ"):
            column = f"physxDrivePerformanceEnvelope:{instance}:maxActuatorVelocity"
            yield Hit(f"The envelope's instance is {instance}, which is never read as a linear velocity.", column)


@rule(
    "joint-axis-keeps-newton-value",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("fragile", AXIS, *(f"physxJointAxis:<inst>:{quantity}" for quantity in NEWTON_SEEDS)),
    is_ovphysx_only=True,
    fix="Clear the newton: attribute instead.",
)
def joint_axis_keeps_newton_value(prim: PrimView) -> Iterator[Hit]:
    """A joint axis cannot be set back to zero, or to unlimited, over a Newton value.

    Zero armature, zero friction and an unlimited velocity are also the fallbacks, so the parser reads them as
    unset and keeps newton:armature, newton:friction, newton:damping or newton:velocityLimit. In 0.6 this is recorded
    for the armature alone, over physxJoint:armature.
    """
    for column in (f"physxJointAxis:{axis}:{quantity}" for axis in prim.instances(AXIS) for quantity in NEWTON_SEEDS):
        if prim.is_authored(column) and (found := override(prim, column)) and not inert(prim, column):
            own, seed = prim.written(column), NEWTON_SEEDS[short(column)]
            used, authored = (with_unit(prim, column, value) for value in (found.value, own))
            yield Hit(f"Its {short(column)} is {used} from {seed}, because {authored} is read as unset.", column)


declared(
    "joint-velocity-inf-yields",
    Severity.INFO,
    "An unlimited physxJoint:maxJointVelocity is overridden by newton:velocityLimit.",
    "The parser of ovphysx 0.6 reads inf as unset. From 0.7 on, PhysxJointAPI is not read at all.",
    fix="Nothing to do.",
    subject=__doc__,
    recorded=recorded_as("note", "PhysxJointAPI", "physxJoint:maxJointVelocity"),
    versions=("0.6",),
)

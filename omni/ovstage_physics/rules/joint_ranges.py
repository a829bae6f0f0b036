"""Joints' starting positions and targets."""

import math
from collections.abc import Iterator

from ..contract import joints
from ..contract.axes import MIMIC, axes_of
from ..contract.effective import effective
from ..contract.joint_columns import DRIVE, PRISMATIC, REVOLUTE, STATE, TURNS
from ..lint.assemblies import is_hub, posed_at, start_of
from ..lint.contexts import PrimContext
from ..lint.repairs import cleared, with_value
from ..lint.rule import Hit, Reads, rule
from ..lint.wording import number, quantity, with_unit
from ..model import names
from ..model.axis import Axis
from ..model.finding import Severity
from ..model.readback import BuiltKind

_SMALLEST_TURN, _SMALLEST_SLIDE = 3.0, 0.005  # degrees and metres that show. A short range makes them less
_SHARE_THAT_SHOWS = 0.1  # of a joint's range
_SOON = 60  # seconds. Importers write huge limits for none
_BAD_LIMITS = ["limit-in-radians", "joint-limit-one-sided", "joint-limit-absent"]


def _axis_of(joint: PrimContext) -> Axis | None:
    """The one axis of a revolute or prismatic joint that was built."""
    is_built = joint.has_row and joint.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT)
    is_on = is_built and joint.type_name in (REVOLUTE, PRISMATIC) and joint.parsed("physics:jointEnabled")
    return axes_of(joint)[0] if is_on else None


def _smallest_move(axis: Axis, joint: PrimContext) -> float:
    usual = _SMALLEST_TURN if axis.is_angular else _SMALLEST_SLIDE / joint.units.meters_per_unit
    return min(usual, _SHARE_THAT_SHOWS * axis.span or usual) if axis.is_limited else usual


def _state_column(axis: Axis) -> str:
    return f"state:{axis.instance}:physics:position"


def _state(axis: Axis, joint: PrimContext) -> float:
    return float(joint.parsed(_state_column(axis))) if joint.instances(STATE) else 0.0


def _state_remedy(axis: Axis) -> str:
    return f"Apply {STATE}:{axis.instance}, and set {_state_column(axis)}"


def _severity_of(excess: float, axis: Axis) -> Severity:
    return Severity.INFO if excess < _SHARE_THAT_SHOWS * axis.span else Severity.WARNING


def _shown(value: float, axis: Axis, joint: PrimContext) -> str:
    return f"{number(round(value, 2))} deg" if axis.is_angular else quantity(value, "length", joint.units)


def _stiffness(axis: Axis, joint: PrimContext) -> str:
    return with_unit(joint, axis.drive_column("stiffness"), axis.stiffness)


def _shown_limits(axis: Axis, joint: PrimContext) -> str:
    return f"{number(axis.limits[0])} to {_shown(axis.limits[1], axis, joint)}"


@rule(
    "joint-pose-without-state",
    Severity.WARNING,
    reads=Reads.USD,
    on=[REVOLUTE, PRISMATIC],
    explained_by=["joint-snaps"],
    fix="Author the joint's state to match the pose.",
)
def joint_pose_without_state(prim: PrimContext) -> Iterator[Hit]:
    """An articulation was posed by its links' transforms, and snaps straight.

    An articulation places its links from the state of its joints, which is 0 unless it is authored.
    """
    axis = _axis_of(prim)
    if (
        axis
        and prim.is_built_as(BuiltKind.LINK_JOINT)
        and not _state(axis, prim)
        and abs(posed := posed_at(prim)) > _smallest_move(axis, prim)
    ):
        yield Hit(
            f"The joint snaps to 0 as it is built: its links are posed at {_shown(posed, axis, prim)}, "
            "but its state is 0.",
            _state_column(axis),
            fix=f"{_state_remedy(axis)} to {number(posed)}.",
            explained_at=[prim.path],
        )


@rule(
    "joint-starts-outside-limits",
    Severity.WARNING,
    reads=Reads.USD,
    on=[REVOLUTE, PRISMATIC],
    explained_by=["joint-snaps", "joint-pose-without-state", *_BAD_LIMITS],
    fix="Pose its bodies within the limits, or widen the limits.",
)
def joint_starts_outside_limits(prim: PrimContext) -> Iterator[Hit]:
    """A joint starts outside its limits, and is thrown to the nearer one.

    The jolt goes through the whole robot. Less than a tenth of the range is only noted.
    """
    axis = _axis_of(prim)
    if not axis or not axis.is_limited:
        return
    start = _state(axis, prim) if prim.is_built_as(BuiltKind.LINK_JOINT) else posed_at(prim)
    if (jump := axis.beyond_limits(start)) > _smallest_move(axis, prim):
        yield Hit(
            f"The joint is thrown {_shown(jump, axis, prim)} in the first step: "
            f"it starts at {_shown(start, axis, prim)}, and its limits are {_shown_limits(axis, prim)}.",
            joints.BOUNDS[start > axis.limits[1]],
            severity=_severity_of(jump, axis),
            fix=f"{_state_remedy(axis)} within the limits." if prim.is_built_as(BuiltKind.LINK_JOINT) else None,
            explained_at=[prim.path],
        )


@rule(
    "drive-target-beyond-limit",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE],
    explained_by=["joint-starts-outside-limits", *_BAD_LIMITS],
    fix="Move the target within the limits, or widen them.",
)
def drive_target_beyond_limit(prim: PrimContext) -> Iterator[Hit]:
    """A drive's target lies beyond the joint's limit.

    The joint stops short, and the drive presses it on the limit. That is a way to clamp, so less than a tenth of the
    range is only noted.
    """
    axis = _axis_of(prim)
    if not axis or not axis.stiffness:
        return
    target = axis.target
    if (excess := axis.beyond_limits(target)) > _smallest_move(axis, prim):
        yield Hit(
            f"The joint stops {_shown(excess, axis, prim)} short of its target of {_shown(target, axis, prim)}, "
            f"because its limits are {_shown_limits(axis, prim)}.",
            axis.drive_column("targetPosition"),
            severity=_severity_of(excess, axis),
            explained_at=[prim.path],
        )


@rule(
    "drive-speed-held-by-stiffness",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE],
    fix="Set the stiffness to 0. Damping is the gain of a velocity drive.",
)
def drive_speed_held_by_stiffness(prim: PrimContext) -> Iterator[Hit]:
    """A drive that should keep turning has a stiffness, which pulls it back.

    It stalls where stiffness times the distance from the target position equals damping times the target velocity.
    """
    axis = _axis_of(prim)
    if not axis or axis.is_limited or not (speed := axis.target_velocity):
        return
    target = prim.usd.GetAttribute(axis.drive_column("targetPosition"))
    if (stiffness := axis.stiffness) and not (target and target.ValueMightBeTimeVarying()):
        stall = axis.target + axis.damping * speed / stiffness
        yield Hit(
            f"The joint stalls at {_shown(stall, axis, prim)} and does not keep its target velocity of "
            f"{_shown(speed, axis, prim)}/s, because a stiffness of {_stiffness(axis, prim)} pulls it back.",
            axis.drive_column("stiffness"),
            proposal=with_value(prim, axis.drive_column("stiffness"), 0.0),
        )


@rule(
    "wheel-has-limits",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE],
    explained_by=_BAD_LIMITS,
    fix="Clear both limits.",
)
def wheel_has_limits(prim: PrimContext) -> Iterator[Hit]:
    """A wheel with a target velocity has limits, and stops at the first.

    A URDF's wheel must be a continuous joint, and not a revolute one.
    """
    axis = _axis_of(prim)
    if not axis or not axis.is_limited or not (speed := axis.target_velocity) or not is_hub(prim):
        return
    room = axis.limits[1] - _state(axis, prim) if speed > 0 else _state(axis, prim) - axis.limits[0]
    if (seconds := room / abs(speed)) < _SOON:
        yield Hit(
            f"The wheel stops after {number(seconds)} s, because its limits are {_shown_limits(axis, prim)}.",
            joints.BOUNDS[speed > 0],
            proposal=tuple(opinion for column in joints.BOUNDS for opinion in cleared(prim, column)),
            explained_at=[prim.path],
        )


@rule(
    "joint-moves-by-itself",
    Severity.INFO,
    reads=Reads.USD,
    on=[DRIVE],
    fix="If it is to hold its place, clear the target velocity, and give the drive a stiffness.",
)
def joint_moves_by_itself(prim: PrimContext) -> Iterator[Hit]:
    """A joint with limits has a target velocity, and so moves as soon as the stage plays.

    That is how a gripper or a lift may be driven. On an arm it is most often left over from a test.
    """
    axis = _axis_of(prim)
    if axis and axis.is_limited and axis.target_velocity and axis.damping and not axis.stiffness and not is_hub(prim):
        message = f"With no command, it moves at {_shown(axis.target_velocity, axis, prim)}/s, up to its limit."
        yield Hit(message, axis.drive_column("targetVelocity"))


@rule(
    "free-hinge-held",
    Severity.INFO,
    reads=Reads.USD,
    on=[DRIVE],
    fix="If it is to swing, set the drive's stiffness and damping to 0.",
)
def free_hinge_held(prim: PrimContext) -> Iterator[Hit]:
    """A hinge that looks passive has a drive that holds it where it starts.

    Unlike a real servo, it has no position or effort limit. Converters give such a drive to every joint.
    """
    axis = _axis_of(prim)
    if axis and axis.is_angular and axis.stiffness and not axis.is_limited and math.isinf(axis.effort_limit):
        is_where_it_starts = abs(axis.target - start_of(prim, axis.instance)) < _SMALLEST_TURN
        if is_where_it_starts and not axis.target_velocity:
            message = (
                f"It cannot swing: a stiffness of {_stiffness(axis, prim)} "
                f"holds it at {_shown(axis.target, axis, prim)}."
            )
            yield Hit(message, axis.drive_column("stiffness"))


@rule(
    "speed-cap-below-target",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE],
    fix="Raise the velocity limit, or clear it.",
)
def speed_cap_below_target(prim: PrimContext) -> Iterator[Hit]:
    """A velocity limit is below a drive's target velocity.

    The joint's maxJointVelocity and the body's maxAngularVelocity are in deg/s. A limit that was meant in
    rad/s is 57 times too low.
    """
    axis = _axis_of(prim)
    if not axis or not axis.damping or not (speed := abs(axis.target_velocity)):
        return
    velocity_limits = []
    if prim.is_built_as(BuiltKind.LINK_JOINT) and prim.slot(
        column := f"physxJointAxis:{axis.instance}:maxJointVelocity"
    ):
        velocity_limits.append((prim, column))
    driven = joints.body_of(prim, names.BODY1)
    column = f"physxRigidBody:{'maxAngularVelocity' if axis.is_angular else 'maxLinearVelocity'}"
    if driven and driven.is_dynamic and driven.slot(column):
        velocity_limits.append((prim.stage.prim(driven.path), column))
    for holder, column in velocity_limits:
        if (velocity_limit := effective(holder, column)) < speed:
            whose = "its" if holder is prim else "its body's"
            yield Hit(
                f"The joint does not reach its target velocity of {_shown(speed, axis, prim)}/s, "
                f"because {whose} {column} is {_shown(velocity_limit, axis, prim)}/s.",
                axis.drive_column("targetVelocity"),
                proposal=cleared(holder, column),
            )


@rule(
    "mimic-against-limits",
    Severity.WARNING,
    reads=Reads.USD,
    on=[MIMIC],
    explained_by=["mimic-not-built", *_BAD_LIMITS],
    fix="Correct the sign of the gearing, or the limits.",
)
def mimic_against_limits(prim: PrimContext) -> Iterator[Hit]:
    """A mimic joint's gearing drives it outside its limits, which locks both joints.

    It is held at -(gearing * reference + offset), so two joints that turn the same way have a gearing of -1.
    """
    axis = _axis_of(prim)
    for instance in TURNS:
        prefix = f"physxMimicJoint:{instance}:"
        target = prim.first_target(f"{prefix}referenceJoint") if f"{MIMIC}:{instance}" in prim.schemas else None
        leader = _axis_of(prim.stage.prim(target)) if target else None
        if not (axis and leader and axis.is_limited and leader.is_limited and axis.is_angular == leader.is_angular):
            continue
        gearing, offset = prim.parsed(f"{prefix}gearing"), prim.parsed(f"{prefix}offset")
        low, high = sorted(-(gearing * end + offset) for end in leader.limits)
        shared = min(high, axis.limits[1]) - max(low, axis.limits[0])
        if shared < _SHARE_THAT_SHOWS * min(high - low, axis.span):
            yield Hit(
                f"The joint and its reference are locked: a gearing of {gearing:g} drives it from {number(low)} to "
                f"{_shown(high, axis, prim)}, and its limits are {_shown_limits(axis, prim)}.",
                f"{prefix}gearing",
                proposal=with_value(prim, f"{prefix}gearing", -gearing),
                explained_at=[prim.path, leader.joint],
            )

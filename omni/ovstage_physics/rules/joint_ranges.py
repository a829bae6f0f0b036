"""Where joints start, and where they are told to go."""

from collections.abc import Iterator

from ..contract import joints
from ..contract.effective import effective
from ..contract.joint_columns import DRIVE, PRISMATIC, REVOLUTE, STATE
from ..lint.assemblies import is_hub, posed_at
from ..lint.repairs import cleared, with_value
from ..lint.rule import Hit, Reads, rule
from ..lint.subject import Subject
from ..lint.wording import number, quantity
from ..model import names
from ..model.finding import Severity
from ..model.readback import BuiltKind

_MIMIC = "PhysxMimicJointAPI"
_SMALLEST_TURN, _SMALLEST_SLIDE = 3.0, 0.005  # degrees and metres that show. A short range makes them less
_SHARE_THAT_SHOWS = 0.1  # of a joint's range
_SOON = 60  # seconds. Importers write huge limits for none
_BAD_LIMITS = ["limit-in-radians", "joint-limit-one-sided", "joint-limit-absent"]


class _Axis:
    """The one axis of a revolute or prismatic joint, in degrees or in the stage's lengths."""

    def __init__(self, joint: Subject) -> None:
        self.joint = joint
        self.is_angular = joint.type_name == REVOLUTE
        self.instance = "angular" if self.is_angular else "linear"
        self.low, self.high = (joint.parsed(column) for column in joints.BOUNDS)
        self.is_limited = joints.is_bound(self.low) and joints.is_bound(self.high) and self.low <= self.high
        self.is_articulated = joint.is_built_as(BuiltKind.LINK_JOINT)
        self.state_column = f"state:{self.instance}:physics:position"

    @classmethod
    def of(cls, joint: Subject) -> "_Axis | None":
        is_built = joint.has_row and joint.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT)
        if is_built and joint.type_name in (REVOLUTE, PRISMATIC) and joint.parsed("physics:jointEnabled"):
            return cls(joint)
        return None

    @property
    def smallest_move(self) -> float:
        usual = _SMALLEST_TURN if self.is_angular else _SMALLEST_SLIDE / self.joint.units.meters_per_unit
        return min(usual, _SHARE_THAT_SHOWS * (self.high - self.low) or usual) if self.is_limited else usual

    @property
    def state(self) -> float:
        return float(self.joint.parsed(self.state_column)) if self.joint.instances(STATE) else 0.0

    @property
    def posed(self) -> float:
        return posed_at(self.joint)

    def drive(self, name: str) -> float:
        return float(self.joint.parsed(self.drive_column(name))) if self.joint.instances(DRIVE) else 0.0

    def drive_column(self, name: str) -> str:
        return f"drive:{self.instance}:physics:{name}"

    def beyond_limits(self, value: float) -> float:
        return float(max(self.low - value, value - self.high, 0)) if self.is_limited else 0.0

    def severity_of(self, excess: float) -> Severity:
        return Severity.INFO if excess < _SHARE_THAT_SHOWS * (self.high - self.low) else Severity.WARNING

    def shown(self, value: float) -> str:
        return f"{number(round(value, 2))} degrees" if self.is_angular else quantity(value, "length", self.joint.units)

    @property
    def shown_limits(self) -> str:
        return f"{number(self.low)} to {self.shown(self.high)}"

    @property
    def state_remedy(self) -> str:
        return f"Apply {STATE}:{self.instance}, and set {self.state_column}"


@rule(
    "joint-pose-without-state",
    Severity.WARNING,
    reads=Reads.USD,
    on=[REVOLUTE, PRISMATIC],
    explained_by=["joint-snaps"],
    fix="Author the joint's state to match the pose.",
)
def joint_pose_without_state(prim: Subject) -> Iterator[Hit]:
    """An articulation was posed by its links' transforms, and snaps straight.

    An articulation places its links from the state of its joints, which is 0 unless it is authored.
    """
    axis = _Axis.of(prim)
    if axis and axis.is_articulated and not axis.state and abs(posed := axis.posed) > axis.smallest_move:
        yield Hit(
            f"The joint snaps to 0 as it is built: its links are posed at {axis.shown(posed)}, but its state is 0.",
            axis.state_column,
            fix=f"{axis.state_remedy} to {number(posed)}.",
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
def joint_starts_outside_limits(prim: Subject) -> Iterator[Hit]:
    """A joint starts outside its limits, and is thrown to the nearer one.

    The jolt goes through the whole robot. Less than a tenth of the range is only noted.
    """
    axis = _Axis.of(prim)
    if not axis or not axis.is_limited:
        return
    start = axis.state if axis.is_articulated else axis.posed
    if (jump := axis.beyond_limits(start)) > axis.smallest_move:
        yield Hit(
            f"The joint is thrown {axis.shown(jump)} in the first step: "
            f"it starts at {axis.shown(start)}, and its limits are {axis.shown_limits}.",
            joints.BOUNDS[start > axis.high],
            severity=axis.severity_of(jump),
            fix=f"{axis.state_remedy} within the limits." if axis.is_articulated else None,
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
def drive_target_beyond_limit(prim: Subject) -> Iterator[Hit]:
    """A drive's target lies beyond the joint's limit.

    The joint stops short, and the drive presses it on the limit. That is a way to clamp, so less than a tenth of the
    range is only noted.
    """
    axis = _Axis.of(prim)
    if not axis or not axis.drive("stiffness"):
        return
    target = axis.drive("targetPosition")
    if (excess := axis.beyond_limits(target)) > axis.smallest_move:
        yield Hit(
            f"The joint stops {axis.shown(excess)} short of its target of {axis.shown(target)}, "
            f"because its limits are {axis.shown_limits}.",
            axis.drive_column("targetPosition"),
            severity=axis.severity_of(excess),
            explained_at=[prim.path],
        )


@rule(
    "drive-speed-held-by-stiffness",
    Severity.WARNING,
    reads=Reads.USD,
    on=[DRIVE],
    fix="Set the stiffness to 0. Damping is the gain of a velocity drive.",
)
def drive_speed_held_by_stiffness(prim: Subject) -> Iterator[Hit]:
    """A drive that should keep turning has a stiffness, which pulls it back.

    It stalls where stiffness times the distance from the target position equals damping times the target velocity.
    """
    axis = _Axis.of(prim)
    if not axis or axis.is_limited or not (speed := axis.drive("targetVelocity")):
        return
    target = prim.usd.GetAttribute(axis.drive_column("targetPosition"))
    if (stiffness := axis.drive("stiffness")) and not (target and target.ValueMightBeTimeVarying()):
        stall = axis.drive("targetPosition") + axis.drive("damping") * speed / stiffness
        yield Hit(
            f"The joint stalls at {axis.shown(stall)} and does not keep its target velocity of {speed:g}, "
            f"because a stiffness of {stiffness:g} pulls it back.",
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
def wheel_has_limits(prim: Subject) -> Iterator[Hit]:
    """A wheel that is told to keep turning has limits, and stops at the first.

    A URDF's wheel must be a continuous joint, and not a revolute one.
    """
    axis = _Axis.of(prim)
    if not axis or not axis.is_limited or not (speed := axis.drive("targetVelocity")) or not is_hub(prim):
        return
    room = axis.high - axis.state if speed > 0 else axis.state - axis.low
    if (seconds := room / abs(speed)) < _SOON:
        yield Hit(
            f"The wheel stops after {number(seconds)} s, because its limits are {axis.shown_limits}.",
            joints.BOUNDS[speed > 0],
            proposal=tuple(opinion for column in joints.BOUNDS for opinion in cleared(prim, column)),
            explained_at=[prim.path],
        )


@rule("speed-cap-below-target", Severity.WARNING, reads=Reads.USD, on=[DRIVE], fix="Raise the cap, or clear it.")
def speed_cap_below_target(prim: Subject) -> Iterator[Hit]:
    """A cap on speed is lower than what a drive asks for.

    The joint's maxJointVelocity and the body's maxAngularVelocity are in degrees a second. A cap that was meant in
    radians is 57 times too low.
    """
    axis = _Axis.of(prim)
    if not axis or not axis.drive("damping") or not (speed := abs(axis.drive("targetVelocity"))):
        return
    caps = []
    if axis.is_articulated and prim.slot(column := f"physxJointAxis:{axis.instance}:maxJointVelocity"):
        caps.append((prim, column))
    driven = joints.body_of(prim, names.BODY1)
    column = f"physxRigidBody:{'maxAngularVelocity' if axis.is_angular else 'maxLinearVelocity'}"
    if driven and driven.is_dynamic and driven.slot(column):
        caps.append((prim.stage.prim(driven.path), column))
    for holder, column in caps:
        if (cap := effective(holder, column)) < speed:
            whose = "its" if holder is prim else "its body's"
            yield Hit(
                f"The drive asks for {axis.shown(speed)} a second, and {whose} {column} allows {number(cap)}.",
                axis.drive_column("targetVelocity"),
                proposal=cleared(holder, column),
            )


@rule(
    "mimic-against-limits",
    Severity.WARNING,
    reads=Reads.USD,
    on=[_MIMIC],
    explained_by=["mimic-not-built", *_BAD_LIMITS],
    fix="Correct the sign of the gearing, or the limits.",
)
def mimic_against_limits(prim: Subject) -> Iterator[Hit]:
    """A mimic joint is sent where its limits do not let it go, which locks both joints.

    It is held at -(gearing * reference + offset), so two joints that turn the same way have a gearing of -1.
    """
    axis = _Axis.of(prim)
    for instance in ("rotX", "rotY", "rotZ"):
        prefix = f"physxMimicJoint:{instance}:"
        target = prim.first_target(f"{prefix}referenceJoint") if f"{_MIMIC}:{instance}" in prim.schemas else None
        leader = _Axis.of(prim.stage.prim(target)) if target else None
        if not (axis and leader and axis.is_limited and leader.is_limited and axis.is_angular == leader.is_angular):
            continue
        gearing, offset = prim.parsed(f"{prefix}gearing"), prim.parsed(f"{prefix}offset")
        low, high = sorted(-(gearing * end + offset) for end in (leader.low, leader.high))
        shared = min(high, axis.high) - max(low, axis.low)
        if shared < _SHARE_THAT_SHOWS * min(high - low, axis.high - axis.low):
            yield Hit(
                f"The joint and its reference are locked: a gearing of {gearing:g} sends it from {number(low)} to "
                f"{axis.shown(high)}, and its limits are {axis.shown_limits}.",
                f"{prefix}gearing",
                proposal=with_value(prim, f"{prefix}gearing", -gearing),
                explained_at=[prim.path, leader.joint.path],
            )

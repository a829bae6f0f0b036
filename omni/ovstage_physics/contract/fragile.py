"""The fragile spots on ovphysx's list: right for most stages, and a trap for some."""

import math
from collections.abc import Iterator

from ..diagnose.rule import Hit, Rule, rows, rule, short
from ..model import names
from ..model.cells import FLT_MAX
from ..model.finding import Severity
from . import joints
from .effective import NEWTON_SEEDS, effective, inert, override
from .joint_columns import AXIS, LIMIT_TUNING, PRISMATIC, REVOLUTE
from .view import PrimView

_SCENE_API = "PhysxSceneAPI"

joint_frame_default_flipped = Rule(
    "joint-frame-default-flipped",
    Severity.INFO,
    "A joint's frames start as a half turn about X, and are then always overwritten.",
    "The parser's record of a joint is made with the quaternion (1, 0, 0, 0). Every joint replaces it, with the "
    "identity if the column is absent.",
    "Nothing to do.",
    recorded=rows("fragile", names.JOINT_TYPES, "physics:localRot0"),
)
body_defaults_pass_clamp = Rule(
    "body-defaults-pass-clamp",
    Severity.INFO,
    "A rigid body's scaled defaults go through the clamp meant for authored values.",
    "ovstage cannot say whether a value was authored, so the defaults of the sleep and stabilization thresholds and "
    "of the depenetration velocity are clamped too. All of them lie inside their ranges.",
    "Nothing to do.",
    recorded=rows("fragile", "PhysxRigidBodyAPI", "physxRigidBody:sleepThreshold"),
)


@rule(
    "joint-limit-one-sided",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("fragile", REVOLUTE, "physics:lowerLimit"),
    on=[REVOLUTE, PRISMATIC],
    remedy="Give both bounds a finite value, or neither.",
)
def joint_limit_one_sided(prim: PrimView) -> Iterator[Hit]:
    """A limit with only one finite bound is turned on, and can lock the joint.

    One finite bound is enough for the parser of ovstage, while the parser of USD wants two on a revolute joint and
    otherwise leaves it free. In an articulation, PhysX refuses the infinite bound and the joint stays at [0, 0].
    """
    low, high = (prim.parsed(column) for column in joints.BOUNDS)
    if joints.is_bound(low) == joints.is_bound(high) or any(map(prim.is_absent, joints.BOUNDS)):
        return
    column, limit = joints.BOUNDS[joints.is_bound(low)], f"The limit [{low:g}, {high:g}] has one finite bound"
    if joints.in_articulation(prim):
        yield Hit(f"{limit}. In an articulation that locks the joint at [0, 0].", column)
    elif prim.type_name == REVOLUTE:
        yield Hit(f"{limit}. ovphysx limits the joint, where PhysX reading USD leaves it free.", column, Severity.INFO)


@rule(
    "contact-threshold-one",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("fragile", "PhysxContactReportAPI", "physxContactReport:threshold"),
    remedy="Author a threshold just off 1, such as 1.0001.",
)
def contact_threshold_one(prim: PrimView) -> Iterator[Hit]:
    """A contact report threshold of exactly 1 is taken for no threshold at all.

    1 is the schema's fallback, so the parser replaces it with its own default of 1 / metersPerUnit.
    """
    column = "physxContactReport:threshold"
    if prim.written(column) == 1 and not math.isclose(taken := prim.parsed(column), 1):
        severity = Severity.WARNING if prim.is_authored(column) else Severity.INFO
        yield Hit(f"threshold is 1, which the parser takes for unset: it uses {taken:g}.", column, severity)


@rule(
    "joint-axis-keeps-newton-value",
    Severity.WARNING,
    recorded=rows("fragile", AXIS, *(f"physxJointAxis:<inst>:{quantity}" for quantity in NEWTON_SEEDS)),
    remedy="Clear the newton: attribute instead.",
)
def joint_axis_keeps_newton_value(prim: PrimView) -> Iterator[Hit]:
    """A joint axis cannot be set back to zero, or to unlimited, over a Newton value.

    Zero armature, zero friction and an unlimited velocity are also the fallbacks, so the parser takes them for
    unset and keeps newton:armature, newton:friction, newton:damping or newton:velocityLimit. In 0.6 this is recorded
    for the armature alone, over physxJoint:armature.
    """
    for column in (f"physxJointAxis:{axis}:{quantity}" for axis in prim.instances(AXIS) for quantity in NEWTON_SEEDS):
        if prim.is_authored(column) and (found := override(prim, column)) and not inert(prim, column):
            own, seed = prim.written(column), NEWTON_SEEDS[short(column)]
            yield Hit(f"{short(column)} is {own:g}, which reads as unset: {seed} gives {found.value:g}.", column)


@rule(
    "limit-restitution-above-one",
    Severity.WARNING,
    recorded=rows("fragile", LIMIT_TUNING, "physxLimit:<inst>:restitution"),
    remedy="Use a restitution from 0 to 1.",
)
def limit_restitution_above_one(prim: PrimView) -> Iterator[Hit]:
    """A limit's restitution above 1 is not clamped, and makes the limit invalid.

    The schema allows 0 to 1 and PhysX insists on it, but the parser lets any positive value through.
    """
    for column in (f"physxLimit:{axis}:restitution" for axis in prim.instances(LIMIT_TUNING)):
        if (value := prim.parsed(column)) > 1 and not inert(prim, column):
            yield Hit(f"restitution is {value:g}: PhysX takes a limit that bounces by more than 1 for invalid.", column)


@rule(
    "bounce-threshold-unscaled",
    Severity.INFO,
    recorded=rows("fragile", _SCENE_API, "physxScene:bounceThreshold"),
    on=[names.SCENE],
    remedy="If bouncy bodies never settle, apply PhysxSceneAPI and author physxScene:bounceThreshold.",
)
def bounce_threshold_unscaled(prim: PrimView) -> Iterator[Hit]:
    """The speed below which contacts stop bouncing does not follow the stage's units.

    It is 1e-6 stage units a second on every stage, and USD's fallback of 0 is raised to that.
    """
    column, meters = "physxScene:bounceThreshold", prim.units.meters_per_unit
    if prim.parsed(column) <= 1e-6 and meters != 1:
        yield Hit(f"bounceThreshold is 1e-06 units a second: {1e-6 * meters:g} m/s here, not 1e-06 m/s.", column)


@rule(
    "newton-rate-ignored",
    Severity.WARNING,
    recorded=rows("fragile", _SCENE_API, "physxScene:timeStepsPerSecond"),
    remedy="Author physxScene:timeStepsPerSecond with the rate that you want.",
)
def newton_rate_ignored(prim: PrimView) -> Iterator[Hit]:
    """With PhysxSceneAPI applied, newton:timeStepsPerSecond has no effect.

    Population publishes PhysX's fallback of 60, the parser cannot tell it from an authored 60, and PhysX's value wins.
    """
    column, newton = "physxScene:timeStepsPerSecond", "newton:timeStepsPerSecond"
    wanted, taken = prim.number(newton), effective(prim, column)
    if wanted and wanted != taken and prim.is_authored(newton):
        severity = Severity.INFO if prim.is_authored(column) else Severity.WARNING
        yield Hit(f"{newton} is {wanted:g}, but the scene runs at the {taken:g} of {column}.", column, severity)


@rule(
    "max-bias-ignored",
    Severity.WARNING,
    recorded=rows("fragile", _SCENE_API, "physxScene:maxBiasCoefficient"),
    remedy="Use the PGS solver or the GPU, or remove the value.",
)
def max_bias_ignored(prim: PrimView) -> Iterator[Hit]:
    """The TGS solver on the CPU ignores maxBiasCoefficient.

    PGS and the GPU honour it, so one stage behaves differently from one device to the next.
    """
    column = "physxScene:maxBiasCoefficient"
    if (value := prim.parsed(column)) < FLT_MAX and inert(prim, column):
        yield Hit(f"maxBiasCoefficient is {value:g}, but with TGS on the CPU the bias has no cap.", column)

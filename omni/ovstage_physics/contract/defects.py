"""The defects on ovphysx's list: where a column that is left out does not mean what USD says it means."""

import math
from collections.abc import Iterator

from ..diagnose.rule import Hit, are_absent, rows, rule, short
from ..model import names
from ..model.finding import Severity
from ..model.repair import Opinion, Verb
from . import joints
from .derived import gravity
from .effective import gives_shape, inert
from .joint_columns import GEAR, LIMIT, PRISMATIC, RACK, REVOLUTE, SPHERICAL
from .scene import foreign_apis
from .view import PrimView

_BEFORE_0_8 = ("0.6", "0.7")
_SLEEP, _STABILIZATION = "physxArticulation:sleepThreshold", "physxArticulation:stabilizationThreshold"


@rule(
    "cube-size-absent",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("defect", "Cube", "size"),
    remedy="Write size. USD's value for it is 2.",
)
def cube_size_absent(prim: PrimView) -> Iterator[Hit]:
    """A Cube without a size is built at half size.

    USD's fallback is 2 and the parser's default is 1, so the box has an eighth of the volume and of the mass.
    """
    if prim.is_absent("size") and gives_shape(prim):
        yield Hit("size is absent: the parser builds a 1.0 cube where USD means 2.0.", "size")


@rule(
    "joint-limit-absent",
    Severity.WARNING,
    blames_engine=True,
    recorded=(
        *rows("defect", (PRISMATIC, REVOLUTE), "physics:lowerLimit"),
        *rows("defect", LIMIT, "limit:<inst>:physics:low"),
    ),
    versions=_BEFORE_0_8,
    remedy="Write both bounds. For a free axis, write -inf and inf.",
)
def joint_limit_absent(prim: PrimView) -> Iterator[Hit]:
    """A joint bound that is left out reads as 0, which locks the joint.

    USD takes a missing bound for no bound. The parser takes it for 0 and turns the limit on. This holds for
    revolute and prismatic joints, and for each PhysicsLimitAPI instance of a D6 joint.
    """
    for limit in joints.limits(prim).values() if prim.type_name in (REVOLUTE, PRISMATIC, "PhysicsJoint") else ():
        if absent := [column for column in limit.columns if prim.is_absent(column)]:
            low, high = limit.values
            result = "locks the joint at" if low >= high else "limits the joint to"
            bounds = f"[{low:g}, {high:g}]{' degrees' if limit.is_angular else ''}"
            yield Hit(f"{are_absent(absent)}: the parser {result} {bounds} where USD means no bound.", absent[0])


@rule(
    "cone-limit-absent",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("defect", SPHERICAL, "physics:coneAngle0Limit"),
    versions=_BEFORE_0_8,
    remedy="Write both cone angles. For a free ball joint, write -1.",
)
def cone_limit_absent(prim: PrimView) -> Iterator[Hit]:
    """A cone angle that is left out reads as 0, which is not a valid cone.

    USD's fallback of -1 means no cone. The parser takes 0 and turns the cone on, and PhysX refuses it with an error.
    """
    cone = joints.limits(prim)["cone"]
    if cone.active and (absent := [column for column in joints.CONE if prim.is_absent(column)]):
        angles = f"{cone.values[0]:g} by {cone.values[1]:g} degrees"
        yield Hit(f"{are_absent(absent)}: the parser asks for a cone of {angles} where USD means none.", absent[0])


@rule(
    "gravity-unresolved",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("defect", names.SCENE, "physics:gravityMagnitude"),
    remedy="Write the direction as minus the up axis, and the magnitude as 9.81 / metersPerUnit.",
)
def gravity_unresolved(prim: PrimView) -> Iterator[Hit]:
    """A scene's gravity does not follow the stage's units or up axis.

    Without the columns the parser takes 9.81 along -Z, whatever the stage. Nor does it read a negative magnitude,
    such as USD's fallback of -inf, as a request for Earth's gravity: it takes the number as it stands.
    """
    if prim.number("newton:gravityEnabled") == 0 or foreign_apis(prim.row):
        return
    magnitude, direction = "physics:gravityMagnitude", "physics:gravityDirection"
    earth, taken = 9.81 / prim.units.meters_per_unit, prim.parsed(magnitude)
    if prim.is_absent(magnitude) and not math.isclose(earth, taken):
        yield Hit(f"gravityMagnitude is absent: the parser takes 9.81 where these units need {earth:g}.", magnitude)
    if prim.is_absent(direction) and prim.units.up_axis == "Y" and taken:
        yield Hit("gravityDirection is absent: bodies fall along -Z, but this stage is Y-up.", direction)
    if taken < 0:
        is_finite = all(map(math.isfinite, gravity(prim.stage, prim.path)))
        result = "gravity is reversed" if is_finite else "poses become NaN"
        if not is_finite and not prim.stage.by_hand:
            result = "on stock ovphysx poses become NaN. Here the value is kept from the engine"
        message = f"gravityMagnitude is {taken:g}, which USD reads as Earth's {earth:g}. The parser does not: {result}."
        repair = (Opinion(prim.path, Verb.SET, magnitude, earth, "float"),)
        yield Hit(message, magnitude, Severity.WARNING if is_finite else Severity.ERROR, repair=repair)


@rule(
    "coupling-ratio-absent",
    Severity.WARNING,
    blames_engine=True,
    recorded=(*rows("defect", GEAR, "physics:gearRatio"), *rows("defect", RACK, "physics:ratio")),
    remedy="Write the ratio. USD's value for it is 1.",
)
def coupling_ratio_absent(prim: PrimView) -> Iterator[Hit]:
    """A gear or a rack and pinion without a ratio gets the ratio 0.

    USD's fallback is 1. With 0, one side no longer drives the other.
    """
    column = "physics:gearRatio" if prim.type_name == GEAR else "physics:ratio"
    if prim.is_absent(column):
        yield Hit(f"{short(column)} is absent: the parser couples the joints by 0 where USD means 1.", column)


@rule(
    "material-friction-unauthored",
    Severity.WARNING,
    recorded=rows("defect", names.MATERIAL, "physics:staticFriction"),
    remedy="Author both physics:staticFriction and physics:dynamicFriction.",
)
def material_friction_unauthored(prim: PrimView) -> Iterator[Hit]:
    """A material that sets no friction has 0 or 0.5, depending on who wrote the rows.

    Population publishes USD's fallback of 0, which is as slippery as can be. Without the column the parser takes 0.5.
    """
    columns = ("physics:staticFriction", "physics:dynamicFriction")
    for column in filter(prim.is_absent, columns):
        yield Hit(f"{short(column)} is absent: the parser takes 0.5 where USD means 0.", column)
    if zeros := [column for column in columns if not prim.is_absent(column) and not prim.is_authored(column)]:
        is_rigid = not any(schema.startswith("OmniPhysics") for schema in prim.schemas)  # those have their own friction
        slides = is_rigid and columns[1] in zeros and bool(prim.stage.rows.referrers(prim.path))
        message = (
            f"{'Shapes with this material slide too easily. ' if slides else ''}Its {' and '.join(map(short, zeros))} "
            f"{'is' if len(zeros) == 1 else 'are'} not authored, which USD reads as 0. No material at all gives 0.5."
        )
        yield Hit(message, zeros[0], Severity.WARNING if slides else Severity.INFO)


@rule(
    "articulation-stabilization-default",
    Severity.INFO,
    blames_engine=True,
    recorded=rows("defect", "PhysxArticulationAPI", _STABILIZATION),
    remedy=f"If the scene enables stabilization, author {_STABILIZATION}.",
)
def articulation_stabilization_default(prim: PrimView) -> Iterator[Hit]:
    """An articulation's default stabilization threshold is 1,000 times the documented one.

    The schema gives 1e-5 times the square of the tolerance speed, and the parser has 1e-2. It matters only in a
    scene with physxScene:enableStabilization on.
    """
    if prim.is_absent(_STABILIZATION) and not inert(prim, _STABILIZATION):
        taken = prim.parsed(_STABILIZATION)
        message = (
            f"stabilizationThreshold is absent: the parser takes {taken:g} where the schema means {taken / 1e3:g}."
        )
        yield Hit(message, _STABILIZATION)


@rule(
    "articulation-sleep-unscaled",
    Severity.INFO,
    blames_engine=True,
    recorded=rows("defect", "PhysxArticulationAPI", _SLEEP),
    remedy=f"If it matters when the articulation falls asleep, author {_SLEEP}.",
)
def articulation_sleep_unscaled(prim: PrimView) -> Iterator[Hit]:
    """When an articulation falls asleep depends on who wrote the rows.

    Population publishes the schema's 5e-5 and, unlike for rigid bodies, does not scale it to the stage's units.
    Without the column the parser takes 5e-5 * (10 / metersPerUnit)^2, and so sleeps at a higher speed.
    """
    slot = prim.slot(_SLEEP)
    if slot and not prim.is_authored(_SLEEP) and not inert(prim, _SLEEP):
        scaled = slot.column.default_at(prim.units)
        if prim.is_absent(_SLEEP):
            yield Hit(f"sleepThreshold is absent: the parser takes {scaled:g} where population writes 5e-05.", _SLEEP)
        elif not math.isclose(scaled, 5e-5):
            message = (
                f"sleepThreshold is not authored, so it is the schema's 5e-05, not the {scaled:g} that the parser "
                "would take in these units. The articulation must be stiller before it sleeps."
            )
            yield Hit(message, _SLEEP)

"""Joint limits."""

import math
from collections.abc import Iterator

from ..contract import joints
from ..contract.components import instances
from ..contract.effective import inert, override
from ..contract.joint_columns import D6, LIMIT, LIMIT_TUNING, PRISMATIC, REVOLUTE, SPHERICAL
from ..contract.view import PrimView
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, recorded_as, rule
from ..lint.wording import are_absent, with_unit
from ..model.finding import AtFault, Severity


@rule(
    "joint-limit-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=(
        *recorded_as("defect", (PRISMATIC, REVOLUTE), "physics:lowerLimit"),
        *recorded_as("defect", LIMIT, "limit:<inst>:physics:low"),
    ),
    is_ovphysx_only=True,
    fix="Write both bounds. For a free axis, write -inf and inf.",
)
def joint_limit_absent(prim: PrimView) -> Iterator[Hit]:
    """A joint bound that is left out reads as 0, which locks the joint.

    To USD a missing bound is no bound. The parser reads it as 0, and turns the limit on. This holds for
    revolute and prismatic joints, and for each PhysicsLimitAPI instance of a D6 joint.
    """
    if prim.type_name not in (REVOLUTE, PRISMATIC, D6):
        return
    for limit in joints.limits(prim).values():
        if absent := [column for column in limit.columns if prim.is_absent(column)]:
            low, high = limit.values
            result = "locks the joint at" if low >= high else "limits the joint to"
            bounds = f"[{low:g}, {high:g}] {'deg' if limit.is_angular else prim.units.length_name}"
            yield Hit(f"ovphysx {result} {bounds}, because {are_absent(absent)}. USD means no bound.", absent[0])


@rule(
    "cone-limit-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("defect", SPHERICAL, "physics:coneAngle0Limit"),
    fix="Write both cone angles. For a free ball joint, write -1.",
)
def cone_limit_absent(prim: PrimView) -> Iterator[Hit]:
    """A cone angle that is left out reads as 0, which is not a valid cone.

    USD's fallback of -1 means no cone. The parser takes 0 and turns the cone on, and PhysX refuses it with an error.
    """
    cone = joints.limits(prim)["cone"]
    if cone.active and (absent := [column for column in joints.CONE if prim.is_absent(column)]):
        angles = f"{cone.values[0]:g} by {cone.values[1]:g} deg"
        yield Hit(f"It gets an invalid cone of {angles}, because {are_absent(absent)}. USD means none.", absent[0])


@rule(
    "joint-limit-one-sided",
    Severity.WARNING,
    reads=Reads.ROWS,
    log_signs=["Invalid limit parameters"],
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("fragile", REVOLUTE, "physics:lowerLimit"),
    on=[REVOLUTE, PRISMATIC],
    is_ovphysx_only=True,
    fix="Give both bounds a finite value, or neither.",
)
def joint_limit_one_sided(prim: PrimView) -> Iterator[Hit]:
    """A limit with only one finite bound is turned on, and can lock the joint.

    One finite bound is enough for the parser of ovstage, while the parser of USD wants two on a revolute joint and
    otherwise leaves it free. In an articulation, PhysX refuses the infinite bound and the joint stays at [0, 0].
    """
    low, high = (prim.parsed(column) for column in joints.BOUNDS)
    if joints.is_bound(low) == joints.is_bound(high) or any(map(prim.is_absent, joints.BOUNDS)):
        return
    unit = "deg" if prim.type_name == REVOLUTE else prim.units.length_name
    column, cause = joints.BOUNDS[joints.is_bound(low)], f"its limit [{low:g}, {high:g}] {unit} has one finite bound"
    if override(prim, column):
        yield Hit(f"ovphysx locks the joint at [0, 0]: {cause}, which an articulation refuses.", column)
    elif prim.type_name == REVOLUTE:
        yield Hit(
            f"ovphysx limits the joint, where PhysX's USD parser leaves it free: {cause}.",
            column,
            severity=Severity.INFO,
        )


@rule("limit-in-radians", Severity.WARNING, reads=Reads.USD, on=[D6], fix="Author angular limits in degrees.")
def limit_in_radians(prim: PrimContext) -> Iterator[Hit]:
    """An angular limit looks as if it were in radians.

    USD's angles are in degrees, and URDF's and MJCF's in radians. It shows as a range within 2 pi whose bounds
    are not round numbers. A small range with round bounds is only noted.
    """
    for limit in joints.limits(prim).values():
        low, high = limit.values
        is_range = prim.type_name == SPHERICAL or high - low > 0.25
        if limit.active and limit.is_angular and is_range and 0.25 < max(abs(low), abs(high)) < 2 * math.pi + 0.02:
            message = (
                f"The joint barely moves: its limits are {low:g} and {high:g} deg. "
                f"If those are radians, write {math.degrees(low):.4g} and {math.degrees(high):.4g}."
            )
            yield Hit(message, limit.columns[0], severity=None if low % 0.125 or high % 0.125 else Severity.INFO)


@rule(
    "limit-restitution-above-one",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("fragile", LIMIT_TUNING, "physxLimit:<inst>:restitution"),
    fix="Use a restitution from 0 to 1.",
)
def limit_restitution_above_one(prim: PrimView) -> Iterator[Hit]:
    """A limit's restitution above 1 is not clamped, and makes the limit invalid.

    The schema allows 0 to 1 and PhysX requires that, but the parser lets any positive value through.
    """
    for column in (f"physxLimit:{axis}:restitution" for axis in prim.instances(LIMIT_TUNING)):
        if (value := prim.parsed(column)) > 1 and not inert(prim, column):
            yield Hit(f"PhysX rejects the limit, because its restitution of {value:g} is above 1.", column)


@rule(
    "limit-bounce-in-radians",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("note", LIMIT_TUNING, "physxLimit:<inst>:bounceThreshold"),
    fix="Author the threshold in rad/s.",
)
def limit_bounce_in_radians(prim: PrimView) -> Iterator[Hit]:
    """An angular limit's bounce threshold is read in rad/s.

    The schema says deg/s, but nothing converts it, so it is 57 times too high.
    """
    for column in (f"physxLimit:{axis}:bounceThreshold" for axis in prim.instances(LIMIT_TUNING)):
        slot, value = prim.slot(column), prim.parsed(column)
        if value and slot and slot.units == "rad/s" and not inert(prim, column):
            used = with_unit(prim, column, value)
            message = f"The limit bounces only above {used}, where USD means a bounceThreshold of {value:g} deg/s."
            yield Hit(message, column)


@rule(
    "limit-contact-distance-ignored",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=recorded_as("note", LIMIT_TUNING, "physxLimit:<inst>:restitution"),
    fix="Remove the attribute.",
)
def limit_contact_distance_ignored(prim: PrimView) -> Iterator[Hit]:
    """A limit's contactDistance is never read.

    The parser reads only the restitution, bounce threshold, stiffness and damping of PhysxLimitAPI.
    """
    for column in (f"physxLimit:{axis}:contactDistance" for axis in instances(prim.schemas, LIMIT_TUNING)):
        if prim.is_authored(column):
            yield Hit("Its contactDistance has no effect, because ovphysx never reads it.", column)

"""What the parser makes of a joint: its bodies, its limits, and whether an articulation takes it."""

import math
from collections.abc import Container
from typing import NamedTuple

from ..model import names
from ..model.cells import FLT_MAX
from ..model.paths import lineage
from .joint_columns import ANGULAR_INSTANCES, ARTICULABLE, D6, DISTANCE, LIMIT, PRISMATIC, REVOLUTE, SPHERICAL, TURNS
from .view import PrimView

BOUNDS = ("physics:lowerLimit", "physics:upperLimit")
CONE = ("physics:coneAngle0Limit", "physics:coneAngle1Limit")
_LARGEST_BOUND = 0.5e38


class Limit(NamedTuple):
    columns: tuple[str, str]
    values: tuple[float, float]
    active: bool
    is_angular: bool


def is_bound(value: float) -> bool:
    return abs(value) < _LARGEST_BOUND


def limits(joint: PrimView) -> dict[str, Limit]:
    """The joint's limits, by the instance of PhysxLimitAPI that tunes each."""
    columns = {
        REVOLUTE: {"angular": BOUNDS},
        PRISMATIC: {"linear": BOUNDS},
        SPHERICAL: {"cone": CONE},
        DISTANCE: {"distance": ("physics:minDistance", "physics:maxDistance")},
        D6: {axis: (f"limit:{axis}:physics:low", f"limit:{axis}:physics:high") for axis in joint.instances(LIMIT)},
    }
    found = {}
    for instance, pair in columns.get(joint.type_name, {}).items():
        values = (joint.parsed(pair[0]), joint.parsed(pair[1]))
        if joint.type_name == SPHERICAL:
            active = all(0 <= angle < math.inf for angle in values)
        else:
            active = any(value >= 0 if joint.type_name == DISTANCE else is_bound(value) for value in values)
        found[instance] = Limit(pair, values, active, instance in ANGULAR_INSTANCES)
    return found


def moving_axes(joint: PrimView) -> list[str]:
    """The instance of each axis that moves in an articulation, in the engine's order."""
    if joint.type_name != D6:
        return {REVOLUTE: ["angular"], PRISMATIC: ["linear"], SPHERICAL: [*TURNS]}.get(joint.type_name, [])
    bounds = {axis: limit.values for axis, limit in limits(joint).items()}
    return [axis for axis in TURNS if axis not in bounds or bounds[axis][0] <= bounds[axis][1]]


def fixes_a_base(joint: PrimView, fixed_bases: Container[str]) -> bool:
    """`fixed_bases` has the root links of the articulations that were built as fixed."""
    if joint.type_name != "PhysicsFixedJoint" or not joint.parsed("physics:jointEnabled"):
        return False
    bodies = list(joint.stage.graph.bodies_of(joint.path))
    return len(bodies) == 1 and bodies[0] in fixed_bases


def target_reach(joint: PrimView, instance: str) -> float:
    """The largest target position that PhysX takes for an axis of an articulation, in degrees or lengths."""
    if instance not in ("angular", "linear"):
        return 180.0
    return 360.0 if joint.type_name == REVOLUTE and not limits(joint)[instance].active else FLT_MAX


def body_of(joint: PrimView, side: str) -> PrimView | None:
    target = joint.first_target(side)
    return joint.stage.prim(target).body if target else None


def in_articulation(joint: PrimView) -> bool:
    """Whether joints and dynamic bodies lead from the joint to a root. It does not see that a joint closes a loop."""
    stage = joint.stage

    def leads_on(path: str) -> bool:
        prim = stage.prim(path)
        return can_articulate(prim) or prim.is_dynamic

    links = [body for body in stage.graph.bodies_of(joint.path) if stage.prim(body).is_dynamic]
    if not links or not can_articulate(joint):
        return False
    for path in stage.graph.connected(joint.path, through=leads_on):
        if root := _root_above(stage.prim(path)):
            return len(links) == 2 or not root.is_dynamic  # a root on a body floats, held by a plain joint
    return False


def can_articulate(joint: PrimView) -> bool:
    is_enabled = joint.type_name in ARTICULABLE and joint.parsed("physics:jointEnabled")
    return bool(is_enabled and not joint.parsed(names.EXCLUDED_FROM_ARTICULATION))


def _root_above(prim: PrimView) -> PrimView | None:
    paths = (path for path in lineage(prim.path) if prim.stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    roots = map(prim.stage.prim, paths)
    return next((root for root in roots if root.parsed("physxArticulation:articulationEnabled")), None)

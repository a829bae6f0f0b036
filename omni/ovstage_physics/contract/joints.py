"""What the parser makes of a joint: its bodies, its limits, and whether an articulation takes it."""

import math
from typing import NamedTuple

from ..model import names
from ..model.paths import lineage
from .joint_columns import ANGULAR_INSTANCES, ARTICULABLE, D6, DISTANCE, LIMIT, PRISMATIC, REVOLUTE, SPHERICAL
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
    """By the instance of PhysxLimitAPI that tunes each."""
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


def body_of(joint: PrimView, side: str) -> PrimView | None:
    target = joint.first_target(side)
    return joint.stage.prim(target).body if target else None


def in_articulation(joint: PrimView) -> bool:
    """Whether joints and dynamic bodies lead from it to a root. It does not see that a joint closes a loop."""
    pending, seen = [joint], {joint.path}
    is_anchor = not all((body := body_of(joint, side)) and body.is_dynamic for side in names.JOINT_ENDS)
    while pending:
        current = pending.pop()
        if not can_articulate(current):
            continue
        links = [body for side in names.JOINT_ENDS if (body := body_of(current, side)) and body.is_dynamic]
        if links and (root := next(filter(None, map(_root_above, (current, *links))), None)):
            return not (is_anchor and root.is_dynamic)  # a root on a body floats, held by a plain joint
        for link in links:
            for path, column in joint.stage.rows.referrers(link.path):
                if column in names.JOINT_ENDS and path not in seen:
                    seen.add(path)
                    pending.append(joint.stage.prim(path))
    return False


def can_articulate(joint: PrimView) -> bool:
    is_enabled = joint.type_name in ARTICULABLE and joint.parsed("physics:jointEnabled")
    return bool(is_enabled and not joint.parsed("physics:excludeFromArticulation"))


def _root_above(prim: PrimView) -> PrimView | None:
    paths = (path for path in lineage(prim.path) if prim.stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    roots = map(prim.stage.prim, paths)
    return next((root for root in roots if root.parsed("physxArticulation:articulationEnabled")), None)

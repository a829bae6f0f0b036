"""Moves that come to nothing, because a joint holds the bodies to a place that has not moved."""

from collections.abc import Iterator

import numpy as np

from ..model import names
from ..model.cells import Array
from ..model.edits import Edit, Route
from ..model.paths import ROOT, is_under
from ..model.rows import Row, Rows
from ..model.transforms import world_matrix
from .topology import Topology

_PINNING = ("PhysicsFixedJoint", "PhysicsRevoluteJoint", "PhysicsSphericalJoint")  # their two frames share a point
_APART = 1e-3  # metres


def futile_moves(topology: Topology) -> Iterator[Edit]:
    rows = topology.rows
    for path, change in topology.changes.items():
        if names.XFORM not in change.columns or rows.has_schema(path, names.RIGID_BODY):
            continue
        joints = (joint for body in topology.bodies_under(path) for joint in topology.joints_on(body))
        if joint := next((joint for joint in joints if _pulls_back(joint, path, topology)), None):
            reason = (
                f"{joint} ties what is below it to a place that has not moved, and pulls it back. "
                "Move the joint's frame too, or make its other body a prim that moves along"
            )
            yield Edit(path, (names.XFORM,), Route.IGNORED, reason)


def _pulls_back(joint: str, moved: str, topology: Topology) -> bool:
    row = topology.rows[joint]
    if row.type_name not in _PINNING or not row.get("physics:jointEnabled", True):
        return False
    ends = [next(iter(row.targets(column)), ROOT) for column in names.JOINT_ENDS]
    anchor, body = sorted(ends, key=lambda end: is_under(end, moved))
    if is_under(anchor, moved) or topology.nearest(anchor, names.RIGID_BODY) or topology.is_kinematic(body):
        return False
    root = topology.nearest(joint, names.ARTICULATION_ROOT) or topology.nearest(body, names.ARTICULATION_ROOT)
    if root and not topology.has(root, names.RIGID_BODY) and not topology.nearest(anchor, names.COLLIDER):
        return False  # the joint only marks an articulation's base as fixed, wherever that stands
    first, second = (_place(topology.rows, row, side, end) for side, end in enumerate(ends))
    meters_per_unit = topology.rows[ROOT].number(names.METERS_PER_UNIT, 1.0)
    return bool(np.linalg.norm(first - second) * meters_per_unit > _APART)


def _place(rows: Rows, joint: Row, side: int, end: str) -> Array:
    place: Array = np.array([*joint.get(f"physics:localPos{side}", [0, 0, 0]), 1]) @ world_matrix(rows, end)
    return place

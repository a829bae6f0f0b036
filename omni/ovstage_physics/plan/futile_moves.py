"""Moves that have no effect, because a joint anchors the bodies to something that has not moved."""

from collections.abc import Iterator

import numpy as np

from ..model import names
from ..model.edits import Edit, Route
from ..model.joint_graph import ends_of
from ..model.paths import ROOT, is_under
from .topology import Topology

_PINNING = ("PhysicsFixedJoint", "PhysicsRevoluteJoint", "PhysicsSphericalJoint")  # their two frames share a point
_APART = 1e-3  # metres


def futile_moves(topology: Topology) -> Iterator[Edit]:
    rows = topology.rows
    for path, change in topology.changes.items():
        if names.XFORM not in change.columns or rows.has_schema(path, names.RIGID_BODY):
            continue
        joints = (joint for body in topology.bodies_under(path) for joint in topology.joints_naming(body))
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
    anchor, body = sorted(ends_of(row), key=lambda end: is_under(end, moved))
    if is_under(anchor, moved) or topology.body_of(anchor) or topology.is_kinematic(body):
        return False
    root = topology.nearest(joint, names.ARTICULATION_ROOT) or topology.nearest(body, names.ARTICULATION_ROOT)
    if root and not topology.has(root, names.RIGID_BODY) and not topology.nearest(anchor, names.COLLIDER):
        return False  # the joint only marks an articulation's base as fixed, wherever that stands
    first, second = (frame[3, :3] for frame in topology.joint_frames(joint))
    meters_per_unit = topology.rows[ROOT].number(names.METERS_PER_UNIT, 1.0)
    return bool(np.linalg.norm(first - second) * meters_per_unit > _APART)

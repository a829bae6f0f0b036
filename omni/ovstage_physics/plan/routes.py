"""The table of routes: for each kind of edit, the cheapest way that is known to make it take effect.

ovphysx accepts every write and then ignores many, so nothing here is assumed. Each entry has cases in
tests/support/edit_matrix.py that compare it with a fresh start on the real engine. The first match wins.
"""

import math
from collections.abc import Callable
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..contract.scene import foreign_apis
from ..model import names
from ..model.paths import ROOT, in_prototype
from ..model.row_diff import RowDiff
from ..model.rows import Row
from .topology import Topology

ADDED, REMOVED = "row-added", "row-removed"


class Action(IntEnum):
    UPDATE = 0  # write the cell
    MOVE = 1  # write the cell, and keep the state of the bodies below
    REBUILD = 2  # delete the row and write it again, with all that depends on it
    REATTACH = 3


Condition = Callable[[RowDiff, str, Topology], bool]


class RouteEntry(NamedTuple):
    action: Action
    subject: str  # a schema or type that the row has, "joint" for any joint, or "*"
    columns: str  # patterns
    reason: str = ""
    only_if: Condition | None = None


def _is_plain(change: RowDiff, _column: str, topology: Topology) -> bool:
    return not topology.is_articulated(change.path)


def _keeps_its_shape(change: RowDiff, _column: str, topology: Topology) -> bool:
    return topology.moves_rigidly(change.path)


def _has_its_instance(change: RowDiff, column: str, _topology: Topology) -> bool:
    """A drive of one degree of freedom. The axes of a D6 joint are not updated in place."""
    instance = {"PhysicsRevoluteJoint": "angular", "PhysicsPrismaticJoint": "linear"}.get(change.row.type_name)
    return column.startswith(f"drive:{instance}:") and f"PhysicsDriveAPI:{instance}" in change.row.schemas


def _stays_limited(change: RowDiff, _column: str, _topology: Topology) -> bool:
    rows = (row for row in (change.old, change.new) if row)
    return all(math.isfinite(row.number(f"physics:{end}Limit", math.inf)) for row in rows for end in ("lower", "upper"))


def _is_dynamic_and_plain(change: RowDiff, column: str, topology: Topology) -> bool:
    return not change.row.get("physics:kinematicEnabled") and _is_plain(change, column, topology)


def _is_simulated(change: RowDiff, _column: str, _topology: Topology) -> bool:
    return not foreign_apis(change.row)


def _is_prototype(change: RowDiff, _column: str, _topology: Topology) -> bool:
    return in_prototype(change.path)


_GEOMETRY = "size radius height axis points faceVertex* holeIndices orientation doubleSided"
_MASS = "physics:mass physics:density physics:centerOfMass physics:diagonalInertia physics:principalAxes"
_STRUCTURE = f"{ADDED} {REMOVED} {names.PRIM_TYPE} {names.AUTHORED_TYPE} {names.SCHEMAS} {names.PROTO_PATH}"
_AT_BUILD = "ovphysx reads {column} only when it builds the "

ROUTES = (
    RouteEntry(Action.REATTACH, ROOT, "*", "ovphysx reads the stage's units only when it attaches"),
    RouteEntry(Action.UPDATE, names.SCENE, "physics:gravity*", only_if=_is_simulated),
    RouteEntry(Action.REATTACH, names.SCENE, "*", _AT_BUILD + "scene, which holds everything"),
    RouteEntry(Action.REATTACH, names.POINT_INSTANCER, "*", "ovphysx expands a point instancer only when it attaches"),
    RouteEntry(
        Action.REBUILD, "*", "*", "instances take their geometry from the prototype when they are built", _is_prototype
    ),
    RouteEntry(Action.REATTACH, names.COLLISION_GROUP, "*", "ovphysx reads collision groups only when it attaches"),
    RouteEntry(Action.MOVE, "*", names.XFORM, only_if=_keeps_its_shape),
    RouteEntry(
        Action.REBUILD, "*", f"{names.XFORM} {names.RESET_XFORM_STACK}", "scale is baked into shapes and joint frames"
    ),
    RouteEntry(Action.REBUILD, "*", _STRUCTURE, "what the engine builds from the prim has changed"),
    RouteEntry(Action.UPDATE, "PhysicsMassAPI", _MASS),
    RouteEntry(
        Action.UPDATE, names.RIGID_BODY, "physics:velocity physics:angularVelocity", only_if=_is_dynamic_and_plain
    ),
    RouteEntry(Action.UPDATE, "PhysxRigidBodyAPI", "physxRigidBody:*Damping physxRigidBody:disableGravity"),
    RouteEntry(Action.UPDATE, names.COLLIDER, f"physics:collisionEnabled {names.PHYSICS_BINDING}"),
    RouteEntry(Action.UPDATE, "PhysxCollisionAPI", "physxCollision:contactOffset physxCollision:restOffset"),
    RouteEntry(
        Action.UPDATE,
        names.MATERIAL,
        "physics:staticFriction physics:dynamicFriction physics:restitution physics:density",
    ),
    RouteEntry(
        Action.UPDATE,
        "joint",
        "drive:*:target* drive:*:stiffness drive:*:damping drive:*:maxForce",
        only_if=_has_its_instance,
    ),
    RouteEntry(Action.UPDATE, "joint", "physics:lowerLimit physics:upperLimit", only_if=_stays_limited),
    RouteEntry(Action.UPDATE, "joint", "physics:localPos? physics:localRot?", only_if=_is_plain),
    RouteEntry(
        Action.REBUILD,
        "joint",
        "physics:* drive:* limit:* state:* physxLimit:* physxJoint* physxDrive* physxMimicJoint:* physxTendon:*",
        _AT_BUILD + "joint",
    ),
    RouteEntry(
        Action.REBUILD,
        names.COLLIDER,
        f"{_GEOMETRY} physics:* physx*Collision:* physxConvexGeometry:* material:*",
        _AT_BUILD + "collider",
    ),
    RouteEntry(
        Action.REBUILD, names.RIGID_BODY, "physics:* physxRigidBody:* physxTendon:* material:*", _AT_BUILD + "body"
    ),
    RouteEntry(
        Action.REBUILD, names.ARTICULATION_ROOT, "physxArticulation:* physics:filteredPairs", _AT_BUILD + "articulation"
    ),
    RouteEntry(Action.REBUILD, names.MATERIAL, "physics:* physxMaterial:*", _AT_BUILD + "material's colliders"),
    RouteEntry(Action.REBUILD, "*", f"{_GEOMETRY} indices elementType material:*", _AT_BUILD + "colliders that use it"),
)
UNKNOWN = RouteEntry(Action.REATTACH, "*", "*", "no cheaper way to apply {column} has been measured")


def choose(change: RowDiff, topology: Topology) -> tuple[Action, str]:
    """The dearest action that any of the change's columns needs, and why."""
    columns = change.columns or (ADDED if change.new else REMOVED,)
    column, entry = max(
        ((column, _entry_for(change, column, topology)) for column in columns), key=lambda pair: pair[1].action
    )
    return entry.action, entry.reason.format(column=column if change.columns else "this prim")


def _entry_for(change: RowDiff, column: str, topology: Topology) -> RouteEntry:
    # A column that comes or goes is not updated in place: ovphysx keeps its last value.
    is_rewritten = column not in change.deleted and change.old is not None and change.old.has(column)
    for entry in ROUTES:
        if (
            (is_rewritten or entry.action >= Action.REBUILD)
            and any(_is_subject(row, change.path, entry.subject) for row in (change.old, change.new) if row)
            and any(fnmatchcase(column, pattern) for pattern in entry.columns.split())
            and (entry.only_if is None or entry.only_if(change, column, topology))
        ):
            return entry
    return UNKNOWN


def _is_subject(row: Row, path: str, subject: str) -> bool:
    is_joint = subject == "joint" and row.type_name in names.JOINT_TYPES
    return is_joint or subject in ("*", path, row.type_name) or subject in row.schemas

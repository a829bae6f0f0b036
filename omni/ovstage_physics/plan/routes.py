"""The table of remedies: for each kind of edit, the cheapest way that is known to make it take effect.

ovphysx accepts every write and then ignores many, so nothing here is assumed. Each entry has cases in
tests/edit_matrix.py that compare it with a fresh start on the real engine. The first match wins.
"""

import math
from collections.abc import Callable
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..contract.scene import foreign_apis
from ..model import names
from ..model.paths import ROOT, in_prototype
from ..model.row_diff import Change
from ..model.rows import Row
from .topology import Topology

ADDED, REMOVED = "row-added", "row-removed"


class Remedy(IntEnum):
    UPDATE = 0  # write the cell
    MOVE = 1  # write the cell, and keep the state of the bodies below
    REBUILD = 2  # delete the row and write it again, with all that depends on it
    REATTACH = 3


Condition = Callable[[Change, str, Topology], bool]


class Rule(NamedTuple):
    remedy: Remedy
    subject: str  # a schema or type that the row has, "joint" for any joint, or "*"
    columns: str  # patterns
    reason: str = ""
    only_if: Condition | None = None


def _is_plain(change: Change, _column: str, topology: Topology) -> bool:
    return not topology.is_articulated(change.path)


def _keeps_its_shape(change: Change, _column: str, topology: Topology) -> bool:
    return topology.moves_rigidly(change.path)


def _has_its_instance(change: Change, column: str, _topology: Topology) -> bool:
    """A drive of one degree of freedom. The axes of a D6 joint are not updated in place."""
    instance = {"PhysicsRevoluteJoint": "angular", "PhysicsPrismaticJoint": "linear"}.get(change.row.type_name)
    return column.startswith(f"drive:{instance}:") and f"PhysicsDriveAPI:{instance}" in change.row.schemas


def _stays_limited(change: Change, _column: str, _topology: Topology) -> bool:
    rows = (row for row in (change.old, change.new) if row)
    return all(math.isfinite(row.number(f"physics:{end}Limit", math.inf)) for row in rows for end in ("lower", "upper"))


def _is_dynamic_and_plain(change: Change, column: str, topology: Topology) -> bool:
    return not change.row.get("physics:kinematicEnabled") and _is_plain(change, column, topology)


def _is_simulated(change: Change, _column: str, _topology: Topology) -> bool:
    return not foreign_apis(change.row)


def _is_prototype(change: Change, _column: str, _topology: Topology) -> bool:
    return in_prototype(change.path)


_GEOMETRY = "size radius height axis points faceVertex* holeIndices orientation doubleSided"
_MASS = "physics:mass physics:density physics:centerOfMass physics:diagonalInertia physics:principalAxes"
_STRUCTURE = f"{ADDED} {REMOVED} {names.PRIM_TYPE} {names.AUTHORED_TYPE} {names.SCHEMAS} {names.PROTO_PATH}"
_AT_BUILD = "ovphysx reads {column} only when it builds the "

RULES = (
    Rule(Remedy.REATTACH, ROOT, "*", "ovphysx reads the stage's units only when it attaches"),
    Rule(Remedy.UPDATE, names.SCENE, "physics:gravity*", only_if=_is_simulated),
    Rule(Remedy.REATTACH, names.SCENE, "*", _AT_BUILD + "scene, which holds everything"),
    Rule(Remedy.REATTACH, names.POINT_INSTANCER, "*", "ovphysx expands a point instancer only when it attaches"),
    Rule(
        Remedy.REBUILD, "*", "*", "instances take their geometry from the prototype when they are built", _is_prototype
    ),
    Rule(Remedy.REATTACH, names.COLLISION_GROUP, "*", "ovphysx reads collision groups only when it attaches"),
    Rule(Remedy.MOVE, "*", names.XFORM, only_if=_keeps_its_shape),
    Rule(
        Remedy.REBUILD, "*", f"{names.XFORM} {names.RESET_XFORM_STACK}", "scale is baked into shapes and joint frames"
    ),
    Rule(Remedy.REBUILD, "*", _STRUCTURE, "what the engine builds from the prim has changed"),
    Rule(Remedy.UPDATE, "PhysicsMassAPI", _MASS),
    Rule(Remedy.UPDATE, names.RIGID_BODY, "physics:velocity physics:angularVelocity", only_if=_is_dynamic_and_plain),
    Rule(Remedy.UPDATE, "PhysxRigidBodyAPI", "physxRigidBody:*Damping physxRigidBody:disableGravity"),
    Rule(Remedy.UPDATE, names.COLLIDER, f"physics:collisionEnabled {names.PHYSICS_BINDING}"),
    Rule(Remedy.UPDATE, "PhysxCollisionAPI", "physxCollision:contactOffset physxCollision:restOffset"),
    Rule(
        Remedy.UPDATE,
        names.MATERIAL,
        "physics:staticFriction physics:dynamicFriction physics:restitution physics:density",
    ),
    Rule(
        Remedy.UPDATE,
        "joint",
        "drive:*:target* drive:*:stiffness drive:*:damping drive:*:maxForce",
        only_if=_has_its_instance,
    ),
    Rule(Remedy.UPDATE, "joint", "physics:lowerLimit physics:upperLimit", only_if=_stays_limited),
    Rule(Remedy.UPDATE, "joint", "physics:localPos? physics:localRot?", only_if=_is_plain),
    Rule(
        Remedy.REBUILD,
        "joint",
        "physics:* drive:* limit:* state:* physxLimit:* physxJoint* physxDrive* physxMimicJoint:* physxTendon:*",
        _AT_BUILD + "joint",
    ),
    Rule(
        Remedy.REBUILD,
        names.COLLIDER,
        f"{_GEOMETRY} physics:* physx*Collision:* physxConvexGeometry:* material:*",
        _AT_BUILD + "collider",
    ),
    Rule(Remedy.REBUILD, names.RIGID_BODY, "physics:* physxRigidBody:* physxTendon:* material:*", _AT_BUILD + "body"),
    Rule(
        Remedy.REBUILD, names.ARTICULATION_ROOT, "physxArticulation:* physics:filteredPairs", _AT_BUILD + "articulation"
    ),
    Rule(Remedy.REBUILD, names.MATERIAL, "physics:* physxMaterial:*", _AT_BUILD + "material's colliders"),
    Rule(Remedy.REBUILD, "*", f"{_GEOMETRY} indices elementType material:*", _AT_BUILD + "colliders that use it"),
)
UNKNOWN = Rule(Remedy.REATTACH, "*", "*", "no cheaper way to apply {column} has been measured")


def choose(change: Change, topology: Topology) -> tuple[Remedy, str]:
    """The dearest remedy that any of the change's columns needs, and why."""
    columns = change.columns or (ADDED if change.new else REMOVED,)
    column, rule = max(
        ((column, _rule(change, column, topology)) for column in columns), key=lambda pair: pair[1].remedy
    )
    return rule.remedy, rule.reason.format(column=column if change.columns else "this prim")


def _rule(change: Change, column: str, topology: Topology) -> Rule:
    # A column that comes or goes is not updated in place: ovphysx keeps its last value.
    is_rewritten = column not in change.deleted and change.old is not None and change.old.has(column)
    for rule in RULES:
        if (
            (is_rewritten or rule.remedy >= Remedy.REBUILD)
            and any(_is_subject(row, change.path, rule.subject) for row in (change.old, change.new) if row)
            and any(fnmatchcase(column, pattern) for pattern in rule.columns.split())
            and (rule.only_if is None or rule.only_if(change, column, topology))
        ):
            return rule
    return UNKNOWN


def _is_subject(row: Row, path: str, subject: str) -> bool:
    is_joint = subject == "joint" and row.type_name in names.JOINT_TYPES
    return is_joint or subject in ("*", path, row.type_name) or subject in row.schemas

"""Which running state outlives a change, and which the user has just replaced."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache

import numpy as np

from ..model import names
from ..model.cells import FLT_MAX, Array, Origin
from ..model.changeset import Carry, Quantity
from ..model.joint_axis import JointAxis
from ..model.joint_graph import ends_of
from ..model.paths import ROOT, parent_of
from ..model.row_diff import RowDiff, compare
from ..model.rows import Row, Rows
from ..model.transforms import is_usable, local_matrix, resets_stack, unscaled, world_matrix
from .topology import Topology

# For each body or joint that has come to its path since the last sync, the path that it had. None for a new body.
Origins = Mapping[str, str | None]

# A column that sets state, and the state that it sets.
STATE_COLUMNS = {
    "physics:velocity": Quantity.LINEAR_VELOCITY,
    "physics:angularVelocity": Quantity.ANGULAR_VELOCITY,
    "state:*:physics:position": Quantity.JOINT_POSITION,
    "state:*:physics:velocity": Quantity.JOINT_VELOCITY,
}
_PER_SLOT = ("protoIndices", "positions", "orientations", "orientationsf", "velocities", "angularVelocities")
_NOT_CARRIED = {
    "PhysxVehicleAPI": "the wheel, engine and gear state of vehicles",
    "PhysxCharacterControllerAPI": "how far character controllers have moved",
    "PhysxParticleSetAPI": "the motion of particles",
    "OmniPhysicsDeformableBodyAPI": "the deformation of soft bodies",
}


def carry(topology: Topology, paths: Collection[str] | None, origins: Origins) -> Carry:
    """The state to keep for the given rows, or for all."""
    rows, changes = topology.rows, topology.changes
    renamed = {path: former for path, former in origins.items() if former is not None}
    new_bodies = [path for path, former in origins.items() if former is None]
    edits = [change for path, change in changes.items() if path not in origins]
    edits += filter(None, (compare(path, topology.before.get(former), rows[path]) for path, former in renamed.items()))
    user_set = {(change.path, name) for change in edits for name in _state_set_by(change)}
    reframed = (path for path, change in changes.items() if {names.XFORM, names.RESET_XFORM_STACK} & {*change.columns})
    displaced = {body for path in reframed for body in topology.bodies_under(path)}
    displaced.update(path for path in renamed if rows.has_schema(path, names.RIGID_BODY))
    bodies = rows.with_schema(names.RIGID_BODY) if paths is None else paths
    instancers = (change for change in changes.values() if change.row.type_name == names.POINT_INSTANCER)
    return Carry(
        paths=None if paths is None else sorted(paths),
        user_set=user_set,
        shifts=_shifts(topology, (body for body in displaced if (body, Quantity.POSITION) not in user_set), renamed),
        renamed=renamed,
        afresh=[*new_bodies, *(joint for body in new_bodies for joint in topology.joints_naming(body))],
        kinematic=[body for body in bodies if topology.is_kinematic(body)],
        joint_axes={path: axis for path in _may_join_articulations(topology) if (axis := _joint_axis(topology, path))},
        instancer_slots={change.path: _untouched_slots(change) for change in instancers},
    )


def lost_by_renaming(changes: Mapping[str, RowDiff], origins: Origins) -> Iterator[str]:
    """The bodies that were removed as an identical one was added, which suggests a rename that USD did not report."""
    gone: dict[tuple[str, bytes], str] = {}
    come: dict[tuple[str, bytes], str] = {}
    followed = set(origins.values())
    for path, change in changes.items():
        if names.RIGID_BODY in change.row.schemas and not (change.old and change.new):
            likeness = (change.row.type_name, local_matrix(change.row).tobytes())
            if change.new is None and path not in followed:
                gone[likeness] = path
            elif change.old is None and path not in origins:
                come[likeness] = path
    if pairs := sorted((gone[likeness], come[likeness]) for likeness in gone.keys() & come.keys()):
        yield (
            f"the motion of {pairs[0][0]}{and_others(pairs)}: {pairs[0][1]} starts afresh. "
            "Only Usd.NamespaceEditor tells that a prim was renamed"
        )


def and_others(things: Collection[object]) -> str:
    return f" and {len(things) - 1:,} more" if len(things) > 1 else ""


def lost_state(rows: Rows, paths: Iterable[str] | None) -> tuple[str, ...]:
    """What ovphysx lets nobody read or write back."""
    lost = [what for schema, what in _NOT_CARRIED.items() if paths is None and rows.with_schema(schema)]
    joints = (rows.get(path) for path in (rows.of_type(*names.JOINT_TYPES) if paths is None else paths))
    limits = (
        row.number(column, np.inf) for row in joints if row for column in ("physics:breakForce", "physics:breakTorque")
    )
    if any(limit < FLT_MAX for limit in limits):
        lost.append("which breakable joints have broken: they are whole again")
    return tuple(lost)


def _state_set_by(change: RowDiff) -> Iterator[Quantity]:
    if change.old is None or change.new is None:
        return
    if names.XFORM in change.written and names.RIGID_BODY in change.new.schemas:
        old, new = local_matrix(change.old), local_matrix(change.new)
        is_scale_only = (
            is_usable(old) and is_usable(new) and np.allclose(_unsigned(old), _unsigned(new), atol=1e-9, rtol=0)
        )
        if not is_scale_only:
            yield from (Quantity.POSITION, Quantity.ORIENTATION)
    for column, cell in change.written.items():
        if cell.origin is Origin.AUTHORED:
            yield from (name for pattern, name in STATE_COLUMNS.items() if fnmatchcase(column, pattern))


def _unsigned(matrix: Array) -> Array:
    """The axes as unit vectors, and the translation."""
    return np.vstack([matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=1, keepdims=True), matrix[3, :3]])


def _shifts(topology: Topology, bodies: Iterable[str], renamed: Mapping[str, str]) -> dict[str, Array]:
    @cache
    def between(old_frame: str, new_frame: str) -> Array | None:
        old, new = world_matrix(topology.before, old_frame), topology.world(new_frame)
        is_known = is_usable(old) and is_usable(new)
        return np.linalg.solve(old, new) if is_known and not np.array_equal(old, new) else None

    shifts = {
        body: between(_frame_of(topology.before, renamed.get(body, body)), _frame_of(topology.rows, body))
        for body in bodies
    }
    return {body: shift for body, shift in shifts.items() if shift is not None}


def _frame_of(rows: Mapping[str, Row], body: str) -> str:
    return ROOT if resets_stack(rows.get(body)) else parent_of(body)


def _may_join_articulations(topology: Topology) -> set[str]:
    parts: set[str] = set()
    for path, change in topology.changes.items():
        if change.new and names.SCHEMAS in change.written and names.ARTICULATION_ROOT in change.new.schemas:
            starts = [*topology.bodies_under(path), path]
        elif topology.is_joint(path) and not all(column.startswith("drive:") for column in change.written):
            starts = [path]
        else:
            continue
        for start in starts:
            if start not in parts:
                parts.update(topology.assembly(start))
    return parts


def _joint_axis(topology: Topology, path: str) -> JointAxis | None:
    rows = topology.rows
    row = rows.get(path)
    if row is None or row.type_name not in ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint"):
        return None
    ends = ends_of(row)
    if not all(rows.has_schema(end, names.RIGID_BODY) for end in ends):
        return None
    first, second = (
        frame @ np.linalg.inv(unscaled(topology.world(body)))
        for frame, body in zip(topology.joint_frames(path), ends, strict=True)
    )
    axis = {"Y": 1, "Z": 2}.get(row.get("physics:axis"), 0)
    return JointAxis(row.type_name == "PhysicsRevoluteJoint", axis, ends, (first, second))


def _untouched_slots(change: RowDiff) -> Array:
    if change.old is None or change.new is None:
        return np.empty(0, np.intp)
    count = min(len(row.get("protoIndices", [])) for row in (change.old, change.new))
    same = np.ones(count, bool)
    for column in set(_PER_SLOT).intersection(change.columns):
        old, new = (
            cell.numbers().reshape(-1, cell.type.lanes)[:count] if (cell := row.cell(column)) else None
            for row in (change.old, change.new)
        )
        same &= (
            (old == new).all(axis=1)
            if old is not None and new is not None and old.shape == new.shape == (count, old.shape[1])
            else False
        )
    return np.flatnonzero(same)

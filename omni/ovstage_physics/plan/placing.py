"""Putting bodies somewhere else in the running engine, with no edit to their rows."""

from collections.abc import Mapping

from ..model import names
from ..model.cells import Array
from ..model.changeset import Carry, ChangeSet
from ..model.edits import Edit, Route, SyncReport
from ..model.rows import Rows
from ..model.transforms import is_usable, rigid
from .planner import Plan
from .topology import Topology

_UNUSABLE = "it is no usable pose. Give it finite numbers"


def plan_placing(rows: Rows, worlds: Mapping[str, Array]) -> Plan:
    """The plan that gives each body the pose in a world matrix. It keeps its velocity."""
    topology = Topology(rows, {})
    bodies = sorted(path for path in worlds if rows.has_schema(path, names.RIGID_BODY))
    placed = {body: rigid(worlds[body]) for body in bodies if is_usable(worlds[body])}
    carried = set(placed)
    for body in filter(topology.is_articulated, placed):
        carried.update(topology.assembly(body))
    carry = Carry(sorted(carried), placed=placed, kinematic=sorted(filter(topology.is_kinematic, carried)))
    edits = (
        Edit(body, (names.XFORM,), Route.UPDATE)
        if body in placed
        else Edit(body, (names.XFORM,), Route.IGNORED, _UNUSABLE)
        for body in bodies
    )
    return Plan(ChangeSet(carry=carry, wake=list(placed)), SyncReport(tuple(edits)))

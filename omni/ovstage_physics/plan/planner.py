"""From changed rows to the ChangeSet that makes them take effect."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..model import names
from ..model.changeset import ChangeSet, Expectation, Ordinal
from ..model.edits import Edit, Route, SyncReport
from ..model.paths import is_under
from ..model.row_diff import RowDiff, with_replacements
from ..model.rows import Rows
from . import read_back
from .carried_state import Origins, carry, lost_by_renaming, lost_state
from .futile_moves import futile_moves
from .read_back import Caution
from .rebuild_scope import has_loop, rebuild_scope, why_not_rebuilt
from .routes import Action, choose
from .sync_report import with_failures
from .topology import Topology
from .woken_bodies import woken_by
from .writes import anchor_writes, changed_rows

# Past these, parsing the whole stage again is quicker than draining the changes.
MOST_ROWS_REBUILT = 300
MOST_BODIES_REBUILT = 50
MOST_BODIES_MOVED = 300  # one by one, and more than half of the stage
MOST_BODIES_TAKEN_ALONG = 100  # by a parent or a root link. For each, ovphysx goes through the whole stage
_UNREADABLE = "an update in place could not be read back from the GPU"


class Plan(NamedTuple):
    changes: ChangeSet
    report: SyncReport


class _NeedsReattachError(Exception):
    def __init__(self, reason: str, culprit: str | None = None) -> None:
        self.reason, self.culprit = reason, culprit


def plan(rows: Rows, changes: Mapping[str, RowDiff], origins: Origins, caution: Caution = Caution.NONE) -> Plan:
    """The plan for some changes. `rows` already has the changes in it."""
    topology = Topology(rows, with_replacements(rows, changes, origins))
    try:
        changeset, report = _Planner(topology, caution).finish(origins)
    except _NeedsReattachError as need:
        changeset, report = _reattach(topology, origins, need)
    report = replace(report, lost=(*report.lost, *lost_by_renaming(changes, origins)))
    return Plan(changeset, with_failures(report, [], futile_moves(topology)))


def _reattach(topology: Topology, origins: Origins, need: _NeedsReattachError) -> Plan:
    rows, changes = topology.rows, topology.changes
    shared = need.reason if need.culprit is None else f"{need.culprit} needed it"
    edits = [
        Edit(path, change.columns, Route.REATTACH, need.reason if path == need.culprit else shared, change.kind)
        for path, change in changes.items()
    ]
    ordinals = [changed_rows(rows, changes)]
    changeset = ChangeSet(ordinals, reattach=True, carry=carry(topology, None, origins), wake=None)
    return Plan(changeset, SyncReport(tuple(edits), _count_cells(ordinals), lost=lost_state(rows, None)))


class _Planner:
    """Plans edits to a running simulation, or raises _NeedsReattachError."""

    def __init__(self, topology: Topology, caution: Caution) -> None:
        self._caution = caution
        self._topology = topology
        self._rebuilt: dict[str, Route] = {}
        self._carried: set[str] = set()
        self._woken: set[str] | None = set()
        self._moved = self._taken_along = 0
        self._on_moved_anchors: set[str] = set()  # joints
        self._expected: list[Expectation] = []
        self._edits = [self._plan(change) for change in topology.changes.values()]

    def finish(self, origins: Origins) -> Plan:
        topology, rows = self._topology, self._topology.rows
        rebuilt = sorted(path for path in self._rebuilt if path in rows and path in topology.before)
        if sum(topology.has(path, names.RIGID_BODY) for path in rebuilt) > MOST_BODIES_REBUILT:
            raise _NeedsReattachError("that is quicker than rebuilding so many bodies")
        if self._moved > max(MOST_BODIES_MOVED, len(rows) // 2):
            raise _NeedsReattachError("that is quicker than moving so many bodies")
        if self._rebuilt and has_loop(self._rebuilt, topology):
            raise _NeedsReattachError("which joint of a loop ovphysx leaves out is settled only when it attaches")
        in_two_steps = Route.ARTICULATION in self._rebuilt.values()
        ordinals = [both := changed_rows(rows, topology.changes, rebuilt)]
        if in_two_steps:  # deleted and written at one ordinal, an articulation loses its links
            ordinals = [Ordinal(deleted_rows=both.deleted_rows), replace(both, deleted_rows=())]
        stateful = (path for path in self._rebuilt if topology.has(path, names.RIGID_BODY) or topology.is_joint(path))
        carried = self._carried.union(path for path in stateful if path in rows)
        if self._caution is Caution.GPU:
            self._expected += (built for path in self._rebuilt for built in read_back.of_rebuild(path, topology))
        remade = self._on_moved_anchors.union(rebuilt)
        changeset = ChangeSet(
            ordinals,
            carry=carry(topology, carried, origins),
            anchor_writes=anchor_writes(rows, self._on_moved_anchors.difference(rebuilt)),
            rebuilds_joints=in_two_steps or Route.JOINT in self._rebuilt.values(),
            rebuilds_articulation=in_two_steps,
            wake=None if self._woken is None else sorted(self._woken),
            expectations=self._expected,
        )
        return Plan(
            changeset, SyncReport(tuple(self._edits), _count_cells(ordinals), tuple(rebuilt), lost_state(rows, remade))
        )

    def _plan(self, change: RowDiff) -> Edit:
        topology, path = self._topology, change.path
        action, reason = choose(change, topology)
        if action is Action.REATTACH:
            raise _NeedsReattachError(reason, path)
        if topology.is_instanced_by_points(path):
            raise _NeedsReattachError("ovphysx expands a point instancer only when it attaches", path)
        if self._caution is not Caution.NONE:
            action, reason = self._confirmable(change, action, reason)
        seeds = [path] if action is Action.REBUILD else []
        if action is Action.MOVE:
            seeds, reason = list(self._move(path)), "joint frames are fixed when the joint is built"
        route = self._rebuild(seeds, path) if seeds else Route.UPDATE
        if self._woken is not None:
            woken = woken_by(change, action, topology)
            if woken is None:
                self._woken = None
            else:
                self._woken.update(woken)
        return Edit(path, change.columns, route, "" if route is Route.UPDATE else reason, change.kind)

    def _confirmable(self, change: RowDiff, action: Action, reason: str) -> tuple[Action, str]:
        """The cheapest action for a change that read-back can confirm, and the reason for it."""
        if action < Action.REBUILD and (expected := read_back.of_update(change, self._topology, self._caution)):
            self._expected += expected
            return action, reason
        if self._caution is Caution.DIRECT_GPU:
            raise _NeedsReattachError("with DirectGPU, only moves, velocities and drives stay in place", change.path)
        if change.row.type_name == names.SCENE:
            raise _NeedsReattachError(_UNREADABLE, change.path)
        return Action.REBUILD, reason or _UNREADABLE

    def _move(self, path: str) -> Iterator[str]:
        """Notes whose state to keep, since ovphysx puts all below back at its authored pose. Yields stale joints."""
        topology = self._topology
        bodies = topology.bodies_under(path)
        # On their own, kinematic bodies glide there during the next step, and push what is in the way.
        if all(map(topology.is_kinematic, bodies)):
            bodies = []
        for body in bodies:
            self._moved += 1
            is_new_robot = body not in self._carried and topology.is_articulated(body)
            self._taken_along += body != path or is_new_robot
            if self._taken_along > MOST_BODIES_TAKEN_ALONG:
                raise _NeedsReattachError("that is quicker than moving so many bodies")
            if is_new_robot:
                self._carried.update(topology.assembly(body))
            elif body != path:
                self._carried.add(body)
        for part in topology.rows.tree.under(path):
            # A joint may name a collider for its body. Its frame is then taken from where that collider was.
            owner = topology.body_of(part)
            if owner and not is_under(owner, path):
                yield from topology.joints_naming(part)
            elif owner is None and not topology.has(part, names.COLLIDER):  # it is no actor that a joint could follow
                self._on_moved_anchors.update(topology.joints_naming(part))

    def _rebuild(self, seeds: list[str], culprit: str) -> Route:
        topology = self._topology
        if known := [self._rebuilt[seed] for seed in seeds if seed in self._rebuilt]:
            seeds = [seed for seed in seeds if seed not in self._rebuilt]
        scope = rebuild_scope(seeds, topology, MOST_ROWS_REBUILT)
        if len(scope) > MOST_ROWS_REBUILT or len(self._rebuilt) > 10 * MOST_ROWS_REBUILT:
            raise _NeedsReattachError("that is quicker than rebuilding so many prims")
        for path in sorted(scope):
            if obstacle := why_not_rebuilt(path, topology):
                raise _NeedsReattachError(obstacle, culprit)
        route = max([self._route_of(scope), *known], key=list(Route).index)
        self._rebuilt.update(
            {path: max(route, self._rebuilt.get(path, route), key=list(Route).index) for path in scope}
        )
        return route

    def _route_of(self, scope: Collection[str]) -> Route:
        topology = self._topology
        if any(topology.has(path, names.ARTICULATION_ROOT) for path in scope):
            return Route.ARTICULATION
        if not any(path in topology.rows and path in topology.before for path in scope):
            return Route.UPDATE  # rows only came or went, and the engine follows that by itself
        if any(map(topology.is_joint, scope)):
            return Route.JOINT
        return Route.BODY if any(topology.has(path, names.RIGID_BODY) for path in scope) else Route.COLLIDER


def _count_cells(ordinals: list[Ordinal]) -> int:
    return sum(len(group.paths) * len(group.writes) for ordinal in ordinals for group in ordinal.groups)

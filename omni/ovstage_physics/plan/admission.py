"""Which of the stage's rows go to the engine. An invalid edit waits until it is valid."""

from collections.abc import Collection, Iterable, Iterator

from ..contract.harmful_values import Exists, Fault, Harm, faults, harmful_faults, harmful_rows
from ..contract.scene import needs_the_host
from ..model import names
from ..model.edits import Edit, EditKind, Route
from ..model.paths import ROOT, in_prototype, lineage, parent_of
from ..model.row_diff import RowDiff, compare
from ..model.rows import Row, Rows
from . import dangling_targets
from .stand_ins import NEEDS, StandIn, Unauthored, lost_with, stand_ins


class Admission:
    """Keeps two versions of the rows that the stage wants.

    `accepted` lacks the edits that are `held`. `stored` is what ovstage is to hold: the same, but with stand-ins for
    the rows that were `faulty` from the start, and for those that point at nothing. With none, the two are one object.
    """

    def __init__(self, wanted: Rows, exists: Exists, unauthored: Unauthored, start: Rows | None = None) -> None:
        """`start` has the rows to begin with, where the engine already holds others than those that are wanted."""
        self._wanted, self._exists, self._unauthored = wanted, exists, unauthored
        self.held: dict[str, Fault] = {}
        self.is_direct_gpu = False  # it is chosen for the first rows, and cannot be left
        self.accepted = wanted.copy() if start is None else start
        found = harmful_rows(self.accepted)
        fatal = [path for path, its_faults in found.items() if any(fault.harm is Harm.PROCESS for fault in its_faults)]
        left_out = {lost for path in fatal for lost in lost_with(self.accepted, path)}
        for path in left_out:
            self.accepted.remove(path)
        self.faulty = {path: its_faults for path, its_faults in found.items() if path not in left_out}
        self._stand_ins = stand_ins(self.accepted, self.faulty, unauthored)
        self.stored = self.accepted
        if replaced := [*self._stand_ins, *dangling_targets.dangling_rows(self.accepted)]:
            self.stored = self.accepted.copy()
        for path in replaced:
            self.stored.set(path, self._row_to_store(path))
        self.admit(left_out, retry=True)

    def admit(self, edited: Iterable[str], *, retry: bool) -> tuple[dict[str, RowDiff], list[Edit]]:
        """Accepts the valid edits. Returns the changes to `stored`, and the new refusals."""
        edited, earlier = set(edited), self.held if retry else {}
        held: dict[str, Fault] = {}
        changes, refusals = {}, []
        for path in sorted(edited.union(earlier), key=self._turn):
            change = compare(path, self.accepted.get(path), self._wanted.get(path))
            if fault := self._objection(path, held):
                held[path] = fault
                if change and (path in edited or fault != earlier.get(path)):
                    refusals.append(Edit(path, change.columns, Route.HELD, str(fault), change.kind))
                continue
            self.accepted.set(path, self._wanted.get(path))
            if change:
                changes[path] = change
        if retry:
            self.held = held
        pointing = self._pointing_at(path for path, change in changes.items() if change.kind is not EditKind.CHANGED)
        if self.stored is self.accepted:
            if not any(map(self._stand_in, (*changes, *pointing))):
                return changes, refusals
            self.stored = self.accepted.copy()
            for path, change in changes.items():
                self.stored.set(path, change.old)
        stored_changes = self._screen(changes, {*edited, *pointing})
        return stored_changes, [*refusals, *self._screened_out(changes, stored_changes)]

    def _pointing_at(self, paths: Iterable[str]) -> list[str]:
        referrers = (link for path in paths for link in self.accepted.referrers(path))
        return [referrer for referrer, column in referrers if column in dangling_targets.COLUMNS]

    def _stand_in(self, path: str) -> StandIn | None:
        for_harm = self._stand_ins.get(path)
        row = for_harm.row if for_harm else self.accepted.get(path)
        return (dangling_targets.tied_off(row, self.accepted) if row else None) or for_harm

    def _row_to_store(self, path: str) -> Row | None:
        stand_in = self._stand_in(path)
        return stand_in.row if stand_in else self.accepted.get(path)

    def _turn(self, path: str) -> tuple[bool, bool, str]:
        """A sort key that puts a row after its prototypes, its parents and a joint's bodies."""
        layout = self._wanted.layout(path)
        return not in_prototype(path), layout is not None and layout.type_name in names.JOINT_TYPES, path

    def _objection(self, path: str, held: Collection[str]) -> Fault | None:
        """The reason to hold an edit back, if any.

        A fault that the accepted row has too is no reason to hold the rest of an edit.
        """
        old, new = self.accepted.get(path), self._wanted.get(path)
        if new is None:
            return None
        fresh = list(faults(new, self._exists))
        known = {fault.problem for fault in faults(old, self._exists)} if old and fresh else set()
        if fault := next((fault for fault in fresh if fault.problem not in known), None):
            return fault
        if self.is_direct_gpu and (feature := needs_the_host(new)):
            return Fault(
                feature, f"{feature} does not work with DirectGPU", "Start the simulation again, to do without"
            )
        for needed in _needs(path, new):
            if needed in held and needed not in self.accepted:
                return Fault("", f"it needs {needed}, which is held back", "Fix that first")
        return None

    def _screen(self, changes: dict[str, RowDiff], edited: Collection[str]) -> dict[str, RowDiff]:
        paths = {*changes, *edited}
        near = (needed for path, change in changes.items() for needed in (path, *_needs(path, change.row)))
        if any(other in self._stand_ins for path in near for other in (path, *lineage(parent_of(path)))):
            for path in self.faulty.keys() & changes:
                self.faulty[path] = harmful_faults(row) if (row := self.accepted.get(path)) else []
            earlier, self._stand_ins = self._stand_ins, stand_ins(self.accepted, self.faulty, self._unauthored)
            paths.update(earlier, self._stand_ins)
        stored_changes = {}
        for path in sorted(paths):
            row = self._row_to_store(path)
            if change := compare(path, self.stored.get(path), row):
                stored_changes[path] = change
            self.stored.set(path, row)
        return stored_changes

    def _screened_out(self, changes: dict[str, RowDiff], stored_changes: dict[str, RowDiff]) -> Iterator[Edit]:
        for path in sorted(changes.keys() | stored_changes.keys()):
            change, arrived, stand_in = changes.get(path), stored_changes.get(path), self._stand_in(path)
            if stand_in and change:
                columns = tuple(column for column in change.columns if not arrived or column not in arrived.columns)
                if columns or not arrived:
                    yield Edit(path, columns, Route.HELD, stand_in.reason, change.kind)
            elif stand_in and stand_in.row is None:  # an edit to another prim has cost this one its row
                yield Edit(path, (), Route.HELD, stand_in.reason, EditKind.REMOVED)


def _needs(path: str, row: Row) -> list[str]:
    """The rows that a row cannot do without. The root row is nobody's parent: it has only the units."""
    above = [parent] if (parent := parent_of(path)) != ROOT else []
    return [*above, *(target for column in NEEDS for target in row.targets(column))]

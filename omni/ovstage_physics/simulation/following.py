"""Keeping the engine in step with a stage that is being edited."""

from collections.abc import Iterable
from dataclasses import replace

from ..engine.interface import Engine
from ..model import names
from ..model.changeset import ChangeSet, Ordinal, Outcome
from ..model.edits import Edit, Route, SyncReport
from ..model.finding import Finding, Severity
from ..plan.admission import admit, fatal_rows
from ..plan.carrying import lost_state
from ..plan.changes import Change, compare
from ..plan.planner import in_ordinals, plan
from ..plan.validation import Fault
from ..plan.writes import whole_rows
from ..populate.population import Population
from ..populate.unheard import unheard
from ..populate.watching import Watcher

_LINK_STATE = {names.XFORM, "physics:velocity", "physics:angularVelocity"}


class Follower:
    """`rows` is what ovstage holds: the population's rows, but for the edits that are held back."""

    def __init__(self, population: Population, engine: Engine, watcher: Watcher) -> None:
        self._population = population
        self._engine = engine
        self.rows = population.rows.copy()
        self.held: dict[str, Fault] = {}
        if fatal := fatal_rows(self.rows):
            self._withhold(fatal)
        self.ordinal = 0
        self.on_gpu = False
        self._watcher = watcher

    def attach(self) -> None:
        """Touches no USD object, so it may run on another thread."""
        self._apply(ChangeSet([Ordinal(batches=whole_rows(self.rows))]))
        self.on_gpu = self._engine.device() == "gpu"

    def sync(self, time_code: float) -> tuple[SyncReport, list[str]]:
        """Also returns the paths of the rows that changed and of the prims that were edited."""
        notices = self._watcher.take()
        if not notices and not self._population.is_animated:
            self._population.time = time_code
            return SyncReport(), []
        edited = self._population.update(notices, time_code)
        changes, refusals = self._admit(edited, retry=bool(notices or edited))
        report = SyncReport()
        if changes:
            changeset, report = plan(self.rows, changes, notices.renamed, on_gpu=self.on_gpu)
            report = self._amend(report, self._apply(changeset))
        touched = {*edited, *changes, *notices.edited, *notices.resynced}
        return _merge(report, refusals, unheard(notices, self._population)), sorted(touched)

    def reset(self, time_code: float) -> list[str]:
        edited = self._population.update(self._watcher.take(), time_code)
        changes, _ = self._admit(edited, retry=True)
        self._apply(ChangeSet(in_ordinals(self.rows, changes) if changes else [], reattach=True))
        return list(edited)

    def findings(self) -> list[Finding]:
        return [
            Finding(
                "held-back",
                Severity.ERROR,
                (path,),
                f"{'The last valid version runs on' if path in self.rows else 'Not simulated'}: {fault.problem}.",
                f"{fault.remedy}.",
                fault.column or None,
            )
            for path, fault in self.held.items()
        ]

    def _apply(self, changeset: ChangeSet) -> Outcome:
        self.ordinal += len(changeset.ordinals)
        return self._engine.apply(changeset)

    def _admit(self, edited: Iterable[str], *, retry: bool) -> tuple[dict[str, Change], list[Edit]]:
        """Takes the valid edits into `rows`. Returns them, and the refusals that the user has not heard of."""
        wanted, edited = self._population.rows, set(edited)
        earlier = self.held if retry else {}
        accepted, held = admit(
            self.rows, wanted, edited.union(earlier), lambda path: self._population.prim(path) is not None
        )
        changes = {}
        for path in accepted:
            old, new = self.rows.get(path), wanted.get(path)
            if change := compare(path, old, new):
                changes[path] = change
            if new:
                self.rows.put(path, new)
            elif old:
                self.rows.remove(path)
        refusals = [
            Edit(path, change.columns, Route.HELD, str(fault), change.verb)
            for path, fault in held.items()
            if (path in edited or fault != earlier.get(path))
            and (change := compare(path, self.rows.get(path), wanted[path]))
        ]
        if retry:
            self.held = held
        return changes, refusals

    def _withhold(self, fatal: dict[str, Fault]) -> None:
        """Leaves the rows out, and with them those that cannot do without."""
        users = [user for path in fatal for user, column in self.rows.referrers(path) if column == names.PROTO_PATH]
        left_out = {each for path in (*fatal, *users) for each in self.rows.tree.under(path)}
        for path in left_out:
            self.rows.remove(path)
        self._admit(left_out, retry=True)

    def _amend(self, report: SyncReport, outcome: Outcome) -> SyncReport:
        edits = list(report.edits)
        if outcome.unconfirmed:
            reason = "the new value did not read back from the GPU"
            edits = [replace(edit, route=Route.REATTACH, reason=reason) for edit in edits]
            report = replace(report, lost=lost_state(self.rows, None))
        reason = "a link's pose and velocity follow from its joints. Move the articulation's root, or drive the joint"
        ignored = (
            Edit(edit.path, tuple(sorted(_LINK_STATE.intersection(edit.columns))), Route.IGNORED, reason)
            for edit in edits
            if edit.path in outcome.followers
        )
        return _merge(replace(report, edits=tuple(edits)), [], ignored)


def _merge(report: SyncReport, refusals: list[Edit], ignored: Iterable[Edit]) -> SyncReport:
    """A column that is ignored is reported as that, and not also as having reached the engine."""
    held = {edit.path for edit in refusals}
    ignored = [edit for edit in ignored if edit.path not in held]
    in_vain = {(edit.path, column) for edit in ignored for column in edit.columns}
    edits = []
    for edit in report.edits:
        columns = tuple(column for column in edit.columns if (edit.path, column) not in in_vain)
        if columns or not edit.columns:
            edits.append(replace(edit, columns=columns))
    return replace(report, edits=(*edits, *refusals, *ignored))

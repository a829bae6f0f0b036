"""Keeping the engine in step with a stage that is being edited."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..contract.cooking import slow_meshes
from ..engine.interface import Engine
from ..model import names
from ..model.cells import Array
from ..model.changeset import ChangeSet, Ordinal, Outcome
from ..model.edits import Edit, Route, SyncReport
from ..model.options import Device
from ..model.paths import ROOT, in_prototype
from ..model.progress import reported
from ..model.row_diff import RowDiff, compare
from ..model.rows import Row, Rows
from ..plan.admission import Admission
from ..plan.carried_state import Origins, and_others
from ..plan.contact_reports import with_reports, without_reports
from ..plan.placing import plan_placing
from ..plan.planner import plan
from ..plan.read_back import Caution
from ..plan.sync_report import with_failures, with_outcome
from ..plan.threads import needs_threads
from ..plan.writes import changed_rows, whole_rows
from ..populate.hidden_edits import hidden_edits
from ..populate.ignored_edits import ignored_edits
from ..populate.notices import Notices, Watcher
from ..populate.population import Population
from .commands import Commands
from .coroutines import Coroutine, blocking_call
from .robot_index import RobotIndex


class Synchroniser:
    def __init__(self, population: Population, engine: Engine, watcher: Watcher, *, contacts: bool = False) -> None:
        self.has_contacts = contacts
        self.commands = Commands()
        self.robots = RobotIndex(lambda: self.stored_rows)
        self.population = population
        self.admission = Admission(population.rows, population.has_prim, population.unauthored)
        self.ordinal = 0
        self.caution = Caution.NONE
        self._engine = engine
        self._watcher = watcher
        self._report_in_hand = SyncReport()  # while the engine works on it
        watcher.bodies_under = self._bodies_under

    @property
    def stored_rows(self) -> Rows:
        """What ovstage holds."""
        return self.admission.stored

    def read_back(self, path: str | None = None) -> dict[str, Row]:
        """Every row, or one, from ovstage."""
        rows = self._engine.rows(path)
        return without_reports(rows, self.stored_rows) if self.has_contacts else rows

    def attach(self) -> Coroutine[None]:
        """Gives the engine all the rows."""
        rows, engine = self.stored_rows, self._engine
        changeset = yield from blocking_call(lambda: ChangeSet([Ordinal(groups=whole_rows(rows))]), "Reading the stage")
        slow = slow_meshes(rows)
        with reported(what := f"Cooking the mesh {slow[0]}{and_others(slow)}" if slow else "Building the stage"):
            yield from self._apply(changeset, what)
        state = yield from blocking_call(engine.device_state, "Building the stage", engine.abort)
        if state.device is Device.GPU:
            self.caution = Caution.DIRECT_GPU if state.direct else Caution.GPU
        self.admission.is_direct_gpu = state.direct

    def sync(self, time_code: float) -> Coroutine[tuple[SyncReport, list[str]]]:
        """Takes the edits in.

        Returns the report, and the paths of the rows that changed and of the prims that were edited.
        """
        notices = self._watcher.notices
        return (yield from self._take_in(list(self.population.update(notices, time_code)), notices))

    def recover(self, time_code: float) -> Coroutine[tuple[SyncReport, list[str]]]:
        """Does the work of a sync that an exception cut short. It trusts only the stage and ovstage."""
        in_ovstage, population = self.read_back(), self.population.anew(time_code)
        start, differing = population.rows.copy(), []
        for path in sorted(in_ovstage.keys() | population.rows.keys()):
            change = compare(path, in_ovstage.get(path), population.rows.get(path))
            if change and change.columns != (names.AUTHORED_TYPE,):  # ovstage does not give that column back
                start.set(path, change.old)
                differing.append(path)
        self.population = population
        self.admission = Admission(population.rows, population.has_prim, population.unauthored, start)
        self.admission.is_direct_gpu = self.caution is Caution.DIRECT_GPU
        notices, earlier = self._watcher.notices, self._report_in_hand
        self.commands.give_way(earlier.edits, population.rows)
        notices.history.forget(lambda source: source not in in_ovstage)  # the engine has seen to those moves
        report, _ = yield from self._take_in(differing, notices)
        news = tuple(edit for edit in report.edits if edit not in earlier.edits)
        return earlier.followed_by(replace(report, edits=news)), [ROOT]

    def reset(self, time_code: float) -> Coroutine[tuple[SyncReport, list[str]]]:
        """Starts the engine afresh. Returns the same as `sync`, but reports only the edits that did not take effect."""
        notices = self._watcher.notices
        edited = self.population.update(notices, time_code)
        changes, refusals = self.admission.admit(edited, retry=True)
        in_vain, ordinals = self._in_vain(notices), [changed_rows(self.stored_rows, changes)] if changes else []
        with self._watcher.set_aside():
            yield from self._apply(ChangeSet(ordinals, reattach=True, restart=True), "Returning to the start")
        touched = {*edited, *changes, *notices.edited, *notices.resynced}
        return with_failures(SyncReport(), refusals, in_vain), sorted(touched)

    def place(self, worlds: Mapping[str, Array]) -> Coroutine[SyncReport]:
        """Puts bodies at the poses in some world matrices. The stage and ovstage stay as they are."""
        changeset, report = plan_placing(self.stored_rows, worlds)
        return with_outcome(report, (yield from self._apply(changeset, _work_of(report))), self.stored_rows)

    def _take_in(self, edited: list[str], notices: Notices) -> Coroutine[tuple[SyncReport, list[str]]]:
        changes, refusals = self.admission.admit(edited, retry=bool(notices or edited))
        origins, in_vain, report = self._origins(notices), self._in_vain(notices), SyncReport()
        with self._watcher.set_aside():
            if changes or origins:
                changeset, report = plan(self.stored_rows, changes, origins, self.caution)
                self._report_in_hand = report
                report = with_outcome(report, (yield from self._apply(changeset, _work_of(report))), self.stored_rows)
            report = with_failures(report, refusals, in_vain)
            self.commands.give_way([*report.edits, *_edits_of_renamed(changes, origins)], self.stored_rows)
        self._report_in_hand = SyncReport()
        return report, sorted({*edited, *changes, *notices.edited, *notices.resynced})

    def _origins(self, notices: Notices) -> Origins:
        origins = {}
        for path in sorted({path for top in notices.history.paths for path in self.stored_rows.tree.under(top)}):
            former, is_body = notices.history.former_path(path), self.stored_rows.has_schema(path, names.RIGID_BODY)
            if former != path and (former is not None or is_body):
                origins[path] = former
        return origins

    def _in_vain(self, notices: Notices) -> list[Edit]:
        """The edits that reach no row, with one reason for each column."""
        edits = (*hidden_edits(notices, self.population), *ignored_edits(notices, self.population))
        return list({(edit.path, edit.columns): edit for edit in edits}.values())

    def _bodies_under(self, path: str) -> Iterator[str]:
        bodies = (
            below for below in self.stored_rows.tree.under(path) if self.stored_rows.has_schema(below, names.RIGID_BODY)
        )
        return (body for body in bodies if not in_prototype(body))

    def _apply(self, changeset: ChangeSet, what: str) -> Coroutine[Outcome]:
        if changeset.reattach or not self.ordinal:
            changeset = replace(changeset, needs_threads=needs_threads(self.stored_rows))
        self.commands.follow(changeset)
        self.robots.follow(changeset)
        sent = with_reports(changeset, self.stored_rows) if self.has_contacts else changeset
        outcome = yield from blocking_call(partial(self._engine.apply, sent), what, self._engine.abort)
        if outcome.unconfirmed:
            self.robots.forget()
        self.ordinal = outcome.ordinal
        return outcome


def _edits_of_renamed(changes: Mapping[str, RowDiff], origins: Origins) -> Iterator[Edit]:
    """A report has a renamed row as a new one, whatever else was edited."""
    for path, former in origins.items():
        before, after = changes.get(former or ""), changes.get(path)
        if before and after and (change := compare(path, before.old, after.new)):
            yield Edit(path, change.columns, Route.UPDATE)


def _work_of(report: SyncReport) -> str:
    if not report.edits:
        return "Applying an edit"
    first = report.edits[0]
    doing = "Attaching the stage again for" if first.route is Route.REATTACH else "Building"
    return f"{doing} {first.path}{and_others(report.edits)}"

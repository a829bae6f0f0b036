"""Keeping the engine in step with a stage that is being edited."""

from collections.abc import Iterator
from dataclasses import replace

from ..engine.interface import Engine
from ..model import names
from ..model.changeset import ChangeSet, Ordinal, Outcome
from ..model.edits import Edit, SyncReport
from ..model.options import Device
from ..model.paths import ROOT, in_prototype
from ..model.row_diff import compare
from ..model.rows import Rows
from ..plan.admission import Admission
from ..plan.carried_state import Origins
from ..plan.planner import plan
from ..plan.sync_report import with_failures, with_outcome
from ..plan.writes import changed_rows, whole_rows
from ..populate.hidden_edits import hidden_edits
from ..populate.ignored_edits import ignored_edits
from ..populate.notices import Notices, Watcher
from ..populate.population import Population


class Follower:
    def __init__(self, population: Population, engine: Engine, watcher: Watcher) -> None:
        self.population = population
        self.admission = Admission(population.rows, population.has_prim, population.unauthored)
        self.ordinal = 0
        self.on_gpu = False
        self._engine = engine
        self._watcher = watcher
        self._report_in_hand = SyncReport()  # while the engine works on it
        watcher.bodies_under = self._bodies_under

    @property
    def stored_rows(self) -> Rows:
        """What ovstage holds."""
        return self.admission.stored

    def attach(self) -> None:
        """Gives the engine all the rows. It touches no USD object, so it may run on another thread."""
        self._apply(ChangeSet([Ordinal(groups=whole_rows(self.stored_rows))]))
        self.on_gpu = self._engine.device() is Device.GPU

    def sync(self, time_code: float) -> tuple[SyncReport, list[str]]:
        """Takes the edits in.

        Returns the report, and the paths of the rows that changed and of the prims that were edited.
        """
        notices = self._watcher.notices
        return self._take_in(list(self.population.update(notices, time_code)), notices)

    def recover(self, time_code: float) -> tuple[SyncReport, list[str]]:
        """Does the work of a sync that an exception cut short. It trusts only the stage and ovstage."""
        in_ovstage, population = self._engine.rows(), self.population.anew(time_code)
        start, differing = population.rows.copy(), []
        for path in sorted(in_ovstage.keys() | population.rows.keys()):
            change = compare(path, in_ovstage.get(path), population.rows.get(path))
            if change and change.columns != (names.AUTHORED_TYPE,):  # ovstage does not give that column back
                start.set(path, change.old)
                differing.append(path)
        self.population = population
        self.admission = Admission(population.rows, population.has_prim, population.unauthored, start)
        notices, earlier = self._watcher.notices, self._report_in_hand
        notices.history.forget(lambda source: source not in in_ovstage)  # the engine has seen to those moves
        report, _ = self._take_in(differing, notices)
        news = tuple(edit for edit in report.edits if edit not in earlier.edits)
        return earlier.followed_by(replace(report, edits=news)), [ROOT]

    def reset(self, time_code: float) -> tuple[SyncReport, list[str]]:
        """Starts the engine afresh. Returns the same as `sync`, but reports only the edits that did not take effect."""
        notices = self._watcher.notices
        edited = self.population.update(notices, time_code)
        changes, refusals = self.admission.admit(edited, retry=True)
        self._apply(
            ChangeSet([changed_rows(self.stored_rows, changes)] if changes else [], reattach=True, restart=True)
        )
        self._watcher.take()
        touched = {*edited, *changes, *notices.edited, *notices.resynced}
        return with_failures(SyncReport(), refusals, self._in_vain(notices)), sorted(touched)

    def _take_in(self, edited: list[str], notices: Notices) -> tuple[SyncReport, list[str]]:
        changes, refusals = self.admission.admit(edited, retry=bool(notices or edited))
        origins, report = self._origins(notices), SyncReport()
        if changes or origins:
            changeset, report = plan(self.stored_rows, changes, origins, on_gpu=self.on_gpu)
            self._report_in_hand = report
            report = with_outcome(report, self._apply(changeset), self.stored_rows)
        report = with_failures(report, refusals, self._in_vain(notices))
        self._watcher.take()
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

    def _apply(self, changeset: ChangeSet) -> Outcome:
        outcome = self._engine.apply(changeset)
        self.ordinal = outcome.ordinal
        return outcome

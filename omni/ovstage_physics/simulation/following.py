"""Keeping the engine in step with a stage that is being edited."""

from ..diagnose.findings import fold
from ..diagnose.loading import held_back_finding
from ..engine.interface import Engine
from ..model.changeset import ChangeSet, Ordinal, Outcome
from ..model.edits import SyncReport
from ..model.finding import Finding
from ..model.paths import in_prototype
from ..model.rows import Rows
from ..plan.admission import Admission
from ..plan.planner import plan
from ..plan.reporting import with_failures, with_outcome
from ..plan.validation import Fault
from ..plan.writes import changed_rows, whole_rows
from ..populate.population import Population
from ..populate.unheard import unheard
from ..populate.watching import Watcher


class Follower:
    def __init__(self, population: Population, engine: Engine, watcher: Watcher) -> None:
        self._population = population
        self._engine = engine
        self._watcher = watcher
        self.admission = Admission(population.rows, population.has_prim, population.unauthored)
        self.ordinal = 0
        self.on_gpu = False

    @property
    def rows(self) -> Rows:
        """What ovstage holds."""
        return self.admission.stored

    @property
    def held(self) -> dict[str, Fault]:
        return self.admission.held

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
        changes, refusals = self.admission.admit(edited, retry=bool(notices or edited))
        report = SyncReport()
        if changes:
            changeset, report = plan(self.rows, changes, notices.renamed, on_gpu=self.on_gpu)
            report = with_outcome(report, self._apply(changeset), self.rows)
        touched = {*edited, *changes, *notices.edited, *notices.resynced}
        return with_failures(report, refusals, unheard(notices, self._population)), sorted(touched)

    def reset(self, time_code: float) -> tuple[SyncReport, list[str]]:
        """Returns the same as `sync`, but reports only the edits that did not take effect."""
        notices = self._watcher.take()
        edited = self._population.update(notices, time_code)
        changes, refusals = self.admission.admit(edited, retry=True)
        self._apply(ChangeSet([changed_rows(self.rows, changes)] if changes else [], reattach=True))
        touched = {*edited, *changes, *notices.edited, *notices.resynced}
        return with_failures(SyncReport(), refusals, unheard(notices, self._population)), sorted(touched)

    def findings(self) -> list[Finding]:
        """A prototype's are shown at each of its instances, since nobody can select a prototype."""
        prototypes = self._population.prototypes
        found: dict[str, Finding] = {}
        for path, fault in self.held.items():  # prototypes come first
            for shown in prototypes.proxies(prototypes.usd_path(path) or path) if in_prototype(path) else [path]:
                found.setdefault(shown, held_back_finding(shown, fault, path in self.rows))
        return fold(found.values())

    def _apply(self, changeset: ChangeSet) -> Outcome:
        outcome = self._engine.apply(changeset)
        self.ordinal = outcome.ordinal
        return outcome

"""Inspections and findings for a running simulation."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial

from pxr import Sdf, Usd

from ..contract.view import StageView
from ..engine.interface import Readings
from ..lint.authored_values import Authoring
from ..lint.contexts import HiddenPose, Intent, StageContext
from ..lint.inspector import inspect, unknown_prim
from ..lint.ledger import Ledger
from ..lint.trial import Trial
from ..model.collector import collector_paused
from ..model.command_log import Channel
from ..model.errors import InputError
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.options import Edition
from ..model.paths import ROOT, is_under, lineage
from ..model.prim_state import PrimState
from ..model.progress import reported
from ..rules import RULES
from .live_budget import with_budget
from .prim_state import prim_state
from .synchroniser import Synchroniser


class Diagnosis:
    """The findings and inspections of a pipeline.

    Findings are about the rows as they were accepted, harmful ones too. Columns are those of ovstage.
    """

    def __init__(
        self, synchroniser: Synchroniser, engine: Readings, hidden_poses: Mapping[str, HiddenPose] | None = None
    ) -> None:
        self._hidden_poses = {} if hidden_poses is None else hidden_poses  # a host keeps them up to date
        self._synchroniser = synchroniser
        self._engine = engine
        self._ledger = Ledger(RULES)

    def invalidate(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._ledger.invalidate((path, *self._synchroniser.population.prototypes.shown_at(path)))

    @reported("Applying the rules")
    def findings(self, seconds: float) -> list[Finding]:
        """The findings of a simulation that has run that long."""
        with collector_paused():
            return self._in_file(self._ledger.gather(self.stage_context(seconds)))

    @reported("Applying the rules")
    def judge(
        self, intent: Intent, edition: Edition, selected: Collection[str], run_trial: Callable[[StageContext], Trial]
    ) -> list[Finding]:
        """The findings of an asset that has not been stepped yet."""
        context = self.stage_context(0.0, intent)
        context.edition = edition
        return self._in_file(self._ledger.gather(context, selected=selected, run_trial=partial(run_trial, context)))

    def inspect(self, path: str, seconds: float, commanded: Collection[Channel] = ()) -> Inspection:
        population, context = self._synchroniser.population, self.stage_context(seconds)
        if not _is_prim_path(path):
            raise self._unknown_prim(path, context)
        prim = population.prim(path) or population.stage.GetPrimAtPath(path)
        if not prim and path not in context.rows:
            return self._beyond_stage(path, context)
        stored: StageView = context
        if context.stored_rows is not context.rows:
            stored = StageView(context.stored_rows, self._version, on_gpu=context.on_gpu)
        authoring = Authoring(prim, population.time) if prim else None
        findings = self._in_file(self._ledger.gather(context, at=path))
        values = self._engine.values(path)
        found = inspect(stored.prim(path), values, findings, authoring, context.prim(path), commanded)
        found = replace(found, state=self.state(path, seconds))
        return replace(found, type=str(prim.GetTypeName())) if prim and found.no_row else found

    def state(self, path: str, seconds: float) -> PrimState | None:
        synchroniser = self._synchroniser
        stage = StageView(synchroniser.stored_rows)
        state = prim_state(
            stage, self._engine, synchroniser.robots, path, seconds, with_contacts=synchroniser.has_contacts
        )
        if not (state and seconds and (robot := state.axes and synchroniser.robots.robot_with(path, self._engine))):
            return state
        context = self.stage_context(seconds)
        return replace(state, axes=tuple(with_budget(axis, path, robot, context) for axis in state.axes))

    def stage_context(self, seconds: float = 0.0, intent: Intent = Intent.SIMULATION) -> StageContext:
        population, admission = self._synchroniser.population, self._synchroniser.admission
        return StageContext(
            population, admission, self._engine, self._version, self._hidden_poses, seconds=seconds, intent=intent
        )

    def _beyond_stage(self, path: str, context: StageContext) -> Inspection:
        """The inspection of a path that has no prim. Below an inactive or unloaded prim, it is unknown what exists."""
        above = next(filter(None, map(context.usd.GetPrimAtPath, lineage(path))), None)
        if above and not (above.IsActive() and above.IsLoaded()):
            state = "not loaded. Load it" if above.IsActive() else "inactive. Activate it"
            return Inspection(path, "", (), {}, no_row=f"Its ancestor {above.GetPath()} is {state}.")
        raise self._unknown_prim(path, context)

    def _unknown_prim(self, path: str, context: StageContext) -> InputError:
        known = (prim.GetPath().pathString for prim in context.usd.Traverse(Usd.TraverseInstanceProxies()))
        error = unknown_prim(path, known, self._file or "The stage")
        for _, prims, layer in context.composition_errors:
            if layer and any(is_under(path, prim) for prim in prims):
                return InputError(f"{error} It may be in {layer}, which could not be opened.")
        return error

    def _in_file(self, findings: Iterable[Finding]) -> list[Finding]:
        file = self._file
        return [replace(finding, file=file) for finding in findings]

    @property
    def _file(self) -> str | None:
        return self._synchroniser.population.stage.GetRootLayer().realPath or None

    @cached_property
    def _version(self) -> str:
        return self._engine.version()


def _is_prim_path(path: str) -> bool:
    return path.startswith(ROOT) and Sdf.Path.IsValidPathString(path) and Sdf.Path(path).IsAbsoluteRootOrPrimPath()

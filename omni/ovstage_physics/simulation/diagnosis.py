"""Inspections and findings for a running simulation."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from pxr import Sdf, Usd

from ..contract.view import StageView
from ..diagnose.authored_values import Authoring
from ..diagnose.inspector import inspect, unknown_prim
from ..diagnose.ledger import Ledger
from ..diagnose.subject import Evidence
from ..engine.interface import Engine
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.options import Device
from ..model.paths import ROOT, in_prototype, lineage
from ..populate.population import Population
from .follower import Follower


class Diagnosis:
    """Findings are about the rows as they were accepted, harmful ones too. Columns are those of ovstage."""

    def __init__(self, follower: Follower, engine: Engine) -> None:
        self._follower = follower
        self._engine = engine
        self._ledger = Ledger()

    def invalidate(self, paths: Iterable[str]) -> None:
        prototypes = self._population.prototypes
        for path in paths:
            shown_at = prototypes.proxies(prototypes.usd_path(path) or path) if in_prototype(path) else ()
            self._ledger.invalidate((path, *shown_at))

    def findings(self) -> list[Finding]:
        return list(self._in_file(self._ledger.findings(self.evidence())))

    def inspect(self, path: str) -> Inspection:
        population, admission = self._population, self._follower.admission
        is_prim_path = (
            path.startswith(ROOT) and Sdf.Path.IsValidPathString(path) and Sdf.Path(path).IsAbsoluteRootOrPrimPath()
        )
        prim = (population.prim(path) or population.stage.GetPrimAtPath(path)) if is_prim_path else None
        if not prim and path not in admission.accepted:
            return self._beyond_stage(path, is_prim_path)
        authoring = Authoring(prim, population.time) if prim else None
        evidence = self.evidence()
        stored: StageView = evidence
        if admission.stored is not admission.accepted:
            stored = StageView(admission.stored, self._version, on_gpu=evidence.on_gpu)
        found = inspect(stored.prim(path), self._engine.values(path), authoring, evidence.prim(path))
        type_name = found.type if found.no_row is None or not prim else str(prim.GetTypeName())
        return replace(found, type=type_name, findings=self._in_file(found.findings))

    def _beyond_stage(self, path: str, is_prim_path: bool) -> Inspection:
        """USD composes nothing below an inactive or unloaded prim, so there it cannot be said what exists."""
        stage = self._population.stage
        above = next(filter(None, map(stage.GetPrimAtPath, lineage(path))), None) if is_prim_path else None
        if above and not (above.IsActive() and above.IsLoaded()):
            state = "not loaded. Load it" if above.IsActive() else "inactive. Activate it"
            return Inspection(path, "", (), {}, no_row=f"Its ancestor {above.GetPath()} is {state}.")
        known = (prim.GetPath().pathString for prim in stage.Traverse(Usd.TraverseInstanceProxies()))
        raise unknown_prim(path, known, self._file or "The stage")

    def evidence(self) -> Evidence:
        on_gpu, admission = self._engine.device() is Device.GPU, self._follower.admission
        return Evidence(
            admission.accepted, self._version, self._population, self._engine.inventory, on_gpu, admission.faulty
        )

    def _in_file(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(replace(finding, file=self._file) for finding in findings)

    @property
    def _population(self) -> Population:
        return self._follower.population

    @property
    def _file(self) -> str | None:
        return self._population.stage.GetRootLayer().realPath or None

    @cached_property
    def _version(self) -> str:
        return str(self._engine.values(ROOT)["ovphysx_version"])

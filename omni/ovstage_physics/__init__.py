"""Simulate a USD stage on ovphysx, and see what the engine makes of it.

What is public is in `__all__`, or is named in the manual. Every other module may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.errors import DeviceError, EditWarning, EngineError, InputError, OvstagePhysicsError

if TYPE_CHECKING:
    from .api.articulations import Articulations
    from .api.simulation import Simulation
    from .checker.check import check
    from .comparison.diff import diff
    from .model.cells import Cell, ColumnType, Origin
    from .model.check_result import CheckResult
    from .model.compare_result import ComparedRun, CompareResult
    from .model.contact import Contact
    from .model.coverage import Coverage, Skipped
    from .model.diff_result import Change, DiffResult, RobotChange
    from .model.edits import Edit, EditKind, Route, SyncReport
    from .model.finding import Alternative, AtFault, Finding, FindingData, Recorded, RecordedKind, Severity
    from .model.inspection import ColumnReport, Inspection, Source
    from .model.options import Device, Mode
    from .model.prim_state import AxisState, PrimState
    from .model.readback import BodyArrays, Built, InstancerPoses, LogLine, Poses
    from .model.repair import Opinion, Verb
    from .model.rows import Row, Rows
    from .model.trace import ContactPair, ContactTrace, Trace
    from .model.units import Units
    from .references.compare import compare
    from .simulation.by_hand import OvstageInspector, inspect_ovstage
    from .simulation.tracing import Tracing
    from .usd.fixes import apply_repair
    from .usd.open_stage import open_stage
    from .workers.interpreter import Worker

__version__ = "0.1.0"
__all__ = [
    "Alternative",
    "Articulations",
    "AtFault",
    "AxisState",
    "BodyArrays",
    "Built",
    "Cell",
    "Change",
    "CheckResult",
    "ColumnReport",
    "ColumnType",
    "CompareResult",
    "ComparedRun",
    "Contact",
    "ContactPair",
    "ContactTrace",
    "Coverage",
    "Device",
    "DeviceError",
    "DiffResult",
    "Edit",
    "EditKind",
    "EditWarning",
    "EngineError",
    "Finding",
    "FindingData",
    "InputError",
    "Inspection",
    "InstancerPoses",
    "LogLine",
    "Mode",
    "Opinion",
    "Origin",
    "OvstageInspector",
    "OvstagePhysicsError",
    "Poses",
    "PrimState",
    "Recorded",
    "RecordedKind",
    "RobotChange",
    "Route",
    "Row",
    "Rows",
    "Severity",
    "Simulation",
    "Skipped",
    "Source",
    "SyncReport",
    "Trace",
    "Tracing",
    "Units",
    "Verb",
    "Worker",
    "apply_repair",
    "check",
    "compare",
    "diff",
    "inspect_ovstage",
    "open_stage",
]

# Loaded on first use, so that importing the package loads neither USD nor the engine.
_EXPORTS = {
    ".checker.check": ("check",),
    ".comparison.diff": ("diff",),
    ".references.compare": ("compare",),
    ".model.compare_result": ("CompareResult", "ComparedRun"),
    ".usd.fixes": ("apply_repair",),
    ".model.cells": ("Cell", "ColumnType", "Origin"),
    ".model.check_result": ("CheckResult",),
    ".model.contact": ("Contact",),
    ".model.coverage": ("Coverage", "Skipped"),
    ".model.diff_result": ("Change", "DiffResult", "RobotChange"),
    ".model.edits": ("Edit", "EditKind", "Route", "SyncReport"),
    ".model.finding": ("Alternative", "AtFault", "Finding", "FindingData", "Recorded", "RecordedKind", "Severity"),
    ".model.inspection": ("ColumnReport", "Inspection", "Source"),
    ".model.options": ("Device", "Mode"),
    ".model.prim_state": ("AxisState", "PrimState"),
    ".model.readback": ("BodyArrays", "Built", "InstancerPoses", "LogLine", "Poses"),
    ".model.repair": ("Opinion", "Verb"),
    ".model.rows": ("Row", "Rows"),
    ".model.trace": ("ContactPair", "ContactTrace", "Trace"),
    ".model.units": ("Units",),
    ".api.articulations": ("Articulations",),
    ".simulation.by_hand": ("OvstageInspector", "inspect_ovstage"),
    ".api.simulation": ("Simulation",),
    ".simulation.tracing": ("Tracing",),
    ".usd.open_stage": ("open_stage",),
    ".workers.interpreter": ("Worker",),
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            try:
                return getattr(import_module(module, __name__), name)
            except ImportError as error:
                if not (error.name or "").startswith(("ovphysx", "ovstage")):
                    raise
                raise EngineError(import_module(".engine.start", __name__).why_not_loaded(error)) from error
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

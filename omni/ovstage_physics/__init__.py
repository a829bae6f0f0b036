"""Simulate a USD stage on ovphysx, and see what the engine makes of it.

What is public is in `__all__`, or is named in the manual. Every other module may change.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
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


@cache
def _modules() -> dict[str, str]:
    """The module of each export, read from the imports under TYPE_CHECKING."""
    import ast

    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.level)
    return {alias.name: f".{node.module}" for node in imports for alias in node.names}


def __getattr__(name: str) -> Any:
    """Imports an export on first use, so that importing the package loads neither USD nor the engine."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(_modules()[name], __name__), name)
    except ImportError as error:
        if not (error.name or "").startswith(("ovphysx", "ovstage")):
            raise
        raise EngineError(import_module(".engine.start", __name__).why_not_loaded(error)) from error

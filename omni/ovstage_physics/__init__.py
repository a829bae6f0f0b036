"""Simulate a USD stage on ovphysx, and see what the engine makes of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.errors import DeviceError, EditWarning, EngineError, InputError, OvstagePhysicsError

if TYPE_CHECKING:
    from .model.edits import Edit, Route, SyncReport
    from .model.finding import Finding
    from .model.inspection import Inspection
    from .simulation.by_hand import inspect_ovstage
    from .simulation.simulation import Simulation
    from .usd.open_stage import open_stage
    from .workers.interpreter import Worker

__version__ = "0.1.0"
__all__ = [
    "DeviceError",
    "Edit",
    "EditWarning",
    "EngineError",
    "Finding",
    "InputError",
    "Inspection",
    "OvstagePhysicsError",
    "Route",
    "Simulation",
    "SyncReport",
    "Worker",
    "inspect_ovstage",
    "open_stage",
]

# Loaded on first use, so that importing the package loads neither USD nor the engine.
_HOMES = {
    **dict.fromkeys(("Edit", "Route", "SyncReport"), ".model.edits"),
    "Finding": ".model.finding",
    "Worker": ".workers.interpreter",
    "Inspection": ".model.inspection",
    "Simulation": ".simulation.simulation",
    "inspect_ovstage": ".simulation.by_hand",
    "open_stage": ".usd.open_stage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)

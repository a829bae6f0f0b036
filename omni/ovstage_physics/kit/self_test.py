"""For Isaac Sim's script editor: tries each of our calls into it, and prints what works. It changes nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any

from ..workers.install import locate
from . import builtin_physics, host, settings

_NAME = "omni.ovstage_physics.self_test"


def _nothing() -> None:
    pass


def _entered(addition: AbstractContextManager[Any]) -> str:
    with addition:
        return "added and removed"


def _toolbar() -> str:
    import omni.ui as ui

    return _entered(host.toolbar_button(ui.SimpleBoolModel(False), host.data_folder()))


def _selection() -> str:
    host.select(paths := host.selection())
    return f"{len(paths)} selected"


def _importable(module: str) -> Callable[[], str]:
    """Imports modules. To use them would change the user's clipboard or undo stack."""
    return lambda: f"{import_module(module).__name__} is there"


def _timeline() -> str:
    state = "stopped" if host.is_stopped() else "not stopped"
    rate = f", {stage.GetTimeCodesPerSecond():g} time codes a second" if (stage := host.stage()) else ""
    return f"{state}, at {host.timeline_seconds():g} s{rate}"


def _pausing() -> str:
    if not host.is_stopped():
        return "not tried, since the timeline is not stopped"
    host.stop_timeline()
    with builtin_physics.paused():
        return "paused and resumed"


def _engine() -> str:
    if missing := locate(settings.options().worker()).missing:
        raise LookupError(f"{', '.join(missing)} not found. The panel offers to install them")
    return "a worker finds them"


_CHECKS: dict[str, Callable[[], object]] = {
    "stage": lambda: f"{host.stage()}, id {host.stage_id()}",
    "selection": _selection,
    "stage events": lambda: _entered(host.stage_events(_nothing, _nothing, _nothing)),
    "timeline": _timeline,
    "timeline events": lambda: _entered(host.timeline_events(_nothing, _nothing, _nothing, lambda _: None)),
    "action": lambda: _entered(host.action(_NAME, "self_test", _nothing, "A self-test")),
    "menu": lambda: _entered(host.menu(_NAME, {"ovphysx self-test": ("self_test", bool)})),
    "toolbar": _toolbar,
    "Property window": lambda: _entered(host.property_section(_nothing, _nothing, _NAME)),
    "viewport": lambda: _entered(host.viewport_scene(_NAME)),
    "undo": _importable("omni.kit.commands"),
    "clipboard": _importable("omni.kit.clipboard"),
    "built-in physics": lambda: "loaded, so the engine gets a worker" if builtin_physics.is_loaded() else "not loaded",
    "pausing it": _pausing,
    "its manipulator": builtin_physics.manipulator_state,
    "engine packages": _engine,
}


def run() -> bool:
    failures = 0
    for name, check in _CHECKS.items():
        try:
            print(f"ok      {name}: {check()}")
        except Exception as error:
            failures += 1
            print(f"FAILED  {name}: {type(error).__name__}: {error}")
    print(f"{len(_CHECKS) - failures} of {len(_CHECKS)} work.")
    return not failures

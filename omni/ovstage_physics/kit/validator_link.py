"""Our rule in Isaac Sim's Asset Validator, which finds no entry point in a Kit extension."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import omni.kit.app

from ..workers.interpreter import Worker
from . import host

_FRAMES_BETWEEN_LOOKS = 60


@contextmanager
def in_the_validator() -> Iterator[None]:
    """The validator may start at any time, and clears its rules as it does. So ours is put back now and then."""
    frames, is_linked = 0, False

    def look(_event: Any) -> None:
        nonlocal frames, is_linked
        frames += 1
        if frames % _FRAMES_BETWEEN_LOOKS or "usd_validation_nvidia" not in sys.modules:
            return
        from ..validator.plugin import OvstagePhysicsChecker, plugin

        if not plugin.is_registered():
            plugin.on_startup()
            _refresh_window()
        if not is_linked:
            OvstagePhysicsChecker.worker, is_linked = _worker, True
            exits.callback(plugin.on_shutdown)

    with ExitStack() as exits, host.observing({omni.kit.app.GLOBAL_EVENT_UPDATE: look}):
        yield


def _refresh_window() -> None:
    """The window lists the rules that it found as it opened."""
    module = sys.modules.get("omni.asset_validator.ui")
    if module and (window := module.get_instance()):
        window.reset(resetRules=True)


def _worker() -> Worker:
    from ..model.errors import EngineError
    from ..populate.schemas import look_for_schemas_in
    from ..workers.install import locate
    from . import settings

    found = locate(worker := settings.options().worker())
    if found.missing:
        raise EngineError("The engine is not installed. Turn ovphysx on, and click Install in its panel.")
    look_for_schemas_in(found.folders)
    return worker

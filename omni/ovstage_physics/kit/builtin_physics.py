"""Pausing Kit's own physics, so that two engines do not move one stage."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import carb
import carb.settings

import omni.kit.app

_PLAY_SIMULATIONS = "/app/player/playSimulations"


def is_loaded() -> bool:
    """Whether Kit's own PhysX is loaded. ovphysx does not support sharing a process with it."""
    return _is_enabled("omni.physics") or _is_enabled("omni.physx")


@contextmanager
def paused(stage_id: Callable[[], int]) -> Iterator[None]:
    """Keeps Kit's own engines from simulating.

    We do not register as an engine: Isaac Sim would then strip PhysxSceneAPI from the user's scenes.
    """
    with ExitStack() as exits:
        settings = carb.settings.get_settings()
        # While this is set, Play makes Isaac Sim start even a deactivated engine, and add a scene to the stage.
        if settings.get(_PLAY_SIMULATIONS):
            settings.set(_PLAY_SIMULATIONS, False)
            exits.callback(settings.set, _PLAY_SIMULATIONS, True)
        if _is_enabled("omni.physics"):
            from omni.physics.core import get_physics_interface

            physics = get_physics_interface()
            for engine in list(filter(physics.is_simulation_active, physics.get_simulation_ids())):
                _tell(physics, engine, "on_detach")
                physics.deactivate_simulation(engine)
                exits.callback(_resume, physics, engine, stage_id)
        yield


def _resume(physics: Any, engine: Any, stage_id: Callable[[], int]) -> None:
    if engine in physics.get_simulation_ids() and not physics.is_simulation_active(engine):
        physics.activate_simulation(engine)
        if stage_id() > 0:
            _tell(physics, engine, "on_attach", stage_id())


def _tell(physics: Any, engine: Any, hook: str, *arguments: int) -> None:
    """Calls another engine's hook. Its failure must not leave the toggle half turned."""
    try:
        if call := getattr(physics.get_simulation(engine).stage_update_fns, hook):
            call(*arguments)
    except Exception as error:
        carb.log_warn(f"ovstage-physics: {hook} of {physics.get_simulation_name(engine)} failed: {error}")


def _is_enabled(extension: str) -> bool:
    return bool(omni.kit.app.get_app().get_extension_manager().is_extension_enabled(extension))

"""Pausing Kit's own PhysX, so that two engines do not move one stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import omni.kit.app


def is_loaded() -> bool:
    """ovphysx does not support sharing a process with these."""
    manager = omni.kit.app.get_app().get_extension_manager()
    return any(manager.is_extension_enabled(name) for name in ("omni.physics", "omni.physx"))


@contextmanager
def paused(stage_id: Callable[[], int]) -> Iterator[None]:
    """We do not register as an engine: Isaac Sim would then strip PhysxSceneAPI from the user's scenes."""
    if not omni.kit.app.get_app().get_extension_manager().is_extension_enabled("omni.physics"):
        yield
        return
    from omni.physics.core import get_physics_interface

    physics = get_physics_interface()
    engines = [
        engine
        for engine in physics.get_simulation_ids()
        if physics.get_simulation_name(engine).lower() == "physx" and physics.is_simulation_active(engine)
    ]
    for engine in engines:
        if detach := physics.get_simulation(engine).stage_update_fns.on_detach:
            detach()
        physics.deactivate_simulation(engine)
    try:
        yield
    finally:
        for engine in engines:
            if engine in physics.get_simulation_ids() and not physics.is_simulation_active(engine):
                physics.activate_simulation(engine)
                attach = physics.get_simulation(engine).stage_update_fns.on_attach
                if attach and stage_id():
                    attach(stage_id())

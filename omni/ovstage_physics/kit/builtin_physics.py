"""Pausing Kit's own physics, so that two engines do not move one stage."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import carb.settings

import omni.kit.app

_PLAY_SIMULATIONS = "/app/player/playSimulations"
_MANIPULATOR = "/persistent/physics/supportUiCustomManipulatorEnabled"
# The extensions that pass the timeline on to Kit's engines, and how to get at each.
_STAGE_UPDATE_NODES = {
    "omni.physics.stageupdate": "get_physics_stage_update_node_interface",
    "omni.physx.stageupdate": "get_physx_stage_update_node_interface",
}


def is_loaded() -> bool:
    """Whether Kit's own PhysX is loaded. ovphysx does not support sharing a process with it."""
    return _is_enabled("omni.physics") or _is_enabled("omni.physx")


def manipulator_state() -> str:
    """Its setting is persistent, so it is the user's to change: a crash of ours would leave it off."""
    if carb.settings.get_settings().get(_MANIPULATOR):
        return f"on. If a drag during Play does not move a body, turn {_MANIPULATOR} off"
    return "off"


@contextmanager
def paused() -> Iterator[None]:
    """Keeps the timeline from Kit's own engines. Stop it first: they put the authored poses back only on Stop.

    They stay active, or Isaac Sim would hide PhysX's properties and choose other variants. Nor do we register as an
    engine, or it would strip PhysxSceneAPI from the user's scenes.
    """
    with ExitStack() as exits:
        settings = carb.settings.get_settings()
        if settings.get(_PLAY_SIMULATIONS):  # with it, Play makes Isaac Sim add a scene and warm its engine up
            settings.set(_PLAY_SIMULATIONS, False)
            exits.callback(settings.set, _PLAY_SIMULATIONS, True)
        # The setting is not enough: each call of SimulationContext.render turns it on again.
        for extension in filter(_is_enabled, _STAGE_UPDATE_NODES):
            node = getattr(import_module(extension), _STAGE_UPDATE_NODES[extension])()
            if not node.timeline_events_blocked():
                node.block_timeline_events(True)
                exits.callback(_unblock, extension, node)
        yield


def _unblock(extension: str, node: Any) -> None:
    if _is_enabled(extension):  # at shutdown it may have gone first
        node.block_timeline_events(False)


def _is_enabled(extension: str) -> bool:
    return bool(omni.kit.app.get_app().get_extension_manager().is_extension_enabled(extension))

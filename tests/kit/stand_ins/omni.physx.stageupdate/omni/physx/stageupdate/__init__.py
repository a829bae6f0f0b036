"""Follows omni.physx.stageupdate/plugins/OmniPhysXStageUpdate.cpp, and calls the real omni.physics' active engines."""

from functools import cache

import carb.settings
import omni.timeline
from omni.physics.core import get_physics_interface


def _engines():
    physics = get_physics_interface()
    active = filter(physics.is_simulation_active, physics.get_simulation_ids())
    return [physics.get_simulation(engine).stage_update_fns for engine in active]


def _plays_simulations():
    return bool(carb.settings.get_settings().get("/app/player/playSimulations"))


class _Node:
    _is_blocked = False

    def block_timeline_events(self, is_blocked):
        self._is_blocked = is_blocked

    def timeline_events_blocked(self):
        return self._is_blocked

    def update(self, time, seconds, is_playing):
        for engine in _engines():
            engine.on_update(time, seconds, is_playing and _plays_simulations() and not self._is_blocked)

    def hear(self, event):
        if event == "STOP" and not self._is_blocked:
            for engine in _engines():
                engine.on_reset()


@cache
def get_physx_stage_update_node_interface():
    return _Node()


omni.timeline.get_timeline_interface().nodes.append(get_physx_stage_update_node_interface())

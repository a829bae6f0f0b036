"""Stands in for omni.physx. Follows its plugins/OmniPhysX.cpp and plugins/internal/InternalScene.cpp."""

import omni.physics.core
import omni.usd


class BuiltIn:
    """Drops one body. It writes the pose to the edit target, and puts the authored one back only on Stop."""

    def __init__(self, attribute):
        self.steps, self._path, self._authored = 0, attribute, None
        self._simulation = omni.physics.core.Simulation()
        hooks = self._simulation.stage_update_fns
        hooks.on_update, hooks.on_reset, hooks.on_detach = self._update, self._reset, self._detach
        self.id = omni.physics.core.get_physics_interface().register_simulation(self._simulation, "PhysX")

    def _attribute(self):
        return omni.usd.get_context().get_stage().GetAttributeAtPath(self._path)

    def _update(self, _time, _seconds, is_enabled):
        if is_enabled and self._attribute():
            self.steps += 1
            self._authored = self._attribute().Get() if self._authored is None else self._authored
            self._attribute().Set(self._attribute().Get() - (0, 0, 0.01))

    def _reset(self):
        if self._authored is not None:
            self._attribute().Set(self._authored)
        self._authored = None

    def _detach(self):
        self._authored = None

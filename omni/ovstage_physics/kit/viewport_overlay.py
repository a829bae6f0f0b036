"""The overlay on the viewport. The setting `overlay` is its one state."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

import carb

from ..model.drawing import Layer
from ..model.finding import Finding
from ..playback.controller import Controller
from . import host, settings


class ViewportOverlay:
    """While it or the toggle is off, nothing of it is in the viewport."""

    def __init__(self, controller: Controller, answers: Callable[[], Sequence[Finding]]) -> None:
        self.layers = {Layer.COLLIDERS, Layer.JOINTS, Layer.CONTACTS}  # the viewport has the visuals
        self._controller, self._answers = controller, answers
        self._while_on = ExitStack()
        self._follow: Callable[[], object] | None = None

    @staticmethod
    def is_on() -> bool:
        return bool(settings.get("overlay"))

    @staticmethod
    def turn(on: bool) -> None:
        settings.put("overlay", on)

    def refresh(self) -> None:
        if not (self.is_on() and self._controller.enabled):
            self.remove()
        elif self._follow:
            self._follow()
        else:
            self._add()

    def remove(self) -> None:
        self._follow = None
        self._while_on.close()

    def _add(self) -> None:
        try:
            from ..ui.overlay import OVER_A_VIEWPORT, Overlay  # an app may lack omni.ui.scene

            with self._while_on.enter_context(host.viewport_scene()):
                overlay = Overlay(self._controller, OVER_A_VIEWPORT, self.layers, self._answers)
        except Exception as error:
            carb.log_warn(f"ovstage-physics cannot draw its overlay: {type(error).__name__}: {error}")
            self.turn(False)
            return
        self._while_on.callback(overlay.clear)
        self._follow = overlay.refresh

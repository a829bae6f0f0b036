"""The 3D pane of `view`: the overlay's drawing, with a camera of its own."""

import math
from collections.abc import Callable, Sequence

import numpy as np

import omni.ui as ui
from omni.ui import scene as sc

from ..drawing.camera import Camera, framing, instances_to_frame, picked
from ..model.drawing import Layer
from ..model.finding import Finding
from ..playback.controller import Controller
from . import cards
from .layer_switches import layer_switches
from .overlay import IN_A_PANE, Overlay

_ORBITS, _LONGEST_CLICK = 0, 4  # a mouse button, and pixels
_HINT = "Click to select, drag to orbit, right-drag to pan, and scroll to zoom."


class ScenePane:
    def __init__(
        self, controller: Controller, select: Callable[[Sequence[str]], None], answers: Callable[[], Sequence[Finding]]
    ) -> None:
        self.camera: Camera | None = None
        self._controller, self._select = controller, select
        self._layers = set(Layer) - {Layer.MASSES}
        self._drag: tuple[int, float, float] | None = None  # the button, and where the mouse last was
        self._travel = 0.0
        self.root = ui.VStack(spacing=4)
        with self.root:
            with layer_switches(self._layers):
                ui.Button("Frame", width=64, height=22, identifier="frame", clicked_fn=self.frame)
            with ui.Frame(horizontal_clipping=True, vertical_clipping=True), ui.ZStack():
                self.surface = ui.Rectangle(
                    style={"background_color": 0xFF1C1815},
                    mouse_pressed_fn=self._on_press,
                    mouse_moved_fn=self._on_move,
                    mouse_released_fn=self._on_release,
                    mouse_wheel_fn=self._on_wheel,
                )
                self._view = sc.SceneView(
                    sc.CameraModel(sc.Matrix44(), sc.Matrix44()), aspect_ratio_policy=sc.AspectRatioPolicy.STRETCH
                )
            self._hint = cards.label(_HINT, "dim")
        with self._view.scene:
            self.overlay = Overlay(controller, IN_A_PANE, self._layers, answers)

    def refresh(self, *, now: bool = False) -> bool:
        """Says whether it is up to date."""
        is_current, drawing = self.overlay.refresh(now=now), self.overlay.drawing
        if drawing and not self.camera:
            self.frame()
        if drawing and self.camera:
            self._view.model.set_floats("view", np.linalg.inv(self.camera.pose).ravel().tolist())
            self._view.model.set_floats("projection", self.camera.projection(self._aspect).ravel().tolist())
            self._hint.text = f"Not drawn: {'; '.join(drawing.left_out)}." if drawing.left_out else _HINT
        return is_current

    def frame(self) -> None:
        """Fits the selection's mechanism to the pane."""
        if drawing := self.overlay.drawing:
            subject = instances_to_frame(drawing, drawing.at(self._controller.selection))
            self.camera = framing(drawing.corners(subject, self.overlay.poses), drawing.units.up_axis)

    @property
    def _aspect(self) -> float:
        return float(max(self.surface.computed_width, 1) / max(self.surface.computed_height, 1))

    def _on_press(self, x: float, y: float, button: int, _keys: int) -> None:
        self._drag, self._travel = (button, x, y), 0.0

    def _on_move(self, x: float, y: float, _keys: int, _is_pressed: bool) -> None:
        if not (self._drag and self.camera):
            return
        button, last_x, last_y = self._drag
        self._drag, self._travel = (button, x, y), self._travel + math.dist((x, y), (last_x, last_y))
        across, down = np.array([x - last_x, y - last_y]) / self.surface.computed_height
        self.camera = self.camera.turned(across, down) if button == _ORBITS else self.camera.panned(across, down)

    def _on_release(self, x: float, y: float, button: int, _keys: int) -> None:
        was_a_click = self._drag and self._travel < _LONGEST_CLICK and button == _ORBITS
        self._drag, surface = None, self.surface
        if not (was_a_click and self.camera and self.overlay.drawing):
            return
        across = 2 * (x - surface.screen_position_x) / surface.computed_width - 1
        up = 1 - 2 * (y - surface.screen_position_y) / surface.computed_height
        shown = (piece for piece in self.overlay.drawing.instances if piece.layer in self._layers)
        if piece := picked(shown, self.overlay.poses, *self.camera.ray(across, up, self._aspect)):
            self._select([piece.prim])

    def _on_wheel(self, _x: float, y: float, _keys: int) -> None:
        if self.camera:
            self.camera = self.camera._replace(radius=self.camera.radius * 0.87 ** float(np.sign(y)))

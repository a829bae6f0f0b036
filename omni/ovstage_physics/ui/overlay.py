"""A drawing that follows the selection, the stage's edits and the simulation."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ..drawing.assembly import DrawingBudget, draw
from ..drawing.colliders import MeshCache
from ..drawing.loads import arrow_frames
from ..model.cells import Array
from ..model.contact import EngineContact
from ..model.drawing import Drawing, Layer
from ..model.finding import Finding, Severity
from ..model.paths import is_under
from ..model.readback import Poses
from ..model.transforms import compose
from ..playback.controller import Controller
from ..playback.nonblocking_reads import BusyError
from ..playback.playback import Playback
from .answer import filtered
from .scene_renderer import SceneRenderer
from .view_model import settings_of

OVER_A_VIEWPORT = DrawingBudget(bodies=100, statics=0, visual_triangles=8000)
IN_A_PANE = DrawingBudget(bodies=100, statics=30, visual_triangles=8000)
_MOST_ARROWS = 24


class Overlay:
    """Make it inside a scene, and call `refresh` in each frame. `answers` gives more findings to highlight."""

    def __init__(
        self,
        controller: Controller,
        budget: DrawingBudget,
        layers: set[Layer],
        answers: Callable[[], Sequence[Finding]],
    ) -> None:
        self.drawing: Drawing | None = None
        self.highlighted: list[int] = []
        self.poses: dict[str, Array] = {}
        self.renderer = SceneRenderer(fills=bool(budget.statics))
        self._controller, self._budget, self._layers, self._answers = controller, budget, layers, answers
        self._meshes = MeshCache()
        self._drawn: object = None
        self._next_drawing = 0.0
        self._followed: tuple[Poses | None, list[EngineContact] | None] = None, None

    def refresh(self, *, now: bool = False) -> bool:
        """Says whether it is up to date."""
        controller, playback = self._controller, self._controller.playback
        if playback is None or not (controller.selection or self._budget.statics):
            self.clear()
            return True
        playback.wants_contacts = Layer.CONTACTS in self._layers
        wanted = (controller.revision, frozenset(self._layers), list(self._answers()))
        try:
            with controller.guarded():
                if wanted != self._drawn and (now or time.monotonic() > self._next_drawing):
                    self._redraw(playback)
                    self._drawn = wanted
                self._follow(playback)
        except BusyError:
            return False
        return wanted == self._drawn

    def clear(self) -> None:
        if self._controller.playback:
            self._controller.playback.wants_contacts = False
        if self.drawing:
            self.renderer.clear()
        self.drawing, self._drawn, self._meshes = None, None, MeshCache()

    def _redraw(self, playback: Playback) -> None:
        started, selection = time.monotonic(), self._controller.selection
        budget = self._budget if Layer.VISUALS in self._layers else self._budget._replace(visual_triangles=0)
        with playback.diagnosis() as diagnosis, np.errstate(all="ignore"):
            found = diagnosis.findings(playback.simulation.time) if selection else []
            drawing = draw(diagnosis.stage_context(), budget, selection, self._meshes)
        found, _ = filtered(settings_of(playback)[0], found)
        faults = [
            finding for finding in found if finding.severity is not Severity.INFO and _is_about(finding, selection)
        ]
        self.highlighted = [
            index for finding in (*self._answers(), *faults) for index in drawing.highlighted_by(finding)
        ]
        self.renderer.show(drawing, self._layers, self.highlighted, drawing.at(drawing.values.keys() & set(selection)))
        self.drawing, self.poses, self._followed = drawing, dict(drawing.poses), (None, None)
        self._next_drawing = time.monotonic() + 4 * (time.monotonic() - started)  # a fifth of the host's time at most

    def _follow(self, playback: Playback) -> None:
        drawing, poses, contacts = self.drawing, playback.poses, playback.contacts
        if drawing and poses and poses is not self._followed[0]:
            rows = {path: row for row, path in enumerate(poses.paths) if path in drawing.bodies}
            places = list(rows.values())
            moved = dict(
                zip(rows, compose(np.ones(3), poses.orientations[places], poses.positions[places]), strict=True)
            )
            self.renderer.move(moved)
            self.poses |= moved
        if drawing and contacts is not self._followed[1] and Layer.CONTACTS in self._layers:
            self.renderer.show_arrows(_arrows(drawing, contacts))
        self._followed = poses, contacts


def _is_about(finding: Finding, selection: Sequence[str]) -> bool:
    return any(is_under(prim, selected) for prim in finding.prims for selected in selection)


def _arrows(drawing: Drawing, contacts: Sequence[EngineContact]) -> Array:
    own = [
        contact
        for contact in contacts
        if len(contact.points) and (contact.body in drawing.bodies or contact.other in drawing.bodies)
    ]
    points = np.reshape([contact.points.mean(axis=0) for contact in own], (-1, 3))
    forces = np.reshape([contact.normal_force + np.nan_to_num(contact.friction_force) for contact in own], (-1, 3))
    return arrow_frames(drawing, [(contact.body, contact.other) for contact in own], points, forces, _MOST_ARROWS)

"""Draws a Drawing with omni.ui.scene, for Isaac Sim's viewport and for `view`. It knows no physics."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

from omni.ui import scene as sc

from ..model.cells import Array
from ..model.drawing import Drawing, Instance, Layer
from ..model.paths import name_of

Colour = tuple[float, float, float]

COLOURS: dict[Layer, Colour] = {
    Layer.COLLIDERS: (0.35, 0.62, 0.93),
    Layer.VISUALS: (0.6, 0.62, 0.66),
    Layer.JOINTS: (0.31, 0.84, 0.58),
    Layer.MASSES: (0.78, 0.61, 0.95),
    Layer.CONTACTS: (0.96, 0.75, 0.29),
}
_HIGHLIGHT, _SELECTED, _GROUND = (1.0, 0.36, 0.27), (1.0, 1.0, 1.0), (0.36, 0.38, 0.42)
_LIGHT = np.array([0.3, 0.5, 0.81])  # omni.ui.scene has no lighting
_MOST_LINES, _MOST_LABELS = 20_000, 3


class SceneRenderer:
    """Make it inside a scene. Unless it `fills`, colliders are outlines, through which the host's picture shows."""

    def __init__(self, *, fills: bool) -> None:
        self._fills = fills
        self._root, self._arrows = sc.Transform(), sc.Transform()
        self.bodies: dict[str, Any] = {}  # the transform that holds each one's pieces

    def show(
        self, drawing: Drawing, layers: Container[Layer], highlighted: Iterable[int], selected: Iterable[int]
    ) -> None:
        self.clear()
        marked = dict.fromkeys(selected, _SELECTED) | dict.fromkeys(highlighted, _HIGHLIGHT)
        shown = [(index, piece) for index, piece in enumerate(drawing.instances) if piece.layer in layers]
        shown.sort(key=lambda entry: (entry[1].layer.is_on_top, entry[1].layer is not Layer.VISUALS))
        with self._root:
            self.bodies = {path: sc.Transform() for path in drawing.poses}
        labelled, lines = set[str](), 0
        for index, piece in shown:
            usual = _GROUND if piece.layer is Layer.COLLIDERS and piece.is_transparent else COLOURS[piece.layer]
            colour, is_highlighted = marked.get(index, usual), marked.get(index) is _HIGHLIGHT
            points = piece.mesh.points @ piece.frame[:3, :3] + piece.frame[3, :3]
            with self.bodies[piece.body]:
                if self._fills or is_highlighted or piece.layer is not Layer.COLLIDERS:
                    _faces(points, piece.mesh.triangles, colour, _opacity(piece, is_highlighted))
                if lines < _MOST_LINES or index in marked:
                    lines += len(piece.mesh.lines)
                    _lines(points[piece.mesh.lines], colour, 2.5 if index in marked else 1)
                if is_highlighted and piece.prim not in labelled and len(labelled) < _MOST_LABELS:
                    labelled.add(piece.prim)
                    _label(name_of(piece.prim), points.mean(axis=0))
        self.move(drawing.poses)

    def move(self, poses: Mapping[str, Array]) -> None:
        for path, pose in poses.items():
            self.bodies[path].transform = pose.ravel().tolist()

    def show_arrows(self, frames: Array) -> None:
        """Each reaches from its frame's origin to the end of its Z."""
        self._arrows.clear()
        with self._arrows:
            _lines(
                np.stack([frames[:, 3, :3], frames[:, 3, :3] + frames[:, 2, :3]], axis=1), COLOURS[Layer.CONTACTS], 3
            )
            for origin in frames[:, 3, :3].tolist():
                sc.Points([origin], colors=[[*COLOURS[Layer.CONTACTS], 1]], sizes=[7])

    def clear(self) -> None:
        self.bodies = {}
        self._root.clear()
        self._arrows.clear()


def _opacity(piece: Instance, is_highlighted: bool) -> float:
    if piece.layer.is_on_top and not piece.is_transparent:
        return 1.0
    return 0.45 if is_highlighted else 0.18 if piece.is_transparent else 0.3


def _faces(points: Array, triangles: Array, colour: Colour, opacity: float) -> None:
    if not len(triangles):
        return
    first, second, third = np.moveaxis(points[triangles], 1, 0)
    normals = np.cross(second - first, third - first)
    shades = 0.55 + 0.45 * np.abs(normals @ _LIGHT) / np.linalg.norm(normals, axis=1).clip(1e-30)
    colours = np.column_stack([np.outer(shades, colour), np.full(len(shades), opacity)]).repeat(3, axis=0)
    sc.PolygonMesh(points.tolist(), colours.tolist(), [3] * len(triangles), triangles.ravel().tolist())


def _lines(segments: Array, colour: Colour, thickness: float) -> None:
    for start, end in segments.tolist():
        sc.Line(start, end, color=[*colour, 1], thickness=thickness)


def _label(text: str, point: Array) -> None:
    # Two transforms, since one that scales to the screen scales its own offset too.
    with sc.Transform(transform=sc.Matrix44.get_translation_matrix(*point.tolist())):
        lifted = sc.Transform(look_at=sc.Transform.LookAt.CAMERA, scale_to=sc.Space.SCREEN)
        with lifted, sc.Transform(transform=sc.Matrix44.get_translation_matrix(0, 120, 0)):
            sc.Line([0, 0, 0], [0, -120, 0], color=[*_HIGHLIGHT, 1])
            sc.Label(f" {text}", size=18, color=[1, 1, 1, 1])

"""An orbiting camera: framing a set of points, and picking with a ray."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.drawing import WORLD, Drawing, Instance, Layer
from .geometry import along

_ASIDE, _ABOVE = 0.5, 0.35  # radians, from looking level and square on
_HALF_ANGLE = 0.3  # radians, of the narrower side of the picture
_MOST_PITCH = 1.5


class Camera(NamedTuple):
    """It orbits a sphere, which fills the picture."""

    centre: tuple[float, ...]
    radius: float
    yaw: float
    pitch: float
    up: str

    def turned(self, across: float, down: float) -> "Camera":
        """By a drag, in shares of the picture's height."""
        pitch = float(np.clip(self.pitch + 4 * down, -_MOST_PITCH, _MOST_PITCH))
        return self._replace(yaw=self.yaw - 4 * across, pitch=pitch)

    def panned(self, across: float, down: float) -> "Camera":
        shift = 2 * self.radius * np.array([-across, down, 0]) @ self.pose[:3, :3]
        return self._replace(centre=tuple((self.centre + shift).tolist()))

    @property
    def pose(self) -> Array:
        """It looks down its own Z."""
        level = np.array([np.cos(self.yaw), np.sin(self.yaw), 0])
        back, right = level * np.cos(self.pitch) + (0, 0, np.sin(self.pitch)), np.cross((0, 0, 1), level)
        pose = np.eye(4)
        pose[:3, :3] = np.array([right, np.cross(back, right), back]) @ along(self.up)[:3, :3]
        pose[3, :3] = self.centre + pose[2, :3] * self.radius / np.sin(_HALF_ANGLE)
        return pose

    def projection(self, aspect: float) -> Array:
        near, far, focal = self.radius / 10, self.radius * 300, min(1, aspect) / np.tan(_HALF_ANGLE)
        matrix = np.diag([focal / aspect, focal, (far + near) / (near - far), 0])
        matrix[2, 3], matrix[3, 2] = -1, 2 * far * near / (near - far)
        return matrix

    def ray(self, x: float, y: float, aspect: float) -> tuple[Array, Array]:
        """Its start and direction, through a point of the picture. Each of x and y goes from -1 to 1."""
        focals, pose = self.projection(aspect).diagonal(), self.pose
        return pose[3, :3], np.array([x / focals[0], y / focals[1], -1]) @ pose[:3, :3]


def framing(points: Array, up: str) -> Camera:
    """A camera that sees all the points, and their longest side from a little aside."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return Camera((0, 0, 0), 1, _ASIDE, _ABOVE, up)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = float(np.linalg.norm(points - centre, axis=1).max()) or 1.0
    wide, deep, _ = np.ptp(points @ along(up)[:3, :3].T, axis=0)
    return Camera(tuple(centre.tolist()), radius, _ASIDE - (np.pi / 2 if wide >= deep else 0), _ABOVE, up)


def instances_to_frame(drawing: Drawing, highlighted: Sequence[int], affected: Iterable[str] = ()) -> list[Instance]:
    """The instances to frame: the whole of each mechanism that is highlighted or affected, or else of the first."""
    instances = [drawing.instances[index] for index in highlighted]
    wanted = [path for path in (*(instance.body for instance in instances), *affected) if path in drawing.bodies]
    if not wanted and instances:
        return instances
    if not drawing.bodies:
        return list(drawing.instances)
    bodies = [drawing.bodies[path] for path in wanted or drawing.bodies]
    # Clones and props may stand far and wide.
    near = (body for body in bodies if np.linalg.norm(body.pose[3] - bodies[0].pose[3]) <= 4 * bodies[0].size)
    mechanisms = {bodies[0].mechanism, *(body.mechanism for body in near)}
    moving = [instance for instance in drawing.instances if instance.body != WORLD]
    own = [instance for instance in moving if drawing.bodies[instance.body].mechanism in mechanisms]
    shown = [instance for instance in own if instance.layer is not Layer.MASSES] or own
    return shown + [
        instance
        for instance in instances
        if instance.body != WORLD and drawing.bodies[instance.body].mechanism in mechanisms
    ]


def picked(
    instances: Iterable[Instance], poses: Mapping[str, Array], start: Array, direction: Array
) -> Instance | None:
    """What a ray meets first. Marks are drawn over all else, and what is transparent can be picked through."""
    hits: list[tuple[bool, bool, float, int, Instance]] = []
    for instance in instances:
        frame = instance.frame @ poses[instance.body]
        a, b, c = np.moveaxis(
            (instance.mesh.points @ frame[:3, :3] + frame[3, :3] - start)[instance.mesh.triangles], 1, 0
        )
        sides = np.stack([np.cross(a, b), np.cross(b, c), np.cross(c, a)]) @ direction
        inside = (sides > 0).all(axis=0) | (sides < 0).all(axis=0)
        depths = np.einsum("ij,ij->i", a[inside], np.cross(b[inside], c[inside])) / sides[:, inside].sum(axis=0)
        if (depths > 0).any():
            hits.append(
                (instance.is_transparent, not instance.layer.is_on_top, depths[depths > 0].min(), len(hits), instance)
            )
    return min(hits)[-1] if hits else None

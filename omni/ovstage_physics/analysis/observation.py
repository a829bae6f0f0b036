"""A Trace, together with the stage that it is a run of."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..contract.derived import gravity
from ..contract.joint_columns import PRISMATIC, REVOLUTE
from ..contract.scene import simulated_scenes
from ..lint.subject import Evidence, Subject
from ..lint.wording import quantity
from ..mechanics.mechanism import Mechanism, mass_of, mechanisms_of
from ..mechanics.obstacle import Obstacle, obstacles_of, phantoms_of
from ..model.cells import Array
from ..model.joint_graph import ends_of
from ..model.readback import BuiltKind
from ..model.trace import Trace
from ..model.transforms import compose, rigid
from .axis import END, AxisMotion

_NEAR = 0.03  # of a mechanism's size


class Pressing(NamedTuple):
    """Two colliders through a run, as seen from `body`. Each array has an entry for each sample in which they touch."""

    body: str
    other: str
    collider: str
    other_collider: str
    samples: Array
    forces: Array  # along the normal, on `body`
    separations: Array
    slip_speeds: Array
    centres: Array

    @property
    def peak(self) -> float:
        return float(np.linalg.norm(self.forces, axis=1).max())


class Observation:
    """It serves only until the stage is edited, as its Evidence does."""

    def __init__(self, stage: Evidence, trace: Trace) -> None:
        stage.prefetch(None)
        self.stage, self.trace = stage, trace
        self.dt = float(np.ptp(trace.times)) / max(len(trace.times) - 1, 1)
        self.seconds = float(trace.times[-1] - trace.times[0])
        self.scene = next(iter(simulated_scenes(stage.rows)), None)
        self.gravity = np.array(gravity(stage, self.scene))
        self.g = float(np.linalg.norm(self.gravity))
        self.up = -self.gravity / self.g if self.g else -np.array(stage.units.down)
        self.mechanisms = list(mechanisms_of(stage, trace.bodies))
        self.mechanism_of = {body.path: mechanism for mechanism in self.mechanisms for body in mechanism.bodies}
        self._columns = {path: index for index, path in enumerate(trace.bodies)}
        self._axes: dict[Mechanism, list[AxisMotion]] = {}
        self._motions: dict[str, Array] = {}

    @cached_property
    def blown_up(self) -> set[Mechanism]:
        """Those whose state is not finite at the end. The run ends there."""
        trace = self.trace
        lanes = (trace.positions, trace.orientations, trace.linear_velocities, trace.angular_velocities)
        is_finite = np.isfinite(np.hstack([values[-1] for values in lanes])).all(axis=1)
        return {mechanism for body, mechanism in self.mechanism_of.items() if not is_finite[self._columns[body]]}

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        return list(obstacles_of(self.stage))

    @cached_property
    def phantoms(self) -> list[Obstacle]:
        return list(phantoms_of(self.stage))

    def first_hit(self, starts: Array, ends: Array) -> Obstacle | None:
        """An obstacle that any of some segments enters."""
        return next((one for one in self.obstacles if np.isfinite(one.entries(starts, ends)).any()), None)

    def floor_under(self, mechanism: Mechanism) -> Obstacle | None:
        """What it stands on as authored."""
        reach = _NEAR * mechanism.size * self.up
        return self.first_hit(mechanism.corners + reach, mechanism.corners - reach)

    def length(self, value: float) -> str:
        return quantity(value, "length", self.stage.units)

    def moves(self, body: str) -> Array:
        """For each sample, the matrix that takes a point of the body as authored to where it is then."""
        if body not in self._motions:
            moves = np.broadcast_to(np.eye(4), (len(self.trace.times), 4, 4))
            if (column := self._columns.get(body)) is not None:
                poses = compose(np.ones(3), self.trace.orientations[:, column], self.trace.positions[:, column])
                moves = np.linalg.inv(rigid(self.stage.graph.world(body))) @ poses
            self._motions[body] = moves
        return self._motions[body]

    def track(self, body: Subject, point: Array) -> Array:
        moves = self.moves(body.path)
        track: Array = point @ moves[:, :3, :3] + moves[:, 3, :3]
        return track

    def middle(self, mechanism: Mechanism) -> Array:
        """The track of a point inside it: the middle of a lone body's colliders, or else its bodies' by their mass."""
        if not mechanism.joints and len(mechanism.corners):
            return self.track(mechanism.base, mechanism.corners[:8].mean(axis=0))
        tracks = [self.track(body, body.world[3, :3]) for body in mechanism.bodies]
        middle: Array = np.average(tracks, axis=0, weights=[mass_of(body) or 1 for body in mechanism.bodies])
        return middle

    def speeds(self, bodies: Iterable[Subject]) -> Array:
        """(samples, bodies)"""
        columns = [self._columns[body.path] for body in bodies]
        speeds: Array = np.linalg.norm(self.trace.linear_velocities[:, columns], axis=2)
        return speeds

    def tilts(self, body: Subject) -> Array:
        """The degrees by which it leans from how it was authored."""
        tilts: Array = np.degrees(np.arccos((self.up @ self.moves(body.path)[:, :3, :3] @ self.up).clip(-1, 1)))
        return tilts

    def joint_frames(self, joint: Subject) -> tuple[Array, Array]:
        """The joint's two frames at each sample."""
        graph = self.stage.graph
        first, second = (
            frame @ self.moves(graph.body_of(end) or "")
            for frame, end in zip(graph.joint_frames(joint.path), ends_of(joint.row), strict=True)
        )
        return first, second

    def axes(self, mechanism: Mechanism) -> list[AxisMotion]:
        if mechanism not in self._axes:
            self._axes[mechanism] = [axis for joint in mechanism.joints for axis in self._axes_of(mechanism, joint)]
        return self._axes[mechanism]

    def pressings(self, bodies: Iterable[Subject]) -> list[Pressing]:
        """The contacts of some bodies, the hardest first."""
        found = [pressing for body in bodies for pressing in self._pressings.get(body.path, ())]
        return sorted(found, key=lambda pressing: (-pressing.peak, pressing[:4]))

    def outer_pressings(self, mechanism: Mechanism) -> list[Pressing]:
        """Its contacts with all that is not itself."""
        return [one for one in self.pressings(mechanism.bodies) if self.mechanism_of.get(one.other) is not mechanism]

    def lasts(self, pressing: Pressing) -> bool:
        """Whether they touch at the end of the run."""
        return bool(pressing.samples[-1] >= len(self.trace.times) + END.start)

    def is_static(self, path: str) -> bool:
        """Whether what a contact names is something that forces do not move."""
        return path not in self.mechanism_of

    @cached_property
    def _pressings(self) -> dict[str, list[Pressing]]:
        found: dict[str, list[Pressing]] = {}
        contacts = self.trace.contacts
        if contacts is None:
            return found
        for index, (body, other, collider, other_collider) in enumerate(contacts.pairs):
            own = contacts.pair_indices == index
            samples, forces = contacts.samples[own], contacts.normal_forces[own]
            rest = contacts.separations[own], contacts.slip_speeds[own], contacts.centres[own]
            found.setdefault(body, []).append(Pressing(body, other, collider, other_collider, samples, forces, *rest))
            found.setdefault(other, []).append(Pressing(other, body, other_collider, collider, samples, -forces, *rest))
        return found

    def _axes_of(self, mechanism: Mechanism, joint: Subject) -> Iterator[AxisMotion]:
        trace = self.trace
        found: list[tuple[str, Array, Array | None]] = []
        for column in (index for index, path in enumerate(trace.joints) if path == joint.path):
            instance, positions = trace.axes[column], trace.joint_positions[:, column].astype(float)
            if not instance.startswith("axis"):
                found.append((instance, positions, trace.joint_efforts[:, column]))
        if joint.type_name in (REVOLUTE, PRISMATIC) and joint.is_built_as(BuiltKind.JOINT):
            found.append(("angular" if joint.type_name == REVOLUTE else "linear", self._plain_positions(joint), None))
        for instance, positions, efforts in found:
            if instance != "linear":
                positions = np.degrees(self._unwound(joint, positions))
            speeds = np.concatenate([[0], np.diff(positions) / np.diff(trace.times)])
            yield AxisMotion(mechanism, joint, instance, positions, speeds, efforts)

    def _plain_positions(self, joint: Subject) -> Array:
        (first, second), own = self.joint_frames(joint), "XYZ".index(joint.parsed("physics:axis"))
        if joint.type_name == PRISMATIC:
            return np.array(np.einsum("ti,ti->t", first[:, own, :3], second[:, 3, :3] - first[:, 3, :3]))
        across = np.einsum("tij,tj->ti", first[:, :3, :3], second[:, (own + 1) % 3, :3])
        return np.array(np.arctan2(across[:, (own + 2) % 3], across[:, (own + 1) % 3]))

    def _unwound(self, joint: Subject, angles: Array) -> Array:
        """Angles that count whole turns. A fast rotor makes more than half a turn between two samples."""
        if joint.type_name != REVOLUTE:
            return angles
        spins = [np.zeros((len(angles), 3)), np.zeros((len(angles), 3))]
        for side, end in enumerate(ends_of(joint.row)):
            if (column := self._columns.get(self.stage.graph.body_of(end) or "")) is not None:
                spins[side] = self.trace.angular_velocities[:, column]
        directions = self.joint_frames(joint)[0][:, "XYZ".index(joint.parsed("physics:axis")), :3]
        expected = np.einsum("ti,ti->t", spins[1] - spins[0], directions)[1:] * np.diff(self.trace.times)
        steps = expected + (np.diff(angles) - expected + np.pi) % (2 * np.pi) - np.pi
        return np.array(angles[0] + np.concatenate([[0], steps.cumsum()]))

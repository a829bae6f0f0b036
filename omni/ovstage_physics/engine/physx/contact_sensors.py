"""Contacts, those of sleeping bodies too. PhysX stops reporting them, so the last that it did report are kept."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...model.cells import Array
from ...model.contact import Touch
from ...model.transforms import rotation_matrices, rotation_vectors
from .contact_table import ContactTable, from_events, from_raw_points
from .objects import Objects

_SECONDS_BETWEEN_LOOKS = 0.15  # a body sleeps only after 0.4 s of rest, so one look always falls into that
_LEAST_SEEN = 0.4  # of a speed. What starts from rest within a step moves by half of it
_MOTION = ("position", "orientation", "centerOfMassPosition", "linearVelocity", "angularVelocity")


class Touching(NamedTuple):
    """Each pair that touches, once."""

    table: ContactTable
    slip_speeds: Array


class ContactSensors:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._known = ContactTable.empty()
        self._dt = self._unseen = 0.0  # the last step's length, and the seconds since the last look
        self.has_events: bool | None = True  # None where ovphysx's documents disagree: on a GPU without DirectGPU
        self._start: tuple[tuple[str, ...], list[Array]] = ((), [])  # the bodies and their poses before the last step
        self._elapsed = 0.0  # since then

    def restart(self) -> None:
        self._known, self._unseen = ContactTable.empty(), 0.0

    def note_poses(self) -> None:
        """Call before the substeps of a step."""
        self._start, self._elapsed = self._objects.of_all_bodies(_MOTION[:2])[:2], 0.0

    def stepped(self, dt: float) -> None:
        self._dt, self._unseen, self._elapsed = dt, self._unseen + dt, self._elapsed + dt
        if self._unseen > _SECONDS_BETWEEN_LOOKS:
            self.look()

    def look(self) -> None:
        """Takes in the last step's contacts. Call it before an edit too, which may leave none to read."""
        if not self._unseen:
            return
        self._unseen = 0.0
        now = self._read()
        bodies, (is_asleep,) = self._of_bodies(("isSleeping",))
        asleep, awake = bodies[is_asleep[:, 0] != 0], bodies[is_asleep[:, 0] == 0]
        now = now.chosen(np.isin(now.ids[:, 0], bodies) & ((now.separations <= 0) | now.normal_forces.any(axis=1)))
        rests = np.isin(self._known.ids[:, 0], asleep) & ~np.isin(self._known.ids[:, 1], awake)
        resting = self._known.chosen(rests)
        self._known = resting.joined(now.chosen(~np.isin(now.ids[:, 0], resting.ids[:, 0])))

    def touching(self) -> Touching:
        self.look()
        ids = self._known.ids
        is_second_view = np.isin(ids[:, 1], ids[:, 0]) & (ids[:, 1] < ids[:, 0])
        table = self._known.chosen(~is_second_view)
        return Touching(table, self._slip_speeds(table))

    def touches(self, path: str | None) -> list[Touch]:
        """Those in which a body or a collider takes part, or all."""
        table, slip_speeds = self.touching()
        is_wanted = (
            (table.ids[:, :4] == self._objects.id_of(path)).any(axis=1) if path else np.ones(len(slip_speeds), bool)
        )
        table = table.chosen(is_wanted)
        found = []
        for row, (start, slip_speed) in enumerate(zip(table.starts, slip_speeds[is_wanted].tolist(), strict=True)):
            body, other, collider, other_collider, material, other_material = self.paths_of(table.ids[row])
            forces = table.normal_forces[row], table.friction_forces[row]
            points = table.points[start : start + table.point_counts[row]].astype(np.float64)
            separation = float(table.separations[row])
            found.append(
                Touch(
                    body,
                    other,
                    collider,
                    other_collider,
                    (material, other_material),
                    *forces,
                    separation,
                    slip_speed,
                    points,
                )
            )
        return found

    def paths_of(self, ids: Array) -> list[str]:
        return [self._objects.path_of(one) if one else "" for one in ids.tolist()]

    def _read(self) -> ContactTable:
        if self.has_events is None:
            with suppress(RuntimeError):
                if len((table := from_events(self._objects, self._dt)).ids):
                    return table
        return from_events(self._objects, self._dt) if self.has_events else from_raw_points(self._objects)

    def _slip_speeds(self, table: ContactTable) -> Array:
        """The solver leaves velocities on parts that it holds still. There the change in pose is the true motion."""
        if not len(table.ids):
            return np.empty(0)
        bodies, (positions, orientations, offsets, linear, angular) = self._of_bodies(_MOTION)
        turns = rotation_matrices(orientations)
        centres = positions + np.einsum("ni,nij->nj", offsets, turns)
        speeds = _sliding_speeds(table, bodies, centres, linear, angular)
        paths, poses = self._start
        if not self._elapsed or not np.array_equal(self._ids(paths), bodies):
            return speeds
        earlier_turns = rotation_matrices(poses[1])
        moves = centres - poses[0] - np.einsum("ni,nij->nj", offsets, earlier_turns)
        turned = rotation_vectors(earlier_turns.transpose(0, 2, 1) @ turns)
        seen = _sliding_speeds(table, bodies, centres, moves / self._elapsed, turned / self._elapsed)
        return np.where(seen < _LEAST_SEEN * speeds, seen, speeds)

    def _of_bodies(self, attributes: tuple[str, ...]) -> tuple[Array, list[Array]]:
        paths, columns = self._objects.of_all_bodies(attributes)[:2]
        return self._ids(paths), columns

    def _ids(self, paths: tuple[str, ...]) -> Array:
        return np.fromiter(map(self._objects.id_of, paths), np.uint64, len(paths))


def _sliding_speeds(table: ContactTable, bodies: Array, centres: Array, linear: Array, angular: Array) -> Array:
    """For each pair, the largest relative speed of a point along the surface."""
    order = np.argsort(bodies)
    relative = np.zeros_like(table.points)
    for side, sign in enumerate((1, -1)):
        ids = np.repeat(table.ids[:, side], table.point_counts)
        at = order[np.searchsorted(bodies, ids, sorter=order) % len(bodies)]
        velocities = linear[at] + np.cross(angular[at], table.points - centres[at])
        relative += np.where((bodies[at] == ids)[:, None], sign * velocities, 0)  # what is static has no row
    along = relative - table.point_normals * (relative * table.point_normals).sum(axis=1, keepdims=True)
    speeds: Array = np.maximum.reduceat(np.linalg.norm(along, axis=1), table.starts)
    return speeds

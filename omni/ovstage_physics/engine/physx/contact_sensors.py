"""Contacts, those of sleeping bodies too. PhysX stops reporting them, so the last that it did report are kept."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from ...model.cells import Array
from ...model.contact import EngineContact
from .contact_table import ContactTable, Report, places_of, read_events, read_raw_points, slip_speeds, table_of
from .objects import Objects

_SECONDS_BETWEEN_LOOKS = 0.15  # a body sleeps only after 0.4 s of rest, so one look always falls into that
_MOTION = ("position", "orientation", "linearVelocity", "angularVelocity", "centerOfMassPosition")


class Touching(NamedTuple):
    """Each pair that touches, once."""

    table: ContactTable
    slip_speeds: Array


class ContactSensors:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._known: Callable[[], ContactTable] = ContactTable.empty  # most are never asked for
        self._dt = self._unseen = 0.0  # the last step's length, and the seconds since the last look
        self.has_events: bool | None = True  # None where ovphysx's documents disagree: on a GPU without DirectGPU
        self._start: tuple[tuple[str, ...], list[Array]] = ((), [])  # the bodies and their poses before the last step
        self._elapsed = 0.0  # since then

    def restart(self) -> None:
        self._known, self._unseen = ContactTable.empty, 0.0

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
        report, dt = self.read(with_materials=True), self._dt
        bodies, (is_asleep,) = self._rows_of_bodies(("isSleeping",))
        asleep, awake = bodies[is_asleep[:, 0] != 0], bodies[is_asleep[:, 0] == 0]
        now = cache(lambda: table_of([report], [dt]).touching(bodies))
        if not len(asleep):
            self._known = now
            return
        known = self._known()
        resting = known.chosen(np.isin(known.ids[:, 0], asleep) & ~np.isin(known.ids[:, 1], awake))
        table = resting.joined(now().chosen(~np.isin(now().ids[:, 0], resting.ids[:, 0])))
        self._known = lambda: table

    def touching(self) -> Touching:
        self.look()
        ids = self._known().ids
        is_second_view = np.isin(ids[:, 1], ids[:, 0]) & (ids[:, 1] < ids[:, 0])
        table = self._known().chosen(~is_second_view)
        return Touching(table, self._slip_speeds(table))

    def engine_contacts(self, path: str | None) -> list[EngineContact]:
        """Those in which a body or a collider takes part, or all."""
        table, speeds = self.touching()
        is_wanted = (table.ids[:, :4] == self._objects.id_of(path)).any(axis=1) if path else np.ones(len(speeds), bool)
        table = table.chosen(is_wanted)
        found = []
        for row, (start, slip_speed) in enumerate(zip(table.starts, speeds[is_wanted].tolist(), strict=True)):
            body, other, collider, other_collider, material, other_material = self.paths_of(table.ids[row])
            forces = table.normal_forces[row], table.friction_forces[row]
            points = table.points[start : start + table.point_counts[row]].astype(np.float64)
            separation = float(table.separations[row])
            found.append(
                EngineContact(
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
        return [self._objects.path_of(path_id) if path_id else "" for path_id in ids.tolist()]

    def read(self, *, with_materials: bool = False) -> Report:
        """What PhysX reports of the last step."""
        if self.has_events is None:
            with suppress(RuntimeError):
                if "PointPosition" in (report := read_events(self._objects, with_materials=with_materials)):
                    return report
        if self.has_events:
            return read_events(self._objects, with_materials=with_materials)
        return read_raw_points(self._objects)

    def _slip_speeds(self, table: ContactTable) -> Array:
        if not len(table.ids):
            return np.empty(0)
        bodies, (*motion, offsets) = self._rows_of_bodies(_MOTION)
        now, (paths, poses) = np.hstack(motion), self._start
        is_known = np.array_equal(self._ids(paths), bodies)
        before, elapsed = (np.hstack(poses), self._elapsed) if is_known else (now, 0.0)
        return slip_speeds(table, places_of(table.ids[:, :2], bodies), offsets, now, before, np.array(elapsed))

    def _rows_of_bodies(self, attributes: tuple[str, ...]) -> tuple[Array, list[Array]]:
        paths, columns = self._objects.of_all_bodies(attributes)[:2]
        return self._ids(paths), columns

    def _ids(self, paths: tuple[str, ...]) -> Array:
        return np.fromiter(map(self._objects.id_of, paths), np.uint64, len(paths))

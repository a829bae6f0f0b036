"""The contacts of a Trace. Reports are kept as they come, and worked through many at a time."""

from typing import NamedTuple

import numpy as np

from ...model.cells import Array
from ...model.trace import ContactPair, ContactTrace
from .contact_sensors import ContactSensors
from .contact_table import ContactTable, Report, places_of, slip_speeds, table_of
from .objects import Objects

_MOST_WAITING = 2**20  # bytes of reports and of poses
_LANES = (3, 6, 7, 8, 11, 14)  # where each of ContactTrace's arrays but the last ends, in a row of values


class _Waiting(NamedTuple):
    report: Report
    dt: float
    elapsed: float  # since the sample before
    bodies: Array
    earlier_bodies: Array


class _Entries(NamedTuple):
    samples: Array
    ids: Array  # (entries, 4)
    values: Array


class ContactRecorder:
    def __init__(self, objects: Objects, sensors: ContactSensors, paths: tuple[str, ...]) -> None:
        self._sensors = sensors
        self._ids = np.fromiter(map(objects.id_of, paths), np.uint64, len(paths))
        (self._offsets,) = objects.of_all_bodies(("centerOfMassPosition",))[1]
        self._done = [_entries(*sensors.touching(), first_sample=0)]
        self._waiting: list[_Waiting] = []
        self._last: tuple[float, Array] | None = None
        self._count, self._waiting_bytes, self.size = 1, 0, 0

    def sample(self, time: float, dt: float, bodies: Array) -> None:
        if self._last:
            report = self._sensors.read()
            self._waiting.append(_Waiting(report, dt, time - self._last[0], bodies, self._last[1]))
            self._waiting_bytes += bodies.nbytes + sum(values.nbytes for values in report.values())
            if self._waiting_bytes > _MOST_WAITING:
                self._work_through()
        self._last = (time, bodies)

    def halve(self) -> None:
        """Drops every other sample."""
        self._work_through()
        kept = (_Entries(*(column[entries.samples % 2 == 0] for column in entries)) for entries in self._done)
        self._done = [entries._replace(samples=entries.samples // 2) for entries in kept]
        self._count, self.size = (self._count + 1) // 2, sum(map(_size_of, self._done))

    def trace(self, bodies: Array) -> ContactTrace:
        """`bodies` has the poses and velocities of every sample."""
        self._work_through()
        samples, ids, values = map(np.concatenate, zip(*self._done, strict=True))
        pairs, indices = _unique_rows(ids)
        # PhysX stops reporting what sleeps, and gives it no velocity. Its last contacts go on until it wakes.
        is_still = np.pad(~bodies[:, :, 7:].any(axis=2), ((0, 0), (0, 1)), constant_values=True)
        rests = is_still[:, places_of(pairs[:, :2], self._ids)].all(axis=2)
        sources = np.full(rests.shape, -1, np.int32)
        sources[samples, indices] = np.arange(len(samples))
        for sample in np.flatnonzero(rests[1:].any(axis=1)) + 1:
            goes_on = rests[sample] & (sources[sample] < 0)
            sources[sample, goes_on] = sources[sample - 1, goes_on]
        samples, indices = np.nonzero(sources >= 0)
        normal, friction, separations, slips, *rest = np.split(values[sources[samples, indices]], _LANES, axis=1)
        named = tuple(ContactPair(*self._sensors.paths_of(pair)) for pair in pairs)
        return ContactTrace(named, samples, indices, normal, friction, separations[:, 0], slips[:, 0], *rest)

    def _work_through(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        with np.errstate(all="ignore"):
            table = table_of([sample.report for sample in waiting], [sample.dt for sample in waiting]).touching(
                self._ids
            )
            places = places_of(table.ids[:, :2], self._ids)
            is_first_view = (places[:, 1] < 0) | (table.ids[:, 0] < table.ids[:, 1])
            table, places = table.chosen(is_first_view), places[is_first_view]
            if len(places):
                # Only the bodies that touch, each once for each of its pairs.
                steps, own = np.repeat(table.steps, 2), places.reshape(-1)
                now, before = (
                    np.stack(poses)[steps, own] for poses in zip(*(sample[3:] for sample in waiting), strict=True)
                )
                elapsed = np.array([sample.elapsed for sample in waiting])[steps, None]
                rows = np.where(own < 0, -1, np.arange(len(own))).reshape(-1, 2)
                speeds = slip_speeds(table, rows, self._offsets[own], now, before, elapsed)
                self._done.append(_entries(table, speeds, self._count))
                self.size += _size_of(self._done[-1])
        self._count += len(waiting)


def _entries(table: ContactTable, speeds: Array, first_sample: int) -> _Entries:
    if not len(speeds):
        return _Entries(table.steps, table.ids[:, :4], np.empty((0, _LANES[-1] + 3), np.float32))
    centres = np.add.reduceat(table.points, table.starts) / table.point_counts[:, None]
    torques = table.torques - np.cross(centres, table.normal_forces + np.nan_to_num(table.friction_forces))
    owners = np.repeat(np.arange(len(speeds)), table.point_counts)
    hardest = table.points[np.lexsort((-table.point_loads, owners))[table.starts]]
    values = np.column_stack([*table[2:4], table.separations, speeds, centres, torques, hardest])
    return _Entries(table.steps + first_sample, table.ids[:, :4], values.astype(np.float32))


def _size_of(entries: _Entries) -> int:
    return sum(column.nbytes for column in entries)


def _unique_rows(ids: Array) -> tuple[Array, Array]:
    """As `np.unique` along the first axis, which is far slower."""
    order = np.lexsort(ids.T[::-1])
    is_new = np.concatenate([[True], (np.diff(ids[order], axis=0) != 0).any(axis=1)])[: len(ids)]
    indices = np.empty(len(ids), np.intp)
    indices[order] = is_new.cumsum() - 1
    return ids[order][is_new], indices

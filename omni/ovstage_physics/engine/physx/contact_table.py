"""The pairs that touch after a step, as arrays of the dictionary's ids and of forces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.transforms import rotation_matrices, rotation_vectors
from .objects import Objects

_SENSOR = SimObjectType.CONTACT_SENSOR
_OF_EVENTS = "SensorSide OtherBody Collider OtherCollider PointCount AnchorCount AnchorImpulse AnchorPosition"
_OF_POINTS = "PointPosition PointNormal PointImpulse PointSeparation"
_EVENTS = tuple(f"contactEvent{name}" for name in f"{_OF_EVENTS} {_OF_POINTS}".split())
_MATERIALS = ("contactEventPointMaterial", "contactEventPointOtherMaterial")
_RAW = tuple(f"rawContact{name}" for name in ("OtherBody", "Point", "Normal", "Force", "Separation"))
_LEAST_SEEN = 0.4  # of a speed. What starts from rest within a step moves by half of it
_NO_VECTORS = np.empty((0, 3))

Report = dict[str, Array]  # what ovphysx gives for a step: each attribute's rows by the end of its name, and "Sensor"


class ContactTable(NamedTuple):
    """One row for each pair, as each of its bodies sees it. Forces are those on that body."""

    ids: Array  # (n, 6): the body, the other, their colliders, and their materials or 0
    steps: Array  # which of the reports has the row
    normal_forces: Array
    friction_forces: Array
    torques: Array  # about the world's origin
    separations: Array
    point_counts: Array
    points: Array  # of all rows, end to end
    point_normals: Array
    point_loads: Array

    @classmethod
    def empty(cls) -> "ContactTable":
        counts, numbers, vectors = np.empty(0, np.intp), np.empty(0), _NO_VECTORS
        ids = np.empty((0, 6), np.uint64)
        return cls(ids, counts, vectors, vectors, vectors, numbers, counts, vectors, vectors, numbers)

    @property
    def starts(self) -> Array:
        """Where each row's points begin."""
        starts: Array = self.point_counts.cumsum() - self.point_counts
        return starts

    def chosen(self, is_chosen: Array) -> "ContactTable":
        of_points = np.repeat(is_chosen, self.point_counts)
        return ContactTable(*(column[is_chosen] for column in self[:7]), *(column[of_points] for column in self[7:]))

    def joined(self, other: "ContactTable") -> "ContactTable":
        return ContactTable(*map(np.concatenate, zip(self, other, strict=True)))

    def touching(self, bodies: Array) -> "ContactTable":
        """The rows of those bodies in which the two are not merely near."""
        return self.chosen(np.isin(self.ids[:, 0], bodies) & ((self.separations <= 0) | self.normal_forces.any(axis=1)))


def read_events(objects: Objects, *, with_materials: bool) -> Report:
    return _read(objects, (*_EVENTS, *_MATERIALS) if with_materials else _EVENTS, "contactEvent")


def read_raw_points(objects: Objects) -> Report:
    """All that a GPU reports. It names no collider and no material, and has no friction for a pair."""
    return _read(objects, _RAW, "rawContact")


def table_of(reports: Sequence[Report], dts: Sequence[float]) -> ContactTable:
    """The contacts of some steps of those lengths. Many at once cost hardly more than one."""
    filled = {step: report for step, report in enumerate(reports) if "PointPosition" in report or "Point" in report}
    if not filled:
        return ContactTable.empty()
    names = {name for report in filled.values() for name in report}
    found = {name: np.concatenate([report[name] for report in filled.values() if name in report]) for name in names}
    steps = np.repeat(list(filled), [len(report["Sensor"]) for report in filled.values()])
    return _from_raw_points(found, steps) if "Point" in found else _from_events(found, steps, np.take(dts, steps))


def slip_speeds(table: ContactTable, rows: Array, offsets: Array, now: Array, before: Array, elapsed: Array) -> Array:
    """For each pair, the largest relative speed of a point along the surface.

    `rows` is (pairs, 2), with the place of each body in the other arrays, or -1 for what is static. `now` and `before`
    have a position and an orientation, and `now` the two velocities too. `offsets` lead to the centres of mass.
    """
    turns, earlier_turns = rotation_matrices(now[:, 3:7]), rotation_matrices(before[:, 3:7])
    centres = now[:, :3] + np.einsum("ni,nij->nj", offsets, turns)
    speeds = _sliding_speeds(table, rows, centres, now[:, 7:10], now[:, 10:])
    # The solver leaves velocities on parts that it holds still. There the change in pose is the true motion.
    moves = centres - before[:, :3] - np.einsum("ni,nij->nj", offsets, earlier_turns)
    turned = rotation_vectors(earlier_turns.transpose(0, 2, 1) @ turns)
    with np.errstate(all="ignore"):
        seen = _sliding_speeds(table, rows, centres, moves / elapsed, turned / elapsed)
    return np.where(seen < _LEAST_SEEN * speeds, seen, speeds)


def places_of(ids: Array, among: Array) -> Array:
    """The index of each id, or -1."""
    if not len(among):
        return np.full(ids.shape, -1)
    order = np.argsort(among)
    at = order[np.searchsorted(among, ids, sorter=order) % len(among)]
    return np.where(among[at] == ids, at, -1)


def _sliding_speeds(table: ContactTable, rows: Array, centres: Array, linear: Array, angular: Array) -> Array:
    relative = np.zeros_like(table.points)
    for side, sign in enumerate((1, -1)):
        at = np.repeat(rows[:, side], table.point_counts)
        velocities = linear[at] + np.cross(angular[at], table.points - centres[at])
        relative += np.where(at[:, None] >= 0, sign * velocities, 0)
    along = relative - table.point_normals * (relative * table.point_normals).sum(axis=1, keepdims=True)
    speeds: Array = np.maximum.reduceat(np.linalg.norm(along, axis=1), table.starts)
    return speeds


def _from_events(found: Report, steps: Array, dts: Array) -> ContactTable:
    counts = found["PointCount"][:, 0].astype(np.intp)
    rows, points, impulses = len(counts), found["PointPosition"], found["PointImpulse"]
    owners, anchors = np.repeat(np.arange(rows), counts), np.repeat(np.arange(rows), found["AnchorCount"][:, 0])
    to_force = np.where(found["SensorSide"] == 0, 1, -1) / dts[:, None]
    rubbing, rubbed_at = (found.get(name, _NO_VECTORS) for name in ("AnchorImpulse", "AnchorPosition"))
    moments = _sums(np.cross(points.astype(float), impulses), owners, rows)
    moments += _sums(np.cross(rubbed_at.astype(float), rubbing), anchors, rows)
    has_points = counts > 0
    starts = (counts.cumsum() - counts)[has_points]
    ids = np.zeros((len(starts), 6), np.uint64)
    ids[:, :4] = np.column_stack([found[name] for name in ("Sensor", "OtherBody", "Collider", "OtherCollider")])[
        has_points
    ]
    if "PointMaterial" in found:
        ids[:, 4:] = np.column_stack([found["PointMaterial"], found["PointOtherMaterial"]])[starts]
    return ContactTable(
        ids,
        steps[has_points],
        (_sums(impulses, owners, rows) * to_force)[has_points],
        (_sums(rubbing, anchors, rows) * to_force)[has_points],
        (moments * to_force)[has_points],
        np.minimum.reduceat(found["PointSeparation"][:, 0], starts),
        counts[has_points],
        points,
        found["PointNormal"],
        np.linalg.norm(impulses, axis=1),
    )


def _from_raw_points(found: Report, steps: Array) -> ContactTable:
    named = np.column_stack([steps.astype(np.uint64), found["Sensor"], found["OtherBody"]])
    rows, owners, counts = np.unique(named, axis=0, return_inverse=True, return_counts=True)
    owners, pairs, forces = owners.reshape(-1), rows[:, 1:], found["Force"] * found["Normal"]
    order = np.argsort(owners, kind="stable")
    return ContactTable(
        np.hstack([pairs, pairs, np.zeros_like(pairs)]),
        rows[:, 0].astype(np.intp),
        _sums(forces, owners, len(pairs)),
        np.full((len(pairs), 3), np.nan),
        _sums(np.cross(found["Point"].astype(float), forces), owners, len(pairs)),
        np.minimum.reduceat(found["Separation"][order, 0], counts.cumsum() - counts),
        counts,
        found["Point"][order],
        found["Normal"][order],
        np.abs(found["Force"][order, 0]),
    )


def _read(objects: Objects, attributes: tuple[str, ...], prefix: str) -> Report:
    report: Report = {}
    for group in objects.groups_by_id(_SENSOR, attributes):
        columns = {objects.name_of(group.attribute).removeprefix(prefix): group.values}
        if group.paths and group.sizes is not None:
            columns["Sensor"] = np.array(group.paths, np.uint64).repeat(group.sizes)
        for name, values in columns.items():
            report[name] = np.concatenate([report[name], values]) if name in report else values
    return report


def _sums(vectors: Array, owners: Array, count: int) -> Array:
    return np.column_stack([np.bincount(owners, lane, count) for lane in vectors.T])

"""The pairs that touch after a step, as arrays of the dictionary's ids and of forces."""

from typing import NamedTuple

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import Array
from .objects import Objects

_SENSOR = SimObjectType.CONTACT_SENSOR
_OF_EVENTS = "SensorSide OtherBody Collider OtherCollider PointCount AnchorCount"
_OF_POINTS = "PointPosition PointNormal PointImpulse PointSeparation PointMaterial PointOtherMaterial AnchorImpulse"
_EVENTS = tuple(f"contactEvent{name}" for name in f"{_OF_EVENTS} {_OF_POINTS}".split())
_RAW = tuple(f"rawContact{name}" for name in ("OtherBody", "Point", "Normal", "Force", "Separation"))


class ContactTable(NamedTuple):
    """One row for each pair, as each of its bodies sees it. Forces are those on that body."""

    ids: Array  # (n, 6): the body, the other, their colliders, and their materials or 0
    normal_forces: Array
    friction_forces: Array
    separations: Array
    point_counts: Array
    points: Array  # of all rows, end to end
    point_normals: Array

    @classmethod
    def empty(cls) -> "ContactTable":
        vectors = np.empty((0, 3))
        return cls(np.empty((0, 6), np.uint64), vectors, vectors, np.empty(0), np.empty(0, np.intp), vectors, vectors)

    @property
    def starts(self) -> Array:
        """Where each row's points begin."""
        starts: Array = self.point_counts.cumsum() - self.point_counts
        return starts

    def chosen(self, is_chosen: Array) -> "ContactTable":
        of_points = np.repeat(is_chosen, self.point_counts)
        return ContactTable(*(column[is_chosen] for column in self[:5]), *(column[of_points] for column in self[5:]))

    def joined(self, other: "ContactTable") -> "ContactTable":
        return ContactTable(*map(np.concatenate, zip(self, other, strict=True)))


def from_events(objects: Objects, dt: float) -> ContactTable:
    sensors, found = _read(objects, _EVENTS, "contactEvent")
    if "PointPosition" not in found:
        return ContactTable.empty()
    counts = found["PointCount"][:, 0].astype(np.intp)
    has_points, owners = counts > 0, np.repeat(np.arange(len(counts)), counts)
    to_force = np.where(found["SensorSide"] == 0, 1, -1) / dt
    anchors = np.repeat(np.arange(len(counts)), found["AnchorCount"][:, 0])
    normal = _sums(found["PointImpulse"], owners, len(counts)) * to_force
    friction = _sums(found.get("AnchorImpulse", np.empty((0, 3))), anchors, len(counts)) * to_force
    starts = (counts.cumsum() - counts)[has_points]
    named = np.column_stack([sensors, found["OtherBody"], found["Collider"], found["OtherCollider"]])[has_points]
    return ContactTable(
        np.column_stack([named, found["PointMaterial"][starts], found["PointOtherMaterial"][starts]]),
        normal[has_points],
        friction[has_points],
        np.minimum.reduceat(found["PointSeparation"][:, 0], starts),
        counts[has_points],
        found["PointPosition"],
        found["PointNormal"],
    )


def from_raw_points(objects: Objects) -> ContactTable:
    """All that a GPU reports. It names no collider and no material, and has no friction for a pair."""
    sensors, found = _read(objects, _RAW, "rawContact")
    if not found:
        return ContactTable.empty()
    pairs, owners, counts = np.unique(
        np.column_stack([sensors, found["OtherBody"]]), axis=0, return_inverse=True, return_counts=True
    )
    owners = owners.reshape(-1)
    order = np.argsort(owners, kind="stable")
    return ContactTable(
        np.hstack([pairs, pairs, np.zeros_like(pairs)]),
        _sums(found["Force"] * found["Normal"], owners, len(pairs)),
        np.full((len(pairs), 3), np.nan),
        np.minimum.reduceat(found["Separation"][order, 0], counts.cumsum() - counts),
        counts,
        found["Point"][order],
        found["Normal"][order],
    )


def _read(objects: Objects, attributes: tuple[str, ...], prefix: str) -> tuple[Array, dict[str, Array]]:
    """The sensor of each row of the first attribute, and each attribute's rows by the end of its name."""
    sensors = [np.empty(0, np.uint64)]
    pieces: dict[str, list[Array]] = {}
    for group in objects.groups_by_id(_SENSOR, attributes):
        name = objects.name_of(group.attribute)
        pieces.setdefault(name.removeprefix(prefix), []).append(group.values)
        if name == attributes[0] and group.sizes is not None:
            sensors.append(np.repeat(np.array(group.paths, np.uint64), group.sizes))
    return np.concatenate(sensors), {name: np.concatenate(values) for name, values in pieces.items()}


def _sums(vectors: Array, owners: Array, count: int) -> Array:
    return np.column_stack([np.bincount(owners, lane, count) for lane in vectors.T])

"""Rows that would crash the engine, poison the run, or be dropped as half finished."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..model import names
from ..model.rows import Row
from ..model.transforms import is_usable, local_matrix

Exists = Callable[[str], bool]

_DIMENSIONS = ("size", "radius")
_UNITS = (names.METERS_PER_UNIT, names.KILOGRAMS_PER_UNIT)
# Many columns use infinity for "no limit" or "not set". These cannot.
_MUST_BE_FINITE = (
    *(*_DIMENSIONS, *_UNITS, "height", "points", "positions", "scales", ":mass", ":density", ":diagonalInertia"),
    *(":velocity", ":angularVelocity", ":gravityDirection", ":gravityMagnitude", ":localPos0", ":localPos1"),
    *(":targetPosition", ":targetVelocity", "physics:position"),
)


class Fault(NamedTuple):
    column: str
    problem: str
    remedy: str
    crashes: bool = False

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}."


def faults(row: Row, exists: Exists) -> Iterator[Fault]:
    yield from _numbers(row)
    yield from mesh_faults(row)
    if row.type_name in names.JOINT_TYPES:
        yield from _joint(row, exists)


def mesh_faults(row: Row) -> Iterator[Fault]:
    if row.type_name != "Mesh" or names.COLLIDER not in row.schemas or row.has(names.PROTO_PATH):
        return
    points, indices, counts = (
        cell.numbers() if (cell := row.cell(name)) else np.empty(0)
        for name in ("points", "faceVertexIndices", "faceVertexCounts")
    )
    point_count = points.size // 3
    if indices.size and point_count and not 0 <= indices.min() <= indices.max() < point_count:
        index = indices.min() if indices.min() < 0 else indices.max()
        problem = f"the mesh has {point_count} points, but a face uses index {index}"
        yield Fault("faceVertexIndices", problem, "Correct the indices or the points", crashes=True)
    elif not (point_count and indices.size and counts.size):
        yield Fault(
            "points", "the mesh has no points or no faces", "Set points, faceVertexCounts and faceVertexIndices"
        )
    elif counts.min() < 0 or counts.sum() != indices.size:
        problem = f"the faces need {counts.sum()} indices, and there are {indices.size}"
        crashes = bool(counts.min() < 0 or counts.sum() > indices.size)
        yield Fault("faceVertexCounts", problem, "Make faceVertexCounts add up to the indices", crashes)


def _numbers(row: Row) -> Iterator[Fault]:
    for name, cell in row.cells().items():
        if not cell.type.dtype.startswith("float") or cell.origin != "authored":
            continue
        numbers = cell.numbers()
        if name == names.XFORM:
            if not is_usable(local_matrix(row)):
                yield Fault(name, "the transform has a zero scale, a NaN or an infinity", "Correct its xformOps")
        elif np.isnan(numbers).any():
            yield Fault(name, f"{name} is NaN", "Give it a number")
        elif name.endswith(_MUST_BE_FINITE) and np.isinf(numbers).any():
            yield Fault(name, f"{name} is infinite", "Give it a finite value")
        elif name in (*_DIMENSIONS, *_UNITS) and (numbers <= 0).any():
            yield Fault(name, f"{name} is {cell.plain()}", "Make it greater than zero")
        elif name in ("height", "physics:mass", "physics:density") and (numbers < 0).any():
            yield Fault(name, f"{name} is negative", "Make it zero or more")
        elif name in ("physics:localRot0", "physics:localRot1") and not numbers.any():
            yield Fault(name, f"{name} is all zeros, which is no rotation", "Use (1, 0, 0, 0) for none")


def _joint(row: Row, exists: Exists) -> Iterator[Fault]:
    ends = {column: row.targets(column) for column in (names.BODY0, names.BODY1)}
    if not any(ends.values()):
        yield Fault(names.BODY1, "the joint has no body yet", "Set physics:body0 or physics:body1")
    elif ends[names.BODY0] == ends[names.BODY1]:
        yield Fault(names.BODY1, "the joint joins a body to itself", "Point one end at another body")
    for column, targets in ends.items():
        for target in targets:
            if not exists(target):
                yield Fault(column, f"{column} is {target}, which does not exist", "Add that prim, or name another")
    if row.number("physics:lowerLimit", 0) > row.number("physics:upperLimit", np.inf):
        yield Fault("physics:lowerLimit", "the lower limit is above the upper", "Swap or correct them")

"""Rows that would crash the engine, corrupt the run, or be dropped as incomplete."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..model import names
from ..model.cells import FLT_MAX, Array, Cell, Origin
from ..model.paths import ROOT
from ..model.rows import Field, Layout, Row, Rows, Table
from ..model.transforms import is_usable

Exists = Callable[[str], bool]


class Harm(Enum):
    """What a fault makes unusable."""

    NOTHING = auto()  # the engine refuses or replaces the value by itself
    SETTING = auto()
    SHAPE = auto()
    PLACE = auto()  # nobody knows where the prim is, or anything below it
    PROCESS = auto()  # the engine would crash


class Fault(NamedTuple):
    column: str
    problem: str
    fix: str
    harm: Harm = Harm.NOTHING

    def __str__(self) -> str:
        return f"{self.problem}. {self.fix}."


_SIZES = ("size", "radius")
_UNITS = (names.METERS_PER_UNIT, names.KILOGRAMS_PER_UNIT)
_MESH = ("points", "faceVertexIndices", "faceVertexCounts")
_HARMS = dict.fromkeys((*_SIZES, "height", "points"), Harm.SHAPE) | dict.fromkeys(("positions", "scales"), Harm.PLACE)
# Infinity stands for "no limit" in the first of these, and for "let the engine choose" in the second.
_LIMITS = r"max\w+|\w+Limit|low|high|break\w+|\w*[Tt]hreshold|omniphysics:stiffness"
_AUTOMATIC = (
    r"centerOfMass|\w+Offset|weldTolerance|restLength|grid\w+|\w+(Sampling|Filter)Distance|surfaceDistance"
    r"|newton:(?!armature|friction|damping).+"
)
# Beyond these, the engine crashes or does not come back.
_RANGES = {
    **dict.fromkeys((*_SIZES, "height"), (0, FLT_MAX)),
    **dict.fromkeys(("physxScene:timeStepsPerSecond", "newton:timeStepsPerSecond"), (-np.inf, 100_000)),
    "physxSDFMeshCollision:sdfResolution": (-np.inf, 2048),
    "physxSDFMeshCollision:sdfSubgridResolution": (-np.inf, 128),
    "physxSDFMeshCollision:sdfMargin": (-np.inf, 1),
    "physxSphereFillCollision:seedCount": (-np.inf, 10_000),
    "physxSphereFillCollision:voxelResolution": (0, 10_000_000),
}
_PER_INSTANCE = ("positions", "orientations", "orientationsf", "scales", "velocities", "angularVelocities")


def faults(row: Row, exists: Exists = lambda _: True, but_for: str = "") -> Iterator[Fault]:
    for name in _checked_columns(row.layout):
        if name != but_for and (cell := row.cell(name)) and (fault := _number_fault(name, cell)):
            is_flat_plane = name == names.XFORM and row.type_name == "Plane" and np.isfinite(cell.numbers()).all()
            yield fault._replace(harm=Harm.NOTHING) if is_flat_plane else fault  # it is built, whatever its scale
    if fault := _mesh_fault(row):
        yield fault
    if row.type_name in names.JOINT_TYPES:
        yield from _joint_faults(row, exists)
    elif row.type_name == names.POINT_INSTANCER:
        yield from _instancer_faults(row)


def harmful_faults(row: Row) -> list[Fault]:
    return [fault for fault in faults(row) if fault.harm is not Harm.NOTHING]


def harmful_rows(rows: Rows) -> dict[str, list[Fault]]:
    """The harmful faults of every row.

    It looks at a column at a time, and at single rows only where that finds fault.
    """
    suspects = (table.paths[slot] for table in rows.tables() for slot in sorted(set(_suspects(table))))
    found = {path: harmful_faults(rows[path]) for path in (*suspects, *rows.keys() & {ROOT})}
    return {path: its_faults for path, its_faults in found.items() if its_faults}


def _suspects(table: Table) -> Iterator[int]:
    for field, values in zip(table.layout.fields, table.columns, strict=True):
        if not _is_checked(field.name, field):
            continue
        if field.type.is_array:  # clones share their arrays, so each is looked at once
            distinct = {id(value): Cell(field.type, value, field.origin) for value in values}
            bad = {key for key, cell in distinct.items() if _number_fault(field.name, cell)}
            yield from (slot for slot, value in enumerate(values) if id(value) in bad)
        else:
            numbers = np.frombuffer(b"".join(values), field.type.dtype).reshape(len(values), -1)  # type: ignore[arg-type]
            yield from np.flatnonzero(_is_doubtful(field.name, numbers)).tolist()
    if table.layout.type_name == "Mesh":
        columns = [table.columns[place] for name in _MESH if (place := table.layout.positions.get(name)) is not None]
        verdicts: dict[tuple[int, ...], Fault | None] = {}
        for slot, path in enumerate(table.paths):
            if (key := tuple(id(column[slot]) for column in columns)) not in verdicts:
                verdicts[key] = _mesh_fault(table.row(path))
            if verdicts[key]:
                yield slot


def _is_doubtful(name: str, numbers: Array) -> Any:
    """Whether each row of numbers may be invalid."""
    if name == names.XFORM:
        return ~is_usable(numbers.reshape(-1, 4, 4))
    doubts = np.isnan(numbers) if _may_be_infinite(name) else ~np.isfinite(numbers)
    if name in _RANGES:
        doubts |= (numbers <= _RANGES[name][0]) | (numbers > _RANGES[name][1])
    return doubts.any(axis=1)


@lru_cache(maxsize=4096)
def _may_be_infinite(name: str) -> bool:
    return bool(re.fullmatch(rf"(.+:)?({_LIMITS}|{_AUTOMATIC})", name))


@lru_cache(maxsize=1024)
def _checked_columns(layout: Layout) -> tuple[str, ...]:
    columns: dict[str, Cell | Field] = {**layout.constants, **{field.name: field for field in layout.fields}}
    return tuple(name for name, column in columns.items() if _is_checked(name, column))


def _is_checked(name: str, column: Cell | Field) -> bool:
    if column.origin is not Origin.AUTHORED:
        return False
    return column.type.dtype.startswith("float") or (name in _RANGES and not column.type.ids)


def _number_fault(name: str, cell: Cell) -> Fault | None:
    numbers, harm = cell.numbers(), _HARMS.get(name, Harm.SETTING)
    if name == names.XFORM:
        problem = "the transform has a zero scale, a NaN or an infinity"
        return None if is_usable(numbers.reshape(4, 4)) else Fault(name, problem, "Correct its xformOps", Harm.PLACE)
    if numbers.size == 1 and 0 < numbers.item() <= _RANGES.get(name, (0, FLT_MAX))[1]:
        return None  # by far the commonest case
    if not np.isfinite(numbers).all():
        if np.isnan(numbers).any():
            return Fault(name, f"{name} is NaN", "Give it a number", harm)
        if not _may_be_infinite(name):
            return Fault(name, f"{name} is infinite", "Give it a finite value", harm)
    if name in (*_SIZES, *_UNITS) and (numbers <= 0).any():
        return Fault(name, f"{name} is {cell.plain()}", "Make it greater than zero", harm)
    if name in ("height", "physics:mass", "physics:density") and (numbers < 0).any():
        return Fault(name, f"{name} is negative", "Make it zero or more", _HARMS.get(name, Harm.NOTHING))
    if name in _RANGES and ((numbers < _RANGES[name][0]) | (numbers > _RANGES[name][1])).any():
        fix = f"Keep it between 0 and {_RANGES[name][1]:,.9g}"
        return Fault(name, f"{name} is {cell.plain()}, too extreme for the engine", fix, harm)
    if name in ("physics:localRot0", "physics:localRot1") and not numbers.any():
        return Fault(name, f"{name} is all zeros, which is no rotation", "Use (1, 0, 0, 0) for none")
    return None


def _mesh_fault(row: Row) -> Fault | None:
    """What is wrong with a mesh, if anything.

    A mesh without the collision API may still lend its shape to its parent.
    """
    if row.type_name != "Mesh" or row.has(names.PROTO_PATH):
        return None
    points, indices, counts = (_numbers(row, name) for name in _MESH)
    point_count = points.size // 3
    if not (point_count and indices.size and counts.size and counts.max() > 2):
        has_arrays = any(map(row.has, _MESH))  # or else there is nothing to keep from the engine
        may_be_lent = row.has("points") and not point_count and not any("Phys" in api for api in row.schemas)
        if names.COLLIDER not in row.schemas and not may_be_lent:
            return None  # an ancestor, a target or particles, none of which needs faces
        fix = "Set points, faceVertexCounts and faceVertexIndices"
        return Fault("points", "the mesh has no points or no faces", fix, Harm.SHAPE if has_arrays else Harm.NOTHING)
    if indices.view(np.uint32).max() >= point_count:  # where a negative index is a huge one
        index = indices.min() if indices.min() < 0 else indices.max()
        problem = f"the mesh has {point_count} points, but a face uses index {index}"
        return Fault("faceVertexIndices", problem, "Correct the indices or the points", Harm.PROCESS)
    needed, is_negative = counts.sum(), counts.min() < 0
    if is_negative or needed != indices.size:
        problem = f"the faces need {needed} indices, and there are {indices.size}"
        harm = Harm.PROCESS if is_negative or needed > indices.size else Harm.NOTHING
        return Fault("faceVertexCounts", problem, "Make faceVertexCounts add up to the indices", harm)
    if (index := out_of_range(row, "holeIndices", counts.size)) is not None:
        return Fault(
            "holeIndices", f"the mesh has {counts.size} faces, but face {index} is a hole", "Correct the holes"
        )
    return None


def out_of_range(row: Row, column: str, count: int) -> int | None:
    """The first index in the column that is negative, or not below the count."""
    indices = _numbers(row, column)
    beyond = indices[(indices < 0) | (indices >= count)]
    return int(beyond[0]) if beyond.size else None


def _numbers(row: Row, column: str) -> Array:
    return cell.numbers() if (cell := row.cell(column)) else np.empty(0)


def _instancer_faults(row: Row) -> Iterator[Fault]:
    count, kinds = _numbers(row, "protoIndices").size, len(row.targets("prototypes"))
    if (index := out_of_range(row, "protoIndices", kinds)) is not None:
        yield Fault("protoIndices", f"protoIndices has {index}, which names no prototype", "Correct the index")
    for column in _PER_INSTANCE:
        if (cell := row.cell(column)) and (length := cell.numbers().size // cell.type.lanes) not in (0, count):
            yield Fault(
                column, f"{column} is {length} long, and protoIndices {count}", "Give it one entry for each instance"
            )
    if not _numbers(row, "scales").all():
        yield Fault("scales", "an instance has a zero scale", "Give it a size, or list it in inactiveIds")


def _joint_faults(row: Row, exists: Exists) -> Iterator[Fault]:
    ends = {column: row.targets(column) for column in names.JOINT_ENDS}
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

"""Rows to column writes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..model import names
from ..model.cells import Cell, ColumnType, Value
from ..model.changeset import Ordinal, Write, WriteGroup
from ..model.row_diff import RowDiff
from ..model.rows import Rows, Table

_LARGE = 4096  # bytes in one prim's array, from which joining the arrays costs more than handing each over


def whole_rows(rows: Rows) -> list[WriteGroup]:
    """One group for each table, with one array for each column."""
    return [WriteGroup(list(table.paths), list(_table_writes(table))) for table in rows.tables()]


def changed_rows(rows: Rows, changes: Mapping[str, RowDiff], rebuilt: Collection[str] = ()) -> Ordinal:
    """The writes for some changes.

    Rebuilt rows are deleted and written whole. Of the others, only what differs is touched.
    """
    shrunk = (path for path, change in changes.items() if change.new and change.deleted)
    whole = {path: rows[path].cells() for path in sorted({*rebuilt, *shrunk})}
    removed = [path for path, change in changes.items() if change.new is None]
    written = {path: change.written for path, change in changes.items()} | whole
    return Ordinal([*removed, *whole], cell_writes(dict(sorted(written.items()))))


def anchor_writes(rows: Rows, joints: Iterable[str]) -> dict[str, WriteGroup]:
    """The writes that give each joint its ends as they are. Writing them makes ovphysx work out its frames again."""
    writes = {}
    for joint in sorted(joints):
        ends = {column: cell for column in names.JOINT_ENDS if (cell := rows[joint].cell(column))}
        (writes[joint],) = cell_writes({joint: ends})
    return writes


def _table_writes(table: Table) -> Iterable[Write]:
    for name, cell in table.layout.constants.items():
        one, count = _column_write(name, cell.type, [cell.value]), len(table.paths)
        if one.pieces:
            yield replace(one, pieces=[*one.pieces] * count)
            continue
        offsets = None if one.offsets is None else np.arange(count + 1) * one.offsets[1]
        yield Write(name, cell.type, np.tile(one.values, count), offsets, one.strings)
    for field, values in zip(table.layout.fields, table.columns, strict=True):
        yield _column_write(field.name, field.type, values)


def _column_write(name: str, column_type: ColumnType, values: Sequence[Value]) -> Write:
    strings: Sequence[str] = ()
    if column_type.ids:
        is_single = not column_type.is_array and column_type.lanes == 1
        indices: dict[object, int] = {}
        texts = values if is_single else chain.from_iterable(values)
        flat = np.array([indices.setdefault(text, len(indices)) for text in texts], np.uint32)
        strings, item_size = [str(text) for text in indices], 1
    elif column_type.is_array and sum(map(len, values)) >= _LARGE * len(values):
        pieces = [np.frombuffer(value, column_type.dtype) for value in values]  # type: ignore[arg-type]
        return Write(name, column_type, pieces[0][:0], pieces=pieces)
    else:
        flat = np.frombuffer(b"".join(values), column_type.dtype)  # type: ignore[arg-type]
        item_size = flat.itemsize
    if not column_type.is_array:
        return Write(name, column_type, flat, strings=strings)
    offsets = np.cumsum([0, *map(len, values)]) // (item_size * column_type.lanes)
    return Write(name, column_type, flat, offsets, strings)


def cell_writes(cells_by_path: Mapping[str, Mapping[str, Cell]]) -> list[WriteGroup]:
    """One group for each set of prims that get the same columns."""
    alike: dict[tuple[tuple[str, ColumnType], ...], list[str]] = {}
    for path, cells in cells_by_path.items():
        if cells:
            alike.setdefault(tuple((name, cell.type) for name, cell in cells.items()), []).append(path)
    return [
        WriteGroup(
            paths,
            [
                _column_write(name, column_type, [cells_by_path[path][name].value for path in paths])
                for name, column_type in columns
            ],
        )
        for columns, paths in alike.items()
    ]

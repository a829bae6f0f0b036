"""Rows to column writes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from ..model.cells import Cell, ColumnType, Value
from ..model.changeset import Batch, Write
from ..model.rows import Rows, Table


def whole_rows(rows: Rows) -> list[Batch]:
    """One batch for each table, with one array for each column."""
    return [Batch(list(table.paths), list(_table_writes(table))) for table in rows.tables()]


def _table_writes(table: Table) -> Iterable[Write]:
    for name, cell in table.layout.constants.items():
        one, count = column_write(name, cell.type, [cell.value]), len(table.paths)
        offsets = None if one.offsets is None else np.arange(count + 1) * one.offsets[1]
        yield Write(name, cell.type, np.tile(one.values, count), offsets, one.strings)
    for field, values in zip(table.layout.fields, table.columns, strict=True):
        yield column_write(field.name, field.type, values)


def column_write(name: str, column_type: ColumnType, values: Sequence[Value]) -> Write:
    strings: Sequence[str] = ()
    if column_type.ids:
        is_single = not column_type.is_array and column_type.lanes == 1
        indices: dict[object, int] = {}
        texts = values if is_single else chain.from_iterable(values)
        flat = np.array([indices.setdefault(text, len(indices)) for text in texts], np.uint32)
        strings, item_size = [str(text) for text in indices], 1
    else:
        flat = np.frombuffer(b"".join(values), column_type.dtype)  # type: ignore[arg-type]
        item_size = flat.itemsize
    if not column_type.is_array:
        return Write(name, column_type, flat, strings=strings)
    offsets = np.cumsum([0, *map(len, values)]) // (item_size * column_type.lanes)
    return Write(name, column_type, flat, offsets, strings)


def some_cells(cells_by_path: Mapping[str, Mapping[str, Cell]]) -> list[Batch]:
    """One batch for each set of prims that get the same columns."""
    alike: dict[tuple[tuple[str, ColumnType], ...], list[str]] = {}
    for path, cells in cells_by_path.items():
        if cells:
            alike.setdefault(tuple((name, cell.type) for name, cell in cells.items()), []).append(path)
    return [
        Batch(
            paths,
            [
                column_write(name, column_type, [cells_by_path[path][name].value for path in paths])
                for name, column_type in columns
            ],
        )
        for columns, paths in alike.items()
    ]

"""Our copy of what is in ovstage, stored by column.

Prims with the same type, schemas and authored properties share a `Layout`, and live in one
`Table`. What is the same for all of them, such as a schema's fallbacks, is stored once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from . import names
from .cells import Cell, ColumnType, Origin, Value
from .paths import PathTree


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A column whose value differs from prim to prim."""

    name: str
    type: ColumnType
    origin: Origin


class Layout:
    """Which columns a row has. Compared by identity, so whoever makes many rows reuses it."""

    __slots__ = ("constants", "fields", "path_columns", "positions", "schemas", "type_name")

    def __init__(self, constants: Mapping[str, Cell], fields: Sequence[Field] = ()) -> None:
        self.fields = tuple(fields)
        self.positions = {field.name: position for position, field in enumerate(fields)}
        self.constants = {name: cell for name, cell in constants.items() if name not in self.positions}
        types = {name: cell.type for name, cell in self.constants.items()} | {
            field.name: field.type for field in fields
        }
        self.path_columns = tuple(name for name, column_type in types.items() if column_type.ids == "path")
        prim_type, schemas = constants.get(names.PRIM_TYPE), constants.get(names.SCHEMAS)
        self.type_name: str = prim_type.value if prim_type and isinstance(prim_type.value, str) else ""
        self.schemas: frozenset[str] = frozenset(schemas.value if schemas and isinstance(schemas.value, tuple) else ())


class Row(NamedTuple):
    """The cells of one prim. Immutable."""

    layout: Layout
    values: tuple[Value, ...]

    @classmethod
    def of(cls, cells: Mapping[str, Cell]) -> "Row":
        return cls(Layout(cells), ())

    @property
    def type_name(self) -> str:
        return self.layout.type_name

    @property
    def schemas(self) -> frozenset[str]:
        return self.layout.schemas

    def has(self, column: str) -> bool:
        return column in self.layout.positions or column in self.layout.constants

    def cell(self, column: str) -> Cell | None:
        position = self.layout.positions.get(column)
        if position is None:
            return self.layout.constants.get(column)
        field = self.layout.fields[position]
        return Cell(field.type, self.values[position], field.origin)

    def cells(self) -> dict[str, Cell]:
        own = zip(self.layout.fields, self.values, strict=True)
        return self.layout.constants | {field.name: Cell(field.type, value, field.origin) for field, value in own}

    def get(self, column: str, default: Any = None) -> Any:
        """The column's plain value, or the default where the column is absent."""
        cell = self.cell(column)
        return default if cell is None else cell.plain()

    def number(self, column: str, default: float) -> float:
        """The default also where the column, having no schema to give it a type, holds something else."""
        value = self.get(column)
        return value if isinstance(value, int | float) else default

    def targets(self, column: str) -> tuple[str, ...]:
        cell = self.cell(column)
        if cell is None or cell.type.ids != "path" or isinstance(cell.value, bytes | memoryview):
            return ()
        return (cell.value,) if isinstance(cell.value, str) else cell.value

    def relationships(self) -> set[tuple[str, str]]:
        """Each (target, column)."""
        return {(target, column) for column in self.layout.path_columns for target in self.targets(column)}


class Table:
    """The rows of one layout: a list of paths, and a list of values for each field."""

    __slots__ = ("columns", "layout", "paths", "slots")

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.paths: list[str] = []
        self.slots: dict[str, int] = {}
        self.columns: list[list[Value]] = [[] for _ in layout.fields]

    def row(self, path: str) -> Row:
        slot = self.slots[path]
        return Row(self.layout, tuple([column[slot] for column in self.columns]))

    def copy(self) -> "Table":
        copied = Table(self.layout)
        copied.paths, copied.slots, copied.columns = self.paths.copy(), self.slots.copy(), [*map(list, self.columns)]
        return copied

    def append(self, path: str, values: Sequence[Value]) -> None:
        self.slots[path] = len(self.paths)
        self.paths.append(path)
        any(map(list.append, self.columns, values))  # twice as fast as a loop, and this runs for every prim

    def remove(self, path: str) -> None:
        """Moves the last row into the gap, so the cost does not grow with the table."""
        slot = self.slots[path]
        self.slots[self.paths[-1]] = slot
        del self.slots[path]
        lists: list[list[Any]] = [self.paths, *self.columns]
        for values in lists:
            values[slot] = values[-1]
            values.pop()


class Rows(Mapping[str, Row]):
    """Rows, by the paths of their prims."""

    def __init__(self, rows: Iterable[tuple[str, Row]] = ()) -> None:
        self._tree: PathTree | None = None
        self._tables: dict[Layout, Table] = {}
        self._table_of: dict[str, Table] = {}
        self._referrers: dict[str, dict[tuple[str, str], None]] | None = None
        for path, row in rows:
            self.put(path, row)

    def __getitem__(self, path: str) -> Row:
        return self._table_of[path].row(path)

    def get(self, path: str, default: Any = None) -> Row | None:  # type: ignore[override]
        table = self._table_of.get(path)
        return table.row(path) if table else default

    def __contains__(self, path: object) -> bool:
        return path in self._table_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._table_of)

    def __len__(self) -> int:
        return len(self._table_of)

    @property
    def tree(self) -> PathTree:
        """The index of the paths.

        It is made when it is first needed: a stage that is only loaded and run does without.
        """
        if self._tree is None:
            self._tree = PathTree()
            for path in self._table_of:
                self._tree.add(path)
        return self._tree

    def layout(self, path: str) -> Layout | None:
        table = self._table_of.get(path)
        return table.layout if table else None

    def has_schema(self, path: str, schema: str) -> bool:
        table = self._table_of.get(path)
        return table is not None and schema in table.layout.schemas

    def tables(self) -> Iterable[Table]:
        return self._tables.values()

    def with_schema(self, *schemas: str) -> list[str]:
        tables = (table for table in self.tables() if not table.layout.schemas.isdisjoint(schemas))
        return [path for table in tables for path in table.paths]

    def of_type(self, *type_names: str) -> list[str]:
        return [path for table in self.tables() if table.layout.type_name in type_names for path in table.paths]

    def referrers(self, path: str) -> list[tuple[str, str]]:
        """The (row, column) of each relationship that targets the path. Indexed at the first call."""
        if self._referrers is None:
            self._referrers = {}
            for referrer, table in self._table_of.items():
                if table.layout.path_columns:
                    self._index(referrer, table.row(referrer))
        return list(self._referrers.get(path, ()))

    def copy(self) -> "Rows":
        copied = Rows()
        copied._tables = {layout: table.copy() for layout, table in self._tables.items()}
        for table in copied.tables():
            copied._table_of.update(dict.fromkeys(table.paths, table))
        return copied

    def put(self, path: str, row: Row) -> None:
        if path in self._table_of:
            self._leave_table(path)
        elif self._tree is not None:
            self._tree.add(path)
        table = self._table_of[path] = self._tables.get(row.layout) or self._table(row.layout)
        table.append(path, row.values)
        if self._referrers is not None:
            self._index(path, row)

    def set(self, path: str, row: Row | None) -> None:
        """Puts the row, or with None makes sure that there is none."""
        if row:
            self.put(path, row)
        elif path in self._table_of:
            self.remove(path)

    def remove(self, path: str) -> None:
        self._leave_table(path)
        del self._table_of[path]
        if self._tree is not None:
            self._tree.discard(path)

    def extend(self, layout: Layout, paths: list[str], columns: Iterable[Sequence[Value]]) -> None:
        """Adds many rows, none of which is there yet."""
        table = self._table(layout)
        table.slots.update(zip(paths, count(len(table.paths))))
        table.paths += paths
        for column, values in zip(table.columns, columns, strict=True):
            column += values
        self._table_of.update(dict.fromkeys(paths, table))
        self._tree = self._referrers = None

    def _table(self, layout: Layout) -> Table:
        return self._tables.get(layout) or self._tables.setdefault(layout, Table(layout))

    def _index(self, path: str, row: Row) -> None:
        if self._referrers is not None:
            for target, column in row.relationships():
                self._referrers.setdefault(target, {})[path, column] = None

    def _leave_table(self, path: str) -> None:
        table = self._table_of[path]
        if self._referrers is not None:
            for target, column in table.row(path).relationships():
                del self._referrers[target][path, column]
                if not self._referrers[target]:
                    del self._referrers[target]
        table.remove(path)
        if not table.paths:
            del self._tables[table.layout]

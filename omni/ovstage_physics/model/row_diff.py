"""The difference between two versions of some rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from .cells import Cell
from .edits import EditKind
from .rows import Row, Rows


@dataclass(frozen=True, slots=True)
class RowDiff:
    path: str
    old: Row | None
    new: Row | None
    written: dict[str, Cell]  # only the cells that differ
    deleted: tuple[str, ...]  # columns that go, or that must go before they come back with another type
    is_replacement: bool = False  # another prim has taken the path, however alike the two rows are

    @property
    def row(self) -> Row:
        row = self.new or self.old
        assert row is not None
        return row

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that differ. Empty where the whole row came or went."""
        return tuple(sorted({*self.written, *self.deleted})) if self.kind is EditKind.CHANGED else ()

    @property
    def kind(self) -> EditKind:
        if self.new is None:
            return EditKind.REMOVED
        return EditKind.ADDED if self.old is None or self.is_replacement else EditKind.CHANGED


def compare(path: str, old: Row | None, new: Row | None) -> RowDiff | None:
    """The difference between two versions of a row. None if ovstage would hold the same either way."""
    before, after = old.cells() if old else {}, new.cells() if new else {}
    written = {name: cell for name, cell in after.items() if name not in before or not cell.same_as(before[name])}
    deleted = tuple(name for name, cell in before.items() if name not in after or after[name].type != cell.type)
    return RowDiff(path, old, new, written, deleted) if written or deleted else None


def with_replacements(rows: Rows, changes: Mapping[str, RowDiff], newcomers: Iterable[str]) -> dict[str, RowDiff]:
    """Marks the newcomers that stand where another row stood. `rows` already has the changes in it."""
    marked = dict(changes)
    for path in newcomers:
        change = changes.get(path) or RowDiff(path, rows[path], rows[path], {}, ())
        marked[path] = replace(change, is_replacement=change.old is not None)
    return marked


class Before(Mapping[str, Row]):
    """The rows as they were, given the rows as they are and the changes between."""

    def __init__(self, rows: Rows, changes: Mapping[str, RowDiff]) -> None:
        self._rows = rows
        self._changes = changes

    def __getitem__(self, path: str) -> Row:
        row = self._changes[path].old if path in self._changes else self._rows.get(path)
        if row is None:
            raise KeyError(path)
        return row

    def __iter__(self) -> Iterator[str]:
        return (path for path in {*self._rows, *self._changes} if path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

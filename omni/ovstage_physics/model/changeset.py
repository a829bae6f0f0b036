"""What the engine is told to do. Plain data, so that it can cross to a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .cells import Array, ColumnType


@dataclass(frozen=True, slots=True)
class Write:
    """One column's values for the paths of a `Batch`.

    `values` is flat. Tokens and paths are indices into `strings`, since ids belong to the
    engine's dictionary. A ragged column has `offsets`: where each prim's elements start, and the end.
    """

    name: str
    type: ColumnType
    values: Array
    offsets: Array | None = None
    strings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Batch:
    """Writes to the same prims, which share one path list in the engine."""

    paths: Sequence[str]
    writes: Sequence[Write]


@dataclass(frozen=True, slots=True)
class Ordinal:
    """Changes that are sealed together, in this order: rows deleted, columns deleted, writes."""

    deleted_rows: Sequence[str] = ()
    deleted_columns: dict[str, list[str]] = field(default_factory=dict)  # column: paths
    batches: Sequence[Batch] = ()


@dataclass(frozen=True, slots=True)
class ChangeSet:
    ordinals: Sequence[Ordinal] = ()
    reattach: bool = False  # parse the whole store again, where otherwise only the changes are drained

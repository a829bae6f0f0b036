"""One value of one column: how it is typed, stored and spelled."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# Numbers are kept as their bytes: immutable, cheap to join into a column, and equal only when
# they are the same to the bit, NaN included. Tokens and paths are text until the engine interns them.
# A large array of indices is a read-only view of USD's own bytes.
Value: TypeAlias = bytes | memoryview | str | tuple[str, ...]

FLT_MAX = float(np.finfo(np.float32).max)


class Origin(StrEnum):
    """Where a cell's value comes from."""

    AUTHORED = "authored"
    FALLBACK = "fallback"  # the schema's value for an attribute that nobody authored
    PRODUCER = "producer"  # made or rewritten by population


@dataclass(frozen=True, slots=True)
class ColumnType:
    dtype: str
    lanes: int = 1
    is_array: bool = False
    semantic: str = "NONE"  # the name of an ovstage.AttributeSemantic
    ids: Literal["token", "path"] | None = None  # which of the dictionary's namespaces holds the text

    def pack(self, value: Any) -> Value:
        """The stored form of a plain Python value."""
        if self.ids:
            return value if isinstance(value, str) else tuple(value)
        with np.errstate(over="ignore"):
            return np.asarray(value, self.dtype).tobytes()

    def __str__(self) -> str:
        lanes = f"[{self.lanes}]" if self.lanes > 1 else ""
        semantic = "" if self.semantic == "NONE" else f", {self.semantic}"
        return f"{self.dtype}{lanes}{' array' if self.is_array else ''}{semantic}"


BOOL = ColumnType("bool")
FLOAT = ColumnType("float32")
DOUBLE = ColumnType("float64")
VECTOR = ColumnType("float32", 3, semantic="VECTOR")
MATRIX = ColumnType("float64", 16, semantic="MATRIX")
TOKEN = ColumnType("uint64", semantic="TOKEN_ID", ids="token")
PATH = ColumnType("uint64", semantic="RELATIONSHIP_PATH_ID", ids="path")
PATH_LIST = ColumnType("uint64", is_array=True, semantic="RELATIONSHIP_PATH_ID", ids="path")
# Type names, schema names and USD strings are token ids too, but carry no semantic.
NAME = ColumnType("uint64", ids="token")
NAME_LIST = ColumnType("uint64", is_array=True, ids="token")


class Cell(NamedTuple):
    type: ColumnType
    value: Value
    origin: Origin

    @classmethod
    def of(cls, column_type: ColumnType, value: Any, origin: Origin) -> "Cell":
        return cls(column_type, column_type.pack(value), origin)

    def numbers(self) -> Array:
        """A flat, read-only view. Empty if the cell holds text."""
        return np.frombuffer(b"" if isinstance(self.value, str | tuple) else self.value, self.type.dtype)

    def plain(self) -> Any:
        """A number, a string, or a flat list of them."""
        if isinstance(self.value, bytes | memoryview):
            flat = self.numbers().tolist()
            return flat if self.type.is_array or self.type.lanes > 1 else flat[0]
        return self.value if isinstance(self.value, str) else list(self.value)

    def same_as(self, other: "Cell") -> bool:
        """Whether ovstage would hold the same thing for both. It knows nothing of origins."""
        return self.value == other.value and self.type == other.type


def strict(value: Any) -> Any:
    """The value with "inf", "-inf" and "nan" for the floats that JSON cannot hold."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    return value


def unbounded(values: Array) -> Array:
    """PhysX has several large numbers for no bound. They become infinite."""
    return np.where(np.abs(values) > FLT_MAX / 1e6, np.copysign(np.inf, values), values).astype(float)

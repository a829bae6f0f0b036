"""The types that the contract's tables are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from ..model.cells import BOOL, FLOAT, PATH_LIST, TOKEN, ColumnType
from ..model.units import Units

ANY_INSTANCE = "<inst>"  # in a column's name, the instance of a multiple-apply API

INT = ColumnType("int32")
UINT = ColumnType("uint32")
POINT = ColumnType("float32", 3, semantic="POINT")
QUATERNION = ColumnType("float32", 4, semantic="QUATERNION")


class Producer(StrEnum):
    RESOLVED = "the authored value, or else the raw fallback"
    AUTHORED = "the authored value, or else nothing"
    SUPPLIED = "the authored value, or else one of its own"
    COMPUTED = "a value that it computes"


class Scaled(NamedTuple):
    """A default that follows the stage's units: coefficient * (base / metersPerUnit) ** power."""

    base: float
    power: int = 1
    coefficient: float = 1.0

    def at(self, units: Units) -> float:
        return self.coefficient * (self.base / units.meters_per_unit) ** self.power

    def __str__(self) -> str:
        ratio = f"{self.base:g} / metersPerUnit"
        return ratio if self.power == 1 else f"{self.coefficient:g} * ({ratio})^{self.power}"


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: ColumnType
    default: Any = None  # what the parser takes when the column is absent; None if no one value says it
    units: str = ""  # "angular | linear" where that depends on the instance
    producer: Producer = Producer.RESOLVED
    clamp: tuple[float, float] | None = None
    tokens: tuple[str, ...] = ()  # any other token reads as the default
    is_unset: Callable[[Any], bool] | None = None  # values that read as if the column were absent
    when_unset: str = ""  # what the default stands for, if it is no ordinary value
    gated: bool = True  # False if it is read even without its API

    def default_at(self, units: Units) -> Any:
        if isinstance(self.default, Scaled):
            return self.default.at(units)
        return list(self.default) if isinstance(self.default, tuple) else self.default

    def parse(self, value: Any, units: Units) -> Any:
        """What the parser makes of the value alone. None stands for an absent column."""
        if value is None or (self.tokens and value not in self.tokens) or (self.is_unset and self.is_unset(value)):
            return self.default_at(units)
        return type(value)(min(max(value, self.clamp[0]), self.clamp[1])) if self.clamp else value

    def accepts(self, found: ColumnType) -> bool:
        """Whether the parser can read a cell of this type."""
        wanted = self.type
        if found is wanted or found.ids == wanted.ids == "path":
            return True
        if (found.ids, found.lanes) != (wanted.ids, wanted.lanes):
            return False
        if wanted.is_array:
            return found.is_array and found.dtype == wanted.dtype
        return _family(found.dtype) == _family(wanted.dtype)


def _family(dtype: str) -> str:
    families = {"bool": "flag", "int8": "flag", "uint8": "flag", "float32": "real", "float64": "real"}
    return families.get(dtype, "whole" if "int" in dtype else dtype)


@dataclass(frozen=True, slots=True)
class Component:
    """A prim type or an API."""

    name: str
    columns: tuple[Column, ...] = ()
    is_api: bool = False
    extends: str = ""
    requires: str = ""  # another API or a type, which the prim must have too
    approximations: tuple[str, ...] = ()  # of a cooking API: those for which it is read


def prim_type(name: str, *columns: Column, extends: str = "") -> Component:
    return Component(name, columns, extends=extends)


def api(name: str, *columns: Column, requires: str = "", approximations: tuple[str, ...] = ()) -> Component:
    return Component(name, columns, True, requires=requires, approximations=approximations)


def flag(name: str, default: bool, **details: Any) -> Column:
    return Column(name, BOOL, default, **details)


def real(name: str, default: float | Scaled, units: str = "", **details: Any) -> Column:
    return Column(name, FLOAT, default, units, **details)


def token(name: str, *tokens: str, **details: Any) -> Column:
    """A column of tokens. The first is the default."""
    return Column(name, TOKEN, tokens[0], tokens=tokens, **details)


def targets(name: str, when_unset: str, producer: Producer = Producer.AUTHORED, **details: Any) -> Column:
    return Column(name, PATH_LIST, producer=producer, when_unset=when_unset, **details)

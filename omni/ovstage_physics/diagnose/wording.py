"""Numbers in messages. Three digits are enough, and let clones with rounding errors fold into one."""

from collections.abc import Iterable
from typing import Any

from ..model.units import Units
from .subject import Subject

_NAMES = {
    "length": {1.0: "m", 0.01: "cm", 0.001: "mm"},
    "mass": {1.0: "kg", 0.001: "g"},
}


def number(value: float) -> str:
    return f"{float(f'{value:.3g}') + 0.0:g}"


def quantity(value: float, dimension: str, units: Units) -> str:
    size = units.meters_per_unit if dimension == "length" else units.kilograms_per_unit
    return f"{number(value)} {_NAMES[dimension].get(round(size, 6), 'units')}"


def value_of(prim: Subject, name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(value_of(prim, '', each) for each in value[:4])}{', …' * (len(value) > 4)})"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    slot = prim.slot(name)
    return quantity(value, slot.units, prim.units) if slot and slot.units in _NAMES else f"{value:g}"


def listed(items: Iterable[str], most: int = 4) -> str:
    *first, last = every = list(items)
    if len(every) > most:
        first, last = every[: most - 1], f"{len(every) - most + 1} more"
    return f"{', '.join(first)} and {last}" if first else last


def short(column: str) -> str:
    """A column's name without its namespaces."""
    return column.rpartition(":")[2]


def are_absent(columns: Iterable[str]) -> str:
    absent = [short(column) for column in columns]
    return f"{' and '.join(absent)} {'is' if len(absent) == 1 else 'are'} absent"

"""Numbers, units and lists in messages. Numbers have three digits, so that clones' messages match despite rounding."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..model.repair import Repair, Verb
from ..model.units import Units

if TYPE_CHECKING:  # it loads USD, which a batch leaves to its workers
    from ..contract.view import PrimView, StageView
    from .contexts import PrimContext


def number(value: float) -> str:
    return f"{float(f'{value:.3g}') + 0.0:g}"


def quantity(value: float, dimension: str, units: Units) -> str:
    return f"{number(value)} {units.length_name if dimension == 'length' else units.mass_name}"


def effort(value: float, units: Units, *, is_torque: bool) -> str:
    if (units.meters_per_unit, units.kilograms_per_unit) == (1, 1):
        return f"{number(value)} {'N m' if is_torque else 'N'}"
    return f"{number(value)} {units.mass_name} {units.length_name}{'^2' if is_torque else ''}/s^2"


def per_radian(value: Any, unit: str) -> str:
    """The suffix " (573/rad)" for a gain per degree, since controllers give gains per radian. Otherwise empty."""
    is_gain = unit.endswith("/deg") and isinstance(value, float) and 0 < abs(value) < 1e30
    return f" ({number(math.degrees(value))}/rad)" if is_gain else ""


def with_unit(prim: "PrimView", column: str, value: float | Sequence[float]) -> str:
    """A value of a column, in the stage's units: "90 deg/s", or "(0, 0, -3) m/s^2"."""
    slot, (prefix, _, name) = prim.slot(column), column.rpartition(":")
    # An acceleration drive's gains are not in the units of effort that the contract gives.
    is_gain = prefix.startswith("drive:") and name in ("stiffness", "damping")
    has_unit = slot and not (is_gain and prim.parsed(f"{prefix}:type") == "acceleration")
    unit = prim.units.spelled(slot.units).replace("*", " ") if slot and has_unit else ""
    digits = f"({', '.join(map(number, value))})" if isinstance(value, Sequence) else number(value)
    return f"{digits} {unit}".rstrip() + per_radian(value, unit)


def value_of(prim: "PrimContext", name: str, value: Any) -> str:
    if isinstance(value, list):
        shown = ", ".join(value_of(prim, "", item) for item in value[:4])
        return f"({shown}, …)" if len(value) > 4 else f"({shown})"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int | float):
        return str(value)
    slot = prim.slot(name)
    return with_unit(prim, name, value) if slot and slot.units else f"{value:g}"


def listed(items: Iterable[str], most: int = 4) -> str:
    *first, last = every = list(items)
    if len(every) > most:
        first, last = every[: most - 1], f"{len(every) - most + 1} more"
    return f"{', '.join(first)} and {last}" if first else last


def without_effect(items: Iterable[str], most: int = 4) -> str:
    """A clause such as "a and b have no effect"."""
    every = list(dict.fromkeys(items))
    return f"{listed(every, most)} {'has' if len(every) == 1 else 'have'} no effect"


def term_name(term: str) -> str:
    """A term of the effort budget in words, from its key in JSON."""
    return "velocity limit" if term == "speed_cap" else term


def short(column: str) -> str:
    """A column's name without its namespaces."""
    return column.rpartition(":")[2]


def are_absent(columns: Iterable[str]) -> str:
    absent = [short(column) for column in columns]
    return f"{' and '.join(absent)} {'is' if len(absent) == 1 else 'are'} absent"


def described(repair: Repair, stage: "StageView | None" = None) -> str:
    """A phrase such as "mass at 2 kg" for a repair that sets one value, and "the fix" for any other."""
    values = {(short(name), value) for _, verb, name, value, _ in repair if verb is Verb.SET}
    if len(values) != 1:
        return "the fix"
    name, value = values.pop()
    if stage and isinstance(value, float):
        path, _, column, *_ = next(opinion for opinion in repair if opinion.verb is Verb.SET)
        return f"{name} at {with_unit(stage.prim(path), column, value)}"
    return (
        f"{name} cleared"
        if value is None
        else f"{name} at {number(value) if isinstance(value, float) else str(value).lower()}"
    )

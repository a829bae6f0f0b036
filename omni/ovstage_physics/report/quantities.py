"""An inspection's values in words, for a terminal or a panel."""

import math
from dataclasses import replace
from typing import Any

from ..lint.wording import per_radian
from ..model.cells import FLT_MAX
from ..model.inspection import ColumnReport, Inspection, Source
from . import words

SOURCES = {
    Source.AUTHORED: "authored",
    Source.FALLBACK: "USD's fallback",
    Source.PRODUCER: "set by population",
    Source.ABSENT: "absent",
    Source.DROPPED: "dropped",
}


def in_stage_units(found: Inspection) -> Inspection:
    columns = {name: replace(column, units=found.units.named(column.units)) for name, column in found.columns.items()}
    return replace(found, columns=columns)


def quantity(value: Any, column: ColumnReport) -> str:
    """A value with its units, and an angle in radians too."""
    if column.type.endswith("MATRIX") and isinstance(value, list) and len(value) == 16:
        axes = ", ".join(words.value([round(lane, 6) for lane in value[start : start + 3]]) for start in (0, 4, 8))
        return f"at {words.value(value[12:15])}, axes {axes}"
    if value in (FLT_MAX, math.inf):
        return "unlimited"
    units = column.units
    shown = f"{words.value(value)} {units}".rstrip()
    if units.startswith("deg") and isinstance(value, float | list) and value not in (0, -math.inf):
        radians = replace(column, value=value, effective=None).radians
        return f"{shown} ({words.value(radians)} {units.replace('deg', 'rad')})"
    return shown + per_radian(value, units)


def named_value(name: str, value: Any) -> str:
    """A derived value, or one of the engine's."""
    if name == "inertia":
        return "\n".join(words.value(value[start : start + 3]) for start in (0, 3, 6))
    if name == "built_as" and isinstance(value, list):
        return " and ".join(value)
    return (
        "none" if value == [] else words.value(value).replace("-FLT_MAX", "unlimited").replace("FLT_MAX", "unlimited")
    )

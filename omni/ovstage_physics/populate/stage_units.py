"""A stage's units, and the root row that holds them."""

import math
from dataclasses import replace

from pxr import Usd, UsdGeom

from ..model import names
from ..model.rows import Row
from ..model.units import Units

UNIT_COLUMNS = (names.METERS_PER_UNIT, names.KILOGRAMS_PER_UNIT, names.UP_AXIS)
UNAUTHORED_UNITS = Units(meters_per_unit=0.01)


def units_of(stage: Usd.Stage) -> Units:
    return Units(
        UsdGeom.GetStageMetersPerUnit(stage), stage.GetMetadata("kilogramsPerUnit"), UsdGeom.GetStageUpAxis(stage)
    )


def usable_units(units: Units, otherwise: Units) -> Units:
    """The units to work with.

    The root row keeps a unit that is no size, to be reported. No other value may be worked out from it.
    """
    unusable = (name for name in ("meters_per_unit", "kilograms_per_unit") if not 0 < getattr(units, name) < math.inf)
    return replace(units, **{name: getattr(otherwise, name) for name in unusable})


def root_row(stage: Usd.Stage) -> Row:
    return units_of(stage).to_row({name for name in UNIT_COLUMNS if stage.HasAuthoredMetadata(name.partition(":")[2])})

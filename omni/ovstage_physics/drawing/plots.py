"""Plots over time as plain data, in the stage's units with degrees."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..model.cells import Array


class Role(StrEnum):
    """What a line is, which decides how it is drawn."""

    MEASURED = "measured"  # in this run
    TARGET = "target"
    LIMIT = "limit"  # it widens the axis only where it is near
    REFERENCE = "reference"  # what the run is compared with
    LOAD = "load"  # the loads of a plot are stacked
    UNFIXED = "unfixed"  # a gap to a reference, as it is with none, some or all of its causes removed
    PARTLY_FIXED = "partlyFixed"
    FIXED = "fixed"


class Line(NamedTuple):
    name: str
    role: Role
    times: Array  # seconds
    values: Array


class Plot(NamedTuple):
    title: str
    unit: str
    lines: list[Line]
    least_span: float  # of the axis, so that the solver's noise is not magnified into a signal
    note: str = ""
    window: tuple[float, float] | None = None  # the seconds that the note is about


def level(name: str, role: Role, times: Array, value: float) -> Line:
    """A constant, for as long as the times last."""
    return Line(name, role, times[[0, -1]], np.full(2, value))

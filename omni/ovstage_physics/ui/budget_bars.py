"""A joint's effort budget as bars, to either side of zero."""

import omni.ui as ui

from . import cards
from .live_page import Bar, BudgetChart

_ROW_HEIGHT, _NAME_WIDTH, _VALUE_WIDTH = 20, 96, 64


def budget_bars(chart: BudgetChart) -> None:
    cards.label(chart.title)
    for bar in chart.bars:
        with ui.HStack(height=_ROW_HEIGHT, spacing=6):
            ui.Label(bar.name, name="dim", width=_NAME_WIDTH)
            with ui.ZStack():
                ui.Rectangle(name="stripe")
                _bar(bar)
                _mark(0.0, "zero")
                if bar.limit:
                    _mark(-bar.limit, "error_edge")
                    _mark(bar.limit, "error_edge")
            ui.Label(bar.text, width=_VALUE_WIDTH, alignment=ui.Alignment.RIGHT_CENTER)
    if chart.remark:
        cards.label(chart.remark, "dim")


def _bar(bar: Bar) -> None:
    with ui.HStack():
        ui.Spacer(width=ui.Percent(50 * (1 + min(bar.length, 0))))
        style = "error_edge" if bar.is_saturated else "bar"
        ui.Rectangle(name=style, width=ui.Percent(50 * abs(bar.length)), identifier=f"bar {bar.name}")
        ui.Spacer()


def _mark(place: float, style: str) -> None:
    """A line across the track, which reaches from -1 to 1."""
    with ui.HStack():
        ui.Spacer(width=ui.Fraction(1 + place))
        ui.Rectangle(name=style, width=2)
        ui.Spacer(width=ui.Fraction(1 - place))

"""The part of the panel that changes while the simulation plays."""

import omni.ui as ui

from . import cards
from .budget_bars import budget_bars
from .live_page import LivePage, Slider


class LiveSection:
    """Make it inside a container. Sliders are rebuilt only for another joint or range, which would end a drag."""

    def __init__(self) -> None:
        self._page = LivePage()
        self._models: list[ui.AbstractValueModel] = []
        self._is_following = False  # the engine's value is being put into a slider
        self._frame = ui.CollapsableFrame("Live state", height=0, visible=False)
        with self._frame, ui.VStack(height=0, spacing=4):
            self._sliders = ui.Frame(height=0, build_fn=self._build_sliders)  # first, so that they never move
            self._lines = ui.Frame(height=0, build_fn=self._build_lines)

    def show(self, page: LivePage) -> None:
        earlier, self._page = self._page, page
        self._frame.visible = bool(page.lines)
        if (page.lines, page.budgets) != (earlier.lines, earlier.budgets):
            self._lines.rebuild()
        if _slider_layout(page) != _slider_layout(earlier):
            self._models = []
            self._sliders.rebuild()
        self._is_following = True
        for model, slider in zip(self._models, page.sliders, strict=False):
            model.set_value(slider.value)
        self._is_following = False

    def _build_lines(self) -> None:
        with ui.VStack(height=0, spacing=2):
            for chart in self._page.budgets:
                budget_bars(chart)
            cards.value_table(list(self._page.lines))

    def _build_sliders(self) -> None:
        with ui.VStack(height=0, spacing=2):
            self._models = [self._build_slider(index, slider) for index, slider in enumerate(self._page.sliders)]
            if self._models:
                cards.label("It commands the joint until Stop, and does not edit the stage.", "dim")

    def _build_slider(self, index: int, slider: Slider) -> "ui.AbstractValueModel":
        cards.label(slider.label)
        model = ui.FloatSlider(min=slider.low, max=slider.high, height=22, identifier=f"target {index}").model
        model.set_value(slider.value)
        model.add_value_changed_fn(lambda changed: self._on_drag(index, changed.as_float))
        return model

    def _on_drag(self, index: int, value: float) -> None:
        if not self._is_following and index < len(self._page.sliders):
            slider = self._page.sliders[index]
            slider.command(min(max(value, slider.low), slider.high))


def _slider_layout(page: LivePage) -> object:
    return page.path, [slider[:3] for slider in page.sliders]

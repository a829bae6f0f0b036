"""Check boxes for the layers of a drawing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import omni.ui as ui

from ..model.drawing import Layer
from .style import STYLE


def switch(text: str, is_on: bool, on_change: Callable[[bool], None]) -> Any:
    """Returns its model."""
    with ui.HStack(height=22, spacing=4):
        ui.Spacer(width=2)
        with ui.VStack(width=0):
            ui.Spacer()
            model = ui.CheckBox(height=0, identifier=text.lower()).model
            ui.Spacer()
        ui.Label(text)
    model.set_value(is_on)
    model.add_value_changed_fn(lambda changed: on_change(changed.as_bool))
    return model


@contextmanager
def layer_switches(layers: set[Layer]) -> Iterator[None]:
    """They change that set. What is built in the context comes before them."""

    def turn(layer: Layer, on: bool) -> None:
        (layers.add if on else layers.discard)(layer)

    with ui.VGrid(height=0, column_width=92, row_height=24, style=STYLE):
        yield
        for layer in Layer:
            switch(layer.capitalize(), layer in layers, partial(turn, layer))

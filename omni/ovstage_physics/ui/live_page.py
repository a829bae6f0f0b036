"""What the selected prim is doing right now, as text. Like the view model, it has no UI imports."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..contract.view import StageView
from ..model import names
from ..model.prim_state import AxisState
from ..model.units import Units
from ..playback.controller import Controller
from ..playback.playback import MOST_BODIES_WITH_CONTACTS
from ..report.state_lines import state_lines

_FREE_DEGREES, _FREE_METRES = 180.0, 1.0  # a slider's reach on an axis without limits
_WIDEST = 1e6


class Slider(NamedTuple):
    label: str
    low: float
    high: float
    value: float
    command: Callable[[float], None]


class LivePage(NamedTuple):
    path: str = ""
    lines: tuple[tuple[str, str], ...] = ()
    sliders: tuple[Slider, ...] = ()


def live_page(controller: Controller) -> LivePage:
    """Raises BusyError while the engine cannot be asked."""
    playback = controller.playback
    if playback is None or not controller.selection:
        return LivePage()
    path, stage = controller.selection[0], StageView(playback.simulation.rows)
    with playback.consulted() as diagnosis:
        state = diagnosis.state(path, playback.simulation.time)
    if state is None:
        is_body = stage.rows.has_schema(path, names.RIGID_BODY)
        off = (("contacts", f"off, since the stage has over {MOST_BODIES_WITH_CONTACTS:,} bodies"),)
        return LivePage(path, off if is_body else ())
    instances = [axis.axis for axis in state.axes]
    sliders = (
        _slider(axis, stage.units, partial(playback.try_target, path, instances, index), is_alone=len(instances) == 1)
        for index, axis in enumerate(state.axes)
        if axis.stiffness
    )
    return LivePage(path, tuple(state_lines(state, stage.units)), tuple(sliders))


def _slider(axis: AxisState, units: Units, command: Callable[[float], None], *, is_alone: bool) -> Slider:
    free = _FREE_DEGREES if axis.is_angular else _FREE_METRES / units.meters_per_unit
    low, high = axis.limits if axis.limits[1] - axis.limits[0] < _WIDEST else (-free, free)
    if not is_alone:  # PhysX takes no more on a ball joint
        low, high = max(low, -free), min(high, free)
    label = (
        f"Try a target{'' if is_alone else f' for {axis.axis}'}, in {'deg' if axis.is_angular else units.length_name}"
    )
    return Slider(label, low, high, axis.target, command)

"""What the selected prim is doing right now, as text. Like the view model, it has no UI imports."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..analysis.budget import Term
from ..contract.view import StageView
from ..lint.wording import term_name
from ..model import names
from ..model.prim_state import AxisState
from ..model.units import Units
from ..playback.controller import Controller
from ..playback.playback import MOST_BODIES_WITH_CONTACTS
from ..report.state_lines import state_lines

_FREE_DEGREES, _FREE_METRES = 180.0, 1.0  # a slider's reach on an axis without limits
_WIDEST = 1e6
_ALWAYS_SHOWN = (Term.ACTUATOR, Term.GRAVITY, Term.INERTIA, Term.CONTACT, Term.UNEXPLAINED)
_LEAST_SHARE = 0.005  # of the largest term, for any other to get a bar
_FURTHEST_LIMIT = 4  # times the largest term. A higher effort limit is not drawn, or the bars would vanish
_SATURATED = 0.9  # of the effort limit. The measured effort of a saturated drive is off by some percent
_HEADROOM = 1.1


class Slider(NamedTuple):
    label: str
    low: float
    high: float
    value: float
    command: Callable[[float], None]


class Bar(NamedTuple):
    """One term of an effort budget. Lengths are shares of the chart's range, from -1 to 1."""

    name: str
    text: str
    length: float
    limit: float = 0.0  # the effort limit, for the actuator
    is_saturated: bool = False


class BudgetChart(NamedTuple):
    title: str
    bars: tuple[Bar, ...]
    remark: str


class LivePage(NamedTuple):
    path: str = ""
    lines: tuple[tuple[str, str], ...] = ()
    sliders: tuple[Slider, ...] = ()
    budgets: tuple[BudgetChart, ...] = ()  # one for each axis


def live_page(controller: Controller) -> LivePage:
    """Raises BusyError while the engine cannot be asked."""
    playback = controller.playback
    if playback is None or not controller.selection:
        return LivePage()
    path, stage = controller.selection[0], StageView(playback.simulation.rows)
    with playback.diagnosis() as diagnosis:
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
    budgets = (budget_chart(axis, stage.units, is_alone=len(instances) == 1) for axis in state.axes)
    without_budgets = replace(state, axes=tuple(replace(axis, effort_budget=None) for axis in state.axes))
    lines = state_lines(without_budgets, stage.units)
    return LivePage(path, tuple(lines), tuple(sliders), tuple(filter(None, budgets)))


def budget_chart(axis: AxisState, units: Units, *, is_alone: bool) -> BudgetChart | None:
    """The signed efforts along the axis, which sum to zero. None before the first step, and once they are NaN."""
    budget = axis.effort_budget or {}
    terms = {name: effort for name, effort in budget.items() if effort is not None}
    if not terms or not all(map(math.isfinite, terms.values())):
        return None
    largest, is_driven = max(map(abs, terms.values())), bool(axis.stiffness or axis.damping)
    limit = axis.max_effort if is_driven and axis.max_effort <= _FURTHEST_LIMIT * largest else 0.0
    reach, bars = _HEADROOM * max(largest, limit) or 1.0, []
    for name, effort in terms.items():
        bar = Bar(term_name(name), f"{effort:+.3g}" if abs(effort) > 1e-6 else "0", effort / reach)
        if name == Term.ACTUATOR and limit:
            bar = bar._replace(limit=limit / reach, is_saturated=abs(effort) >= _SATURATED * limit)
        if name in _ALWAYS_SHOWN or abs(effort) > _LEAST_SHARE * largest:
            bars.append(bar)
    unit = units.spelled("torque" if axis.is_angular else "force")
    remarks = [f"The red marks are the effort limit, {limit:.4g} {unit}."] if limit else []
    if missing := [name for name in budget if name not in terms]:
        remarks.append(f"Unexplained includes {' and '.join(missing)}.")
    title = f"Effort budget{'' if is_alone else f' of {axis.axis}'}, in {unit}"
    return BudgetChart(title, tuple(bars), " ".join(remarks))


def _slider(axis: AxisState, units: Units, command: Callable[[float], None], *, is_alone: bool) -> Slider:
    free = _FREE_DEGREES if axis.is_angular else _FREE_METRES / units.meters_per_unit
    low, high = axis.limits if axis.limits[1] - axis.limits[0] < _WIDEST else (-free, free)
    if not is_alone:  # PhysX takes no more on a ball joint
        low, high = max(low, -free), min(high, free)
    unit = "deg" if axis.is_angular else units.length_name
    label = f"Target position{'' if is_alone else f' of {axis.axis}'}, in {unit}"
    return Slider(label, low, high, axis.target, command)

"""What a prim is doing, in words for a terminal or a panel."""

import math
from collections.abc import Iterator
from functools import partial

from ..lint.wording import term_name
from ..model.cells import FLT_MAX
from ..model.contact import Contact
from ..model.prim_state import AxisState, PrimState
from ..model.units import Units
from . import words

_MOST_CONTACTS = 12


def state_lines(state: PrimState, units: Units) -> list[tuple[str, str]]:
    """A name and a text for each line."""
    lines = [
        (f"{axis.axis} {name}" if len(state.axes) > 1 else name, text)
        for axis in state.axes
        for name, text in _axis_lines(axis, units, has_stepped=state.seconds > 0)
    ]
    contacts = state.contacts or ()
    lines += (
        (contact.other_collider or contact.other, _contact_text(contact, units))
        for contact in contacts[:_MOST_CONTACTS]
    )
    if len(contacts) > _MOST_CONTACTS:
        lines.append(("and", f"{len(contacts) - _MOST_CONTACTS:,} lighter contacts"))
    if state.contacts == ():
        lines.append(("contacts", "none" if state.seconds else "not known before the first step"))
    return lines


def _axis_lines(axis: AxisState, units: Units, *, has_stepped: bool) -> Iterator[tuple[str, str]]:
    place, effort = ("deg", "torque") if axis.is_angular else ("length", "force")
    amount, is_driven = partial(_amount, units), bool(axis.stiffness or axis.damping)
    low, high = axis.limits
    is_at_a_limit = high - low < FLT_MAX and min(axis.position - low, high - axis.position) <= 1e-3 * (high - low)
    yield "position", amount(axis.position, place) + (", at its limit" if is_at_a_limit else "")
    no_target = "none: the drive has no stiffness" if is_driven else "none: nothing drives it"
    yield "target", amount(axis.target, place) if axis.stiffness else no_target
    yield "velocity", amount(axis.velocity, f"{place}/s")
    against_limit = ", and the drive has no limit" if is_driven else ""
    if is_driven and axis.max_effort < FLT_MAX:
        share = f"{abs(axis.effort) / axis.max_effort:.0%} of" if axis.max_effort and has_stepped else "against"
        against_limit = f", {share} the drive's limit of {amount(axis.max_effort, effort)}"
    yield "effort", (amount(axis.effort, effort) if has_stepped else "not known before the first step") + against_limit
    yield "gravity load", amount(axis.gravity_effort, effort)
    if terms := {name: value for name, value in (axis.effort_budget or {}).items() if value is not None}:
        least = 0.005 * max(map(abs, terms.values()))
        shown = (f"{term_name(name)} {value:+.3g}" for name, value in terms.items() if abs(value) > least)
        missing = [name for name, value in (axis.effort_budget or {}).items() if value is None]
        gaps = f". Unexplained includes {' and '.join(missing)}" if missing else ""
        yield "effort budget", f"{', '.join(shown)} {units.spelled(effort)}{gaps}" if least else "nothing acts on it"


def _contact_text(contact: Contact, units: Units) -> str:
    amount = partial(_amount, units)
    parts = [f"presses with {amount(contact.normal_force, 'force')}"]
    if math.isnan(contact.friction_force):
        parts.append("the GPU reports no friction")
    else:
        parts.append(f"friction {amount(contact.friction_force, 'force')} with a coefficient of {contact.friction:.3g}")
    if contact.slipping:
        parts.append(f"slips at {amount(contact.slip_speed, 'length/s')}")
    if -contact.separation * units.meters_per_unit > 1e-5:
        parts.append(f"{amount(-contact.separation, 'length')} deep")
    return ", ".join([*parts, words.count(len(contact.points), "point")])


def _amount(units: Units, number: float, dimensions: str) -> str:
    rounded = round(number, 6) + 0.0  # the solver's noise is no news
    shown = f"{rounded:,.0f}" if abs(rounded) >= 1e4 else f"{rounded:.4g}"
    return f"{shown} {units.spelled(dimensions)}"

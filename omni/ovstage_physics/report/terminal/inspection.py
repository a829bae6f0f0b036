"""An Inspection for a terminal: what is surprising first, and what is ordinary folded away."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ...model import names
from ...model.inspection import UNRECORDED, ColumnReport, Inspection, Source
from .. import words
from ..quantities import SOURCES, in_stage_units, named_value, quantity
from ..state_lines import state_lines
from .text import finding_list, grid, indented, text

_REMARKS = {
    "orientation": "x, y, z, w",
    "default_density": "used only where no mass or density is authored",
    "default_gravity": "Earth's, in these units",
    "tolerances_speed": "the scale of the default sleep thresholds",
    "friction_offset_threshold": "contacts further apart have no friction",
    "friction_correlation_distance": "contacts closer together share one friction anchor",
    **dict.fromkeys(
        ("static_friction", "dynamic_friction", "restitution", "contact_offset", "rest_offset"), "one for each shape"
    ),
    **dict.fromkeys(("joint_position", "target_position"), "degrees for a turning axis"),
    "limits": "low and high for each axis that moves",
    "locked_axes": "their low bound is above their high one",
    "simulated": "see the finding above",
}
_IN_HEADER = (names.PRIM_TYPE, names.SCHEMAS)
_SHOWN_SURPRISES = 12


def inspection(found: Inspection, everything: bool = False) -> Iterator[RenderableType]:
    found = in_stage_units(found)
    yield Text.assemble(text(found.path, "bold"), text(f"  {found.type}", "cyan"))
    if apis := [name for name in found.schemas if not any(other.startswith(f"{name}:") for other in found.schemas)]:
        yield indented(text(f"APIs: {_folded(apis)}"))
    if found.dropped_schemas:
        yield indented(text(f"Applied, but unknown to ovphysx: {', '.join(found.dropped_schemas)}", "yellow"))
    if found.no_row:
        yield indented(text(f"ovphysx never sees this prim, which has no row. {found.no_row}", "yellow"))
    if found.findings:
        yield _heading("Findings", "`ovstage-physics explain ID` says more")
        yield from map(indented, finding_list(found.findings))
    yield from _surprises(found, everything)
    if found.state:
        yield _heading(f"At {found.state.seconds:.4g} s")
        yield indented(grid((map(text, line) for line in state_lines(found.state, found.units)), 2))
    if not found.no_row:
        units = found.units.named("length and mass")
        yield from _engine(found.engine, units)
        yield from _values("Derived", f"what the parser works out, in {units}", found.derived)
    yield from _columns(found, everything)


def _folded(apis: list[str]) -> str:
    instances: dict[str, list[str]] = {}
    for name, _, instance in (api.partition(":") for api in apis):
        instances.setdefault(name, []).append(instance)
    return ", ".join(f"{name} ({' '.join(applied)})" if any(applied) else name for name, applied in instances.items())


def _heading(title: str, remark: str = "") -> Text:
    return Text.assemble("\n", text(title, "bold underline"), text(f"  ({remark})" if remark else "", "dim"))


def _surprises(found: Inspection, everything: bool) -> Iterator[RenderableType]:
    explained = {finding.column for finding in found.findings}
    by_reason: dict[str, list[Text]] = {}
    for name, column in found.surprises().items():
        if name not in explained:
            line = f"{name} = {quantity(column.value, column)}" if column.value is not None else name
            if column.effective is not None and column.effective != column.value:
                line += f"; the parser uses {quantity(column.effective, column)}"
            by_reason.setdefault(str(column.surprise), []).append(text(line))
    if by_reason:
        yield _heading("Surprises")
    elif not (found.findings or found.no_row or found.dropped_schemas):
        yield text("\nNo findings, and no surprises in the columns.", "green")
    for reason, lines in by_reason.items():
        shown = lines if everything else lines[:_SHOWN_SURPRISES]
        yield indented(text(f"{reason[0].upper()}{reason[1:]}", "yellow"))
        yield from (indented(indented(line)) for line in shown)
        if len(lines) > len(shown):
            yield indented(indented(text(f"… and {len(lines) - len(shown)} more", "dim")))


def _engine(values: Mapping[str, Any], units: str) -> Iterator[RenderableType]:
    if values.get("built") is False:
        yield _heading("Engine")
        note = values.get("note")
        yield indented(
            text(f"No object of its own: {note}.") if note else text("ovphysx did not build it.", "bold red")
        )
        return
    shown = {name: value for name, value in values.items() if name != "built" and value != []}
    yield from _values("Engine", f"read back from ovphysx, in {units}", shown)


def _values(title: str, remark: str, values: Mapping[str, Any]) -> Iterator[RenderableType]:
    if values:
        yield _heading(title, remark)
        yield indented(
            grid(((text(name.replace("_", " ")), _remarked(name, value)) for name, value in values.items()), 2)
        )


def _remarked(name: str, value: Any) -> Text:
    is_alarming = (name, value) == ("shape_count", 0)
    remark = "it collides with nothing" if is_alarming else _REMARKS.get(name)
    return text(named_value(name, value)) + text(f"  ({remark})" if remark else "", "yellow" if is_alarming else "dim")


def _columns(found: Inspection, everything: bool) -> Iterator[RenderableType]:
    shown = {name for name, column in found.columns.items() if everything or _stands_out(name, column)}
    layers = {column.layer for name, column in found.columns.items() if name in shown} - {None}
    if len(layers) == 1:  # then it is said once
        yield _heading("Columns", f"authored in {os.path.basename(str(*layers))}, unless marked")
        found = replace(found, columns={name: replace(column, layer=None) for name, column in found.columns.items()})
    elif shown:
        yield _heading("Columns", "value, and where it comes from")
    for group, columns in found.groups().items():
        if lines := [(text(name), _details(column, everything)) for name, column in columns.items() if name in shown]:
            is_unrecorded = group != "prim" and any(column.note == UNRECORDED for column in columns.values())
            yield indented(text(group, "cyan") + text(f"  ({UNRECORDED})" if is_unrecorded else "", "dim default"))
            yield indented(indented(grid(lines, 2)))
    if folded := len(found.columns) - len(shown):
        hint = "at their defaults, unread, or shown above. --all lists them, with fallbacks and parser defaults."
        yield text(f"\n{words.count(folded, 'more column')}: {hint}", "dim")


def _stands_out(name: str, column: ColumnReport) -> bool:
    if column.inert or name in _IN_HEADER:
        return False
    is_set = column.source in (Source.AUTHORED, Source.PRODUCER) and column.value != column.raw_fallback
    is_plain = column.group == "prim" and column.value == column.parser_default
    return (is_set and not is_plain) or (column.diverges and column.source is not Source.AUTHORED)


def _details(column: ColumnReport, everything: bool) -> Text:
    source = SOURCES[column.source] + (f" in {os.path.basename(column.layer)}" if column.layer else "")
    source = "" if source == SOURCES[Source.AUTHORED] else source
    value = "" if column.value is None else f"{quantity(column.value, column)}  "
    facts = []
    if column.inert:
        facts.append(f"inert: {column.inert}")
    elif (
        not column.note and column.effective is not None and words.value(column.effective) != words.value(column.value)
    ):
        facts.append(f"the parser uses {quantity(column.effective, column)}")
    if column.note and column.note != UNRECORDED:
        facts.append(column.note)
    if everything or (column.diverges and column.source is not Source.AUTHORED):
        formula = f" = {column.default_formula}" if column.default_formula else ""
        if column.raw_fallback is not None and column.source is not Source.FALLBACK:
            facts.append(f"USD's fallback {words.value(column.raw_fallback)}")
        if column.parser_default is not None:
            facts.append(f"parser default {words.value(column.parser_default)}{formula}")
    remarks = f"\n{'; '.join(facts)}" if facts else ""
    return Text.assemble(text(value), text(source + remarks, "dim"))

"""The panel's labels, buttons, cards and tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import omni.ui as ui

from ..model.finding import Finding
from ..model.paths import ROOT
from ..report.words import alternatives, printable
from .view_model import ColumnLine, EditLine

_HEADINGS = ("Column", "Value", "Source", "Parser default", "Effective")
_SHARES = (3.2, 2.2, 2, 2, 2)


def label(text: str, name: str = "", **options: Any) -> Any:
    """A label that wraps and never clips. Users' text stays text: ImGui would cut it at "##"."""
    return ui.Label(
        printable(text).replace("…", "..."),  # Kit's font has no ellipsis
        name=name,
        word_wrap=True,
        hide_text_after_hash=False,
        alignment=ui.Alignment.LEFT_TOP,
        height=0,
        **options,
    )


def link(text: str, on_click: Callable[[], None], identifier: str = "") -> None:
    label(
        text,
        "link",
        identifier=identifier,
        mouse_released_fn=lambda _x, _y, button, _keys: on_click() if button == 0 else None,
    )


def button(text: str, on_click: Callable[[], None], identifier: str) -> Any:
    """As wide as its text, and no narrower than a short word needs to be hit easily."""
    return ui.Button(text, width=0 if len(text) > 9 else 84, height=26, clicked_fn=on_click, identifier=identifier)


@contextmanager
def backed(name: str, margin: int = 3, spacing: int = 1) -> Iterator[None]:
    """A stack of lines on a background."""
    with ui.ZStack(height=0):
        if name:
            ui.Rectangle(name=name)
            if name != "stripe":
                ui.Rectangle(name=f"{name}_edge", width=3)
        with ui.HStack():
            ui.Spacer(width=margin + 3)
            with ui.VStack(height=0, spacing=spacing):
                ui.Spacer(height=margin)
                yield
                ui.Spacer(height=margin)
            ui.Spacer(width=margin)


def finding_card(
    finding: Finding,
    select: Callable[[Sequence[str]], None] | None,
    build_buttons: Callable[[Finding], None],
    origin: str = "",
) -> None:
    """With `select`, it has a link to its prim. `origin` says where a finding comes from that is not of this moment."""
    severity = finding.severity.value
    with backed(severity, margin=5, spacing=2):
        onset = "" if finding.time is None else f", from {finding.time:.2f} s"
        label(f"{severity.capitalize()}: {finding.id}{onset}", severity)
        if select and finding.prim != ROOT:
            others = f" and {len(finding.prims) - 1:,} more" if len(finding.prims) > 1 else ""
            link(finding.prim + others, partial(select, [finding.prim]), f"finding {finding.id}")
        if origin:
            label(origin, "dim")
        label(finding.message)
        if finding.confirmed_by:
            label(f"Confirmed: {finding.confirmed_by}")
        label(f"Fix: {finding.fix}", "good")
        if finding.alternatives:
            label(f"It also ends with a change to {alternatives(finding)}.", "dim")
        build_buttons(finding)


def column_table(lines: list[ColumnLine], *, wide: bool) -> None:
    if wide:
        with backed("", margin=1):
            _cells(_HEADINGS, ["dim"] * 5)
    for index, line in enumerate(lines):
        with backed("" if index % 2 else "stripe", margin=2):
            emphasis = "warning" if line.is_surprise else ""
            if wide:
                _cells(line[:5], [emphasis, "", "dim", "dim", ""])
            else:
                label(line.name, emphasis)
                _stacked(line)
            if line.remark:
                label(line.remark, emphasis or "dim")


def value_table(lines: list[tuple[str, str]]) -> None:
    for index, (name, value) in enumerate(lines):
        with backed("" if index % 2 else "stripe", margin=1), ui.HStack(height=0, spacing=8):
            label(name, "dim", width=ui.Fraction(2))
            label(value, width=ui.Fraction(3))


def edit_card(line: EditLine, select: Callable[[], None]) -> None:
    with backed("stripe" if line.took_effect else "warning"):
        link(line.path, select)
        label(line.what)
        label(line.how, "dim" if line.took_effect else "warning")


def _cells(texts: tuple[str, ...], names: list[str]) -> None:
    with ui.HStack(height=0, spacing=8):
        for text, name, share in zip(texts, names, _SHARES, strict=True):
            label(text, name, width=ui.Fraction(share))


def _stacked(line: ColumnLine) -> None:
    """The cells for a narrow dock: one below the other, less those that only repeat the value."""
    facts = [line.source]
    facts += [f"parser default {line.parser_default}"] if line.parser_default not in ("", line.value) else []
    facts += [f"effective {line.effective}"] if line.effective not in ("", line.value) else []
    with ui.HStack(height=0):
        ui.Spacer(width=12)
        with ui.VStack(height=0):
            if line.value:
                label(line.value)
            label("; ".join(facts), "dim")

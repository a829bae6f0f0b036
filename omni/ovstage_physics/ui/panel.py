"""The inspector, built into whichever frame it is given: a window's, or a section of the Property window."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import omni.ui as ui

from ..model.finding import Finding
from ..model.repair import Repair
from ..playback.controller import Controller, State
from ..playback.nonblocking_reads import BusyError
from ..report.words import printable
from . import cards, view_model
from .answer_section import AnswerSection
from .answers import Answers
from .fix_buttons import FixButtons
from .live_page import LivePage, live_page
from .live_section import LiveSection
from .log_section import LogSection
from .style import STYLE
from .view_model import Filter, PrimPage, StagePage

_WIDE = 640
_SECONDS_BETWEEN_REFRESHES = 0.25
_STATE_COLOURS = {State.PLAYING: "good", State.FAILED: "error", State.NEEDS_PACKAGES: "warning", State.OFF: "dim"}


class Actions(NamedTuple):
    """What the panel asks of its host."""

    set_enabled: Callable[[bool], None]
    select: Callable[[Sequence[str]], None]
    copy: Callable[[str], None]
    use_python: Callable[[str], None]
    play: Callable[[], None]
    apply_fix: Callable[[Repair], None] | None = None


class Panel:
    """The inspector.

    Make it inside a container. The host calls `refresh` in each frame in which the panel can be seen.
    """

    def __init__(self, controller: Controller, actions: Actions, answers: Answers, *, with_stage: bool = True) -> None:
        self._controller, self._actions, self._with_stage = controller, actions, with_stage
        self._answers, self._fixes = answers, FixButtons(controller, actions.apply_fix)
        self.filter = Filter()
        self.prim, self.stage = PrimPage(), StagePage()
        self._collapsed: dict[str, bool] = {}
        self._shown: object = None
        self._fixes_shown: object = None
        self._state: State | None = None
        self._notice = ""
        self._next_refresh = 0.0
        self.root = ui.VStack(height=0, style=STYLE)
        with self.root, cards.backed("", margin=3, spacing=6):
            self._build_header()
            self._recovery = ui.Frame(height=0, build_fn=self._build_recovery)
            self._log = LogSection(controller, actions.play)
            self._answer = AnswerSection(answers, self._fixes, actions.select)
            self._tried = ui.Frame(height=0, build_fn=self._fixes.build_tried)
            self._title = ui.Frame(height=0, build_fn=self._build_title)
            self._live = LiveSection()
            self._build_filter()
            self._body = ui.Frame(height=0, build_fn=self._build_body)
        self.refresh()

    def refresh(self, *, now: bool = False) -> bool:
        """Says whether the panel is now up to date."""
        if not now and time.monotonic() < self._next_refresh:
            return False
        started, controller = time.monotonic(), self._controller
        shown = (controller.revision, self.filter.search, self.filter.only_surprises, self._is_wide, self._measured)
        if self._fixes.state != self._fixes_shown:
            self._fixes_shown = self._fixes.state
            for frame in (self._tried, self._title, self._body):
                frame.rebuild()
        self._shown = shown if shown == self._shown or self._update_pages() else None
        is_current = self._shown is not None and self._show_live()
        self._show_header(view_model.header(controller))
        self._answer.refresh()
        self._log.refresh()
        # However large the stage, the panel takes no more than a fifth of the host's time.
        pause = 4 * (time.monotonic() - started)
        self._next_refresh = time.monotonic() + (max(_SECONDS_BETWEEN_REFRESHES, pause) if is_current else pause)
        return is_current

    def destroy(self) -> None:
        """Widgets hold their callbacks, and those hold the panel."""
        self.root.clear()
        self.root.destroy()

    @property
    def _is_wide(self) -> bool:
        return bool(self.root.computed_width >= _WIDE)

    @property
    def _measured(self) -> tuple[tuple[Finding, ...], bool]:
        """The findings of the last comparison, and whether the stage has been edited since."""
        comparison = self._answers.comparison
        return comparison.findings, comparison.is_outdated

    def _update_pages(self) -> bool:
        """Says whether it could. While the engine is busy, the old pages stay."""
        pages, divergences = (PrimPage(), StagePage()), self._answers.comparison.findings
        try:
            with self._controller.guarded():
                pages = view_model.pages(self._controller, self.filter, divergences, with_stage=self._with_stage)
        except BusyError:
            return False
        self.prim, self.stage = pages
        self._title.rebuild()
        self._body.rebuild()
        return True

    def _show_live(self) -> bool:
        page = LivePage()
        try:
            with self._controller.guarded():
                page = live_page(self._controller)
        except BusyError:
            return False
        self._live.show(page)
        return True

    def _build_header(self) -> None:
        with ui.HStack(height=0, spacing=10):
            self._toggle = cards.button("", self._on_toggle, "toggle")
            self._status = ui.Label("", identifier="status")
        self._facts = ui.Label("", name="dim", height=0)
        self._progress = ui.ProgressBar(height=18)
        self._waiting = ui.HStack(height=0, spacing=10)
        with self._waiting:
            cards.button("Cancel", self._controller.cancel, "cancel")
            self._activity = ui.Label("", name="warning", word_wrap=True, identifier="activity")

    def _show_header(self, header: view_model.Header) -> None:
        self._toggle.text = "Turn off" if self._controller.enabled else "Turn on"
        self._status.text, self._status.name = f"ovphysx: {header.state}", _STATE_COLOURS.get(header.state, "")
        self._facts.text, self._facts.visible = header.facts, bool(header.facts)
        self._progress.visible = header.progress is not None
        self._progress.model.set_value(header.progress or 0.0)
        self._activity.text, self._waiting.visible = printable(header.waiting), bool(header.waiting)
        self._filters.visible = self._answer.root.visible = is_loaded = self._controller.playback is not None
        self._log.root.visible, self._tried.visible = is_loaded and self._with_stage, bool(self._controller.tried_fixes)
        if (header.state, header.notice) != (self._state, self._notice):
            self._state, self._notice = header.state, header.notice
            self._recovery.visible = bool(header.notice)
            self._recovery.rebuild()

    def _build_recovery(self) -> None:
        controller = self._controller
        with ui.VStack(height=0, spacing=4):
            cards.label(self._notice)
            if self._state not in (State.FAILED, State.CANCELLED, State.NEEDS_PACKAGES):
                return
            if self._state is not State.NEEDS_PACKAGES:
                cards.button("Restart", controller.restart, "restart")
            elif not controller.options.python:
                cards.button("Install", controller.install, "install")
            if self._state is State.NEEDS_PACKAGES or controller.options.python:
                with ui.HStack(height=24, spacing=4):
                    python = ui.StringField(identifier="python").model
                    python.set_value(controller.options.python or "")
                    ui.Button("Use this Python", width=0, clicked_fn=lambda: self._actions.use_python(python.as_string))

    def _build_filter(self) -> None:
        self._filters = ui.VStack(height=0, spacing=4)
        with self._filters:
            with ui.HStack(height=24, spacing=6):
                ui.Label("Search", name="dim", width=0)
                ui.StringField(identifier="search").model.add_value_changed_fn(self._on_search)
            with ui.HStack(height=24, spacing=6):
                with ui.VStack(width=0):
                    ui.Spacer()
                    ui.CheckBox(height=0, identifier="only surprises").model.add_value_changed_fn(
                        self._on_only_surprises
                    )
                    ui.Spacer()
                ui.Label("Only surprises")
                self._copy = ui.Button("Copy as JSON", width=0, identifier="copy", clicked_fn=self._on_copy)

    def _build_body(self) -> None:
        self._copy.visible = bool(self.prim.as_json)
        with ui.VStack(height=0, spacing=6):
            self._build_prim(self.prim)
            if self._with_stage and self._controller.playback:
                self._build_stage(self.stage)

    def _build_title(self) -> None:
        with ui.VStack(height=0, spacing=6):
            for text, name in ((self.prim.title, "title"), (self.prim.subtitle, "dim"), (self.prim.notice, "")):
                if text:
                    cards.label(text, name)
            since = ", before the stage was edited" if self._answers.comparison.is_outdated else ""
            for finding in self.prim.divergences:
                cards.finding_card(finding, None, self._fixes.build_for, f"Measured against omni.physx{since}.")

    def _build_prim(self, page: PrimPage) -> None:
        if page.others:
            with self._section("Also selected", collapsed=True):
                for path in page.others:
                    cards.link(path, partial(self._actions.select, [path]))
        for finding in page.findings:
            cards.finding_card(finding, None, self._fixes.build_for)
        for group, lines in page.groups.items():
            with self._section("Type and transform" if group == "prim" else group, spacing=0):
                cards.column_table(lines, wide=self._is_wide)
        for title, values in page.values.items():
            with self._section(title, spacing=0):
                cards.value_table(values)

    def _build_stage(self, page: StagePage) -> None:
        with self._section("Findings on the stage", f" ({page.finding_count:,})"):
            for finding in page.findings:
                cards.finding_card(finding, self._actions.select, self._fixes.build_for)
            if more := page.finding_count - len(page.findings):
                cards.label(f"{more:,} more. Search to narrow them down.", "dim")
            elif not page.findings:
                cards.label("None that match." if self.filter != Filter() else "None.", "dim")
            if page.notice:
                cards.label(page.notice, "dim")
        if page.log:
            with self._section("The engine's log"):
                for severity, text in page.log:
                    cards.label(text, severity.value)
        with self._section("Recent edits"):
            for line in page.edits:
                cards.edit_card(line, partial(self._actions.select, [line.path]))
            if not page.edits:
                cards.label("Edit the stage, and see here how each edit reached the engine.", "dim")

    @contextmanager
    def _section(self, title: str, suffix: str = "", *, collapsed: bool = False, spacing: int = 4) -> Iterator[None]:
        frame = ui.CollapsableFrame(
            printable(title) + suffix, height=0, collapsed=self._collapsed.get(title, collapsed)
        )
        frame.set_collapsed_changed_fn(partial(self._collapsed.__setitem__, title))
        with frame, ui.VStack(height=0, spacing=spacing):
            yield

    def _on_toggle(self) -> None:
        self._actions.set_enabled(not self._controller.enabled)
        self._next_refresh = 0.0

    def _on_search(self, model: ui.AbstractValueModel) -> None:
        self.filter.search = model.as_string

    def _on_only_surprises(self, model: ui.AbstractValueModel) -> None:
        self.filter.only_surprises = model.as_bool

    def _on_copy(self) -> None:
        self._actions.copy(self.prim.as_json)

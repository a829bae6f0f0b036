"""The panel's "Why?" button, and its answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import omni.ui as ui

from ..model.finding import Finding
from ..playback.controller import Controller
from ..report.words import printable
from . import cards
from .question import Question, Questions


class WhySection:
    def __init__(
        self,
        controller: Controller,
        questions: Questions,
        select: Callable[[Sequence[str]], None],
        apply_fix: Callable[[Finding], None] | None,
    ) -> None:
        self._questions = questions
        self._controller, self._select, self._apply_fix = controller, select, apply_fix
        self.findings: list[Finding] = []
        self._root = ui.VStack(height=0, spacing=4)
        with self._root:
            with ui.HStack(height=0, spacing=10):
                self._button = ui.Button("Why?", width=84, height=26, identifier="why", clicked_fn=self._on_click)
                self._status = cards.label("", "dim", identifier="why status")
            self._answer = ui.Frame(height=0, build_fn=self._build_answer)

    def refresh(self) -> None:
        if self._controller.playback is None and self._questions.latest:
            self._questions.latest.cancel()
            self._questions.latest = None
        question = self._questions.latest
        self._root.visible = bool(self._controller.playback and (question or self._controller.selection))
        self._button.text = "Cancel" if question and question.is_open else "Why?"
        self._status.text = printable(question.status) if question else "Finds out why the selection moves as it does."
        if (findings := question.findings if question else []) != self.findings:
            self.findings = findings
            self._answer.rebuild()

    def _on_click(self) -> None:
        controller = self._controller
        if self._questions.latest and self._questions.latest.is_open:
            self._questions.latest.cancel()
        elif controller.simulation and controller.selection:
            options = controller.options
            self._questions.latest = Question(
                controller.simulation.stage, controller.selection[0], options.mode, options.worker()
            )
        self.refresh()

    def _build_answer(self) -> None:
        with ui.VStack(height=0, spacing=4):
            for finding in self.findings:
                mended = replace(finding, repair=finding.repair or finding.proposal)
                apply = partial(self._apply_fix, mended) if self._apply_fix and mended.repair else None
                cards.finding_card(finding, partial(self._select, [finding.prim]), apply)

"""The buttons "Why?" and "Compare with Isaac Sim's PhysX", and their answers."""

from collections.abc import Callable, Sequence
from functools import partial

import omni.ui as ui

from ..model.finding import Finding
from ..model.paths import ROOT
from ..report.words import printable
from . import cards
from .answer import shortened
from .answers import Answers, Request
from .fix_buttons import FixButtons

_COMPARE = "Compare with Isaac Sim's PhysX"
_MOST_FINDINGS, _MOST_LINKS = 20, 6


class AnswerSection:
    """Make it inside a container."""

    def __init__(self, answers: Answers, fixes: FixButtons, select: Callable[[Sequence[str]], None]) -> None:
        self._answers, self._fixes, self._select = answers, fixes, select
        self._shown: object = None
        self.root = ui.VStack(height=0, spacing=4)
        with self.root:
            with ui.HStack(height=0, spacing=6):
                self._why = cards.button("Why?", partial(self._on_click, answers.why, answers.ask_why), "why")
                on_compare = partial(self._on_click, answers.comparison, answers.compare)
                self._compare = cards.button(_COMPARE, on_compare, "compare")
            self._status = cards.label("", "warning", identifier="answer status")
            self._body = ui.Frame(height=0, build_fn=self._build_body)

    def refresh(self) -> None:
        requests = why, comparison = self._answers.why, self._answers.comparison
        self._why.text = "Cancel" if why.is_running else "Why?"
        self._compare.text = "Cancel the comparison" if comparison.is_running else _COMPARE
        status = "\n".join(request.status for request in requests if request.status)
        self._status.text, self._status.visible = printable(status), bool(status)
        shown = [(id(request.answer), request.is_outdated) for request in requests if request.answer]
        if (state := (shown, self._answers.offer, self._fixes.state)) != self._shown:
            self._shown = state
            self._body.rebuild()

    def _on_click(self, request: Request, start: Callable[[], None]) -> None:
        if request.is_running:
            request.cancel()
        else:
            start()
        self.refresh()

    def _decline(self) -> None:
        self._answers.offer = ""

    def _build_body(self) -> None:
        answers = self._answers
        with ui.VStack(height=0, spacing=4):
            if answers.offer:
                with cards.backed("info", margin=4, spacing=4):
                    cards.label(answers.offer)
                    with ui.HStack(height=0, spacing=6):
                        cards.button("Download", partial(answers.compare, may_download=True), "download")
                        cards.button("Not now", self._decline, "decline")
            self._build_answer(answers.why, "why", self._build_card)
            self._build_answer(answers.comparison, "comparison", self._build_divergence)

    def _build_answer(self, request: Request, name: str, build_finding: Callable[[Finding], None]) -> None:
        if (answer := request.answer) is None:
            return
        with ui.HStack(height=0, spacing=6):
            cards.label(answer.headline, "title")
            cards.button("Clear", request.clear, f"clear {name}")
        for finding in shortened(answer.findings[:_MOST_FINDINGS], request.paths):
            build_finding(finding)
        more = [f"{count:,} more findings."] if (count := len(answer.findings) - _MOST_FINDINGS) > 0 else []
        outdated = ["The stage has been edited since."] if request.is_outdated else []
        cards.label(request.paths.in_text(" ".join([*more, *answer.notes, *outdated])), "dim")

    def _build_card(self, finding: Finding) -> None:
        cards.finding_card(finding, self._select, self._fixes.build_for)

    def _build_divergence(self, finding: Finding) -> None:
        """Links to the prims, on whose pages its card is."""
        if ROOT in finding.prims:  # which cannot be selected
            self._build_card(finding)
            return
        severity = finding.severity.value
        with cards.backed(severity):
            cards.label(", ".join(filter(None, (finding.id, finding.column))), severity)
            for prim in finding.prims[:_MOST_LINKS]:
                cards.link(prim, partial(self._select, [prim]), f"divergence {prim}")
            if (more := len(finding.prims) - _MOST_LINKS) > 0:
                cards.label(f"and {more:,} more", "dim")

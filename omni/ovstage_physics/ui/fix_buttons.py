"""Try, Take back and Apply."""

from collections.abc import Callable
from functools import partial

import omni.ui as ui

from ..model.errors import InputError
from ..model.finding import Finding
from ..model.repair import Repair
from ..model.scenario import Change
from ..playback.controller import Controller
from . import cards
from .answer import fix_of


class FixButtons:
    """Builds the buttons of each fix in a panel. Whoever calls it must build again when `state` changes."""

    def __init__(self, controller: Controller, apply: Callable[[Repair], None] | None) -> None:
        self._controller, self._apply = controller, apply
        self._refusal: tuple[Change, str] | None = None  # the last fix that could not be written, and why

    @property
    def state(self) -> object:
        return self._controller.tried_fixes, self._refusal

    def build_for(self, finding: Finding) -> None:
        if fix := fix_of(finding):
            self._build(fix, finding.id)

    def build_tried(self) -> None:
        """The list of the fixes that are being tried. Their findings may be gone from the panel."""
        with cards.backed("info", margin=4, spacing=4):
            cards.label("Being tried, in the session layer. Nothing is saved until you apply it.", "info")
            for index, fix in enumerate(self._controller.tried_fixes):
                cards.label(fix.text)
                self._build(fix, f"tried {index}")

    def _build(self, fix: Change, name: str) -> None:
        controller = self._controller
        with ui.HStack(height=0, spacing=6):
            if fix in controller.tried_fixes:
                cards.button("Take back", partial(self._write, controller.take_back, fix), f"take back {name}")
            else:
                text = "Try these commands" if fix.log else "Try"
                cards.button(text, partial(self._write, controller.try_fix, fix), f"try {name}")
            if self._apply and not fix.log:  # corrected commands have no place in the stage
                cards.button("Apply", partial(self._write, self._keep, fix), f"apply {name}")
        if self._refusal and self._refusal[0] == fix:
            cards.label(self._refusal[1], "error")

    def _keep(self, fix: Change) -> None:
        assert self._apply
        self._apply(fix.repair)
        self._controller.take_back(fix)

    def _write(self, action: Callable[[Change], None], fix: Change) -> None:
        self._refusal = None
        try:
            action(fix)
        except InputError as error:
            self._refusal = fix, str(error)

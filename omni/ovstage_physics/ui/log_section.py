"""The field and the buttons that play a log of commands on the open stage."""

from collections.abc import Callable

import omni.ui as ui

from ..playback.controller import Controller
from ..report.words import printable
from . import cards, view_model


class LogSection:
    """Make it inside a container. `play` starts the host's timeline."""

    def __init__(self, controller: Controller, play: Callable[[], None]) -> None:
        self._controller, self._play = controller, play
        self._stage_file: str | None = None  # for which the field was last filled in
        self._refusal = ""
        self.root = ui.VStack(height=0, spacing=4)
        with self.root:
            with ui.HStack(height=24, spacing=6):
                ui.Label("Commands", name="dim", width=0)
                self._file = ui.StringField(identifier="log file").model
                cards.button("Play log", self._on_play, "play log")
                self._unload = cards.button("Unload", self._on_unload, "unload log")
            self._status = cards.label("", identifier="log status")

    def refresh(self) -> None:
        playback = self._controller.playback
        if playback is None:
            return
        if (stage_file := playback.simulation.stage.GetRootLayer().identifier) != self._stage_file:
            self._stage_file, self._refusal = stage_file, ""
            self._file.set_value(view_model.suggested_log(playback))
        problem = self._refusal or playback.player.problem
        status = problem or view_model.log_status(playback)
        self._status.text, self._status.name = printable(status), "error" if problem else "dim"
        self._status.visible, self._unload.visible = bool(status), playback.player.file is not None

    def _on_play(self) -> None:
        text, playback = self._file.as_string.strip(), self._controller.playback
        self._refusal = "" if text else "Type the path of a CSV log, whole or from the stage's folder."
        if playback and text:
            self._controller.load_log(view_model.beside_the_stage(playback, text))
            self._play()

    def _on_unload(self) -> None:
        self._refusal = ""
        self._controller.load_log(None)

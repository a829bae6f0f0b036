"""The toggle. The setting is its one state: every control sets that, and shows that."""

from collections.abc import Callable
from contextlib import ExitStack

import carb

import omni.kit.app

from ..model.readback import LogLine
from ..playback.controller import Controller
from ..report.words import printable
from . import builtin_physics, host, settings


class Toggle:
    """Connects a Controller to Kit's stage, timeline, frames and settings for as long as `exits` is open."""

    def __init__(self, exits: ExitStack) -> None:
        self.controller = controller = Controller(settings.options(), _log)
        self.on_switch: list[Callable[[], None]] = []
        self.on_frame: list[Callable[[], None]] = []
        self._while_on = ExitStack()
        self._has_begun = False
        self._seconds = 0.0  # by which the timeline has played on since the last frame
        exits.callback(self._shut_down)
        exits.callback(self.on_frame.clear)
        exits.callback(self.on_switch.clear)
        exits.enter_context(host.stage_events(self._opened, lambda: controller.set_stage(None), self._selected))
        exits.enter_context(host.timeline_events(controller.play, controller.pause, controller.stop, self._ticked))
        exits.enter_context(host.observing({omni.kit.app.GLOBAL_EVENT_UPDATE: lambda _event: self._frame()}))
        exits.enter_context(settings.watched(self._settings_changed))
        if host.is_playing():
            controller.play()
        self._opened()

    @staticmethod
    def is_on() -> bool:
        return bool(settings.get("enabled"))

    @staticmethod
    def turn(on: bool) -> None:
        if on != Toggle.is_on():
            settings.put("enabled", on)

    def _settings_changed(self) -> None:
        self.controller.set_options(settings.options())
        if self._has_begun and self._is_switch_due and host.is_stopped():
            self._switch(self.is_on())

    @property
    def _is_switch_due(self) -> bool:
        return self.is_on() != self.controller.enabled

    def _switch(self, on: bool) -> None:
        if on:
            self._while_on.enter_context(builtin_physics.paused())
        self.controller.set_enabled(on)
        if not on:
            self._while_on.close()
        for listener in self.on_switch:
            listener()

    def _shut_down(self) -> None:
        """The setting stays, for the next start."""
        if self.controller.enabled and not host.is_stopped():
            host.stop_timeline()
        self._switch(False)

    def _opened(self) -> None:
        self.controller.set_stage(host.stage())
        self._selected()

    def _selected(self) -> None:
        self.controller.set_selection(host.selection())

    def _ticked(self, seconds: float) -> None:
        """The timeline's clock is not the frames': it advances by one time code, whatever a frame's dt is."""
        if host.is_playing() and seconds > 0:
            self._seconds += seconds

    def _frame(self) -> None:
        if not self._has_begun:  # only now have the app's other extensions, and so its physics, started
            self._has_begun = True
            self.controller.set_options(settings.options())
        if self._is_switch_due and host.is_stopped():
            self._switch(self.is_on())
        elif self._is_switch_due:
            # The engine that has moved the stage must hear Stop, and put it back. The switch comes in the next frame.
            host.stop_timeline()
        seconds, self._seconds = self._seconds, 0.0
        self.controller.frame(seconds, host.timeline_seconds())
        for listener in self.on_frame:
            listener()


def _log(line: LogLine) -> None:
    carb.log_warn(f"ovphysx: {printable(line.text)}")

"""The toggle. The setting is its one state: every control sets that, and shows that."""

from collections.abc import Callable
from contextlib import ExitStack

import omni.kit.app

from ..playback.controller import Controller
from . import builtin_physics, host, settings


class Toggle:
    """Connects a Controller to Kit's stage, timeline, frames and settings for as long as `exits` is open."""

    def __init__(self, exits: ExitStack) -> None:
        self.controller = controller = Controller(settings.options())
        self.on_switch: list[Callable[[], None]] = []
        self.on_frame: list[Callable[[], None]] = []
        self._while_on = ExitStack()
        self._has_begun = False
        exits.callback(self._switch, False)  # the setting stays, for the next start
        exits.callback(self.on_frame.clear)
        exits.callback(self.on_switch.clear)
        exits.enter_context(host.stage_events(self._opened, lambda: controller.set_stage(None), self._selected))
        exits.enter_context(host.timeline_events(controller.play, controller.pause, controller.stop))
        exits.enter_context(host.observing({omni.kit.app.GLOBAL_EVENT_UPDATE: lambda event: self._frame(event["dt"])}))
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
        if self.is_on() != self.controller.enabled:
            self._switch(self.is_on())
            for listener in self.on_switch:
                listener()

    def _switch(self, on: bool) -> None:
        if on:
            self._while_on.enter_context(builtin_physics.paused(host.stage_id))
        self.controller.set_enabled(on)
        if not on:
            self._while_on.close()

    def _opened(self) -> None:
        self.controller.set_stage(host.stage())
        self._selected()

    def _selected(self) -> None:
        self.controller.set_selection(host.selection())

    def _frame(self, seconds: float) -> None:
        if not self._has_begun:  # only now have the app's other extensions, and so its physics, started
            self._has_begun = True
            self._settings_changed()
        self.controller.frame(seconds)
        for listener in self.on_frame:
            listener()

"""The toolbar button, the menu, the actions, the window and the Property section."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from typing import Any

import carb

import omni.ui as ui

from ..model.errors import InputError
from ..model.repair import Repair
from ..ui.answers import Answers
from ..ui.layer_switches import layer_switches, switch
from ..ui.panel import Actions, Panel
from ..usd.fixes import apply_repair
from . import host, settings
from .host import EXTENSION
from .toggle import Toggle
from .viewport_overlay import ViewportOverlay


class Controls:
    def __init__(self, exits: ExitStack, toggle: Toggle, ext_id: str) -> None:
        self._exits, self._toggle = exits, toggle
        self._section: Panel | None = None
        self._undoably = self._add("Apply", host.undo_stack())
        self._actions = Actions(
            toggle.turn,
            host.select,
            host.copy,
            partial(settings.put, "python"),
            host.play_timeline,
            self._undoably and self._apply_fix,
        )
        self.window = ui.Window(host.TITLE, width=420, height=700, visible=toggle.is_on())
        self.window.deferred_dock_in("Property")
        self.answers = exits.enter_context(closing(Answers(toggle.controller)))
        self.overlay = overlay = ViewportOverlay(toggle.controller, self.answers.findings)
        with self.window.frame, ui.VStack(spacing=4):
            with layer_switches(overlay.layers):
                self._overlay_state = switch("Overlay", overlay.is_on(), self._turn_overlay)
            with ui.ScrollingFrame(horizontal_scrollbar_policy=ui.ScrollBarPolicy.SCROLLBAR_ALWAYS_OFF):
                self.panel = Panel(toggle.controller, self._actions, self.answers)
        exits.callback(self._destroy)

        self._button_state = ui.SimpleBoolModel(toggle.is_on())
        exits.callback(
            self._button_state.remove_value_changed_fn,
            self._button_state.add_value_changed_fn(lambda model: toggle.turn(model.as_bool)),
        )
        self._add("the toolbar button", host.toolbar_button(self._button_state, host.data_folder(ext_id)))
        self._add(
            "the toggle action",
            host.action(EXTENSION, "toggle", lambda: toggle.turn(not toggle.is_on()), "Turn ovphysx on or off"),
        )
        self._add(
            "the inspector action",
            host.action(EXTENSION, "inspector", self._flip_window, "Show or hide the ovphysx inspector"),
        )
        self._add(
            "the overlay action",
            host.action(EXTENSION, "overlay", lambda: overlay.turn(not overlay.is_on()), "Show or hide the overlay"),
        )
        entries = {
            "Simulate with ovphysx": ("toggle", toggle.is_on),
            "ovphysx Inspector": ("inspector", lambda: self.window.visible),
            "ovphysx Overlay": ("overlay", overlay.is_on),
        }
        self._redraw_menu: Callable[[], None] = self._add("the menu", host.menu(EXTENSION, entries)) or (lambda: None)
        self.window.set_visibility_changed_fn(lambda _visible: self._redraw_menu())
        self._add("the Property section", host.property_section(self._build_section, self._drop_section))
        toggle.on_switch.append(self._show_state)
        toggle.on_frame.append(self._refresh)

    def _add(self, what: str, addition: AbstractContextManager[Any]) -> Any:
        """Adds a control, if the app can take it.

        An app may lack a toolbar, or have menus that differ from those we know. The rest works without.
        """
        try:
            return self._exits.enter_context(addition)
        except ImportError as error:
            carb.log_warn(f"ovstage-physics does without {what}: {error}")
        except Exception as error:
            carb.log_error(f"ovstage-physics could not add {what}: {type(error).__name__}: {error}")
        return None

    def _show_state(self) -> None:
        self._button_state.set_value(self._toggle.is_on())
        self.window.visible |= self._toggle.is_on()
        self._redraw_menu()

    def _turn_overlay(self, on: bool) -> None:
        self.overlay.turn(on)
        self._redraw_menu()

    def _flip_window(self) -> None:
        self.window.visible = not self.window.visible

    def _build_section(self) -> None:
        self._section = Panel(self._toggle.controller, self._actions, self.answers, with_stage=False)

    def _drop_section(self) -> None:
        section, self._section = self._section, None
        if section:
            section.destroy()

    def _refresh(self) -> None:
        self.overlay.refresh()
        if self._overlay_state.as_bool != self.overlay.is_on():
            self._overlay_state.set_value(self.overlay.is_on())
        if self.window.visible:
            self.panel.refresh()
        if self._section and self._toggle.controller.selection:
            self._section.refresh()

    def _apply_fix(self, repair: Repair) -> None:
        refusals: list[str] = []  # Kit only logs what a command raises

        # Kit's history keeps this function, so it must hold neither a stage nor these controls.
        def write() -> Callable[[], None]:
            try:
                return apply_repair(host.stage(), repair)
            except InputError as error:
                refusals.append(str(error))
                raise

        self._undoably(write)
        if refusals:
            raise InputError(refusals[0])

    def _destroy(self) -> None:
        self.overlay.remove()
        del self._overlay_state  # its callback holds these controls
        self._drop_section()
        self.panel.destroy()
        self.window.frame.clear()
        self.window.set_visibility_changed_fn(None)
        self.window.destroy()

"""Every call into the parts of Isaac Sim that exist only there. `self_test` exercises each of them.

None of these modules is on the bare Kit kernel, so each is imported where it is used. The functions
that add something are context managers, which take it away again.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import carb.eventdispatcher

TITLE = "ovphysx"
_MENU = "Physics"

Callback = Callable[[], None]


def _context() -> Any:
    import omni.usd

    return omni.usd.get_context()


def stage() -> Any:
    return _context().get_stage()


def stage_id() -> int:
    return int(_context().get_stage_id())


def selection() -> list[str]:
    return list(_context().get_selection().get_selected_prim_paths())


def select(paths: Sequence[str]) -> None:
    _context().get_selection().set_selected_prim_paths(list(paths), True)


def is_playing() -> bool:
    import omni.timeline

    return bool(omni.timeline.get_timeline_interface().is_playing())


def copy(text: str) -> None:
    import omni.kit.clipboard

    omni.kit.clipboard.copy(text)


@contextmanager
def observing(callbacks: Mapping[Any, Callable[[Any], None]]) -> Iterator[None]:
    dispatcher = carb.eventdispatcher.get_eventdispatcher()
    observers = [
        dispatcher.observe_event(event_name=name, on_event=callback, observer_name="omni.ovstage_physics")
        for name, callback in callbacks.items()
    ]
    try:
        yield
    finally:
        for observer in observers:
            observer.reset()


@contextmanager
def stage_events(opened: Callback, closing: Callback, selected: Callback) -> Iterator[None]:
    import omni.usd

    kinds = omni.usd.StageEventType
    events = {kinds.OPENED: opened, kinds.CLOSING: closing, kinds.SELECTION_CHANGED: selected}
    with observing({_context().stage_event_name(kind): _without_event(each) for kind, each in events.items()}):
        yield


@contextmanager
def timeline_events(play: Callback, pause: Callback, stop: Callback) -> Iterator[None]:
    import omni.timeline

    timeline = omni.timeline
    events = {timeline.GLOBAL_EVENT_PLAY: play, timeline.GLOBAL_EVENT_PAUSE: pause, timeline.GLOBAL_EVENT_STOP: stop}
    with observing({name: _without_event(each) for name, each in events.items()}):
        yield


@contextmanager
def action(extension: str, name: str, run: Callback, description: str) -> Iterator[None]:
    import omni.kit.actions.core

    registry = omni.kit.actions.core.get_action_registry()
    registry.register_action(extension, name, run, description=description)
    try:
        yield
    finally:
        registry.deregister_action(extension, name)


@contextmanager
def menu(extension: str, entries: Mapping[str, tuple[str, Callable[[], bool]]]) -> Iterator[Callback]:
    """Entries are {text: (action, is it ticked)}. Yields what redraws the ticks."""
    import omni.kit.menu.utils as menus

    items = [
        menus.MenuItemDescription(name=text, onclick_action=(extension, name), ticked=True, ticked_fn=is_ticked)
        for text, (name, is_ticked) in entries.items()
    ]
    menus.add_menu_items(items, _MENU)
    try:
        yield lambda: menus.refresh_menu_items(_MENU)
    finally:
        menus.remove_menu_items(items, _MENU)


@contextmanager
def toolbar_button(model: Any, icons: Path) -> Iterator[None]:
    """The button shows, and sets, an omni.ui bool model."""
    import omni.kit.widget.toolbar as toolbar

    button = toolbar.SimpleToolButton(
        name="ovstage_physics",
        tooltip="Simulate with ovphysx",
        icon_path=str(icons / "icon.svg"),
        icon_checked_path=str(icons / "icon_on.svg"),
        model=model,
    )
    toolbar.get_instance().add_widget(button, 100)
    try:
        yield
    finally:
        toolbar.get_instance().remove_widget(button)
        button.clean()


@contextmanager
def property_section(build: Callback, name: str = "ovstage_physics") -> Iterator[None]:
    import omni.kit.window.property as properties
    from omni.kit.window.property.templates import SimplePropertyWidget

    class Section(SimplePropertyWidget):  # type: ignore[misc]
        def on_new_payload(self, payload: Any, ignore_large_selection: bool = False) -> bool:
            return bool(super().on_new_payload(payload, ignore_large_selection=True)) and len(payload) > 0

        def build_items(self) -> None:
            build()

    if (window := properties.get_window()) is not None:
        window.register_widget("prim", name, Section(TITLE))
    try:
        yield
    finally:
        if (window := properties.get_window()) is not None:
            window.unregister_widget("prim", name)


@contextmanager
def undo_stack() -> Iterator[Callable[[Callable[[], Callback]], None]]:
    """Yields what runs a change as one step of Kit's undo. The change returns what takes it back."""
    import omni.kit.commands as commands

    class ApplyPhysicsFixCommand(commands.Command):  # type: ignore[misc]
        """Applies a fix that ovstage-physics suggested."""

        def __init__(self, change: Callable[[], Callback]) -> None:
            self._change = change

        def do(self) -> None:
            self._take_back = self._change()

        def undo(self) -> None:
            self._take_back()

    commands.register(ApplyPhysicsFixCommand)
    try:
        yield lambda change: commands.execute("ApplyPhysicsFixCommand", change=change)
    finally:
        commands.unregister(ApplyPhysicsFixCommand)


def _without_event(callback: Callback) -> Callable[[Any], None]:
    return lambda _event: callback()

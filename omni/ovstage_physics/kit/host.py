"""Every call into the parts of Isaac Sim that exist only there. `self_test` exercises each of them.

None of these modules is on the bare Kit kernel, so each is imported where it is used. The functions
that add something are context managers, which take it away again.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import carb.eventdispatcher

import omni.kit.app

if TYPE_CHECKING:
    from pxr import Usd

EXTENSION = "omni.ovstage_physics"
TITLE = "ovphysx"
_MENU = "Physics"
_TICKED = "CURRENT_TIME_TICKED"

Callback = Callable[[], None]


def _context() -> Any:
    import omni.usd

    return omni.usd.get_context()


def data_folder(ext_id: str = "") -> Path:
    """The folder of the icons. It is asked of Kit, since it is beside the package in a clone and inside it in a wheel.

    During the extension's start, give its id: Kit does not count it as enabled yet.
    """
    manager = omni.kit.app.get_app().get_extension_manager()
    return Path(manager.get_extension_path(ext_id or manager.get_enabled_extension_id(EXTENSION)), "data")


def stage() -> "Usd.Stage | None":
    return _context().get_stage()


def stage_id() -> int:
    return int(_context().get_stage_id())


def selection() -> list[str]:
    return list(_context().get_selection().get_selected_prim_paths())


def select(paths: Sequence[str]) -> None:
    _context().get_selection().set_selected_prim_paths(list(paths), True)


def _timeline() -> Any:
    import omni.timeline

    return omni.timeline.get_timeline_interface()


def is_playing() -> bool:
    return bool(_timeline().is_playing())


def is_stopped() -> bool:
    return bool(_timeline().is_stopped())


def play_timeline() -> None:
    _timeline().play()


def stop_timeline() -> None:
    """Stops it now, where Kit would wait for its next frame. Not for a callback of the UI or of the timeline."""
    _timeline().stop()
    _timeline().commit()


def timeline_seconds() -> float:
    return float(_timeline().get_current_time())


def copy(text: str) -> None:
    import omni.kit.clipboard

    omni.kit.clipboard.copy(text)


@contextmanager
def observing(callbacks: Mapping[Any, Callable[[Any], None]], only: Any = None) -> Iterator[None]:
    dispatcher = carb.eventdispatcher.get_eventdispatcher()
    observers = [
        dispatcher.observe_event(event_name=name, on_event=callback, filter=only, observer_name=EXTENSION)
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
    with observing({_context().stage_event_name(kind): _without_event(callback) for kind, callback in events.items()}):
        yield


@contextmanager
def timeline_events(play: Callback, pause: Callback, stop: Callback, tick: Callable[[float], None]) -> Iterator[None]:
    """`tick` is given the seconds by which the timeline has just advanced. A scrub is a tick too."""
    import omni.timeline

    timeline = omni.timeline.get_timeline_interface()
    events = {"PLAY": _without_event(play), "PAUSE": _without_event(pause), "STOP": _without_event(stop)}
    if hasattr(omni.timeline, "GLOBAL_EVENT_PLAY"):
        events[_TICKED] = lambda event: tick(event["dt"])
        named = {getattr(omni.timeline, f"GLOBAL_EVENT_{kind}"): callback for kind, callback in events.items()}
        with observing(named, only=timeline.get_event_key()):  # every other timeline sends the same events
            yield
        return
    stream, kinds = timeline.get_timeline_event_stream(), omni.timeline.TimelineEventType  # Isaac Sim 5
    events[_TICKED] = lambda event: tick(event.payload["dt"])
    with ExitStack() as exits:
        for kind, callback in events.items():
            exits.callback(stream.create_subscription_to_pop_by_type(int(getattr(kinds, kind)), callback).unsubscribe)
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
    """Adds a menu. Entries are {text: (action, is it ticked)}. Yields what redraws the ticks."""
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
    import omni.ui as ui

    name = "ovstage_physics"

    # Not Kit's SimpleToolButton, whose `clean` raises unless the button has a hotkey.
    class Button(toolbar.WidgetGroup):  # type: ignore[misc]
        def get_style(self) -> dict[str, Any]:
            return {
                f"Button.Image::{name}": {"image_url": str(icons / "icon.svg")},
                f"Button.Image::{name}:checked": {"image_url": str(icons / "icon_on.svg")},
            }

        def create(self, default_size: int) -> dict[str, Any]:
            size = {"width": default_size, "height": default_size}
            return {name: ui.ToolButton(model=model, name=name, tooltip="Simulate with ovphysx", **size)}

    button, bar = Button(), toolbar.get_instance()
    bar.add_widget(button, 100)
    try:
        yield
    finally:
        bar.remove_widget(button)
        button.clean()


@contextmanager
def property_section(build: Callback, drop: Callback, name: str = "ovstage_physics") -> Iterator[None]:
    """Adds a section to the Property window.

    Kit builds the section anew for each selection. `drop` is told when it is no longer shown.
    """
    import omni.kit.window.property as properties
    from omni.kit.window.property.templates import SimplePropertyWidget

    class Section(SimplePropertyWidget):  # type: ignore[misc]
        def on_new_payload(self, payload: Any, ignore_large_selection: bool = False) -> bool:
            return bool(super().on_new_payload(payload, ignore_large_selection=True) and payload)

        def build_items(self) -> None:
            drop()
            build()

        def reset(self) -> None:
            super().reset()
            drop()

    if (window := properties.get_window()) is not None:
        window.register_widget("prim", name, Section(TITLE))
    try:
        yield
    finally:
        if (window := properties.get_window()) is not None:
            window.unregister_widget("prim", name)


@contextmanager
def viewport_scene(name: str = EXTENSION) -> Iterator[Any]:
    """Yields a scene of omni.ui.scene that lies over the active viewport, and has its camera."""
    from omni.kit.viewport.utility import get_active_viewport_window
    from omni.ui import scene

    if (window := get_active_viewport_window()) is None:
        raise LookupError("no viewport is open")
    with (frame := window.get_frame(name)):
        view = scene.SceneView()
    window.viewport_api.add_scene_view(view)
    try:
        yield view.scene
    finally:
        view.scene.clear()
        with suppress(AttributeError):  # a viewport that was closed has dropped its API
            window.viewport_api.remove_scene_view(view)
        frame.clear()


@contextmanager
def undo_stack() -> Iterator[Callable[[Callable[[], Callback]], None]]:
    """Yields what runs a change as one step of Kit's undo. The change returns what takes it back."""
    import omni.kit.commands as commands

    class ApplyPhysicsFixCommand(commands.Command):  # type: ignore[misc]
        """Applies a fix that ovstage-physics suggested."""

        def __init__(self, change: Callable[[], Callback]) -> None:
            self._change = change
            self._take_back: Callback = lambda: None  # Kit also undoes a command whose `do` raised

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

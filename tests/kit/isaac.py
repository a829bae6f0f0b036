"""The real Kit kernel, omni.ui and omni.physics, with stand-ins for the rest of Isaac Sim."""

import asyncio
import gc
import time
from contextlib import contextmanager
from pathlib import Path

import omni.ui as ui  # before Kit: it cannot be imported once carb can
from kernel import running
from omni.ui import testing

NAME = "omni.ovstage_physics"
SETTINGS = f"/persistent/exts/{NAME}"


class Isaac:
    def __init__(self, app):
        import carb.settings
        import omni.timeline
        import omni.usd

        self.app, self.settings = app, carb.settings.get_settings()
        self.usd, self.timeline = omni.usd.get_context(), omni.timeline.get_timeline_interface()
        self._loop = asyncio.new_event_loop()

    def enable(self, on=True):
        self.app.extension_manager.set_extension_enabled_immediate(NAME, on)

    def live(self, class_name):
        gc.collect()
        return [
            each for each in gc.get_objects() if type(each).__name__ == class_name and NAME in type(each).__module__
        ]

    def until(self, condition, seconds=120):
        """Kit's frames, at no more than 60 a second. Returns the longest."""
        deadline, longest = time.monotonic() + seconds, 0
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            started = time.monotonic()
            self.app.update()
            longest = max(longest, time.monotonic() - started)
            time.sleep(max(0, started + 1 / 60 - time.monotonic()))
        return longest

    def draw(self, seconds=0.6):
        """Long enough for the panel to refresh itself."""
        for _ in range(3):
            end = time.monotonic() + seconds / 3
            self.until(lambda end=end: time.monotonic() > end)
            self._loop.run_until_complete(testing.wait_frames(2))

    def click(self, widget):
        x, y = (
            widget.screen_position_x + min(20, widget.computed_width / 2),
            widget.screen_position_y + widget.computed_height / 2,
        )
        self._loop.run_until_complete(testing.mouse_click(x, y))
        self.draw()

    def type(self, text):
        self._loop.run_until_complete(testing.type_text(text))
        self.draw()


def widgets(root):
    yield root
    for child in ui.Inspector.get_children(root):
        yield from widgets(child)


def find(root, identifier):
    return next(each for each in widgets(root) if each.identifier == identifier)


def texts(root):
    return [each.text for each in widgets(root) if isinstance(each, ui.Label)]


@contextmanager
def started(home, extensions, *more):
    ui.init("test", 1100, 1000)
    stand_ins = Path(__file__).parent / "stand_ins"
    with running(
        home, "--ext-folder", extensions, "--ext-folder", str(stand_ins), "--enable", "isaac.stand_ins", *more
    ) as app:
        yield Isaac(app)
    ui.shutdown()

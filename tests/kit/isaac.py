"""The real Kit kernel, omni.ui and omni.physics, with stand-ins for the rest of Isaac Sim."""

import asyncio
import gc
import time
from contextlib import contextmanager
from itertools import pairwise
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

    def draw(self, seconds=0.0):
        """Kit's frames for that long, and then omni.ui's, which has its own."""
        end = time.monotonic() + seconds
        self.app.update()
        self.until(lambda: time.monotonic() > end)
        self._loop.run_until_complete(testing.wait_frames(2))

    def draws_until(self, condition, root):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, texts(root)
            self.draw(0.15)

    def sees(self, root, text, *, is_there=True):
        """Waits until a label under the widget has that text in it, or until none has."""
        self.draws_until(lambda: any(text in shown for shown in texts(root)) == is_there, root)
        self.draw()  # which lays out what has just been built

    def click(self, widget):
        x, y = (
            widget.screen_position_x + min(20, widget.computed_width / 2),
            widget.screen_position_y + widget.computed_height / 2,
        )
        self._loop.run_until_complete(testing.mouse_click(x, y))
        self.draw()

    def drag(self, slider, start, end, between):
        """From one share of its width to another, in six moves with a call of `between` after each."""
        y = slider.screen_position_y + slider.computed_height / 2
        stops = [slider.screen_position_x + slider.computed_width * (start + (end - start) * k / 6) for k in range(7)]
        for before, after in pairwise(stops):
            self._loop.run_until_complete(testing.mouse_drag(before, y, after, y, steps=1))
            between()

    def type(self, text):
        self._loop.run_until_complete(testing.type_text(text))
        self.draw()

    def screenshot(self, name):
        """Into the test's folder, for a person to look at."""
        self.draw(0.3)
        assert testing.capture_screenshot(str(Path(name).absolute()))


def widgets(root):
    yield root
    for child in ui.Inspector.get_children(root):
        yield from widgets(child)


def find(root, identifier):
    return next(each for each in widgets(root) if each.identifier == identifier)


def texts(root):
    """Of the labels that can be seen."""
    own = [root.text] if isinstance(root, ui.Label) else []
    return own + [text for child in ui.Inspector.get_children(root) if child.visible for text in texts(child)]


@contextmanager
def started(home, extensions, *more):
    ui.init("test", 700, 1000)
    stand_ins = Path(__file__).parent / "stand_ins"
    with running(
        home, "--ext-folder", extensions, "--ext-folder", str(stand_ins), "--enable", "isaac.stand_ins", *more
    ) as app:
        try:
            yield Isaac(app)
        except Exception:
            testing.capture_screenshot(str(Path("failure.png").absolute()))
            raise
    ui.shutdown()

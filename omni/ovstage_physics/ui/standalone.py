"""The tree, a 3D pane and the panel in a window of its own, on ovui, for people without Isaac Sim."""

import asyncio
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from pxr import Usd

import omni.ui as ui
from omni.ui import standalone, testing

from ..files.picture import write_picture
from ..files.writer import Destination
from ..model.errors import EngineError
from ..playback.controller import Controller, Options, State
from .answers import Answers
from .panel import Actions, Panel
from .prim_tree import PrimTree
from .scene_pane import ScenePane
from .style import STYLE

_TREE_WIDTH = 230
_NARROWEST_WITH_TREE, _NARROWEST_WITH_PANE = 600, 1000


class Viewer:
    def __init__(self, stage: Usd.Stage, options: Options, size: tuple[int, int]) -> None:
        self.controller = controller = Controller(options)
        self.answers = Answers(controller)
        controller.set_stage(stage)
        controller.set_enabled(True)
        actions = Actions(
            controller.set_enabled, self.select, testing.set_clipboard_text, self._use_python, controller.play
        )
        flags = ui.WINDOW_FLAGS_NO_TITLE_BAR | ui.WINDOW_FLAGS_NO_RESIZE | ui.WINDOW_FLAGS_NO_MOVE
        self._window = ui.Window(
            "ovstage-physics", flags=flags | ui.WINDOW_FLAGS_NO_SCROLLBAR, position_x=0, position_y=0
        )
        self._window.width, self._window.height = size
        with self._window.frame, ui.HStack(spacing=6, style=STYLE):
            self._side = ui.VStack(width=_TREE_WIDTH, spacing=6, visible=size[0] >= _NARROWEST_WITH_TREE)
            with self._side:
                with ui.HStack(height=26, spacing=4):
                    for text, action in (
                        ("Play", controller.play),
                        ("Pause", controller.pause),
                        ("Stop", controller.stop),
                    ):
                        ui.Button(text, clicked_fn=action, identifier=text.lower())
                with ui.ScrollingFrame():
                    self._tree = PrimTree(stage, controller.set_selection)
            self.pane = ScenePane(controller, self.select, self.answers.findings)
            self.pane.root.visible = size[0] >= _NARROWEST_WITH_PANE
            with ui.ScrollingFrame(horizontal_scrollbar_policy=ui.ScrollBarPolicy.SCROLLBAR_ALWAYS_OFF):
                self.panel = Panel(controller, actions, self.answers)

    def select(self, paths: Sequence[str]) -> None:
        self._tree.show(paths[0])
        self.controller.set_selection(paths)

    async def run(self) -> None:
        while True:
            frame = await standalone.next_frame()
            width, height = standalone.get_window_size()
            if width and height:
                self._window.width, self._window.height = width, height
            self.controller.frame(frame.dt)
            self.panel.refresh()
            self._refresh_pane()

    async def settle(self) -> None:
        """Until the stage has loaded and the panel has been laid out."""
        while self.controller.state is State.LOADING:
            self.controller.frame(0)
            time.sleep(0.005)
        for _ in range(3):  # the width is known only after a frame, and decides the layout
            while not (self.panel.refresh(now=True) and self._refresh_pane(now=True)):
                self.controller.frame(0)
                time.sleep(0.005)
            await testing.wait_frames(3)

    def _refresh_pane(self, *, now: bool = False) -> bool:
        return not self.pane.root.visible or self.pane.refresh(now=now)

    def _use_python(self, python: str) -> None:
        self.controller.set_options(replace(self.controller.options, python=python or None))


def show(
    stage: Usd.Stage, options: Options, size: tuple[int, int], select: str | None, screenshot: Destination | None
) -> None:
    """Returns when the window is closed, or the picture is saved."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # ImGui leaves an imgui.ini wherever it runs
        ui.init("ovstage-physics", *size, max_fps=60)
        try:
            _show(stage, options, size, select, screenshot)
        finally:
            ui.shutdown()


def _show(
    stage: Usd.Stage, options: Options, size: tuple[int, int], select: str | None, screenshot: Destination | None
) -> None:
    viewer = Viewer(stage, options, size)
    try:
        if screenshot:
            asyncio.run(_pose(viewer, select))
            if viewer.controller.problem:
                raise EngineError(viewer.controller.problem)
            drawn = Path("panel.png").absolute()  # in the scratch folder
            if not testing.capture_screenshot(str(drawn)) or not drawn.exists():
                raise EngineError(f"The panel could not be drawn to {drawn}. Is that disk full?")
            write_picture(screenshot, drawn.read_bytes())
        else:
            standalone.run(_interact(viewer, select))
    finally:
        viewer.answers.close()
        viewer.controller.set_enabled(False)


async def _pose(viewer: Viewer, select: str | None) -> None:
    await testing.wait_frames(2)
    if select:
        viewer.select([select])
    await viewer.settle()


async def _interact(viewer: Viewer, select: str | None) -> None:
    await standalone.next_frame()
    if select:
        viewer.select([select])
    await viewer.run()

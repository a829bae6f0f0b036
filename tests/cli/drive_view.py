"""Run by test_view.py: real drags and clicks in the 3D pane."""

import asyncio
import sys

import numpy as np
import omni.ui as ui
from omni.ui import testing

from omni.ovstage_physics import open_stage
from omni.ovstage_physics.playback.controller import Options
from omni.ovstage_physics.ui.standalone import Viewer


async def drive(viewer):
    pane, surface = viewer.pane, viewer.pane.surface
    await viewer.settle()

    def on_screen(body):
        camera, size = pane.camera, np.array([surface.computed_width, surface.computed_height])
        seen = pane.overlay.poses[body][3] @ np.linalg.inv(camera.pose) @ camera.projection(size[0] / size[1])
        return (surface.screen_position_x, surface.screen_position_y) + size * (1 + seen[:2] / seen[3] * (1, -1)) / 2

    x, y = on_screen("/World/crates/top")
    before = pane.camera
    await testing.mouse_drag(x, y, x + 40, y + 10)
    await testing.mouse_scroll(x, y, 0, -1)
    await viewer.settle()
    assert pane.camera.yaw < before.yaw and pane.camera.radius > before.radius and not viewer.controller.selection
    await testing.mouse_click(*on_screen("/World/crates/top"))
    await viewer.settle()
    assert viewer.panel.prim.title.startswith("/World/crates/top"), viewer.controller.selection
    assert {pane.overlay.drawing.instances[index].body for index in pane.overlay.highlighted} <= {"/World/crates/top"}
    viewer.controller.set_enabled(False)
    print("the pane orbits and picks")


ui.init("test", 1400, 800)
asyncio.run(drive(Viewer(open_stage(sys.argv[1]), Options("cpu", isolated=True), (1400, 800))))
ui.shutdown()

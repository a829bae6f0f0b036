"""Makes data/preview.png: the panel after "Why?", on an arm that sags."""

import asyncio
import os
import tempfile
import time
from contextlib import chdir
from pathlib import Path

PROJECT = Path(__file__).parents[1]
SIZE = (1380, 760)


async def pose(viewer):
    controller = viewer.controller
    await viewer.settle()
    viewer.select(["/World/arm/shoulder"])
    controller.play()
    while controller.simulation.time < 2.15:
        controller.frame(1 / 60)
        viewer.panel.refresh(now=True)  # the effort budget is measured only while it is shown
    controller.pause()
    await viewer.settle()
    viewer.answers.ask_why()
    while viewer.answers.why.is_running:
        time.sleep(0.05)
    assert viewer.answers.why.findings, viewer.answers.why.status
    await viewer.settle()
    viewer.pane.frame()
    await viewer.settle()


if __name__ == "__main__":
    os.environ["OMNIUI_HEADLESS"] = "1"
    import omni.ui as ui
    from omni.ui import testing

    from omni.ovstage_physics import open_stage
    from omni.ovstage_physics.playback.controller import Options
    from omni.ovstage_physics.ui.standalone import Viewer

    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # ImGui leaves an imgui.ini wherever it runs
        ui.init("ovstage-physics", *SIZE)
        viewer = Viewer(open_stage(PROJECT / "data/examples/sagging_arm.usda"), Options("cpu", isolated=True), SIZE)
        asyncio.run(pose(viewer))
        assert testing.capture_screenshot(str(PROJECT / "data/preview.png"))
        viewer.controller.set_enabled(False)
        ui.shutdown()

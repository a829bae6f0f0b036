"""What the overlay adds to a frame, for one robot: overlay.py FILE PRIM. It needs what `view --screenshot` needs."""

import asyncio
import os
import sys
import tempfile
from contextlib import chdir
from statistics import mean
from time import perf_counter

from frames import FRAME, longest_frame, started_on

from omni.ovstage_physics import open_stage
from omni.ovstage_physics.model.drawing import Layer

TURNS, FRAMES = 9, 60


async def measure(stage, prim):
    from omni.ui import scene, testing

    from omni.ovstage_physics.ui.overlay import OVER_A_VIEWPORT, Overlay

    controller = started_on(stage, isolated=True)
    longest_frame(controller)
    controller.set_selection([prim])
    window = ui.Window("overlay", width=400, height=300)
    with window.frame, scene.SceneView().scene:
        overlay = Overlay(controller, OVER_A_VIEWPORT, set(Layer) - {Layer.VISUALS}, list)
    controller.play()
    timings = {"draw": [], "without": [], "with": []}
    for _ in range(TURNS):
        for turn in ("without", "with"):
            overlay.clear()
            started = perf_counter()
            while turn == "with" and not overlay.refresh(now=True):
                controller.frame(0)
            timings["draw"] += [perf_counter() - started] * (turn == "with")
            for _ in range(FRAMES):
                started = perf_counter()
                controller.frame(FRAME)
                if turn == "with":
                    overlay.refresh()
                timings[turn].append(perf_counter() - started)
                await testing.wait_frames(1)
    drawing = overlay.drawing
    controller.set_enabled(False)
    draw, without, added = (1e3 * mean(values) for values in timings.values())
    print("| bodies | pieces | a frame without, ms | added, ms | ratio | drawing it anew, ms |")
    print("| --- | --- | --- | --- | --- | --- |")
    counts = f"{len(drawing.bodies)} | {len(drawing.instances)}"
    print(f"| {counts} | {without:.2f} | {added - without:.2f} | {added / without:.2f} | {draw:.0f} |")


if __name__ == "__main__":
    os.environ["OMNIUI_HEADLESS"] = "1"
    import omni.ui as ui

    opened = open_stage(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        ui.init("overlay", 400, 300, max_fps=60)
        asyncio.run(measure(opened, sys.argv[2]))
        ui.shutdown()

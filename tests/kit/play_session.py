"""Run by test_kit.py: a user's whole session, beside Kit's own physics."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from isaac import NAME, SETTINGS, started
from pxr import UsdGeom

home, extensions, physics_extensions, robot, other = sys.argv[1:]
PLAY_SIMULATIONS = "/app/player/playSimulations"


def position(stage, path):
    return UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(0).ExtractTranslation()


def layers(stage):
    return {layer.identifier: layer.ExportToString() for layer in stage.GetUsedLayers()}


def resources():
    children = []
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError):  # a thread that has just ended
            children += (task / "children").read_text().split()
    return {
        "children": len(children),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "threads": threading.active_count(),
    }


with started(home, extensions, "--ext-folder", physics_extensions, "--enable", "omni.physics") as isaac:
    import omni.kit.actions.core
    import omni.kit.menu.utils as menus
    import omni.kit.widget.toolbar as toolbar
    import omni.kit.window.property
    import omni.timeline

    actions = omni.kit.actions.core.get_action_registry()
    isaac.settings.set(PLAY_SIMULATIONS, True)

    isaac.enable()
    isaac.usd.open_stage(robot)
    isaac.app.update()
    stage, (controller,) = isaac.usd.get_stage(), isaac.live("Controller")
    on_disk, before = Path(robot).read_bytes(), layers(stage)

    def play_for(seconds):
        end = controller.simulation.time + seconds
        isaac.until(lambda: controller.simulation.time >= end)

    actions.execute_action(NAME, "toggle")
    button = toolbar.get_instance().get_widget("ovstage_physics")
    assert isaac.settings.get(f"{SETTINGS}/enabled") and button.model.as_bool and menus.ticks["Simulate with ovphysx"]
    assert not isaac.settings.get(PLAY_SIMULATIONS)
    isaac.until(lambda: controller.state != "Loading")
    assert controller.state == "Stopped", controller.problem
    assert resources()["children"] == 1 and "ovphysx" not in sys.modules

    omni.timeline.get_timeline_interface("a preview").play()
    isaac.app.update()
    assert controller.state == "Stopped"
    isaac.timeline.play()
    play_for(2)
    assert position(stage, "/World/arm/fore")[1] > 0.6
    target = stage.GetAttributeAtPath("/World/arm/shoulder.drive:angular:physics:targetPosition")
    size = stage.GetAttributeAtPath("/CrateShape/box.size")
    target.Set(-90), size.Set(0.1)
    play_for(2.5)
    assert position(stage, "/World/arm/fore")[1] < -0.6
    assert abs(position(stage, "/World/crates/bottom")[2] - 0.05) < 0.01

    isaac.timeline.pause()
    isaac.draw()
    isaac.until(lambda: not controller.activity)
    held = position(stage, "/World/arm/fore"), controller.simulation.time
    isaac.draw(0.3)
    assert held == (position(stage, "/World/arm/fore"), controller.simulation.time)
    target.Set(90), size.Set(0.2)
    isaac.timeline.stop()
    isaac.app.update()
    assert layers(stage) == before

    isaac.timeline.play()
    play_for(0.3)
    isaac.settings.set(f"{SETTINGS}/enabled", False)
    isaac.until(lambda: not controller.enabled)
    assert not button.model.as_bool and not menus.ticks["Simulate with ovphysx"]
    assert layers(stage) == before and Path(robot).read_bytes() == on_disk
    isaac.until(lambda: resources()["children"] == 0)
    assert isaac.settings.get(PLAY_SIMULATIONS)

    actions.execute_action(NAME, "toggle")
    isaac.usd.open_stage(other)  # while the first is still loading
    isaac.timeline.play()
    isaac.until(lambda: controller.state != "Loading")
    play_for(0.2)
    isaac.until(lambda: not controller.activity)
    assert "/World/arm/fore" not in controller.simulation.bodies() and controller.simulation.bodies()
    assert layers(stage) == before

    from omni.ovstage_physics.kit import self_test

    isaac.timeline.stop()
    isaac.app.update()
    assert self_test.run()
    controller = button = self_test = None
    usage = []
    for cycle in range(6):
        isaac.enable(False)
        isaac.until(lambda: resources()["children"] == 0)
        assert isaac.settings.get(PLAY_SIMULATIONS) and not isaac.usd.get_stage().GetSessionLayer().subLayerPaths
        assert not (actions or menus.items or toolbar.get_instance() or omni.kit.window.property.get_window())
        isaac.draw(0.3)
        usage.append(resources())
        assert [name for name in ("Controller", "Simulation", "Panel", "Toggle") if isaac.live(name)] == [], cycle
        isaac.enable()  # the setting is still on
        if cycle % 3 == 0:
            isaac.app.update()
            isaac.timeline.play()
            isaac.until(lambda: isaac.usd.get_stage().GetSessionLayer().subLayerPaths)
        else:
            isaac.app.update()
    assert usage[-1] == usage[1], usage
    isaac.enable(False)
    print("the session ended well", flush=True)

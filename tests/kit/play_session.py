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
    import omni.physics.core
    import omni.timeline

    actions, calls = omni.kit.actions.core.get_action_registry(), []
    physics, built_in = omni.physics.core.get_physics_interface(), omni.physics.core.Simulation()
    built_in.stage_update_fns.on_detach = lambda: calls.append("detach")
    built_in.stage_update_fns.on_attach = lambda stage_id: calls.append(f"attach {stage_id}")
    physx = physics.register_simulation(built_in, "PhysX")
    isaac.settings.set(PLAY_SIMULATIONS, True)

    isaac.enable()
    isaac.usd.open_stage(robot)
    stage, (controller,) = isaac.usd.get_stage(), isaac.live("Controller")
    on_disk, before = Path(robot).read_bytes(), layers(stage)

    def play_for(seconds):
        end = controller.simulation.time + seconds
        isaac.until(lambda: controller.simulation.time >= end)

    actions.execute_action(NAME, "toggle")
    button = toolbar.get_instance().get_widget("ovstage_physics")
    assert isaac.settings.get(f"{SETTINGS}/enabled") and button.model.as_bool and menus.ticks["Simulate with ovphysx"]
    assert calls == ["detach"] and not physics.is_simulation_active(physx) and not isaac.settings.get(PLAY_SIMULATIONS)
    isaac.until(lambda: controller.state != "Loading")
    assert controller.state == "Stopped", controller.problem
    assert resources()["children"] == 1 and "ovphysx" not in sys.modules

    omni.timeline.get_timeline_interface("a preview").play()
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
    held = position(stage, "/World/arm/fore"), controller.simulation.time
    isaac.draw()
    assert held == (position(stage, "/World/arm/fore"), controller.simulation.time)
    target.Set(90), size.Set(0.2)
    isaac.timeline.stop()
    assert layers(stage) == before

    isaac.timeline.play()
    play_for(0.3)
    isaac.settings.set(f"{SETTINGS}/enabled", False)
    assert not button.model.as_bool and not menus.ticks["Simulate with ovphysx"]
    assert layers(stage) == before and Path(robot).read_bytes() == on_disk
    assert calls == ["detach", "attach 1"] and physics.is_simulation_active(physx)
    assert resources()["children"] == 0 and isaac.settings.get(PLAY_SIMULATIONS)

    physics.deactivate_simulation(physx)  # the user has chosen another engine, and its hooks fail
    chosen = omni.physics.core.Simulation()
    chosen.stage_update_fns.on_detach = lambda: 1 / 0
    newton = physics.register_simulation(chosen, "Newton")
    for is_on in (True, False):
        isaac.settings.set(f"{SETTINGS}/enabled", is_on)
        assert physics.is_simulation_active(newton) != is_on and not physics.is_simulation_active(physx)
    physics.unregister_simulation(newton)
    physics.activate_simulation(physx)

    actions.execute_action(NAME, "toggle")
    isaac.usd.open_stage(other)  # while the first is still loading
    isaac.until(lambda: controller.state != "Loading")
    play_for(0.2)
    assert "/World/arm/fore" not in controller.simulation.bodies() and controller.simulation.bodies()
    assert layers(stage) == before

    from omni.ovstage_physics.kit import self_test

    assert self_test.run()
    controller = button = self_test = None
    usage = []
    for cycle in range(20):
        isaac.enable(False)
        isaac.until(lambda: resources()["children"] == 0)
        assert physics.is_simulation_active(physx) and not isaac.usd.get_stage().GetSessionLayer().subLayerPaths
        assert not (actions or menus.items or toolbar.get_instance() or omni.kit.window.property.get_window())
        isaac.draw(0.3)
        usage.append(resources())
        assert [name for name in ("Controller", "Simulation", "Panel", "Toggle") if isaac.live(name)] == [], cycle
        isaac.enable()  # the setting is still on
        if cycle % 5 == 0:
            isaac.until(lambda: isaac.usd.get_stage().GetSessionLayer().subLayerPaths)
        else:
            isaac.app.update()
    assert usage[-1] == usage[1], usage
    isaac.enable(False)
    physics.unregister_simulation(physx)
    print("the session ended well", flush=True)

"""Run by test_kit.py: real clicks and typing in the panel, with the engine inside Kit and then in a worker.

The timeline is that of Isaac Sim 5.
"""

import json
import math
import os
import signal
import sys

from isaac import NAME, SETTINGS, find, started, texts, ui

home, extensions, faulty = sys.argv[1:]
JOINT = "/World/arm/elbow"

with started(home, extensions) as isaac:
    import omni.kit.clipboard
    import omni.kit.commands
    import omni.kit.viewport.utility
    import omni.kit.widget.toolbar as toolbar
    import omni.kit.window.property
    import omni.timeline

    omni.timeline.as_in_isaac_sim_5()
    isaac.enable()
    isaac.usd.open_stage(faulty)
    stage, (controls,), (controller,) = isaac.usd.get_stage(), isaac.live("Controls"), isaac.live("Controller")
    window, panel = controls.window, controls.panel.root
    window.position_x, window.position_y, window.width, window.height = 120, 0, 560, 1000
    isaac.draw()

    def loaded():
        isaac.until(lambda: controller.state != "Loading")
        isaac.sees(panel, f"ovphysx: {controller.state}")

    button = toolbar.get_instance().get_widget("ovstage_physics")
    isaac.click(button)
    isaac.until(lambda: controller.enabled)
    loaded()
    assert window.visible and "ovphysx: Stopped" in texts(panel) and "ovphysx" in sys.modules, texts(panel)
    isaac.click(find(panel, "toggle"))
    isaac.sees(panel, "ovphysx: Off")
    assert not button.model.as_bool
    isaac.click(find(panel, "toggle"))
    loaded()
    isaac.sees(panel, "Select a prim to see")

    isaac.click(find(panel, "finding joint-limit-one-sided"))
    assert isaac.usd.get_selected_prim_paths() == [JOINT]
    isaac.sees(panel, "physics:axis")
    isaac.click(find(panel, "copy"))
    assert json.loads(omni.kit.clipboard.paste())["path"] == JOINT

    viewport = omni.kit.viewport.utility.get_active_viewport_window()
    assert not viewport.viewport_api.scene_views
    isaac.click(find(window.frame, "overlay"))
    (overlay,), (_,) = isaac.live("Overlay"), viewport.viewport_api.scene_views
    isaac.until(lambda: overlay.drawing)
    assert set(overlay.drawing.bodies) == {"/World/arm/base", "/World/arm/upper", "/World/arm/fore"}
    assert {overlay.drawing.instances[index].prim for index in overlay.highlighted} == {JOINT}
    isaac.timeline.play()
    isaac.until(lambda: controller.simulation.time > 1)
    isaac.timeline.pause()
    isaac.draw()
    isaac.until(lambda: not controller.activity and overlay.refresh(now=True))
    drawn = overlay.renderer.bodies["/World/arm/fore"].transform
    fore = controller.simulation.bodies()["/World/arm/fore"]["position"]
    assert fore[1] > 0.3 and math.dist([drawn[index] for index in (12, 13, 14)], fore) < 1e-4
    isaac.timeline.stop()
    overlay = None
    isaac.click(find(window.frame, "overlay"))
    assert not viewport.viewport_api.scene_views and not isaac.live("Overlay")
    assert not ui.Inspector.get_children(viewport.frames[NAME])
    isaac.settings.set(f"{SETTINGS}/overlay", True)  # it stays on through all that follows
    isaac.draw()
    assert find(window.frame, "overlay").model.as_bool and viewport.viewport_api.scene_views

    isaac.click(find(panel, "only surprises"))
    isaac.sees(panel, "physics:axis", is_there=False)
    assert "physics:upperLimit" in texts(panel)
    isaac.click(find(panel, "only surprises"))
    isaac.sees(panel, "physics:axis")
    isaac.click(find(panel, "search"))
    isaac.type("stiff")
    isaac.sees(panel, "physics:axis", is_there=False)
    assert "drive:angular:physics:stiffness" in texts(panel)
    find(panel, "search").model.set_value("")

    properties = omni.kit.window.property.get_window()
    for payload in ([JOINT], ["/World"], []):
        properties.notify("prim", payload)
    assert isaac.live("Panel") == [controls.panel]
    properties.notify("prim", [JOINT])
    isaac.draw()
    isaac.sees(properties.window.frame, "one-sided")
    stage.GetAttributeAtPath(f"{JOINT}.physics:upperLimit").Set(120)
    for root in (panel, properties.window.frame):
        isaac.sees(root, "one-sided", is_there=False)
    isaac.sees(panel, "articulation rebuilt")

    isaac.usd.set_selected_prim_paths(["/World/crates/top"], True)
    isaac.until(lambda: controls.panel.prim.title == "/World/crates/top")
    isaac.draw()
    before = stage.GetRootLayer().ExportToString()
    (fixable,) = [finding for finding in controls.panel.prim.findings if finding.repair]
    stage.GetRootLayer().SetPermissionToEdit(False)
    find(panel, f"apply {fixable.id}").call_clicked_fn()
    stage.GetRootLayer().SetPermissionToEdit(True)
    isaac.sees(panel, "cannot be edited")
    assert not omni.kit.commands.history
    isaac.click(find(panel, f"apply {fixable.id}"))
    assert "PhysicsMassAPI" in stage.GetPrimAtPath("/World/crates/top").GetAppliedSchemas()
    (step,) = omni.kit.commands.history
    step.undo()
    assert stage.GetRootLayer().ExportToString() == before

    isaac.settings.set(f"{SETTINGS}/patience", "long")
    isaac.settings.set(f"{SETTINGS}/isolation", "always")
    assert controller.options.isolated and controller.options.patience == 10
    loaded()
    isaac.timeline.play()
    isaac.until(lambda: stage.GetSessionLayer().subLayerPaths)
    os.kill(controller.simulation._pipeline.engine.process.pid, signal.SIGKILL)
    isaac.sees(panel, "crashed")
    assert "ovphysx: Failed" in texts(panel)
    assert not stage.GetSessionLayer().subLayerPaths and stage.GetRootLayer().ExportToString() == before
    isaac.click(find(panel, "restart"))
    loaded()
    assert "ovphysx: Playing" in texts(panel)
    os.kill(controller.simulation._pipeline.engine.process.pid, signal.SIGSTOP)
    isaac.until(lambda: find(panel, "activity").text)
    isaac.draw()
    isaac.click(find(panel, "cancel"))
    isaac.sees(panel, "ovphysx: Cancelled")
    assert not stage.GetSessionLayer().subLayerPaths
    isaac.click(find(panel, "restart"))
    loaded()
    isaac.timeline.pause()
    isaac.app.update()
    assert controller.state == "Paused"
    isaac.timeline.stop()
    isaac.app.update()
    assert controller.state == "Stopped"
    assert viewport.viewport_api.scene_views
    isaac.enable(False)
    assert not viewport.viewport_api.scene_views
    print("every click did its job", flush=True)

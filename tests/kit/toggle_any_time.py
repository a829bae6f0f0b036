"""Run by test_kit.py: the toggle at every moment beside Kit's own engine, a looping timeline, cooking and the log."""

import sys

import numpy as np
from isaac import SETTINGS, find, started, texts
from pxr import Sdf, UsdGeom, UsdPhysics

home, extensions, physics_extensions, example = sys.argv[1:]
BESIDE_PHYSX = ("--ext-folder", physics_extensions, "--enable", "omni.physx.stageupdate-1.0.0")

with started(home, extensions, *BESIDE_PHYSX) as isaac:
    import omni.physics.core
    from built_in import BuiltIn

    isaac.settings.set("/app/player/playSimulations", True)
    isaac.enable()
    isaac.usd.open_stage(example)
    stage, (controls,), (controller,) = isaac.usd.get_stage(), isaac.live("Controls"), isaac.live("Controller")
    built_in, timeline = BuiltIn("/World/crates/top.xformOp:translate"), isaac.timeline
    physics, panel = omni.physics.core.get_physics_interface(), controls.panel.root

    def layers():
        return {layer.identifier: layer.ExportToString() for layer in stage.GetUsedLayers()}

    def turn(on):
        isaac.settings.set(f"{SETTINGS}/enabled", on)
        isaac.until(lambda: controller.enabled == on)
        assert timeline.is_stopped() and layers() == before
        assert physics.is_simulation_active(built_in.id)  # or Isaac Sim 6 hides PhysX's properties

    before = layers()
    for moment in (timeline.play, timeline.pause):
        timeline.play()
        isaac.until(lambda: layers() != before)  # Kit's own engine has moved the crate, in the user's layer
        moment()
        isaac.app.update()
        turn(True)
        steps = built_in.steps
        timeline.play()  # while ours is loading
        isaac.settings.set("/app/player/playSimulations", True)  # as SimulationContext.render does
        isaac.until(lambda: stage.GetSessionLayer().subLayerPaths)
        moment()
        isaac.app.update()
        turn(False)
        assert built_in.steps == steps
    turn(True)
    timeline.play()
    isaac.app.update()
    assert controller.state == "Loading"
    turn(False)

    turn(True)
    sledge = UsdGeom.Cube.Define(stage, "/sledge")
    UsdPhysics.RigidBodyAPI.Apply(sledge.GetPrim()).CreateKinematicEnabledAttr(True)
    place = sledge.AddTranslateOp()
    place.Set((0, 50, 0), 0)
    place.Set((10, 50, 0), 10 * stage.GetTimeCodesPerSecond())
    timeline.set_end_time(0.7)
    timeline.play()
    isaac.until(lambda: controller.simulation and controller.simulation.time > 1.6 and not controller.activity)
    timeline.pause()
    for now in (0.6, 0.1):
        timeline.set_current_time(now)
        isaac.draw(0.2)
        isaac.until(lambda: not controller.activity)
        assert abs(controller.simulation.bodies()["/sledge"]["position"][0] - now) < 1e-4

    # A ring is concave, so it has to be decomposed. The watchdog's patience is far less than that takes.
    isaac.settings.set(f"{SETTINGS}/patience", 1.0)
    timeline.play()
    isaac.until(lambda: controller.state == "Playing")
    around, across = np.meshgrid(*[np.linspace(0, 2 * np.pi, 12, endpoint=False)] * 2, indexing="ij")
    corners = ((0, 0), (1, 0), (1, 1), (0, 1))
    faces = [(i + a) % 12 * 12 + (j + b) % 12 for i in range(12) for j in range(12) for a, b in corners]
    for index in range(8):
        reach = 0.5 + (0.1 + index / 100) * np.cos(across)
        ring = UsdGeom.Mesh.Define(stage, f"/ring{index}")
        ring.CreatePointsAttr(
            np.dstack([reach * np.cos(around), reach * np.sin(around), 0.1 * np.sin(across)]).reshape(-1, 3)
        )
        ring.CreateFaceVertexCountsAttr([4] * 144), ring.CreateFaceVertexIndicesAttr(faces)
        ring.AddTranslateOp().Set((5 + 2 * index, 0, 1))
        for api in (UsdPhysics.RigidBodyAPI, UsdPhysics.CollisionAPI):
            api.Apply(ring.GetPrim())
        UsdPhysics.MeshCollisionAPI.Apply(ring.GetPrim()).CreateApproximationAttr("convexDecomposition")
    UsdPhysics.Joint.Define(stage, "/apart").CreateBody1Rel().AddTarget(Sdf.Path("/World/crates/top"))
    isaac.until(lambda: " and 8 more: " in find(panel, "activity").text)
    isaac.until(lambda: not controller.activity)
    assert controller.state == "Playing", controller.problem
    assert all(controller.simulation.inspect(f"/ring{index}").engine["shape_count"] > 1 for index in range(8))
    isaac.sees(panel, "disjointed")
    assert any("disjointed" in text and "/apart" in text for text in texts(panel)), texts(panel)

    isaac.enable(False)
    assert timeline.is_stopped()
    physics.unregister_simulation(built_in.id)
    print("the stage was safe throughout", flush=True)

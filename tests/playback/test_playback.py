"""Poses on a host's stage, and the states of the controller. No UI is needed."""

import shutil
import subprocess
import sys

import pytest
import stage_editor
import stages
from playing import assert_shown, layers, pages, run, settle, world
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics
from stages import FLOOR, SOLID, placed

from omni.ovstage_physics.playback import job
from omni.ovstage_physics.playback.controller import Controller, Options, State
from omni.ovstage_physics.ui import view_model
from omni.ovstage_physics.workers import install

pytestmark = pytest.mark.engine

SPIN = "vector3f physics:angularVelocity = (50, 90, 20)\n"
AWKWARD = f"""{FLOOR}
def Xform "turned" {{
    {placed((1, 2, 9), (2, 2, 2), (10, 20, 30))}
    def Cube "outer" ({SOLID}) {{
        {placed((0, 0, 0), (0.5, 0.5, 0.5))}{SPIN}
        def Cube "nested" ({SOLID}) {{ {placed((9, 0, 1), (-0.5, 0.3, 0.4))}{SPIN} }}
    }}
}}
def Xform "stretched" {{
    {placed((-9, 0, 9), (1, 2, 3))}
    def Cube "inside" ({SOLID}) {{ {SPIN} }}
}}
def Cube "matrix" ({SOLID}) {{
    {SPIN}matrix4d xformOp:transform = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 20, 9, 1))
    uniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:transform"]
}}
def Cube "quaternion" ({SOLID}) {{
    {SPIN}float3 xformOp:translate = (0, -20, 9)
    quatf xformOp:orient = (1, 0, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]
}}
def Cube "still" ({SOLID}) {{ {placed((30, 0, 9))} bool physics:kinematicEnabled = true
}}
"""


def test_poses_are_right_under_any_parent_and_never_come_back_as_edits(playing):
    stage = stages.in_memory(AWKWARD)
    sizes = {
        prim.GetPath(): Gf.Transform(world(stage, prim.GetPath())).GetScale()
        for prim in stage.Traverse()
        if prim.IsA(UsdGeom.Cube)
    }
    before = layers(stage)
    controller = playing(stage, 30)
    assert_shown(controller)
    for path, size in sizes.items():
        assert list(Gf.Transform(world(stage, path)).GetScale()) == pytest.approx(list(size), abs=1e-4)
    assert (controller.simulation.ordinal, list(controller.simulation.recent_edits)) == (1, [])
    assert stage.GetRootLayer().ExportToString() == before[stage.GetRootLayer().identifier]
    assert not controller.playback._poses.layer.GetPrimAtPath("/still")
    controller.stop()
    assert layers(stage) == before


def test_a_dragged_body_moves_and_a_moved_parent_keeps_the_picture_true(playing):
    controller = playing(stage := stages.in_memory(AWKWARD), 20)
    stage.GetAttributeAtPath("/quaternion.xformOp:translate").Set((5, -20, 30))
    stage.GetAttributeAtPath("/turned.xformOp:translate").Set((4, 2, 9))
    stage.RemovePrim("/matrix")
    run(controller, 1)
    assert list(world(stage, "/quaternion").ExtractTranslation()) == pytest.approx([5, -20, 30], abs=0.1)
    assert not stage.GetPrimAtPath("/matrix")
    assert_shown(controller)


def test_the_instances_of_a_point_instancer_are_shown(playing):
    controller = playing(stage := stage_editor.build(stage_editor.point_instancer).stage, 40)
    landed, falling = stage.GetAttributeAtPath("/swarm.positions").Get()
    assert (landed[2], falling[2]) == pytest.approx((0.2, 27.8), abs=0.05), controller.problem


def test_muting_and_unloading_on_the_host_reach_the_simulation(playing):
    stage = stage_editor.build(stage_editor.variants).stage
    (extra := Sdf.Layer.CreateAnonymous(".usda")).ImportFromString(f'#usda 1.0\ndef Cube "extra" ({SOLID}) {{}}')
    stage.GetRootLayer().subLayerPaths.append(extra.identifier)
    controller = playing(stage, 2)
    assert set(controller.simulation.bodies()) == {"/toy", "/hold/bag", "/extra"}
    stage.MuteLayer(extra.identifier)
    stage.Unload("/hold")
    run(controller, 1)
    assert set(controller.simulation.bodies()) == {"/toy"}


def test_a_worker_shows_the_same_poses_with_live_edits(playing):
    shown = []
    for isolated in (False, True):
        editor = stage_editor.build(stage_editor.props, stage_editor.articulations)
        controller = playing(editor.stage, 10, isolated=isolated)
        editor.set("/arm/shoulder", drive__targetPosition=20)
        editor.set("/box", size=0.3)
        run(controller, 20)
        shown.append(controller.playback._poses.layer.ExportToString())
    assert shown[0] == shown[1] and "xformOp:translate" in shown[0]


def test_loading_is_spread_over_frames_and_survives_edits_meanwhile(monkeypatch):
    monkeypatch.setattr(job, "_SECONDS_PER_FRAME", 1e-4)
    editor = stage_editor.build(stage_editor.props)
    controller = Controller(Options("cpu"))
    controller.set_stage(editor.stage)
    controller.set_enabled(True)
    for _ in range(8):
        controller.frame(0)
    assert controller.state is State.LOADING
    editor.remove("/stack")
    editor.set("/free", mass=9)
    settle(controller)
    run(controller, 1)
    assert "/stack" not in controller.simulation.rows and controller.simulation.columns("/free")["physics:mass"] == 9
    controller.set_enabled(False)


def test_the_panel_goes_by_the_settings_beside_the_stage_and_says_so(playing, tmp_path):
    for example in (stages.EXAMPLE, stages.FAULTY):
        shutil.copy(example, tmp_path)
    controller = playing(Usd.Stage.Open(str(tmp_path / stages.FAULTY.name)))
    controller.set_selection(["/World/arm/elbow"])

    def shown(settings):
        (tmp_path / "ovstage-physics.toml").write_text(settings)
        prim, stage = pages(controller)
        return [one.id for one in (*prim.findings, *stage.findings)].count("joint-limit-one-sided"), stage.notice

    assert shown("") == (2, "")
    assert shown('ignore = ["joint-limit-one-sided"]') == (0, "The project's settings leave out 1 finding.")
    count, notice = shown("ignor = []")
    assert count == 2 and "Did you mean ignore?" in notice


def test_the_page_makes_sense_for_any_selection(playing):
    editor = stage_editor.build(stage_editor.props)
    editor.add("/lamp", "SphereLight")
    editor.set("/rock", points=stage_editor.CORNERS * 100)
    controller = playing(editor.stage)

    def page(*paths):
        controller.set_selection(paths)
        return pages(controller)[0]

    assert "Select a prim" in page().notice
    assert "never sees this prim" in page("/lamp").notice
    assert "not on the stage" in page("/gone").notice
    many = page("/rock", "/box", "/cup")
    assert (many.subtitle, many.others) == ("Mesh, the first of 3 selected", ("/box", "/cup"))
    (points,) = [line for line in many.groups["Mesh"] if line.name == "points"]
    assert "2,400 values" in points.value


def test_the_view_model_needs_no_ui_and_no_terminal_packages():
    script = "import sys, omni.ovstage_physics.ui.view_model, omni.ovstage_physics.usd.fixes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"omni.ui", "rich", "typer", "jinja2", "ovphysx", "ovstage", "warp"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", ["anymal_c", "leap_hand"])
def test_a_real_robot_loads_plays_takes_edits_and_is_inspected(playing, name):
    plays_takes_edits_and_is_inspected(playing, stages.shared_asset(name))


def test_a_robot_that_ships_with_ovphysx_loads_plays_takes_edits_and_is_inspected(playing):
    plays_takes_edits_and_is_inspected(playing, stages.OVPHYSX / "samples/data/CartPole.usda")


def plays_takes_edits_and_is_inspected(playing, file):
    """As in Isaac Sim: referenced into a stage of the host's, with the engine in a worker."""
    stage = stages.in_memory("")
    stage.GetRootLayer().subLayerPaths.append(str(file))
    controller = playing(stage, 20, isolated=True)
    assert_shown(controller)
    link = list(controller.simulation.bodies())[-1]
    UsdPhysics.MassAPI.Apply(stage.GetPrimAtPath(link)).CreateMassAttr(1.25)
    UsdPhysics.CollisionGroup.Define(stage, "/group").GetCollidersCollectionAPI().IncludePath(link)
    run(controller, 1)
    stage_editor.Editor(stage).add("/crate", "Cube", stage_editor.BODY, stage_editor.COLLIDER, at=(9, 9, 9))
    run(controller, 5)
    assert_shown(controller)
    controller.set_selection([link])
    prim, whole = pages(controller)
    assert ("mass", "1.25") in prim.values["Engine"] and {link, "/crate"} <= {line.path for line in whole.edits}
    assert all(line.took_effect for line in whole.edits) and controller.state is State.PLAYING


def test_a_python_without_the_engine_is_offered_an_install(playing, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    controller = playing(
        stage_editor.build(stage_editor.props).stage, isolated=True, host_python=str(tmp_path / "bin/python")
    )
    assert controller.state is State.NEEDS_PACKAGES and install.SIZE in view_model.header(controller).notice
    controller.set_options(Options("cpu", python=str(tmp_path / "nothing")))
    settle(controller)
    assert controller.state is State.FAILED and "Name another interpreter" in controller.problem
    controller.set_options(Options("cpu", python=sys.executable))
    settle(controller)
    assert controller.state is State.PLAYING

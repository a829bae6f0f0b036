"""Typing and dragging, aimed as Kit aims them, at bodies whose poses are being shown."""

import numpy as np
import pytest
import stage_editor
import stages
from kit_edits import drag, type_in
from playing import assert_shown, layers, pages, run, world
from pxr import Gf, Sdf, Usd
from stages import FLOOR, SOLID, placed

pytestmark = pytest.mark.engine

VALUES = {
    "translate": "double3 xformOp:translate = (1, 2, 30)",
    "translate:pivot": "float3 xformOp:translate:pivot = (0.3, 0.1, 0)",
    "orient": "quatf xformOp:orient = (0.5, 0.5, 0.5, 0.5)",
    "rotateZ": "float xformOp:rotateZ = 30",
    "scale": "double3 xformOp:scale = (1, 2, 3)",
    "rotateX:unitsResolve": "double xformOp:rotateX:unitsResolve = 90",
    "scale:unitsResolve": "double3 xformOp:scale:unitsResolve = (0.01, 0.01, 0.01)",
    "transform": "matrix4d xformOp:transform = ((0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 1, 0), (1, 2, 30, 1))",
}
EULERS = [f"rotate{axes}" for axes in ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")]
VALUES |= {name: f"float3 xformOp:{name} = (10, 20, 30)" for name in EULERS}
UNITS = "rotateX:unitsResolve scale:unitsResolve"
ORDERS = [
    f"translate orient scale {UNITS}",
    *(f"translate {euler} scale" for euler in EULERS),
    "translate translate:pivot rotateXYZ scale !invert!translate:pivot",
    f"transform {UNITS}",
    f"translate {UNITS}",
    "translate rotateZ",
    "scale",
    "",
]


def spinning(order):
    ops = [op.replace("!invert!", "!invert!xformOp:") if "!" in op else f"xformOp:{op}" for op in order.split()]
    values = "\n".join(VALUES[op] for op in order.split() if op in VALUES)
    return stages.in_memory(f"""
    def Cube "it" ({SOLID}) {{
        vector3f physics:angularVelocity = (50, 90, 20)
        {values}
        uniform token[] xformOpOrder = {ops}
    }}""")


def position(controller, path="/it"):
    return controller.simulation.bodies()[path]["position"]


def size(stage):
    return np.linalg.norm(np.array(world(stage, "/it"))[:3, :3], axis=1)


def order_of(stage):
    return list(stage.GetAttributeAtPath("/it.xformOpOrder").Get())


@pytest.mark.parametrize("order", ORDERS)
def test_a_drag_reaches_the_engine_and_keeps_the_body_s_other_ops(playing, order):
    stage = spinning(order)
    authored, authored_size = order_of(stage), size(stage)
    controller = playing(stage, 20)
    assert_shown(controller)
    drag(stage, "/it", (7, 8, 90))
    controller.pause()
    run(controller, 1)
    assert position(controller) == pytest.approx((7, 8, 90), abs=1.5 if "pivot" in order else 1e-4)
    assert_shown(controller)
    dragged = np.array(world(stage, "/it"))
    controller.stop()
    assert [op for op in order_of(stage) if op in authored] == authored
    assert np.array(world(stage, "/it")) == pytest.approx(dragged, abs=1e-4)
    assert size(stage) == pytest.approx(authored_size, rel=1e-4)


def test_a_drag_that_leaves_the_order_alone_does_not_apply_the_units_twice(playing):
    controller = playing(stage := spinning(ORDERS[0]), 20)
    drag(stage, "/it", (7, 8, 90), writes_order=False)
    dragged = np.array(world(stage, "/it"))[:3]
    controller.stop()
    assert np.array(world(stage, "/it"))[:3] == pytest.approx(dragged, abs=1e-6)


@pytest.mark.parametrize("order", [ORDERS[0], "scale"])
@pytest.mark.parametrize("is_paused", [False, True])
def test_a_typed_position_reaches_the_engine_each_time_and_no_layer(playing, order, is_paused):
    before = layers(stage := spinning(order))
    controller = playing(stage)
    start = position(controller)
    for _ in range(2):
        controller.play()
        run(controller, 20)
        turn = controller.simulation.bodies()["/it"]["orientation"]
        if is_paused:
            controller.pause()
        type_in(stage, "/it.xformOp:translate", (5, 6, 70))
        run(controller, 1)
        assert position(controller) == pytest.approx((5, 6, 70), abs=1e-4 if is_paused else 0.2)
        assert abs(np.dot(controller.simulation.bodies()["/it"]["orientation"], turn)) > 0.999
        assert_shown(controller)
    assert [(line.path, line.took_effect) for line in pages(controller)[1].edits] == [("/it", True)]
    controller.stop()
    run(controller, 1)
    assert layers(stage) == before and position(controller) == start


def test_a_typed_scale_goes_to_the_user_s_layer_and_is_shown(playing):
    controller = playing(stage := spinning("translate orient scale"), 10)
    type_in(stage, "/it.xformOp:scale", (4, 4, 5))
    run(controller, 2)
    assert size(stage) == pytest.approx((4, 4, 5), rel=1e-4)
    assert tuple(stage.GetRootLayer().GetAttributeAtPath("/it.xformOp:scale").default) == (4, 4, 5)
    assert_shown(controller)


def test_a_body_under_a_stretched_parent_can_be_dragged(playing):
    body = f'def Cube "it" ({SOLID}) {{ {placed((0, 0, 1))} vector3f physics:angularVelocity = (50, 90, 20)\n}}'
    controller = playing(stage := stages.in_memory(f'def Xform "up" {{ {placed((0, 0, 9), (1, 2, 3))} {body}\n}}'), 10)
    controller.pause()
    drag(stage, "/up/it", (1, 1, 1))
    run(controller, 1)
    assert position(controller, "/up/it") == pytest.approx((1, 2, 12), abs=1e-4)


def test_what_cannot_be_typed_is_reported_and_the_picture_stays_true(playing):
    stage = stage_editor.build(stage_editor.articulations, stage_editor.point_instancer, stage_editor.props).stage
    controller = playing(stage, 20)
    controller.pause()
    instances = list(stage.GetAttributeAtPath("/swarm.positions").Get())
    type_in(stage, "/arm/fore.xformOp:translate", (5, 6, 7))
    type_in(stage, "/free.xformOp:translate", (np.nan, 6, 7))
    type_in(stage, "/swarm.positions", [(0, 0, 0), (1, 1, 1)])
    run(controller, 1)
    edits = {line.path: line.how for line in pages(controller)[1].edits}
    assert "follow from its joints" in edits["/arm/fore"] and "finite" in edits["/free"] and "Stop" in edits["/swarm"]
    assert_shown(controller)
    assert list(stage.GetAttributeAtPath("/swarm.positions").Get()) == instances


def test_a_typed_position_takes_a_floating_robot_along(playing):
    e = stage_editor.build(stage_editor.articulations)
    e.remove("/arm/anchor")
    controller = playing(e.stage, 5)
    controller.pause()
    reach = np.subtract(position(controller, "/arm/fore"), position(controller, "/arm/base"))
    type_in(e.stage, "/arm/base.xformOp:translate", (0, 0, 50))
    run(controller, 1)
    assert position(controller, "/arm/base")[2] >= 50
    assert position(controller, "/arm/fore") == pytest.approx(position(controller, "/arm/base") + reach, abs=1e-3)
    assert_shown(controller)


def test_a_command_that_edits_every_layer_does_no_harm(playing):
    """As Kit's DeletePrims and MovePrim do."""
    stage = stages.in_memory(
        "\n".join(f'def Cube "{name}" ({SOLID}) {{ {placed((ord(name) * 9, 0, 0))} }}' for name in "ab")
    )
    controller = playing(stage, 5)
    kept = Sdf.Layer.CreateAnonymous()
    Sdf.CopySpec(stage.GetRootLayer(), "/a", kept, "/a")
    with Sdf.ChangeBlock():
        for layer in stage.GetLayerStack():
            if "a" in layer.rootPrims:
                del layer.rootPrims["a"]
    Sdf.CopySpec(kept, "/a", stage.GetRootLayer(), "/a")  # and undo, within one frame
    run(controller, 5)
    assert_shown(controller)


def hidden_poses(controller):
    return [finding for finding in pages(controller)[1].findings if finding.id == "pose-not-shown"]


def test_a_pose_that_the_session_layer_hides_has_a_finding_for_as_long_as_it_does(playing):
    controller = playing(stage := stages.in_memory(FLOOR + f'def Cube "it" ({SOLID}) {{ {placed((0, 0, 9))} }}'), 5)
    assert hidden_poses(controller) == []
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        stage.GetAttributeAtPath("/it.xformOp:translate").Set(Gf.Vec3d(0, 0, 6))
    run(controller, 20)
    (finding,) = hidden_poses(controller)
    assert (finding.prim, finding.column) == ("/it", "xformOp:translate") and position(controller)[2] < 5.5
    stage.GetSessionLayer().rootPrims.clear()
    run(controller, 2)
    assert hidden_poses(controller) == []
    assert_shown(controller)


def test_in_a_crowd_each_body_s_own_ops_are_current_and_it_can_be_dragged(playing):
    cubes = (
        f'def Cube "b{index}" ({SOLID}) {{ {placed((3 * index, 0, 9), degrees=(0, 0, 30))} }}' for index in range(70)
    )
    controller = playing(stage := stages.in_memory("\n".join(cubes)), 5)

    assert stage.GetAttributeAtPath("/b1.xformOp:translate").Get() == pytest.approx(position(controller, "/b1"))
    controller.pause()
    assert_shown(controller)
    drag(stage, "/b1", Gf.Vec3d(5, 6, 70))
    type_in(stage, "/b2.xformOp:translate", (5, 16, 70))  # as a script would, with no selection
    run(controller, 2)
    assert [*position(controller, "/b1"), *position(controller, "/b2")] == pytest.approx(
        (5, 6, 70, 5, 16, 70), abs=1e-4
    )
    assert_shown(controller)
    controller.stop()
    assert "xformOp:transform" not in stage.GetRootLayer().ExportToString()

"""Edits to whole robots: moves, lost links, renames and respawns."""

import math

import numpy as np
import pytest
import robot_edits
import stage_editor
import stages
from pxr import Gf, Sdf, UsdPhysics
from robot_edits import CELL, CHAOS, GENERATED, REAL, ROBOT, STEPS, TOLERANCE, WORLD, gap, in_a_cell, motion, transform
from stage_editor import BODY, COLLIDER, ROOT

from omni.ovstage_physics import EditWarning, Route

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]

MOVES = {
    "moved": robot_edits.shift(2, 1, 0),
    "turned": robot_edits.turn(100),
    "scaled": Gf.Matrix4d().SetScale(1.5),
}
ROBOTS = ["bolted arm", "floating arm", "arm on plain joints", "shadow_hand", "anymal_c"]


@pytest.mark.parametrize("seed", range(2 * len(REAL + GENERATED)))
def test_random_edits_agree_with_a_fresh_start(seed):
    failure = robot_edits.run(seed, REAL + GENERATED if stages.SHARED.is_dir() else GENERATED)
    assert failure is None or CHAOS in failure, failure


def assert_as_a_fresh_start(simulation):
    simulation.step(STEPS)
    columns, expected = robot_edits.fresh_start(simulation.stage)
    assert simulation.columns() == columns and gap(motion(simulation), expected) < TOLERANCE
    assert robot_edits.is_finite(simulation)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("name", ROBOTS)
def test_a_robot_that_is_placed_anew_runs_as_if_it_had_started_there(simulate, name, move):
    simulation = simulate(in_a_cell(name))
    for path in (WORLD, ROBOT):
        transform(simulation.stage.GetPrimAtPath(path), MOVES[move])
        assert all(edit.took_effect for edit in simulation.sync().edits)
    assert_as_a_fresh_start(simulation)


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robot_that_is_dragged_in_flight_goes_on_as_it_would_have(simulate, name):
    dragged, control = simulate(in_a_cell(name, floor=False)), simulate(in_a_cell(name, floor=False))
    for _ in range(4):
        for simulation in (dragged, control):
            simulation.step(5)
        transform(dragged.stage.GetPrimAtPath(CELL), MOVES["turned"] * MOVES["moved"])
    assert dragged.sync().lost == ()
    for simulation in (dragged, control):
        simulation.step(5)
    for link in robot_edits.links_of(dragged.stage):
        link.SetDisplayName(str(link.GetPath()))
        control.stage.GetPrimAtPath(link.GetPath()).SetDisplayName(str(link.GetPath()))
    assert gap(robot_edits.within_the_robot(dragged), robot_edits.within_the_robot(control)) < 0.005


def hung_from(anchor, root=None):
    e = stage_editor.Editor(stages.in_memory(""))
    e.add("/room", "Xform", at=(0, 0, 1))
    e.add("/room/beam", "Xform", at=(1, 0, 0))
    e.add("/room/beam/mark", "Scope")
    e.add("/room/lamp", "Cube", BODY, COLLIDER, size=0.1, at=(1, 0, -0.5))
    ends = {"body0": anchor, "localPos0": (0, 0, -0.5)} if anchor else {"localPos0": (1, 0, 0.5)}
    e.add("/room/cord", "PhysicsFixedJoint", body1="/room/lamp", **ends)
    e.add("/room/shade", "Cube", BODY, size=0.1, at=(1, 0, -0.5))
    e.add("/room/clip", "PhysicsFixedJoint", body0="/room/lamp", body1="/room/shade")
    if root:
        e.set(root, ROOT)
    return e


@pytest.mark.parametrize("anchor", ["/room/beam", "/room/beam/mark"])
def test_a_joint_hangs_from_a_frame_that_has_no_physics_and_follows_it(simulate, anchor):
    e = hung_from(anchor)
    simulation = simulate(e.stage)
    for path, at, expected in (
        ("/room", (0, 0, 1), (1, 0)),
        ("/room", (3, 0, 1), (4, 0)),
        ("/room/beam", (1, 0.1, 0), (4, 0.1)),
    ):
        e.set(path, at=at)
        simulation.step(30)
        assert simulation.bodies()["/room/lamp"]["position"] == pytest.approx([*expected, 0.5], abs=0.01)


@pytest.mark.parametrize(("root", "x"), [(None, 1), ("/room/lamp", 1), ("/room", 4), ("/room/cord", 4)])
def test_a_move_that_a_joint_to_the_world_undoes_is_not_reported_as_done(simulate, root, x):
    e = hung_from(None, root)
    simulation = simulate(e.stage)
    e.set("/room", at=(3, 0, 1))
    (edit,) = simulation.sync().edits
    simulation.step(30)
    assert simulation.bodies()["/room/lamp"]["position"][0] == pytest.approx(x, abs=0.01)
    assert edit.took_effect == (x == 4) and ("/room/cord" in edit.reason) == (x == 1)


@pytest.mark.parametrize(
    "remove", [lambda link: link.SetActive(False), lambda link: link.GetStage().RemovePrim(link.GetPath())]
)
def test_a_link_that_goes_takes_its_joints_along_and_says_so(simulate, remove):
    e = stage_editor.build(stage_editor.articulations)
    simulation = simulate(e.stage)
    simulation.step(5)
    base = simulation.bodies()["/arm/base"]
    remove(e.stage.GetPrimAtPath("/arm/upper"))
    with pytest.warns(EditWarning, match="is /arm/upper, which does not exist") as caught:
        simulation.step(120)
    assert len(caught) == 2 and simulation.bodies()["/arm/base"] == base
    assert simulation.bodies()["/arm/fore"]["position"] == pytest.approx([2, 54, 0.1], abs=0.5)  # on the floor below
    errors = {(each.id, prim) for each in simulation.findings() if each.severity == "error" for prim in each.prims}
    assert errors == {("target-missing", "/arm/shoulder"), ("target-missing", "/arm/elbow")}


def test_a_link_that_comes_back_gets_its_joints_back(simulate):
    stage = in_a_cell("anymal_c")
    simulation, whole = simulate(stage), simulate(in_a_cell("anymal_c")).built()
    for is_active in (False, True):
        stage.GetPrimAtPath(f"{ROBOT}/RH_HIP").SetActive(is_active)
        simulation.sync()
        assert (simulation.built() == whole) == is_active
    assert_as_a_fresh_start(simulation)


@pytest.mark.parametrize(
    ("name", "joints"),
    [("looped arm", "joint"), ("humanoid_mjc", "left_ankle_y"), ("humanoid", "abdomen_x left_thigh")],
)
def test_joints_that_are_switched_off_and_on(simulate, name, joints):
    simulation = simulate(stage := in_a_cell(name))
    chosen = [joint for joint in robot_edits.joints_of(stage) if joint.GetName() in joints.split()][:2]
    for joint, is_on in (*((joint, False) for joint in chosen), (chosen[-1], True)):
        UsdPhysics.Joint(joint).CreateJointEnabledAttr(is_on)
        simulation.sync()
    assert_as_a_fresh_start(simulation)


def test_a_root_above_two_robots_keeps_the_state_of_each(simulate):
    """ovphysx gives both articulations the root's path."""
    e = stage_editor.Editor(stages.in_memory(""))
    e.add("/pair", "Xform", ROOT)
    for lane, (name, fixed) in enumerate((("/pair/a", False), ("/pair/b", False), ("/pair/c", True))):
        stage_editor.arm(e, name, 3 * lane, fixed)
        e.unapply(name, ROOT)
    simulation = simulate(e.stage)
    simulation.step(10)
    before = motion(simulation)
    e.set("/pair/a/elbow", lowerLimit=-90, upperLimit=90)
    assert simulation.sync().lost == () and gap(motion(simulation), before) < 1e-4


def test_a_pose_that_the_joints_cannot_keep_is_listed_as_lost(simulate):
    e = stage_editor.build(stage_editor.articulations)
    simulation = simulate(e.stage)
    e.set("/arm/elbow", jointEnabled=False)
    simulation.step(30)
    e.set("/arm/elbow", jointEnabled=True)
    (lost,) = simulation.sync().lost
    assert lost.startswith("the pose of /arm/fore:")


@pytest.mark.parametrize("flat", [True, False], ids=["flat", "referenced"])
@pytest.mark.parametrize(
    "renames",
    [
        [(f"{ROBOT}/base", "trunk")],
        [(f"{ROBOT}/base/upper", "middle"), (ROBOT, "arm"), (CELL, "room")],
        [(CELL, "room"), (f"{WORLD}/room/robot/base", "trunk"), (f"{WORLD}/room", "cell")],
    ],
    ids=["root link", "child then parents", "there and back"],
)
def test_a_renamed_robot_flies_on(simulate, flat, renames):
    if not flat and stages.IS_OLD_USD:
        pytest.skip("this OpenUSD cannot rename a prim inside a reference")
    renamed, control = (simulate(in_a_cell("floating arm", flat, floor=False)) for _ in range(2))
    for simulation in (renamed, control):
        simulation.step(20)
    for path, name in renames:
        assert robot_edits.rename(renamed.stage.GetPrimAtPath(path), name)
    assert renamed.sync().lost == ()
    for simulation in (renamed, control):
        simulation.step(10)
    np.testing.assert_allclose(renamed.poses().positions, control.poses().positions, atol=1e-3)


def test_two_bodies_that_swap_names_each_fly_on(simulate):
    e = stage_editor.Editor(stages.in_memory(""))
    for name, speed in (("/a", 1), ("/b", -1)):
        e.add(name, "Cube", BODY, velocity=(speed, 0, 0))
    simulation = simulate(e.stage)
    simulation.step(30)
    for old, new in (("/a", "/spare"), ("/b", "/a"), ("/spare", "/b")):
        e.rename(old, new)
    simulation.step(30)
    assert [pose["position"][0] for pose in simulation.bodies().values()] == pytest.approx([-1, 1], abs=1e-3)


def test_a_rename_that_usd_does_not_tell_of_is_listed_as_lost(simulate):
    e = stage_editor.build(stage_editor.props)
    simulation = simulate(e.stage)
    simulation.step(5)
    layer = e.stage.GetRootLayer()
    Sdf.CopySpec(layer, "/free", layer, "/loose")
    e.remove("/free")
    (lost,) = simulation.sync().lost
    assert lost.startswith("the motion of /free: /loose starts afresh")


def redefine(stage, path):
    kept, layer = Sdf.Layer.CreateAnonymous(), stage.GetRootLayer()
    kept.TransferContent(layer)
    del layer.GetPrimAtPath(Sdf.Path(path).GetParentPath()).nameChildren[Sdf.Path(path).name]
    Sdf.CopySpec(kept, path, layer, path)


def redefine_in_one_block(stage, path):
    with Sdf.ChangeBlock():
        redefine(stage, path)


def refer_again(stage, path):
    references = stage.GetRootLayer().GetPrimAtPath(path).referenceList
    items = list(references.prependedItems)
    references.ClearEdits()
    references.prependedItems = items


@pytest.mark.parametrize("respawn", [redefine, redefine_in_one_block, refer_again])
@pytest.mark.parametrize("name", ["floating arm", "arm on plain joints"])
def test_a_robot_that_is_removed_and_defined_again_starts_afresh(simulate, name, respawn):
    simulation = simulate(stage := in_a_cell(name, flat=respawn is not refer_again))
    simulation.step(20)
    respawn(stage, ROBOT)
    assert "(added)" in str(simulation.sync())
    assert_as_a_fresh_start(simulation)


def test_an_edit_that_ends_in_nan_warns_and_bodies_holds_numbers(simulate):
    e = stage_editor.build(stage_editor.articulations)
    simulation = simulate(e.stage)
    simulation.step(5)
    e.set("/drone/shoulder", drive__stiffness=1e38, drive__targetPosition=1e38)
    with pytest.warns(EditWarning, match=r"/drone/.* is NaN .* was /drone/shoulder") as caught:
        simulation.step(30)
    simulation.step(60)
    assert len(caught) == 1 and math.isnan(simulation.bodies()["/drone/fore"]["position"][0])


def test_many_robots_are_moved_by_one_re_attach_and_fly_on(simulate):
    e = stage_editor.Editor(stages.in_memory(""))
    e.add("/all", "Xform", at=(0, 0, 0))
    for lane in range(40):
        stage_editor.arm(e, f"/all/r{lane}", 3 * lane, fixed=lane % 2)
    simulation = simulate(e.stage)
    simulation.step(10)
    before = motion(simulation)
    e.set("/all", at=(0, 0, 1))
    assert [edit.route for edit in simulation.sync().edits] == [Route.REATTACH]
    lifted = {path: pose + np.eye(len(pose))[2] for path, pose in before.items()}
    assert gap(motion(simulation), lifted) < 1e-4


def test_a_filtered_pair_that_points_at_nothing_is_reported_and_kept_from_the_engine(simulate):
    e = stage_editor.build(stage_editor.props)
    e.set("/ghost", filteredPairs="/later /shelf")
    simulation = simulate(e.stage)
    assert simulation.columns("/ghost")["physics:filteredPairs"] == ["/shelf"]
    assert ("target-missing", "/ghost") in [(each.id, each.prim) for each in simulation.findings()]
    e.add("/later", "Cube", COLLIDER, size=0.2, at=(0, 24, 1.1))
    simulation.step(60)
    assert simulation.columns("/ghost")["physics:filteredPairs"] == ["/later", "/shelf"]
    assert simulation.bodies()["/ghost"]["position"][2] == pytest.approx(0.1, abs=0.01)

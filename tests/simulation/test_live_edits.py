"""What a sync reports, holds back, wakes and leaves alone."""

import math

import numpy as np
import pytest
import stage_editor
from edit_matrix import CASES
from observations import dearest_route, differences, observe
from pxr import Sdf, UsdGeom
from stage_editor import BODY, COLLIDER, FACES

from omni.ovstage_physics.engine.physx.objects import BODY_KINDS
from omni.ovstage_physics.model.edits import Route
from omni.ovstage_physics.model.errors import EditWarning

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


@pytest.fixture
def running(simulate):
    """A simulation of some exhibits, and the editor of its stage."""

    def start(*exhibits, steps=0, **options):
        editor = stage_editor.build(*exhibits)
        simulation = simulate(editor.stage, **options)
        simulation.step(steps)
        return simulation, editor

    return start


def position(simulation, path):
    return simulation.bodies()[path]["position"]


def routes(report):
    return [(edit.path, edit.route) for edit in report.edits]


REMEDIES = ["mass", "child cube size", "cube size", "joint axis", "floating robot's joint", "group members"]


def test_the_remedies_below_are_all_that_there_are():
    assert [CASES[name].route for name in REMEDIES] == list(Route)[:6]


@pytest.mark.parametrize("name", REMEDIES)
def test_bystanders_do_not_notice_a_remedy(running, name):
    """A ball in free fall, a resting stack, a puck that slides in contact, and an arm on its way to a target."""
    (edited, editor), (control, _) = running(steps=20), running(steps=20)
    CASES[name].edit(editor)
    assert dearest_route(edited.sync()) == CASES[name].route
    for steps in (0, 1, 40):
        for simulation in (edited, control):
            simulation.step(steps)
        apart = differences(observe(edited), observe(control), 0)
        assert apart.get("/free", 0) <= 1e-4
        assert (
            max(apart.get(path, 0) for path in ("/stack/b0", "/stack/b1", "/stack/b2", "/arm/upper", "/arm/fore"))
            <= 1e-3
        )
        assert apart.get("/puck", 0) <= 5e-3


def test_a_rebuilt_robot_keeps_its_joint_state_and_its_footing(running):
    (edited, editor), (control, twin) = running(stage_editor.articulations), running(stage_editor.articulations)
    for each in (editor, twin):
        each.set("/drone", at=(0, 57, 0.5))
    for simulation in (edited, control):
        simulation.step(25)
    for robot in ("/arm", "/drone"):
        editor.set(f"{robot}/elbow", lowerLimit=-170, upperLimit=170)
    assert dearest_route(edited.sync()) == Route.ARTICULATION
    for simulation in (edited, control):
        simulation.step(20)
    assert differences(observe(edited), observe(control), 0.01) == {}


def test_one_edit_writes_one_cell_at_one_ordinal(running):
    simulation, editor = running(stage_editor.props, steps=5)
    ordinal = simulation.ordinal
    for mass in (3, 4, 5):
        editor.set("/free", mass=mass)
    report = simulation.sync()
    assert (report.cells_written, report.rebuilt, simulation.ordinal) == (1, (), ordinal + 1)
    assert report.to_dict()["edits"] == [
        {"path": "/free", "change": "changed", "columns": ["physics:mass"], "route": "update", "reason": ""}
    ]


def test_edits_with_no_bearing_on_physics_write_nothing(running):
    simulation, editor = running(stage_editor.props, steps=5)
    ordinal = simulation.ordinal
    UsdGeom.Gprim(editor.stage.GetPrimAtPath("/box")).CreateDisplayColorAttr([(1, 0, 0)])
    editor.add("/group/cart/decal", "Mesh", at=(1, 2, 3))
    editor.add("/sun", "DistantLight")
    editor.set("/free", mass=2)  # as it was
    editor.stage.GetSessionLayer().subLayerPaths.append((layer := Sdf.Layer.CreateAnonymous()).identifier)
    assert not simulation.sync(), layer
    assert simulation.ordinal == ordinal


def test_moving_a_parent_takes_its_bodies_along_from_where_they_are(running):
    simulation, editor = running(stage_editor.props, steps=15)
    before = position(simulation, "/group/cart")
    editor.set("/group", at=(2, 15, 0))
    simulation.sync()
    assert before[2] < 0.5
    assert position(simulation, "/group/cart") == pytest.approx([before[0] + 2, *before[1:]], abs=1e-5)


def test_a_renamed_body_flies_on(running):
    (edited, editor), (control, _) = running(stage_editor.props, steps=20), running(stage_editor.props, steps=20)
    editor.rename("/free", "/loose")
    for simulation in (edited, control):
        simulation.step(20)
    assert position(edited, "/loose") == pytest.approx(position(control, "/free"), abs=1e-4)


def test_what_the_user_sets_survives_a_rebuild_in_the_same_sync(running):
    simulation, editor = running(stage_editor.props, steps=30)
    editor.set("/free", radius=0.3, at=(5, 0, 20), velocity=(0, 0, 6))
    assert dearest_route(simulation.sync()) == Route.BODY
    simulation.step(1)
    assert position(simulation, "/free") == pytest.approx([5, 0, 20.1], abs=0.01)


@pytest.mark.parametrize(
    ("edit", "sleeper"),
    [
        (lambda e: e.set("/scene", gravityDirection=(0, 0, 1)), "/cup"),
        (lambda e: e.set("/scene", gravityDirection=(0, 0, 1)), "/drone/upper"),
        (lambda e: e.set("/scene", gravityDirection=(0, 0, 1)), "/swarm[0]"),
        (lambda e: e.set("/table", at=(5, 18, 0.5)), "/cup"),
        (lambda e: e.set("/table", size=0.4), "/cup"),
        (lambda e: e.set("/table", collisionEnabled=False), "/cup"),
        (lambda e: e.remove("/table"), "/cup"),
        (lambda e: e.remove("/stack/b0"), "/stack/b2"),
        (lambda e: e.set("/stack/b0", at=(3, 27, 0.2)), "/stack/b2"),
        (lambda e: e.set("/stack/b0", collisionEnabled=False), "/stack/b2"),
        (lambda e: e.set("/slider/joint", slide__targetPosition=1), "/slider/bob"),
        (lambda e: e.set("/slider/bob", mass=2), "/slider/bob"),
        (lambda e: e.set("/arm/shoulder", drive__targetPosition=30), "/arm/fore"),
    ],
)
def test_an_edit_wakes_the_sleepers_that_it_affects(running, edit, sleeper):
    simulation, editor = running()
    editor.set("/drone", at=(0, 57, 0.1))
    editor.set("/drone/shoulder", drive__targetPosition=0)
    for _ in range(20):
        simulation.step(30)
        asleep = {
            path: flag
            for kind in BODY_KINDS
            for path, flag in simulation._pipeline.engine.backend.objects.read(kind, ["isSleeping"])[
                "isSleeping"
            ].items()
        }
        if asleep.get(sleeper, asleep["/toy"]):  # an instance does not say, but it lands before the toy does
            break
    else:
        pytest.fail("it never fell asleep")
    before = observe(simulation)[sleeper]
    edit(editor)
    simulation.step(30)
    assert abs(observe(simulation)[sleeper][2] - before[2]) > 0.15


def test_a_body_that_starts_asleep_sleeps_on_through_other_edits(running):
    simulation, editor = running(stage_editor.props)
    editor.add("/dreamer", "Cube", BODY, COLLIDER, size=0.1, startsAsleep=True, at=(9, 9, 9))
    for edit in (lambda: editor.remove("/table"), lambda: editor.set("/scene", "PhysxSceneAPI")):
        simulation.step(5)
        edit()
    simulation.step(5)
    assert position(simulation, "/dreamer") == [9, 9, 9]


@pytest.mark.parametrize(
    ("path", "bad", "said", "good"),
    [
        ("/free", {"mass": math.nan}, "NaN", {"mass": 3}),
        ("/free", {"mass": -1}, "negative", {"mass": 3}),
        ("/scene", {"gravityMagnitude": -math.inf}, "infinite", {"gravityMagnitude": 3}),
        ("/hinge/joint", {"drive__targetPosition": math.nan}, "NaN", {"drive__targetPosition": 3}),
        ("/rock", {"faceVertexIndices": [5_000_000, *FACES[1:]]}, "index 5000000", {"faceVertexIndices": FACES[::-1]}),
        ("/rock", {"faceVertexIndices": [-1, *FACES[1:]]}, "index -1", {"faceVertexIndices": FACES[::-1]}),
        ("/rock", {"points": []}, "no points", {"points": stage_editor.CORNERS[::-1]}),
        ("/box", {"size": 0}, "greater than zero", {"size": 0.3}),
        ("/group", {"scale": (1, 0, 1)}, "zero scale", {"scale": (1, 2, 1)}),
        ("/weld/joint", {"body0": "/nowhere"}, "does not exist", {"body0": "/weld"}),
        ("/weld/joint", {"body0": "/weld/bob"}, "to itself", {"body0": "/weld"}),
        ("/hinge/joint", {"lowerLimit": 70}, "above the upper", {"upperLimit": 80}),
    ],
)
def test_an_invalid_edit_is_held_back_until_it_is_valid(running, path, bad, said, good):
    simulation, editor = running(stage_editor.props, stage_editor.plain_joints, steps=3)
    row = simulation.columns(path)
    editor.set(path, **bad)
    (edit,) = simulation.sync().edits
    assert (edit.path, edit.route) == (path, Route.HELD) and said in edit.reason
    simulation.step(3)
    assert simulation.columns(path) == row and np.isfinite(simulation.poses().positions).all()
    assert [finding.prim for finding in simulation.findings() if finding.id == "held-back"] == [path]
    editor.set(path, **good)
    assert all(edit.took_effect for edit in simulation.sync().edits)
    assert simulation.columns(path) != row
    assert "held-back" not in [finding.id for finding in simulation.findings()]


def test_a_joint_waits_for_its_body(running):
    simulation, editor = running(stage_editor.props, steps=3)
    editor.add("/pin", "PhysicsFixedJoint")
    assert "no body yet" in str(simulation.sync())
    editor.set("/pin", body1="/later", localPos0=(9, 9, 9))
    assert routes(simulation.sync()) == [("/pin", Route.HELD)]
    editor.add("/later", "Cube", BODY, COLLIDER, at=(9, 9, 9))
    simulation.step(30)
    assert position(simulation, "/later") == pytest.approx([9, 9, 9], abs=0.01)


def test_a_mesh_that_would_crash_the_first_attach_is_left_out(simulate):
    editor = stage_editor.build(stage_editor.props)
    editor.set("/rock", faceVertexIndices=[-1, *FACES[1:]])
    simulation = simulate(editor.stage)
    simulation.step(3)
    assert "/rock" not in simulation.bodies() and "/box" in simulation.bodies()
    assert ("held-back", "/rock") in [(finding.id, finding.prim) for finding in simulation.findings()]
    editor.set("/rock", faceVertexIndices=FACES)
    simulation.step(1)
    assert "/rock" in simulation.bodies()


@pytest.mark.parametrize(
    ("path", "values", "said"),
    [
        ("/box", {"mass": 5}, "PhysicsMassAPI"),
        ("/arm/shoulder", {"physxJoint__armature": 1}, "no setting called"),
        ("/arm/shoulder", {"slide__stiffness": 5}, "PhysicsDriveAPI:linear"),
        ("/arm/fore", {"at": (9, 9, 9)}, "follow from its joints"),
        ("/arm/fore", {"velocity": (9, 9, 9)}, "follow from its joints"),
    ],
)
def test_an_edit_that_cannot_take_effect_is_reported_and_has_none(running, path, values, said):
    exhibits = (stage_editor.props, stage_editor.articulations)
    (edited, editor), (control, _) = running(*exhibits, steps=5), running(*exhibits, steps=5)
    editor.set(path, **values)
    with pytest.warns(EditWarning, match=said):
        edited.step(10)
    control.step(10)
    assert [(edit.path, edit.route) for edit in edited.recent_edits] == [(path, Route.IGNORED)]
    assert differences(observe(edited), observe(control)) == {}


def test_time_samples_follow_the_simulation_s_time(running):
    simulation, editor = running(stage_editor.props, stage_editor.articulations)
    editor.add("/rider", "Cube", BODY, COLLIDER, size=0.2, at=(0, 21, 1.6))
    editor.stage.SetTimeCodesPerSecond(10)
    lift, target = (
        editor.stage.GetAttributeAtPath(path)
        for path in ("/lift.xformOp:translate", "/arm/shoulder.drive:angular:physics:targetPosition")
    )
    for time_code, x, degrees in ((0, 0, 0), (10, 0.4, 0), (20, 0.8, -70)):
        lift.Set((x, 21, 1), time_code)
        target.Set(degrees, time_code)
    simulation.step(60)
    assert position(simulation, "/lift")[0] == pytest.approx(0.4, abs=1e-5)
    assert position(simulation, "/rider")[0] == pytest.approx(0.4, abs=0.05)  # carried by friction
    low = position(simulation, "/arm/fore")[2]
    simulation.step(90)
    assert position(simulation, "/lift")[0] == pytest.approx(0.8, abs=1e-5)
    assert position(simulation, "/arm/fore")[2] > low + 1
    assert all(edit.route is Route.UPDATE for edit in simulation.recent_edits)


def test_reset_returns_to_what_the_stage_authors_now(running, simulate):
    simulation, editor = running(steps=30)
    editor.set("/box", size=0.3)
    simulation.reset()
    fresh = simulate(editor.stage)
    assert (simulation.time, simulation.bodies()) == (0, fresh.bodies())
    for each in (simulation, fresh):
        each.step(30)
    assert differences(observe(simulation), observe(fresh)) == {}


def test_a_large_sync_re_attaches(running):
    simulation, editor = running(stage_editor.variants)
    paths = [f"/heap/b{index}" for index in range(60)]
    for index, path in enumerate(paths):
        editor.add(path, "Cube", BODY, COLLIDER, size=0.1, at=(index, 0, 9))
    assert dearest_route(simulation.sync()) == Route.UPDATE
    for path in paths:
        editor.set(path, size=0.2)
    assert "quicker" in simulation.sync().edits[0].reason


def test_an_edit_that_the_table_does_not_know_re_attaches_and_says_what_is_lost(running):
    simulation, editor = running(stage_editor.plain_joints, steps=3)
    editor.set("/weld/joint", breakForce=1e6)
    editor.set("/hinge/bob", "PhysxForceAPI", physxForce__force=(0, 0, 1))
    report = simulation.sync()
    assert dearest_route(report) == Route.REATTACH and "has been measured" in str(report)
    assert "breakable joints" in report.lost[0]


def test_a_worker_follows_edits_exactly_as_the_local_engine_does(running):
    pairs = [running(steps=10, isolated=isolated) for isolated in (False, True)]
    for simulation, editor in pairs:
        for name in REMEDIES:
            CASES[name].edit(editor)
            simulation.step(5)
    assert pairs[0][0].bodies() == pairs[1][0].bodies()

"""The data sheet against the formulas, and each test on a robot that passes it and one that fails."""

import math

import pytest
import stage_editor
from benches import drive, in_process, walker
from mechanisms import CENTIMETRES, GRAVITY, METRES
from playing import layers

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.robot.survey import robot_sheets, survey

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]

MASS, REACH = 2.0, 0.5


def pendulum(world=METRES, is_level=True, **gains):
    world.pendulum(e := world.editor(), mass=MASS, reach=REACH, is_level=is_level)
    if gains:
        drive(e, "/pendulum/hinge", **gains)
    return e


def sheet_of(e):
    before = layers(e.stage)
    (sheet,) = survey(e.stage, in_process).sheets
    assert layers(e.stage) == before
    return sheet


def verdicts(sheet):
    return " ".join(sheet.tests[name].verdict for name in ("hold", "step", "range", "floor"))


@pytest.mark.parametrize("world", [METRES, CENTIMETRES], ids=str)
def test_a_free_pendulum_has_its_frequency(world):
    (hinge,) = sheet_of(pendulum(world, is_level=False)).joints
    assert hinge.natural_frequency == pytest.approx(math.sqrt(GRAVITY / REACH) / math.tau, rel=0.01)
    assert (hinge.damping_ratio, hinge.step, hinge.limits) == (0, None, (-math.inf, math.inf))


@pytest.mark.parametrize(
    ("world", "kind"), [(METRES, "force"), (CENTIMETRES, "force"), (METRES, "acceleration")], ids=str
)
def test_a_driven_pendulum_agrees_with_the_formulas(world, kind):
    inertia, rate, ratio = MASS * world.length(REACH) ** 2, math.tau * 2, 0.5
    scale = math.radians(inertia if kind == "force" else 1)
    e = pendulum(world, stiffness=scale * rate**2, damping=scale * 2 * ratio * rate, type=kind)
    (hinge,) = sheet_of(e).joints
    assert (hinge.inertia, hinge.natural_frequency, hinge.damping_ratio) == pytest.approx((inertia, 2, ratio), rel=0.01)
    assert hinge.gravity_effort == pytest.approx(-MASS * world.length(GRAVITY) * world.length(REACH), rel=0.01)
    assert hinge.step.overshoot == pytest.approx(math.exp(-math.pi * ratio / math.sqrt(1 - ratio**2)), abs=0.04)
    assert hinge.step.rise_time == pytest.approx(1.64 / rate, abs=0.02)
    assert hinge.step.error == pytest.approx(math.degrees(GRAVITY / REACH / rate**2), rel=0.1)


def test_an_armature_adds_to_the_inertia():
    e = pendulum(stiffness=math.radians(2 * math.tau**2), damping=math.radians(2 * math.tau))
    e.set("/pendulum/hinge", "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=1.5)
    (hinge,) = sheet_of(e).joints
    assert (hinge.inertia, hinge.natural_frequency, hinge.damping_ratio) == pytest.approx((2, 1, 0.5), rel=0.01)
    assert hinge.step.rise_time == pytest.approx(1.64 / math.tau, abs=0.02)


@pytest.mark.parametrize(
    ("gains", "expected", "test", "said"),
    [
        ({}, "fail skipped skipped skipped", "hold", "Nothing drives it"),
        ({"stiffness": 50, "damping": 2}, "pass pass pass skipped", "step", "follows a step"),
        (
            {"stiffness": 50, "damping": 2, "maxForce": 5},
            "fail fail fail skipped",
            "hold",
            "at its effort limit of 5 N m, against gravity 9.",
        ),
        (
            {"stiffness": 0.5, "damping": 0.1},
            "fail pass fail skipped",
            "hold",
            "is 18.6 deg off. Its actuator gives 9.2",
        ),
        ({"stiffness": 50, "damping": 500}, "pass fail fail skipped", "step", "of the way"),
    ],
)
def test_a_test_that_fails_says_why(gains, expected, test, said):
    e = pendulum(**gains)
    e.set("/pendulum/hinge", lowerLimit=-45, upperLimit=45)
    sheet = sheet_of(e)
    assert verdicts(sheet) == expected and said in sheet.tests[test].account


@pytest.mark.parametrize("world", [METRES, CENTIMETRES], ids=str)
@pytest.mark.parametrize(("stiffness", "expected"), [(20, "pass"), (0.001, "fail")])
def test_a_walker_stands_only_on_stiff_legs_wherever_it_was_put(world, stiffness, expected):
    walker(world, e := world.editor(), stiffness, height=-3)
    sheet = sheet_of(e)
    assert (sheet.is_fixed, sheet.mass, sheet.tests["floor"].verdict) == (False, pytest.approx(6), expected)


def test_what_stands_in_a_robot_s_way_is_left_out():
    e = pendulum(stiffness=50, damping=2)
    e.set("/pendulum/hinge", lowerLimit=-45, upperLimit=45)
    e.add("/pendulum/bob/ball", "Sphere", stage_editor.COLLIDER, radius=0.1)
    e.add("/wall", "Cube", stage_editor.COLLIDER, size=0.4, at=(0.5, 0, 1.69))
    assert sheet_of(e).tests["range"].measured["least_share"] > 0.98


def test_a_weak_joint_is_not_excused_by_other_links_that_touch():
    e = pendulum(stiffness=50, damping=2, maxForce=5)
    e.set("/pendulum/hinge", lowerLimit=-45, upperLimit=45)
    for name, y in (("left", 1.05), ("right", 0.95)):
        e.add(f"/pendulum/{name}", "Xform", stage_editor.BODY, stage_editor.MASS, mass=1, at=(0, y, 2))
        e.add(f"/pendulum/{name}/ball", "Sphere", stage_editor.COLLIDER, radius=0.05)
        ends = {"body0": "/pendulum/base", "body1": f"/pendulum/{name}", "localPos0": (0, y, 0)}
        e.add(f"/pendulum/{name}_slide", "PhysicsPrismaticJoint", axis="Y", **ends)
        gains = {"stiffness": 100, "damping": 20, "targetPosition": 3 * (1 - y)}
        named = {f"slide__{key}": value for key, value in gains.items()}
        e.set(f"/pendulum/{name}_slide", "PhysicsDriveAPI:linear", **named)
    with Simulation(e.stage, "cpu", contacts=True) as sim:
        sim.step(30)
        assert sim.contacts("/pendulum/left")
    result = sheet_of(e).tests["range"]
    assert result.verdict == "fail" and "at its effort limit" in result.account


def test_one_of_some_clones_is_tested_though_they_inherit_from_it():
    e = METRES.editor()
    stage_editor.arm(e, "/env0", 0)
    for index in (1, 2):
        e.add(f"/env{index}", "Xform", at=(0, 3 * index, 4)).GetInherits().AddInherit("/env0")
    e.set("/env2/elbow", drive__stiffness=9)
    sheets = survey(e.stage, in_process).sheets
    assert [(sheet.paths, sheet.joints[1].stiffness) for sheet in sheets] == [
        (("/env0", "/env1"), pytest.approx(2)),
        (("/env2",), pytest.approx(9)),
    ]


@pytest.mark.parametrize(
    ("difference", "families"),
    [
        (lambda e: e.set("/b", turn=(0, 0, 30)), 1),
        (lambda e: e.set("/b", turn=(30, 0, 0)), 2),
        (lambda e: e.set("/b/mount", localPos0=(0, -5, 0)), 1),  # a fixed base stays where it stands
        (lambda e: [e.set(f"{name}/mount", jointEnabled=False) for name in ("/a", "/b")], 1),
        (lambda e: e.set("/b/mount", jointEnabled=False), 2),
        (lambda e: e.set("/b/fore/shape", size=0.3), 2),
        (lambda e: e.set("/b/elbow", localPos1=(-2, 0, 0)), 2),
        (lambda e: e.set("/b/elbow", "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=1), 2),
        (lambda e: e.set("/b", "PhysxArticulationAPI", physxArticulation__solverPositionIterationCount=2), 2),
        (lambda e: (e.add("/ice", "Material", "PhysicsMaterialAPI"), e.set("/b/fore", material="/ice")), 2),
    ],
)
def test_robots_are_clones_only_if_the_engine_is_given_the_same(difference, families):
    e = METRES.editor()
    for lane, name in enumerate(("/a", "/b")):
        stage_editor.arm(e, name, 5 * lane)
    difference(e)
    assert len(robot_sheets(e.stage, in_process, ["hold"])[0]) == families

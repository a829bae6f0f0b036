"""`tune` gives the gains that were asked for, keeps effort limits, and leaves alone what must stay free."""

import shutil

import pytest
import stage_editor
import stages
from benches import drive, in_process, walker
from commands import command, document
from faults import ELBOW, limited_mimic, loop, raw
from mechanisms import CENTIMETRES, METRES
from pxr import Sdf, Usd

from omni.ovstage_physics import open_stage
from omni.ovstage_physics.files.writer import Writer
from omni.ovstage_physics.robot.tuning import GAINS_LAYER, tune

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


@pytest.fixture
def tuned(tmp_path):
    def run(e, frequency=None, damping_ratio=1.0):
        e.stage.GetRootLayer().Export(str(file := tmp_path / "robot.usda"))
        before, out = file.read_bytes(), Writer([file], force=False).claim(tmp_path / "gains.usda", GAINS_LAYER)
        result = tune(open_stage(file), out, in_process, frequency, damping_ratio)
        assert file.read_bytes() == before
        return result

    return run


@pytest.mark.parametrize("world", [METRES, CENTIMETRES], ids=str)
def test_the_frequency_and_the_ratio_are_those_asked_for_and_the_limit_is_the_urdf_s(tuned, world):
    world.pendulum(e := world.editor(), is_level=True)
    raw(e, "/pendulum/hinge", "urdf:limit:effort", Sdf.ValueTypeNames.Float, 35)
    (hinge,) = tuned(e, 4, 0.7).after.sheets[0].joints
    expected = (4, 0.7, 35 * world.length(1) ** 2)
    assert (hinge.natural_frequency, hinge.damping_ratio, hinge.effort_limit) == pytest.approx(expected, rel=0.01)


def test_an_effort_limit_that_is_too_low_is_kept_and_named(tuned):
    METRES.pendulum(e := METRES.editor(), is_level=True)
    drive(e, "/pendulum/hinge", stiffness=1, maxForce=5)
    result = tuned(e)
    assert result.after.sheets[0].joints[0].effort_limit == 5 and result.after.sheets[0].tests["hold"].verdict == "fail"
    assert result.remarks == [("/pendulum/hinge", "Its effort limit of 5 is kept, and is too low: gravity needs 9.81.")]


def test_gains_that_pass_are_replaced_only_for_a_frequency(tuned):
    METRES.pendulum(e := METRES.editor(), is_level=True)
    drive(e, "/pendulum/hinge", stiffness=20, damping=1)
    left = tuned(e)
    assert (left.tuned, left.remarks) == ([], [("/pendulum/hinge", "It is left as it is: its gains pass.")])
    assert tuned(e, 12).after.sheets[0].joints[0].natural_frequency == pytest.approx(12, rel=0.01)


def test_gains_that_fail_a_test_that_passed_are_not_kept(tuned):
    METRES.pendulum(e := METRES.editor(), is_level=True)
    drive(e, "/pendulum/hinge", stiffness=20, damping=1)
    result = tuned(e, 0.5)
    assert result.tuned == [] and "new gains were tried" in result.remarks[0].text


@pytest.mark.parametrize("frequency", [None, 10])
def test_a_gripper_presses_with_its_rated_force(tuned, simulate, tmp_path, frequency):
    e = stage_editor.Editor(Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(stages.EXAMPLE.with_name("gripper.usda")))))
    for finger in ("left", "right"):
        e.set(f"/World/gripper/{finger}", slide__stiffness=0, slide__damping=0, slide__maxForce=20)
    tuned(e, frequency)
    simulation = simulate(tmp_path / "gains.usda", contacts=True)
    gripper = simulation.articulations()
    gripper.set_position_targets([0 if name == "lift" else 0.04 for name in gripper.joint_names])
    simulation.step(90)
    assert simulation.contacts("/World/part")[0].normal_force == pytest.approx(20, rel=0.1)


def test_a_limp_walker_stands_afterwards(tuned):
    walker(METRES, e := METRES.editor())
    result = tuned(e)
    assert [sheets[0].tests["floor"].verdict for sheets in (result.before, result.after.sheets)] == ["fail", "pass"]


def test_every_clone_gets_the_gains(tuned):
    e = METRES.editor()
    for index in range(2):
        stage_editor.arm(e, f"/env{index}", 3 * index)
    result = tuned(e)
    (sheet,) = result.after.sheets
    assert len(result.tuned) == 4 and len(sheet.paths) == 2 and sheet.tests["hold"].verdict == "pass"


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda e: limited_mimic(e, "rotY"), "follows"),
        (lambda e: e.set(ELBOW, drive__targetVelocity=90), "a velocity drive"),
        (lambda e: e.set(ELBOW, axis="X"), "a wheel or a rotor"),
        (lambda e: loop(e, excludeFromArticulation=True), "closed linkage"),
    ],
)
def test_what_must_move_freely_gets_no_spring(tuned, edit, reason):
    stage_editor.arm(e := METRES.editor(), "/arm", 0)
    e.set(ELBOW, drive__stiffness=0)
    edit(e)
    result = tuned(e)
    assert result.tuned == ["/arm/shoulder"]
    assert [(joint, reason in text) for joint, text in result.remarks] == [(ELBOW, True)]


@pytest.mark.slow
def test_the_commands_on_the_example(tmp_path):
    file = shutil.copy(stages.EXAMPLE.with_name("limp_arm.usda"), tmp_path)
    said = " ".join(command("tune", file, "--out", out := tmp_path / "tuned.usda", "--device", "cpu").stdout.split())
    assert "hold before fail" in said and "after pass" in said and "N*m/deg" in said
    (robot,) = document("robot", out, "--device", "cpu")["robots"]
    assert (robot["base"], robot["tests"]["hold"], robot["tests"]["floor"]) == ("fixed", "pass", "skipped")
    assert all(joint["natural_frequency"] > 9.9 and not joint["step"]["overshoot"] > 0.05 for joint in robot["joints"])
    refused = command("tune", file, "--out", out, "--frequency", "nan")
    assert refused.returncode == 2 and "above 0" in refused.stderr

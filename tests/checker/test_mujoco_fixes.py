"""A converted model moves as in MuJoCo once it is fixed, or a warning names what is missing."""

import json
import math

import pytest
import stages
from benches import in_process
from mjcf_models import arm, converted, places_in_mujoco
from pxr import Usd

from omni.ovstage_physics import Simulation, check, open_stage
from omni.ovstage_physics.checker.fix import FIX_LAYER, write_fix_layer
from omni.ovstage_physics.files.writer import Writer
from omni.ovstage_physics.robot.tuning import GAINS_LAYER, tune

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]


def servo(more="", kp=50, kv=3):
    return f'<position joint="hinge" kp="{kp}" kv="{kv}" {more}/>'


def block(own, floor):
    return f"""<mujoco model="model"><option gravity="4.393 0 -8.772" cone="elliptic"/><worldbody>
        <geom type="plane" size="0 0 1" {floor}/><body name="block" pos="0 0 .02"><freejoint/>
        <geom type="box" size=".1 .1 .02" {own}/></body></worldbody></mujoco>"""


RADIANS = '<compiler angle="radian"/>'
EXACT = {
    "plain": arm(),
    "gear": arm(actuators=servo('gear="-3" ctrlrange="0.5 1"')),
    "damping ratio": arm('armature=".1"', '<position joint="hinge" kp="50" dampratio="1"/>'),
    "spring": arm('stiffness="50" springref="-40"'),
    "spring alone": arm('stiffness="5" springref="-40"', ""),
    "ref": arm('ref="30"'),
    "ref and spring in radians": arm('ref=".5" stiffness="20" springref="1"', head=RADIANS),
    "ref and range": arm('ref="30" range="20 50"', ""),
    "force range off": arm(actuators=servo('forcelimited="false" forcerange="-.5 .5"')),
    "joint's range off": arm('actuatorfrclimited="false" actuatorfrcrange="-.5 .5"'),
    "control range off": arm(actuators=servo('ctrllimited="false" ctrlrange=".5 1"')),
    "gravcomp": arm(actuators=servo(kp=5), body='gravcomp="1"'),
    "inherited range": arm('range="-10 100"', servo('inheritrange=".5"')),
    "position and velocity": arm(actuators=servo(kv=0) + '<velocity joint="hinge" kv="3"/>'),
    "two servos": arm(actuators=servo(kp=10) + servo(kp=40)),
    "target beyond a limit": arm('range="-60 -20"', servo(kp=10)),
    "larger friction": block('friction=".2"', 'friction=".7"'),
    "friction by priority": block('friction=".7" priority="1"', 'friction=".1"'),
}
NAMED = {
    "mjc:stiffness": arm('stiffness="50" springref="-40"', servo('forcerange="-5 5"')),
    "mjc:body:gravcomp": arm(body='gravcomp=".5"'),
    "mjc:forceRange": arm(actuators=servo('forcerange="-1 5"')),
    "mjc:dynType": arm(actuators=servo('timeconst=".1"')),
    "mjc:gainType": arm(actuators='<damper joint="hinge" kv="3" ctrlrange="0 1"/>'),
    "mjc:option:viscosity": arm(head='<option viscosity="2"/>'),
    "mjc:flag:actuation": arm(head='<option><flag actuation="disable"/></option>'),
    "mjc:condim": block('condim="1"', 'condim="1"'),
    "mjc:solref": block('solref=".1 1"', ""),
}
MOTORS = {
    "control range": arm(actuators='<motor joint="hinge" gear="4" ctrlrange="-2 2"/>'),
    "force range": arm(actuators='<motor joint="hinge" gear="2" ctrlrange="-9 9" forcerange="-4 4"/>'),
    "joint's range": arm('actuatorfrcrange="-8 8" stiffness=".1"', '<motor joint="hinge"/>'),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("mjcf"), EXACT | NAMED | MOTORS)


def fixed(file, folder):
    """The warnings that are left, and the layer."""
    out = Writer().claim(folder / "fixed.usda", FIX_LAYER)
    outcome = write_fix_layer(open_stage(file), out, lambda stage: check(stage, ignore="RB", budget=0, device="cpu"))
    return [one for one in outcome.after.findings if one.severity != "info"], out.file


def distance_from_mujoco(source, layer, seconds):
    with Simulation(layer, "cpu") as simulation:
        simulation.step(60 * seconds)
        ours = {path.rpartition("/")[2]: pose["position"] for path, pose in simulation.bodies().items()}
    return max(math.dist(place, ours[name]) for name, place in places_in_mujoco(source, seconds).items())


@pytest.mark.parametrize("name", EXACT)
def test_the_fixed_model_rests_where_mujoco_s_does(models, name, tmp_path):
    source, file = models[name]
    left, layer = fixed(file, tmp_path)
    assert [one.message for one in left if "mjc:" in one.message or one.repair] == []
    assert distance_from_mujoco(source, layer, 4) < 0.006


@pytest.mark.parametrize("name", NAMED)
def test_what_no_fix_carries_over_stays_a_warning_that_names_it(models, name, tmp_path):
    assert any(name in one.message + one.fix for one in fixed(models[name][1], tmp_path)[0])


def test_a_ref_whose_unit_was_left_behind_gets_no_fix(models):
    stage = Usd.Stage.CreateInMemory()
    stage.DefinePrim("/robot").GetReferences().AddReference(str(models["ref"][1]))
    found = check(stage, 0, select="other-engine-setting", device="cpu").findings
    assert [bool(one.repair) for one in found if one.severity == "warning"] == [False, False]


def test_the_fix_bolts_the_base_and_keeps_the_rate(models, tmp_path):
    with Simulation(fixed(models["plain"][1], tmp_path)[1], "cpu") as simulation:
        assert simulation.articulations("/model/Geometry/post").is_fixed_base
    with Simulation(fixed(models["larger friction"][1], tmp_path)[1], "cpu") as simulation:
        assert simulation.inspect("/PhysicsScene").derived["steps_per_second"] == 500


@pytest.mark.parametrize("name", MOTORS)
def test_motors_alone_are_reported_and_tune_keeps_their_limit(models, name, tmp_path):
    assert "robot-without-drives" in {one.id for one in fixed(models[name][1], tmp_path)[0]}
    out = Writer().claim(tmp_path / "gains.usda", GAINS_LAYER)
    (sheet,) = tune(open_stage(models[name][1]), out, in_process, None, 1).after.sheets
    assert (sheet.joints[0].effort_limit, sheet.tests["hold"].verdict) == (8, "pass")


def test_tune_keeps_a_servo_whose_gains_pass(models, tmp_path):
    out = Writer().claim(tmp_path / "gains.usda", GAINS_LAYER)
    result = tune(open_stage(models["plain"][1]), out, in_process, None, 1)
    assert result.after.sheets[0].joints[0].stiffness == pytest.approx(math.radians(50))


def test_each_shared_model_ends_near_mujoco_or_keeps_a_warning(tmp_path):
    gaps = {}
    for name in json.loads(stages.shared("mjcf/expected.json").read_text()).keys() - {"ghost_lands"}:
        left, layer = fixed(stages.shared(f"mjcf/{name}.usda"), tmp_path)
        if distance_from_mujoco(stages.shared(f"mjcf/{name}.xml"), layer, 2) > 0.01:
            gaps[name] = {one.id for one in left}
    assert gaps == {"empty_tool_weighs_down": {"body-default-mass"}}

"""A robot as an Isaac Lab configuration has it: the actuators, the slips, and where findings stand."""

import json
import math

import numpy as np
import pytest
import stages
import workshop
from commands import command
from faults import serious
from pxr import Sdf, UsdPhysics
from workshop import Shop

from omni.ovstage_physics import EditWarning, InputError, check
from omni.ovstage_physics.engine.physx import bindings
from omni.ovstage_physics.usd.fixes import apply_repair

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]
ARM = """decimation: 4
sim:
  dt: 0.005
  gravity: !!python/tuple [0.0, 0.0, -9.81]
scene:
  robot:
    spawn:
      rigid_props: {angular_damping: 0.0, max_contact_impulse: null}
    init_state:
      joint_pos:
        shoulder: -0.5
    actuators:
      main:
        class_type: isaaclab.actuators.actuator_pd:ImplicitActuator
        joint_names_expr: [pan, shoulder]
        effort_limit: 90.0
        stiffness:
          pan: 200.0
          shoulder: 1500.0
        damping: 40.0
      wrist:
        class_type: isaaclab.actuators.actuator_pd:IdealPDActuator
        joint_names_expr: [elb.*]
        effort_limit: 30
        stiffness: 3e2
        damping: 8.0
"""
WRIST = "IdealPDActuator\n"


@pytest.fixture
def config(tmp_path):
    def write(*changes, text=ARM):
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        (file := tmp_path / "env.yaml").write_text(text)
        return file

    return write


def arm(meters=1):
    workshop.arm(shop := Shop(1, meters))
    return shop.stage


def line_of(text, file):
    return next(number for number, line in enumerate(file.read_text().splitlines(), 1) if text in line)


@pytest.mark.parametrize("meters", [1, 0.01])
def test_it_overrides_the_stage_in_any_units_and_leaves_it_alone(meters, config, simulate):
    before = (stage := arm(meters)).Flatten().ExportToString()
    robot = (sim := simulate(stage, isaaclab=config())).articulations(joints=["pan", "shoulder", "elbow"])
    assert np.array(robot.gains())[:, 0] * meters**2 == pytest.approx(
        np.array([[200, 1500, 300], [40, 40, 8], [90, 90, 30]])
    )
    assert robot.joint_positions()[0] == pytest.approx([0, -0.5, 0])
    sim.step(120)
    assert robot.joint_positions()[0] == pytest.approx([0, -0.5, 0], abs=0.02)
    assert (
        "line 19 (shoulder: 1500.0) overrides it"
        in sim.inspect("/arm/shoulder").columns["drive:angular:physics:stiffness"].surprise
    )
    assert stage.Flatten().ExportToString() == before and serious(sim.diagnose().findings) == []


def ideal(demand, speed):
    return np.clip(demand, -30, 30)


def dc_motor(demand, speed):
    speed = np.clip(speed, -3 * (1 + 30 / 40), 3 * (1 + 30 / 40))
    return np.clip(demand, max(40 * (-1 - speed / 3), -30), min(40 * (1 - speed / 3), 30))


@pytest.mark.parametrize(
    ("model", "formula", "delay"),
    [
        (WRIST, ideal, 0),
        ("DCMotor\n        saturation_effort: 40\n        velocity_limit: 3\n", dc_motor, 0),
        ("DelayedPDActuator\n        max_delay: 3\n", ideal, 3),
    ],
)
def test_each_model_moves_the_joint_as_its_formula_does(model, formula, delay, config, simulate):
    sim = simulate(arm(), isaaclab=config(WRIST, model), isolated=bool(delay))
    by_hand = simulate(arm(), isaaclab=config(WRIST, "ImplicitActuator\n", "3e2", "0", "8.0", "0"))
    elbow, other = (one.articulations(joints=["elbow"]) for one in (sim, by_hand))
    elbow.set_efforts(2)
    targets = np.where(np.arange(80) < 40, 0.5, -0.3)
    for step, target in enumerate(targets):
        error, speed = targets[max(step - delay, 0)] - other.joint_positions(), other.joint_velocities()
        other.set_efforts(formula(300 * error - 8 * speed + 2, speed.item()))
        elbow.set_position_targets(target)
        for one in (sim, by_hand):
            one.step(dt=0.005)
        assert elbow.joint_positions() == pytest.approx(other.joint_positions(), abs=1e-4)
    assert abs(elbow.joint_velocities().item()) > 0.5


@pytest.mark.parametrize(
    ("changes", "id", "at"),
    [
        (("pan, shoulder]", "pan, shoulder, knee]"), "pattern-matches-nothing", "knee"),
        (("[elb.*]", "[elb.*, pan]"), "joint-claimed-twice", "elb.*"),
        (("          pan: 200.0\n", ""), "joint-gets-zero", "stiffness:"),
        (("shoulder: -0.5", "shoulder: -2.5"), "joint-starts-outside-limits", "-2.5"),
        (("damping: 8.0", "damping: 80.0"), "actuator-unstable", "80.0"),
        (("damping: 40.0", "damping: 40.0\n        velocity_limit: 2"), "limit-not-applied", "velocity_limit"),
        (("effort_limit: 30", "effort_limit_sim: 3"), "limit-not-applied", "effort_limit_sim"),
        (("1500.0", "26.2"), "drive-too-soft", "26.2"),
        (("IdealPDActuator", "ActuatorNetLSTM"), "configuration-left-out", "LSTM"),
    ],
)
def test_a_slip_is_found_at_its_line(changes, id, at, config):
    file = config(*changes)
    found = [one for one in serious(check(arm(), isaaclab=file, device="cpu").findings) if one.id == id]
    assert [(one.file, one.line, one.repair, one.proposal) for one in found] == [(str(file), line_of(at, file), (), ())]
    assert f"line {found[0].line}" in found[0].message


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (("dt: 0.005", "dt: !!python/object/apply:os.getcwd []"), "line 3: the tag .* would run code"),
        (("damping: 8.0", "damping: 8,0"), "line 26: .*damping: '8,0' is no number"),
        (("damping: 8.0", "damping: 8.0\n        damping: 9.0"), "line 27: this key comes twice"),
        (("elb.*", "'*bow'"), "no regular expression"),
        (("actuators:", "motors:"), "no robot with actuators"),
        (("  dt:", "\tdt:"), "not valid YAML"),
        (("IdealPDActuator", "DCMotor"), "needs a saturation_effort"),
    ],
)
def test_a_file_that_cannot_be_meant_is_refused(changes, said, config):
    with pytest.raises(InputError, match=said):
        check(arm(), isaaclab=config(*changes), device="cpu")


def test_a_controller_is_called_at_the_rate_of_the_decimation(config):
    times = set()
    check(
        arm(),
        isaaclab=config("decimation: 4", "decimation: 20"),
        controller=lambda sim: times.add,
        seconds=0.5,
        device="cpu",
    )
    assert sorted(times)[:3] == pytest.approx([0, 0.1, 0.2])


@pytest.mark.slow
def test_the_settings_name_it_and_a_fix_does_not_write_what_it_overrides(config, tmp_path):
    stage = arm()
    stage.GetRootLayer().Export(str(file := tmp_path / "arm.usda"))
    config("1500.0", "26.2")
    (tmp_path / "ovstage-physics.toml").write_text('[isaaclab]\n"arm.usda" = "env.yaml"')
    done = command("check", file, "--fix", tmp_path / "fixed.usda", "--proposals", "--json")
    assert "scene.robot.actuators.main.stiffness.shoulder" in done.stdout
    assert "stiffness" not in (tmp_path / "fixed.usda").read_text()


@pytest.mark.slow
def test_the_go2_has_its_gains_and_stands():
    file, config = stages.shared("mjcf/go2/go2.usda"), stages.shared("isaac-lab/go2_flat_3.0_env.yaml")
    found = json.loads(command("robot", file, "--isaaclab", config, "--json").stdout)
    assert not {"robot-without-drives", "joint-starts-outside-limits"} & {one["id"] for one in found["findings"]}
    (sheet,) = found["robots"]
    assert [math.degrees(one["stiffness"]) for one in sheet["joints"]] == pytest.approx([25] * 12)
    assert sheet["tests"]["floor"] == "pass"


def test_a_start_in_the_floor_is_found_at_its_line(config):
    workshop.walker(shop := Shop())
    text = "scene:\n robot:\n  actuators:\n   all: {joint_names_expr: [.*]}\n  init_state:\n   pos: [0, 0, HIGH]"
    for height, lines in (("0.1", [6]), ("2.0", [])):
        findings = check(shop.stage, 0, isaaclab=config("HIGH", height, text=text), device="cpu").findings
        assert [one.line for one in findings if one.id == "start-in-the-floor"] == lines


SPAWN = "scene:\n robot:\n  spawn: {articulation_props: {fix_root_link: FIXED, solver_position_iteration_count: 9}}\n"
ACTUATORS = "  actuators:\n   all: {joint_names_expr: [.*], stiffness: 3000, damping: 100}\n"


@pytest.mark.parametrize(("build", "is_fixed"), [(workshop.walker, True), (workshop.arm, False), (workshop.arm, True)])
def test_fix_root_link_fixes_a_free_base_and_frees_a_fixed_one(build, is_fixed, config, simulate):
    build(shop := Shop())
    state = "  init_state: {pos: [0, 0, 2.0]}"
    sim = simulate(shop.stage, isaaclab=config("FIXED", str(is_fixed), text=SPAWN + ACTUATORS + state))
    robot, ids = sim.articulations(), {finding.id for finding in serious(sim.findings())}
    start = robot.root_poses()
    sim.step(15)
    assert (start - robot.root_poses())[0, 2] == pytest.approx(0 if is_fixed else 0.32, abs=0.02) and not ids
    (root,) = sim.rows.with_schema("PhysicsArticulationRootAPI")
    assert sim.columns(root)["physxArticulation:solverPositionIterationCount"] == 9


def test_an_arm_that_is_configured_to_hang_from_the_ceiling_does(config, simulate):
    sims = [
        simulate(
            arm(), isaaclab=config("      joint_pos:", f"      pos: [0, 0, 0]\n      rot: {rot}\n      joint_pos:")
        )
        for rot in ("[1, 0, 0, 0]", "[0, 1, 0, 0]")
    ]
    standing, hanging = (sim.articulations(joints=["shoulder"]).gravity_efforts().item() for sim in sims)
    assert hanging == pytest.approx(-standing, rel=1e-4) and abs(standing) > 1 and not serious(sims[1].findings())


def with_actuator(*apis, joint="/arm/elbow", **values):
    prim = (stage := arm()).DefinePrim("/arm/motor", "NewtonActuator")
    prim.CreateRelationship("newton:targets").SetTargets([joint])
    for api in ("PDControl", *apis):
        prim.AddAppliedSchema(f"Newton{api}API")
    for name, value in values.items():
        kind = Sdf.ValueTypeNames.Int if name == "delaySteps" else Sdf.ValueTypeNames.Float
        prim.CreateAttribute(f"newton:{name}", kind).Set(value)
    return stage


@pytest.mark.parametrize(
    ("api", "values", "formula", "delay"),
    [
        ("MaxEffortClamping", {"maxEffort": 30}, ideal, 0),
        ("DCMotorClamping", {"maxMotorEffort": 30, "saturationEffort": 40, "velocityLimit": 3}, dc_motor, 0),
        ("ActuatorDelay", {}, lambda demand, speed: demand, 1),
    ],
)
def test_an_actuator_prim_moves_the_joint_as_its_formula_does(api, values, formula, delay, simulate):
    sim = simulate(stage := with_actuator(api, kp=300, kd=8, constEffort=2, **values))
    elbow, other = sim.articulations(joints=["elbow"]), (by_hand := simulate(arm())).articulations(joints=["elbow"])
    other.set_gains(0, 0, 1e6)
    targets = np.where(np.arange(60) < 30, 0.5, -0.3)
    for step, target in enumerate(targets):
        error, speed = targets[max(step - delay, 0)] - other.joint_positions(), other.joint_velocities()
        other.set_efforts(formula(300 * error - 8 * speed + 2, speed.item()))
        elbow.set_position_targets(target)
        sim.step(dt=0.005)
        by_hand.step(dt=0.005)
        assert elbow.joint_positions() == pytest.approx(other.joint_positions(), abs=1e-4)
    assert abs(elbow.joint_velocities().item()) > 0.3 and not serious(sim.findings())
    stage.SetEditTarget(stage.GetSessionLayer())
    UsdPhysics.MassAPI(stage.GetPrimAtPath(body := next(iter(sim.bodies())))).CreateMassAttr(77)
    assert [edit.path for edit in sim.sync().edits] == [body]
    stage.GetPrimAtPath("/arm/motor").GetAttribute("newton:kp").Set(1)
    with pytest.warns(EditWarning, match="newton:kp"):
        sim.step()


def test_a_weak_actuator_prim_is_blamed_and_fixed_in_its_own_attribute():
    stage = with_actuator("MaxEffortClamping", joint="/arm/shoulder", kp=3000, kd=20, maxEffort=2)
    (finding,) = serious(check(stage, device="cpu").findings)
    assert (finding.id, finding.prims[0], finding.column) == ("drive-too-weak", "/arm/motor", "newton:maxEffort")
    apply_repair(stage, finding.proposal)
    assert not serious(check(stage, device="cpu").findings)


def test_a_configuration_comes_before_an_actuator_prim_and_a_bad_value_is_refused(config, simulate):
    sim = simulate(with_actuator(kp=7), isaaclab=config())
    assert sim.articulations(joints=["elbow"]).gains()[0].item() == pytest.approx(300)
    with pytest.raises(InputError, match="/arm/motor: newton:kd is -1"):
        simulate(with_actuator(kd=-1))


def test_the_actuators_of_unlike_robots_act_as_they_do_through_the_channel(config, simulate, monkeypatch):
    workshop.arm(shop := Shop())
    workshop.walker(shop)
    group = "all: {joint_names_expr: ['(?!pan).*'], class_type: ':IdealPDActuator', stiffness: 20, damping: 0.1}"
    file, runs = config(text=f"sim: {{dt: 0.002}}\nscene:\n robot:\n  actuators:\n   {group}"), []
    for _ in range(2):
        sim = simulate(shop.stage, isaaclab=file)
        sim.articulations("/arm", joints=["pan"]).set_efforts(9)
        sim.articulations("/walker").set_root_state([[5, 0, 1, 0, 0, 0, 1]])
        sim.step(3)
        UsdPhysics.Joint.Get(sim.stage, "/arm/elbow").GetLocalPos1Attr().Set((0, 0, 0.001))  # it rebuilds the arm
        sim.step(3)
        runs.append((bool(sim._pipeline.engine.backend.bindings._of_axes), sim.poses().positions))
        monkeypatch.setattr(bindings, "_MOST_BINDINGS", 0)
    assert [is_bound for is_bound, _ in runs] == [True, False] and runs[0][1].tolist() == runs[1][1].tolist()

import os
import subprocess
import sys

import numpy as np
import pytest
import stages
from pxr import UsdGeom
from stages import FLOOR, SOLID, placed

from omni.ovstage_physics import EngineError, InputError, Simulation

pytestmark = pytest.mark.engine

BALL = f'def Sphere "ball" ({SOLID}) {{ {placed((0, 0, 100))} }}'


def height(simulation, path="/ball"):
    return simulation.bodies()[path]["position"][2]


def test_gravity_follows_the_units_and_the_up_axis(simulate):
    simulation = simulate(stages.in_memory('def PhysicsScene "scene" {}\n' + BALL, meters_per_unit=0.01, up_axis="Y"))
    simulation.step(60)
    assert simulation.bodies()["/ball"]["position"] == pytest.approx([0, -491, 100], abs=1)


def test_authored_mode_leaves_the_rest_to_the_parser(simulate):
    prims = f'{FLOOR} def Cube "box" ({SOLID}) {{ {placed((0, 0, 1))} bool physics:startsAsleep = false\n}}'
    resolved, authored = simulate(prims), simulate(prims, mode="authored")
    assert set(authored.columns("/box")) == {
        *("usd-prim-type", "usd-schemas", "omni:xform", "omni:resetXformStack", "physics:startsAsleep")
    }
    assert authored.columns("/") == resolved.columns("/")
    for simulation, half_size in ((resolved, 1.0), (authored, 0.5)):
        simulation.step(60)
        assert height(simulation, "/box") == pytest.approx(half_size, abs=0.01)


@pytest.mark.parametrize(
    ("api", "setting"),
    [("PhysxSceneAPI", "uint physxScene:timeStepsPerSecond"), ("NewtonSceneAPI", "int newton:timeStepsPerSecond")],
)
def test_a_higher_rate_divides_the_step_unless_dt_is_given(simulate, api, setting):
    prims = f'def PhysicsScene "scene" (apiSchemas = ["{api}"]) {{\n{setting} = 240\n}}\n{BALL}'
    framed, fine, coarse = simulate(prims), simulate(prims), simulate(prims)
    framed.step(30)
    fine.step(120, dt=1 / 240)
    coarse.step(30, dt=1 / 60)
    assert height(framed) == height(fine) != height(coarse)


def test_many_simulations_in_one_process_agree():
    results = []
    for _ in range(10):
        with Simulation(stages.EXAMPLE, "cpu") as simulation:
            simulation.step(40)
            results.append(simulation.bodies())
    assert all(result == results[0] for result in results)


def test_a_worker_gives_the_same_results(simulate):
    local, isolated = simulate(stages.EXAMPLE), simulate(stages.EXAMPLE, isolated=True)
    for simulation in (local, isolated):
        simulation.step(60)
    assert (isolated.bodies(), isolated.columns(), isolated.built()) == (local.bodies(), local.columns(), local.built())
    with pytest.raises(EngineError, match="isolated=False"):
        _ = isolated.physx


@pytest.mark.parametrize(("isolated", "on_device"), [(False, False), (False, True), (True, False)])
def test_poses_and_velocities_as_arrays(simulate, isolated, on_device):
    simulation = simulate(stages.EXAMPLE, isolated=isolated)
    simulation.step(5)
    paths, *arrays = simulation.arrays(on_device=on_device)
    positions, _, velocities, spins = map(np.from_dlpack, arrays) if on_device else arrays
    assert dict(zip(paths, positions.tolist(), strict=True)) == {
        path: pose["position"] for path, pose in simulation.bodies().items()
    }
    arm = paths.index("/World/arm/upper")
    assert np.linalg.norm(velocities[arm]) == pytest.approx(0.25 * spins[arm][2], rel=0.02) and spins[arm][2] > 1


def test_stages_in_different_units_need_separate_processes(simulate):
    simulate(BALL)
    centimetres = stages.in_memory(BALL, meters_per_unit=0.01)
    with pytest.raises(EngineError, match="isolated=True"):
        simulate(centimetres)
    assert list(simulate(centimetres, isolated=True).bodies()) == ["/ball"]


@pytest.mark.parametrize(("isolated", "cycles"), [(False, 10), (True, 1)])
def test_opening_and_closing_leaks_no_descriptor(isolated, cycles):
    counts = []
    for _ in range(cycles + 1):
        with Simulation(stages.EXAMPLE, "cpu", isolated=isolated) as simulation:
            simulation.step()
            simulation.arrays()
        counts.append(len(os.listdir("/proc/self/fd")))
    assert counts[-1] <= counts[0]


def test_edits_go_on_above_the_ordinals_that_a_user_seals(simulate):
    simulation = simulate(FLOOR + BALL)
    simulation.ovstage.advance_write_floor(ordinal=simulation.ordinal + 3).wait()
    simulation.stage.GetAttributeAtPath("/ball.xformOp:translate").Set((0, 0, 7))
    simulation.sync()
    assert (height(simulation), simulation.ordinal) == (7, 5)


def test_the_engine_s_log_is_captured(simulate, capfd):
    simulation = simulate('def Xform "empty" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}')
    simulation.step()
    assert [line.severity for line in simulation.take_log() if "/empty" in line.text] == ["warning"]
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    "setting",
    ["logger.addHandler(logging.StreamHandler(sys.stdout))", "logging.disable()", "logger.setLevel(logging.CRITICAL)"],
)
def test_the_log_is_captured_however_logging_is_set_up(setting):
    script = f"""
import logging, sys
from pxr import Usd
from omni.ovstage_physics import Simulation
logger = logging.getLogger("omni.ovstage_physics.native")
{setting}
stage = Usd.Stage.CreateInMemory()
stage.DefinePrim("/empty", "Xform").AddAppliedSchema("PhysicsRigidBodyAPI")
print("taken:", *(line.text for line in Simulation(stage, "cpu").take_log()))"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    handled, taken = said.split("taken:")
    assert "/empty" in taken and ("/empty" in handled) == ("addHandler" in setting)


def test_each_simulation_has_its_own_log(simulate):
    first, second = simulate(BALL), simulate(BALL)
    first.stage.DefinePrim("/empty", "Xform").AddAppliedSchema("PhysicsRigidBodyAPI")
    for simulation in (first, second):
        simulation.step()
    assert second.take_log() == [] and "/empty" in first.take_log()[0].text


def test_an_attach_that_fails_gives_the_engine_s_reason(simulate):
    simulation = simulate(BALL)

    def refuse(*_, **__):
        raise RuntimeError("no room")

    simulation.physx.attach_ovstage = refuse
    with pytest.raises(EngineError, match="could not load the stage: no room"):
        simulation.reset()


def scene_at(rate):
    setting = f"uint physxScene:timeStepsPerSecond = {rate}"
    return f'def PhysicsScene "scene" (apiSchemas = ["PhysxSceneAPI"]) {{\n{setting}\n}}\n'


@pytest.mark.parametrize(("rate", "isolated"), [(200, False), (200, True), (30, False), (50, False), (120, False)])
def test_a_scene_is_stepped_at_its_own_rate(simulate, rate, isolated):
    framed, fine = simulate(scene_at(rate) + BALL, isolated=isolated), simulate(scene_at(rate) + BALL)
    framed.step()
    assert framed.time == pytest.approx(rate // 60 / rate)
    trace = framed.trace(59)
    fine.step(rate, dt=1 / rate)
    assert framed.time == pytest.approx(1) and height(framed) == height(fine)
    assert trace.times == pytest.approx(sorted({rate * frame // 60 / rate for frame in range(1, 61)}))
    assert "step-rate-differs" not in {each.id for each in framed.findings()}


@pytest.mark.parametrize(("frames", "speed"), [(60, 1), (1, 1 / 30)])
def test_a_push_outlasts_a_frame_without_a_substep_and_is_not_doubled(simulate, frames, speed):
    simulation = simulate(scene_at(30) + BALL)
    for frame in range(60):
        if frame < frames:
            simulation.apply_force("/ball", (simulation.inspect("/ball").engine["mass"], 0, 0))
        simulation.step()
    assert simulation.arrays().linear_velocities[0, 0] == pytest.approx(speed, rel=1e-3)


def test_threads_follow_the_size_of_the_stage_as_it_is_attached(simulate):
    simulation = simulate(FLOOR + BALL)
    assert simulation.threads == 0
    crowd = UsdGeom.PointInstancer.Define(simulation.stage, "/crowd")
    crowd.CreatePrototypesRel().SetTargets(["/ball"])
    crowd.CreateProtoIndicesAttr([0] * 4000)
    crowd.CreatePositionsAttr([(3 * (index % 64), 3 * (index // 64), 0) for index in range(4000)])
    simulation.sync()
    cores = len(os.sched_getaffinity(0))
    assert simulation.threads == (min(cores, 8) if cores > 1 else 0)


def test_threads_that_were_asked_for_hold_for_the_process_while_the_simulation_is_open(simulate):
    first = simulate(BALL, threads=3)
    with pytest.warns(RuntimeWarning, match="holds it at 3"):
        second = simulate(BALL, threads=1)
    assert (first.threads, second.threads, simulate(BALL, threads=1, isolated=True).threads) == (3, 3, 1)
    with pytest.raises(InputError, match="whole number"):
        simulate(BALL, threads=-1)


@pytest.mark.parametrize(
    ("misuse", "remedy"),
    [
        (lambda: Simulation(stages.EXAMPLE, device="tpu"), "auto, cpu, gpu"),
        (lambda: Simulation(stages.EXAMPLE, mode="raw"), "resolved, authored"),
        (lambda: Simulation(None), "Usd.Stage"),
    ],
)
def test_bad_arguments_name_the_remedy(misuse, remedy):
    with pytest.raises(InputError, match=remedy):
        misuse()


def test_a_closed_simulation_says_so(simulate):
    simulation = simulate(BALL)
    simulation.close()
    with pytest.raises(EngineError, match="closed"):
        simulation.bodies()

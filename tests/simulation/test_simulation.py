import os
import subprocess
import sys

import numpy as np
import pytest
import stages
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


@pytest.mark.parametrize(("asked", "taken"), [(100, 120), (30, 60), (120, 120)])
def test_a_scene_gives_the_rate_at_which_it_is_really_stepped(simulate, asked, taken):
    rate = f"uint physxScene:timeStepsPerSecond = {asked}"
    scene = f'def PhysicsScene "scene" (apiSchemas = ["PhysxSceneAPI"]) {{\n{rate}\n}}\n'
    framed, fine = simulate(scene + BALL), simulate(scene + BALL)
    found = framed.inspect("/scene")
    framed.step(60)
    fine.step(found.derived["steps_per_second"], dt=1 / found.derived["steps_per_second"])
    assert found.derived["steps_per_second"] == taken and height(framed) == height(fine)
    assert ("step-rate-differs" in [each.id for each in found.findings]) == (asked != taken)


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

"""The GPU's path. Only the tests marked `gpu` run on one. The others reach its logic with PhysX on the CPU."""

import subprocess
import sys
import warnings

import numpy as np
import pretend_gpu
import pytest
import stage_editor
import stages
from observations import dearest_route

from omni.ovstage_physics import DeviceError, apply_repair
from omni.ovstage_physics.engine import cuda
from omni.ovstage_physics.model.edits import Route
from omni.ovstage_physics.model.options import Device
from omni.ovstage_physics.plan.read_back import Caution

pytestmark = pytest.mark.engine
without_a_gpu = pytest.mark.skipif(cuda.gpu_count(), reason="this machine has a GPU")


@pytest.fixture
def worker(monkeypatch, tmp_path):
    monkeypatch.setattr(cuda, "gpu_count", lambda: 1)
    return lambda pretence: pretend_gpu.worker_with(pretence, tmp_path)


def said_by(script):
    start = f"{pretend_gpu.UNUSABLE}from omni.ovstage_physics import *\nfile = {str(stages.EXAMPLE)!r}\n"
    start += "from omni.ovstage_physics.simulation import gpu_probes\n"
    start += "gpu_probes._failures.update({(None, None, False): '', (None, None, True): ''})\n"
    return subprocess.run([sys.executable, "-c", start + script], capture_output=True, text=True)


@without_a_gpu
def test_asking_for_a_gpu_without_one_is_an_error(simulate):
    assert simulate(stages.EXAMPLE, device="auto").device == "cpu"
    with pytest.raises(DeviceError, match="CUDA finds none"):
        simulate(stages.EXAMPLE, device="gpu")


@pytest.mark.slow
@without_a_gpu
def test_a_gpu_that_passes_the_self_check_is_used_and_checked_only_once(simulate, worker, tmp_path):
    isolated = worker(pretend_gpu.SOUND)
    with warnings.catch_warnings(action="error"):
        assert [simulate(stages.EXAMPLE, device="auto", isolated=isolated).device for _ in range(2)] == ["gpu"] * 2
    assert len((tmp_path / "starts").read_text()) == 2 + 2


@pytest.mark.slow
@without_a_gpu
@pytest.mark.parametrize(
    ("pretence", "cause"),
    [
        ("UNUSABLE", "ovphysx is on the CPU .*CUDA context manager"),
        ("FROZEN", "a falling body.* m from where the CPU has it"),
        ("DEAF", "edit a drive.* m from where the CPU has it"),
        ("CRASHING", "crashed"),
    ],
)
def test_a_gpu_that_fails_the_self_check_is_not_used(simulate, worker, pretence, cause):
    isolated = worker(getattr(pretend_gpu, pretence))
    with pytest.warns(RuntimeWarning, match=f"The GPU is not used: it failed its self-check: .*{cause}"):
        simulation = simulate(stages.EXAMPLE, device="auto", isolated=isolated)
    simulation.step(5)
    assert simulation.device == "cpu" and "gpu-not-used" in {finding.id for finding in simulation.findings()}
    kinematic = stage_editor.build(stage_editor.props).stage  # and so without DirectGPU: the same check
    with pytest.raises(DeviceError, match=f"The GPU was asked for, but it failed its self-check: .*{cause}"):
        simulate(kinematic, device="gpu", isolated=isolated)


@pytest.mark.slow
@without_a_gpu
def test_a_fall_back_is_remembered_though_ovphysx_logs_it_only_once():
    result = said_by("for _ in range(3):\n with Simulation(file) as it: print(it.device)\nSimulation(file, 'gpu')")
    assert result.stdout.split() == ["cpu"] * 3 and "asked for, but ovphysx is on the CPU" in result.stderr


@pytest.mark.slow
@without_a_gpu
def test_direct_gpu_is_not_mixed_with_read_back_in_one_process():
    script = "first = Simulation(file)\ntry: Simulation(file, 'gpu')\nexcept DeviceError as error: print(error)\n"
    result = said_by(pretend_gpu.SOUND + script + "first.close()\nprint(Simulation(file, 'gpu').device)")
    assert "runs without DirectGPU" in result.stdout and result.stdout.endswith("\ngpu\n"), result.stderr


def test_the_device_is_the_cpu_once_an_edit_turns_gpu_dynamics_off(simulate):
    editor = stage_editor.build(stage_editor.props)
    simulation = simulate(editor.stage)
    simulation._pipeline.engine.backend.device = Device.GPU
    assert simulation.device == "gpu"
    editor.set("/scene", "PhysxSceneAPI", physxScene__enableGPUDynamics=False)
    simulation.sync()
    simulation._pipeline.engine.backend.device = Device.GPU
    assert simulation.device == "cpu"


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("/free", {"mass": 9}),
        ("/arm/shoulder", {"drive__targetPosition": 10}),
        ("/arm/shoulder", {"upperLimit": 33}),
        ("/Looks/slick", {"dynamicFriction": 0.123}),
        ("/box", {"at": (1, 3, 1)}),
    ],
)
def test_a_slider_stays_in_place_on_a_gpu_and_re_attaches_if_it_does_not_read_back(simulate, monkeypatch, path, values):
    for is_deaf, route in ((False, Route.UPDATE), (True, Route.REATTACH)):
        editor = stage_editor.build(stage_editor.props, stage_editor.articulations)
        simulation = simulate(editor.stage)
        simulation._pipeline.synchroniser.caution = Caution.GPU
        simulation.step(3)
        before = pytest.approx(simulation.bodies()["/free"]["position"], abs=1e-4)
        if is_deaf:
            monkeypatch.setattr(simulation._pipeline.engine.backend, "drain", lambda *_: None)
        editor.set(path, **values)
        assert dearest_route(report := simulation.sync()) == route
        assert simulation.bodies()["/free"]["position"] == before
    assert "did not read back" in str(report)


@pytest.mark.slow
@without_a_gpu
def test_with_direct_gpu_little_stays_in_place_and_what_cannot_work_is_held_back(simulate, worker):
    editor = stage_editor.build(stage_editor.articulations)
    editor.add("/box", "Cube", stage_editor.BODY, stage_editor.COLLIDER, stage_editor.MASS, at=(9, 9, 9), mass=1)
    simulation = simulate(editor.stage, device="gpu", isolated=worker(pretend_gpu.SOUND))
    editor.set("/arm/shoulder", drive__targetPosition=10)
    assert dearest_route(simulation.sync()) == Route.UPDATE
    editor.set("/box", mass=9)
    assert dearest_route(simulation.sync()) == Route.REATTACH
    editor.set("/box", kinematicEnabled=True)
    (edit,) = simulation.sync().edits
    assert edit.route is Route.HELD and "physics:kinematicEnabled does not work with DirectGPU" in edit.reason


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["auto", "gpu"])
@pytest.mark.parametrize("name", ["boxes_falling_on_groundplane", "CartPole"])
def test_the_gpu_agrees_with_the_cpu(simulate, name, device):
    file = stages.OVPHYSX / f"samples/data/{name}.usda"
    cpu, gpu = simulate(file, isolated=True), simulate(file, device=device, isolated=True)
    for simulation in (cpu, gpu):
        simulation.step(60)
    assert (cpu.device, gpu.device) == ("cpu", "gpu")
    assert gpu.bodies().keys() == cpu.bodies().keys()
    for path, pose in cpu.bodies().items():
        np.testing.assert_allclose(gpu.bodies()[path]["position"], pose["position"], atol=0.05)


@pytest.mark.gpu
def test_a_buffer_that_is_too_small_on_the_gpu_has_a_finding_whose_fix_mends_it(simulate):
    editor = stage_editor.build(stage_editor.props)
    editor.set("/scene", "PhysxSceneAPI", physxScene__gpuMaxRigidPatchCount=1)
    simulation = simulate(editor.stage, device="auto", isolated=True)
    simulation.step(60)
    (finding,) = [finding for finding in simulation.findings() if finding.id == "gpu-buffer-full"]
    apply_repair(editor.stage, finding.repair)
    simulation.step(60)
    assert finding.id not in {finding.id for finding in simulation.findings()}

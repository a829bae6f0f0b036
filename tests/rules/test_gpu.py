"""The GPU: each rule with its fault, and without. PhysX is on the CPU, and is given the lines of its GPU library."""

import mmap

import pytest
import stages
from faults import edited
from pretend_gpu import physx_logs
from rule_cases import Judged

from omni.ovstage_physics import Simulation, apply_repair, check
from omni.ovstage_physics.contract import gpu_buffers
from omni.ovstage_physics.engine.physx import backend, runtime
from omni.ovstage_physics.model.options import Device

pytestmark = pytest.mark.engine

PAIRS = "The application needs to increase PxGpuDynamicsMemoryConfig::totalAggregatePairsCapacity to {} , otherwise"
NO_MEMORY = "Not enough GPU memory available to create a PhysicsScene, falling back to CPU simulation."


def after_logging(lines):
    with Simulation(edited(lambda e: None), "cpu") as simulation, pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime._Process, "fallback", "")
        simulation._pipeline.engine.backend.device = Device.GPU
        for line in lines:
            physx_logs(simulation, line)
        return simulation.findings()


CASES = [
    Judged(
        "gpu-not-used",
        after_logging,
        faulty=[NO_MEMORY],
        healthy=[],
        situation="The GPU has no memory left for the scene.",
    ),
    Judged(
        "gpu-buffer-full",
        after_logging,
        faulty=[PAIRS.format(1500), PAIRS.format(3000), "Patch buffer overflow detected, please increase its size"],
        healthy=["ConvexMesh not GPU compatible, fall back to CPU"],
        situation="A pile on the GPU has more contacts than the scene's buffers hold.",
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


def test_the_fix_of_a_full_buffer_reaches_the_engine_and_ends_the_finding(simulate):
    simulation = simulate(stage := edited(lambda e: None))
    physx_logs(simulation, PAIRS.format(3000))
    (finding,) = [finding for finding in simulation.inspect("/scene").findings if finding.id == "gpu-buffer-full"]
    apply_repair(stage, finding.repair)
    assert finding.id not in {finding.id for finding in simulation.findings()}
    assert simulation.columns("/scene")["physxScene:gpuTotalAggregatePairsCapacity"] >= 3000


def test_an_overflow_in_the_trial_of_check_is_one_finding_with_its_lines(monkeypatch):
    sizes, real_step = range(2000, 3000, 100), backend.PhysxBackend.step

    def step(self, *arguments, **options):
        real_step(self, *arguments, **options)
        self._native_log.lines += (runtime.LogLine(runtime.Severity.ERROR, PAIRS.format(size)) for size in sizes)

    monkeypatch.setattr(backend.PhysxBackend, "step", step)
    (finding,) = check(edited(lambda e: None), 10, select="gpu-*,engine-log", device="cpu").findings
    assert finding.id == "gpu-buffer-full" and "2,900" in finding.message and finding.log


def test_the_installed_engine_has_every_text_that_is_looked_for():
    missing = {*gpu_buffers.SIGNS, *runtime._FALLBACK_SIGNS}
    for library in (*stages.OVPHYSX.rglob("libPhysXGpu_64.so"), *stages.OVPHYSX.rglob("libovphysx.so")):
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            missing = {sign for sign in missing if content.find(sign.encode()) < 0}
    assert missing == set()

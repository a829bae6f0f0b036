"""Memory, descriptors and threads over 100,000 steps with continual edits, and over 200 openings."""

import gc
import os
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import scenes
from against_native import alone
from pxr import Sdf, UsdPhysics

from omni.ovstage_physics import Simulation

STEPS, CYCLES, BODIES = 100_000, 200, 30
SHARED_MEMORY_AT_START = set(os.listdir("/dev/shm"))


def start_table(title):
    print(f"\n| {title} | Resident, MB | Python blocks | Descriptors | Threads | New temporary files |")
    print("| --- " * 6 + "|")


def resources():
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    counts = [len(os.listdir(folder)) for folder in ("/proc/self/fd", "/proc/self/task")]
    files = len(os.listdir(tempfile.gettempdir())) + len(set(os.listdir("/dev/shm")) - SHARED_MEMORY_AT_START)
    return f"{resident:.1f} | {sys.getallocatedblocks():,} | {counts[0]} | {counts[1]} | {files} |"


def edit(stage, step, rng):
    """A value at every step. Every 20th has a rebuild, a new prim or a refusal, and every 1,000th a re-attach."""
    body = stage.GetPrimAtPath(f"/World/g0/b{rng.randrange(BODIES)}")
    if step % 1000 == 999:
        stage.GetPrimAtPath("/World/scene").CreateAttribute("physxScene:solverType", Sdf.ValueTypeNames.Token).Set(
            rng.choice(["PGS", "TGS"])
        )
        stage.GetPrimAtPath("/World/scene").AddAppliedSchema("PhysxSceneAPI")
    elif step % 80 == 0:
        body.GetAttribute("size" if body.GetTypeName() == "Cube" else "radius").Set(rng.uniform(0.1, 0.3))
    elif step % 80 == 20:
        ball = stage.DefinePrim(f"/World/ball{step // 80 % 50}", "Sphere")
        UsdPhysics.RigidBodyAPI.Apply(ball), UsdPhysics.CollisionAPI.Apply(ball)
    elif step % 80 == 40:
        stage.RemovePrim(f"/World/ball{step // 80 % 50}")
    elif step % 80 == 60:
        body.GetAttribute("physics:mass").Set(float("nan"))
    elif step % 2:
        body.GetAttribute("physics:mass").Set(rng.uniform(0.5, 5))
    else:
        body.GetAttribute("xformOp:translate").Set((rng.uniform(0, 10), rng.uniform(0, 10), 2))


def long_run(file):
    start_table("Steps")
    rng = random.Random(0)
    with Simulation(file, "cpu") as simulation:
        for step in range(STEPS):
            edit(simulation.stage, step, rng)
            simulation.sync()
            simulation.step()
            if step % 100 == 0:
                assert np.isfinite(simulation.arrays().positions).all()
                simulation.findings()
                simulation.take_log()
            if (step + 1) % (STEPS // 5) == 0:
                print(f"| {step + 1:,} | {resources()}", flush=True)


def bare_run(file):
    """The control: what the engine keeps of steps that pass through no code of ours."""
    start_table("Bare ovphysx steps")
    with Simulation(file, "cpu") as simulation:
        for step in range(1, STEPS + 1):
            simulation.physx.step_sync(1 / 60)
            if step % (STEPS // 5) == 0:
                print(f"| {step:,} | {resources()}", flush=True)


def cycles(file, isolated):
    start_table(f"Openings, {'with a worker' if isolated else 'in-process'}")
    for cycle in range(1, CYCLES + 1):
        with Simulation(file, "cpu", isolated=isolated) as simulation:
            simulation.step(3)
            simulation.findings()
        if cycle % (CYCLES // 4) == 0:
            print(f"| {cycle} | {resources()}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = os.environ["TMPDIR"] = folder  # to count what is left there
        stage_file = scenes.props(Path(folder), BODIES)
        alone(bare_run, stage_file)  # where no freed memory can hide its growth
        cycles(stage_file, isolated=False)
        cycles(stage_file, isolated=True)
        long_run(stage_file)

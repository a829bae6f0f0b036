"""A control loop that reads positions and velocities, writes targets and steps, against a bare ovphysx step.

    control.py ROBOT.usd [--soak]

The robot's default prim is referenced once, and then 256 times, over a floor. The loops take turns on one engine.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from ovphysx.types import SimObjectType, TensorType
from pxr import Sdf, Usd, UsdGeom, UsdPhysics

from omni.ovstage_physics import Simulation

DT = 1 / 60
JOINT = SimObjectType.ARTICULATION_JOINT


def herd(folder, robot, count):
    stage = Usd.Stage.CreateNew(str(Path(folder, f"herd{count}.usda")))
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    scene = UsdPhysics.Scene.Define(stage, "/scene").GetPrim()
    scene.AddAppliedSchema("PhysxSceneAPI")  # a step of sleeping robots costs nothing, and would be no yardstick
    scene.CreateAttribute("physxScene:disableSleeping", Sdf.ValueTypeNames.Bool).Set(True)
    UsdPhysics.CollisionAPI.Apply(UsdGeom.Plane.Define(stage, "/floor").GetPrim())
    for index in range(count):
        UsdGeom.Xform.Define(stage, f"/env{index}").AddTranslateOp().Set((3 * (index % 16), 3 * (index // 16), 0.7))
        stage.DefinePrim(f"/env{index}/robot").GetReferences().AddReference(str(Path(robot).resolve()))
    stage.Save()
    return stage


def ours(simulation):
    robots = simulation.articulations()
    robots.set_gains(stiffness=400, damping=10)

    def loop():
        robots.set_position_targets(1e-3 * (robots.joint_positions() + robots.joint_velocities()))
        simulation.step(dt=DT)

    for _ in range(60):  # until they stand
        loop()
    return loop


def wrapper(physx):
    def loop():
        with physx.read_sync(JOINT, ["jointPosition", "jointVelocity"]) as result:
            positions, velocities = ([np.array(tensor.numpy()) for tensor in group.tensors] for group in result.groups)
        with physx.write_sync(JOINT, "jointPositionTarget") as session:
            for tensor, position, velocity in zip(session.groups[0].tensors, positions, velocities, strict=True):
                tensor.assign(1e-3 * (position + velocity))
            session.commit_sync(session.groups[0])
        physx.step_sync(DT)

    return loop


def binding(physx, paths):
    kinds = (
        TensorType.ARTICULATION_DOF_POSITION,
        TensorType.ARTICULATION_DOF_VELOCITY,
        TensorType.ARTICULATION_DOF_POSITION_TARGET,
    )
    places, speeds, targets = (physx.create_tensor_binding(prim_paths=paths, tensor_type=kind) for kind in kinds)
    positions, velocities = np.zeros((2, *places.shape), np.float32)

    def loop():
        places.read(positions)
        speeds.read(velocities)
        targets.write(1e-3 * (positions + velocities))
        physx.step_sync(DT)

    return loop


def seconds(loop, rounds):
    started = perf_counter()
    for _ in range(rounds):
        loop()
    return (perf_counter() - started) / rounds


def compare(stage, count, rounds):
    with Simulation(stage, "cpu") as here, Simulation(stage, "cpu", isolated=True) as worker:
        physx = here._pipeline.engine.backend.physx  # lending it would turn our own bindings off
        loops = {
            "ours": ours(here),
            "ours, in a worker": ours(worker),
            "ovphysx's tensor binding": binding(physx, here.articulations().paths),
            "ovphysx's Python API": wrapper(physx),
        }
        for name, loop in loops.items():
            is_slow = name.endswith("API")
            pairs = [
                (seconds(lambda: physx.step_sync(DT), rounds), seconds(loop, 1 if is_slow else rounds))
                for _ in range(5 if is_slow else 21)
            ]
            ratios = sorted(taken / bare for bare, taken in pairs)
            spread = f"{ratios[len(ratios) // 4]:.2f} to {ratios[-1 - len(ratios) // 4]:.2f}"
            bare = 1e3 * median(bare for bare, _ in pairs)
            print(f"| {count} | {name} | {bare:.2f} | {median(ratios):.2f} | {spread} |", flush=True)


def soak(stage):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    with Simulation(stage, "cpu") as simulation:
        physx = simulation._pipeline.engine.backend.physx
        loops = {"bare steps": lambda: physx.step_sync(DT), "ours": ours(simulation)}
        for name, loop in 2 * list(loops.items()):  # memory grows in leaps, so each has two turns
            seconds(loop, 2_000)
            before = resident()
            seconds(loop, 100_000)
            print(f"100,000 rounds of {name}: {resident() - before:+.1f} MB", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        if "--soak" in sys.argv:
            soak(herd(folder, sys.argv[1], 1))
        else:
            print(
                "| robots | loop | bare step, ms | times a bare step | middle half |\n| --- | --- | --- | --- | --- |"
            )
            for count, rounds in ((1, 100), (256, 3)):
                compare(herd(folder, sys.argv[1], count), count, rounds)

"""Healthy robots at work: a stage and its commands. Those on real robots are given the folder that has them."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import workshop
from pxr import Usd, UsdGeom, UsdPhysics
from workshop import Shop

from omni.ovstage_physics import apply_repair, check

Motion = dict[str, list[tuple[float, float]]]  # for each column of a log: times, and values in SI units and radians
RATE = 50


def rows_of(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Each column goes smoothly from one of its values to the next."""
    times = np.arange(round(max(keys[-1][0] for keys in motion.values()) * RATE) + 1) / RATE
    columns = []
    for keys in motion.values():
        moments, values = np.array(keys).T
        index, share = np.divmod(np.interp(times, moments, np.arange(len(keys))), 1)
        columns.append(np.interp(index + share**3 * (10 - 15 * share + 6 * share**2), np.arange(len(keys)), values))
    return times, np.column_stack(columns)


def write_log(motion: Motion, file: Path) -> Path:
    rows = np.column_stack(rows_of(motion))
    np.savetxt(file, rows, "%.6g", ",", header=",".join(["time", *motion]), comments="")
    return file


def poses(times: list[float], **joints: list[float]) -> Motion:
    return {f"{name}.position_target": list(zip(times, values, strict=True)) for name, values in joints.items()}


def gantry(shop: Shop, at: float = 0.0) -> None:
    """Its hand hangs 40 cm above a table. The right jaw mimics the left one."""
    shop.box("/table", (1.2, 0.8, 0.1), (0.2, 0, 0.45))
    shop.robot("/gantry")
    shop.body("/gantry/beam", 20, (at, 0, 1.5), (0.1, 0.1, 0.1))
    shop.body("/gantry/carriage", 4, (at, 0, 1.35), (0.12, 0.12, 0.1))
    shop.body("/gantry/ram", 2, (at, 0, 1.0), (0.05, 0.05, 0.3))
    shop.body("/gantry/palm", 0.8, (at, 0, 0.82), (0.06, 0.16, 0.04))
    shop.joint("/gantry/mount", "Fixed", None, "/gantry/beam")
    shop.joint("/gantry/travel", "Prismatic", "/gantry/beam", "/gantry/carriage", "X", (-0.6, 0.6))
    shop.joint("/gantry/hoist", "Prismatic", "/gantry/carriage", "/gantry/ram", "Z", (-0.3, 0.1))
    shop.joint("/gantry/wrist", "Revolute", "/gantry/ram", "/gantry/palm", "Z", (-170, 170))
    shop.drive("/gantry/travel", 20_000, 900, 300)
    shop.drive("/gantry/hoist", 20_000, 700, 200)
    shop.drive("/gantry/wrist", 1, 0.04, 10)
    for name, side, limits in (("left", 1, (-0.045, 0)), ("right", -1, (0, 0.045))):
        shop.body(f"/gantry/{name}", 0.15, (at, 0.06 * side, 0.75), (0.04, 0.02, 0.09))
        shop.joint(f"/gantry/{name}_jaw", "Prismatic", "/gantry/palm", f"/gantry/{name}", "Y", limits)
    shop.drive("/gantry/left_jaw", 4000, 100, 60)
    mimic = "physxMimicJoint:rotX:"
    shop.set("/gantry/right_jaw", f"{mimic}referenceJoint", ["/gantry/left_jaw"], "PhysxMimicJointAPI:rotX")
    shop.set("/gantry/right_jaw", f"{mimic}gearing", 1.0)
    shop.material("/rubber", 0.9, "/gantry/left", "/gantry/right")


def pick_and_place(shop: Shop) -> Motion:
    gantry(shop)
    shop.body("/block", 0.5, (0, 0, 0.53), (0.05, 0.05, 0.06))
    shop.material("/wood", 0.6, "/block")
    return poses(
        [0, 0.8, 1.3, 2.0, 3.0, 3.7, 4.1, 4.6],
        hoist=[0, -0.19, -0.19, 0, 0, -0.188, -0.188, -0.08],
        left_jaw=[0, 0, -0.04, -0.04, -0.04, -0.04, 0, 0],
        travel=[0, 0, 0, 0, 0.4, 0.4, 0.4, 0.4],
        wrist=[0, 0, 0, 0, 1.2, 1.2, 1.2, 1.2],
    )


def drawer(shop: Shop) -> Motion:
    """The gantry takes a drawer by its knob, and pulls it out by 25 cm."""
    gantry(shop, at=0.3)
    shop.robot("/cabinet")
    shop.body("/cabinet/case", 10, (-0.25, 0, 0.56), (0.1, 0.4, 0.1))
    shop.body("/cabinet/drawer", 2, (0.1, 0, 0.55), (0.45, 0.3, 0.06))
    shop.box("/cabinet/drawer/knob", (0.05, 0.04, 0.08), (0.2, 0, 0.07))
    shop.joint("/cabinet/mount", "Fixed", None, "/cabinet/case")
    shop.joint("/cabinet/runner", "Prismatic", "/cabinet/case", "/cabinet/drawer", "X", (0, 0.35))
    shop.drive("/cabinet/runner", 0, 8, 500)
    return poses(
        [0, 0.7, 1.2, 2.7, 3.1, 3.5],
        hoist=[0, -0.11, -0.11, -0.11, -0.11, -0.11],
        left_jaw=[0, 0, -0.043, -0.043, -0.043, 0],
        travel=[0, 0, 0, 0.25, 0.25, 0.25],
    )


def pushing(shop: Shop) -> Motion:
    """An arm sweeps a crate along a table, and lifts away from it."""
    workshop.arm(shop)
    shop.box("/table", (0.8, 1.4, 0.1), (0.7, 0.2, 0.53))
    shop.body("/crate", 1.5, (0.72, 0.2, 0.67), (0.18, 0.18, 0.18))
    shop.material("/cardboard", 0.3, "/crate", "/table")
    return poses(
        [0, 0.3, 2.3, 2.9, 3.8], pan=[0, 0, 0.6, 0.5, 0.5], shoulder=[0, 0, 0, 0, -0.6], elbow=[0, 0, 0, 0, 0.5]
    )


def driving(shop: Shop) -> Motion:
    """Two wheels and a skid go ahead, round a bend, and on."""
    workshop.skidder(shop)
    for name in ("rl", "rr"):
        shop.drive(f"/cart/{name}_axle", 0, 0.2, 15)
    times = [0, 0.6, 1.5, 2.0, 3.5, 4.0, 5.0]
    speeds = {"rl": [0, 6, 6, 2, 2, 6, 6], "rr": [0, 6, 6, 7, 7, 6, 6]}
    return {f"{name}_axle.velocity_target": list(zip(times, own, strict=True)) for name, own in speeds.items()}


def opened(file: Path) -> Shop:
    """Edits go to a layer over the file."""
    source, stage = Usd.Stage.Open(str(file)), Usd.Stage.CreateInMemory()
    stage.GetRootLayer().subLayerPaths.append(str(file))
    UsdGeom.SetStageUpAxis(stage, UsdGeom.GetStageUpAxis(source))
    UsdGeom.SetStageMetersPerUnit(stage, UsdGeom.GetStageMetersPerUnit(source))
    return Shop(stage=stage)


def joint_named(shop: Shop, name: str) -> str:
    prims = shop.stage.Traverse()
    return next(str(prim.GetPath()) for prim in prims if prim.GetName() == name and prim.IsA(UsdPhysics.Joint))


def servo(shop: Shop, name: str, stiffness: float, damping: float, cap: float, start: float = 0.0) -> None:
    """Its gains and its start are for radians."""
    path, unit = joint_named(shop, name), math.radians(1)
    if shop.stage.GetPrimAtPath(path).IsA(UsdPhysics.PrismaticJoint):
        shop.drive(path, stiffness, damping, cap, start)
        return
    shop.drive(path, stiffness * unit, damping * unit, cap, start / unit)
    if start:
        shop.set(path, "state:angular:physics:position", start / unit, "PhysicsJointStateAPI:angular")


def fix_base(shop: Shop) -> None:
    (finding,) = check(shop.stage, 0, select="articulation-base-floats", device="cpu").findings
    apply_repair(shop.stage, finding.repair)


def reaching(shared: Path) -> tuple[Shop, Motion]:
    """An SO-100 unfolds, reaches out to one side, and comes back on the other."""
    shop = opened(shared / "robots/so100/so_arm100.usda")
    fix_base(shop)
    motion = poses(
        [0, 1.2, 2.4, 2.8, 4.0, 4.3],
        shoulder_pan=[0, 0, 0.9, 0.9, -0.6, -0.6],
        shoulder_lift=[0.6, 1.3, 2.4, 2.4, 1.4, 1.4],
        elbow_flex=[-0.6, -1.4, -2.3, -2.3, -1.2, -1.2],
        wrist_flex=[0, -0.6, 0.2, 0.2, -1.0, -1.0],
        wrist_roll=[0, 0.8, 0.8, 0.8, -1.0, -1.0],
        gripper=[0.3, 1.2, 1.2, 0.4, 0.4, 0.4],
    )
    for column, keys in motion.items():
        servo(shop, column.partition(".")[0], 40, 1.5, 3, keys[0][1])
        shop.set(joint_named(shop, column.partition(".")[0]), "newton:velocityLimit", 270.0)
    return shop, motion


def squat(shared: Path) -> tuple[Shop, Motion]:
    """An ANYmal C goes down by 20 cm, and up again."""
    shop, joints = opened(shared / "assets/anymal_c/usd/anymal_c.usda"), {}
    shop.box("/floor", (6, 6, 0.5), (0, 0, -0.825))
    for leg in ("LF", "RF", "LH", "RH"):
        way = 1 if leg[1] == "F" else -1
        for name, bend in (("HAA", 0), ("HFE", way), ("KFE", -1.75 * way)):
            joints[f"{leg}_{name}"] = [bend * angle for angle in (0.4, 0.4, 0.95, 0.95, 0.4, 0.4)]
            servo(shop, f"{leg}_{name}", 400, 15, 80, bend * 0.4)
    return shop, poses([0, 0.4, 1.6, 2.0, 3.2, 3.6], **joints)


def bowing(shared: Path) -> tuple[Shop, Motion]:
    """A Go2 lowers its front, and then its back."""
    shop, joints = opened(shared / "mjcf/go2/go2.usda"), {}
    for leg in ("FL", "FR", "RL", "RR"):
        angles = (0.7, 0.7, 1.1, 1.1, 0.7, 0.7) if leg[0] == "F" else (0.7, 0.7, 0.7, 0.7, 1.1, 1.1)
        for name, bend in (("hip", 0), ("thigh", 1), ("calf", -2)):
            joints[f"{leg}_{name}_joint"] = [bend * angle for angle in angles]
            servo(shop, f"{leg}_{name}_joint", 120, 3, 35, bend * 0.7)
    return shop, poses([0, 0.6, 1.6, 1.9, 3.1, 3.4], **joints)


def hand(shared: Path) -> tuple[Shop, Motion]:
    """A LEAP hand closes its fingers, and opens them."""
    shop, joints = opened(shared / "assets/leap_hand/leap_hand_right.usd"), {}
    shop.stage.GetPrimAtPath("/leap_right/base").RemoveAPI(UsdPhysics.ArticulationRootAPI)
    shop.joint("/leap_right/mount", "Fixed", None, "/leap_right/base")
    UsdPhysics.ArticulationRootAPI.Apply(shop.stage.GetPrimAtPath("/leap_right/mount"))
    for index in range(16):
        bend = 0.2 if index in (0, 4, 8) else 0.9
        joints[f"a_{index}"] = [0, bend, bend, 0.1, 0.1]
        servo(shop, f"a_{index}", 3, 0.1, 0.95)
    return shop, poses([0, 1.0, 1.6, 2.6, 3.0], **joints)


def real_pick(shared: Path) -> tuple[Shop, Motion]:
    """An OpenMANIPULATOR-X lifts a cube from a post, and turns with it."""
    shop = opened(shared / "robots/open_manipulator/open_manipulator_x.usda")
    fix_base(shop)
    for name in ("Joint1", "Joint2", "Joint3", "Joint4"):
        servo(shop, name, 60, 2, 4.1)
    servo(shop, "Gripper", 1500, 40, 20, 0.018)
    shop.set(joint_named(shop, "Gripper"), "state:linear:physics:position", 0.018, "PhysicsJointStateAPI:linear")
    shop.set(joint_named(shop, "Gripper_mimic"), "state:linear:physics:position", 0.018, "PhysicsJointStateAPI:linear")
    shop.box("/post", (0.02, 0.02, 0.185), (0.29, 0, 0.0925))
    shop.body("/cube", 0.08, (0.29, 0, 0.2025), (0.03, 0.03, 0.035))
    shop.material("/foam", 0.8, "/cube")
    return shop, poses(
        [0, 0.3, 1.1, 2.1, 3.3, 3.7],
        Gripper=[0.018, 0.018, -0.006, -0.006, -0.006, -0.006],
        Joint2=[0, 0, 0, -0.5, -0.5, -0.5],
        Joint4=[0, 0, 0, 0.3, 0.3, 0.3],
        Joint1=[0, 0, 0, 0, 1.0, 1.0],
    )


OF_THE_WORKSHOP: tuple[Callable[[Shop], Motion], ...] = (pick_and_place, drawer, driving, pushing)
OF_REAL_ROBOTS: tuple[Callable[[Path], tuple[Shop, Motion]], ...] = (reaching, real_pick, squat, hand, bowing)

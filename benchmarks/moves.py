"""Moving the parent of many robots, and loading dangling filtered pairs, each against a load in the same run."""

import statistics
import time

from pxr import Usd, UsdGeom, UsdPhysics

from omni.ovstage_physics import Simulation

LINKS = 13


def cube(stage, path, x):
    shape = UsdGeom.Cube.Define(stage, path)
    shape.CreateSizeAttr(0.1)
    shape.AddTranslateOp().Set((x, 0, 0))
    UsdPhysics.RigidBodyAPI.Apply(shape.GetPrim())
    UsdPhysics.CollisionAPI.Apply(shape.GetPrim())
    return shape.GetPrim()


def robots(count, moved):
    """Chains of links. The first `moved` of them are below /Moved."""
    stage = Usd.Stage.CreateInMemory()
    UsdPhysics.ArticulationRootAPI.Apply(stage.CreateClassPrim("/Chain"))
    for index in range(LINKS):
        cube(stage, f"/Chain/link{index}", 0.2 * index)
        if index:
            joint = UsdPhysics.RevoluteJoint.Define(stage, f"/Chain/joint{index}")
            joint.CreateBody0Rel().SetTargets([f"/Chain/link{index - 1}"])
            joint.CreateBody1Rel().SetTargets([f"/Chain/link{index}"])
            joint.CreateLocalPos0Attr((0.2, 0, 0))
    for index in range(count):
        robot = UsdGeom.Xform.Define(stage, f"/{'Moved' if index < moved else 'Still'}/robot{index}")
        robot.AddTranslateOp().Set((0, 0, index))
        robot.GetPrim().GetReferences().AddInternalReference("/Chain")
    return stage


def load_and_move(count, moved):
    stage = robots(count, moved)
    place = UsdGeom.Xform.Define(stage, "/Moved").AddTranslateOp()
    place.Set((0, 0, 0))
    started = time.perf_counter()
    with Simulation(stage, "cpu") as simulation:
        load, moves = time.perf_counter() - started, []
        for x in range(1, 6):
            simulation.step()
            place.Set((x, 0, 0))
            started = time.perf_counter()
            route = simulation.sync().edits[0].route
            moves.append(time.perf_counter() - started)
    return load, statistics.median(moves), route


def load_pairs(count, target):
    stage = Usd.Stage.CreateInMemory()
    for index in range(count):
        pairs = UsdPhysics.FilteredPairsAPI.Apply(cube(stage, f"/body{index}", index)).CreateFilteredPairsRel()
        pairs.SetTargets([f"/{target}{(index + 1) % count}"])
    started = time.perf_counter()
    with Simulation(stage, "cpu"):
        return time.perf_counter() - started


if __name__ == "__main__":
    load_and_move(1, 1)  # loads the libraries
    print("| Robots | Moved | Route | Move, s | Load, s | Ratio |\n| --- | --- | --- | --- | --- | --- |")
    for count, moved in ((48, 1), (48, 7), (48, 48), (192, 7), (192, 192), (768, 768)):
        load, move, route = load_and_move(count, moved)
        print(f"| {count} | {moved} | `{route}` | {move:.2f} | {load:.2f} | {move / load:.1f} |")
    ratios = [load_pairs(1000, "gone") / load_pairs(1000, "body") for _ in range(5)]
    print(f"1,000 dangling filtered pairs load in {statistics.median(ratios):.1f} times the time of sound ones.")

"""From params/env.yaml to a private stage that has its robots as they were trained."""

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from ..contract.joint_columns import PRISMATIC, REVOLUTE
from ..contract.omni_physx import EXTERNAL_FORCES, RATE
from ..lint.wording import listed
from ..model import names
from ..model.errors import InputError
from ..model.repair import Opinion, Verb
from ..model.units import Units
from .entries import Entry
from .joints import JointOverrides, patterns_of
from .overrides import Overrides
from .spawn import Assembly, add_properties, add_spawn, assemblies_of, fix_or_free_base, note_the_rest


def add_configuration(overrides: Overrides, root: Entry) -> None:
    stage = overrides.stage
    robots = [item for above in (root["scene"], root) for item in above.children() if item["actuators"].is_mapping]
    if not robots:
        raise InputError(f"{root.file} has no robot with actuators. Name the params/env.yaml of a training run.")
    units = Units(UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage))
    for assembly in assemblies_of(stage):
        for robot in (robot for robot in robots if _fits(robot, assembly)):
            fix_or_free_base(overrides, robot, assembly)
    overrides.write()  # the rest goes by where the articulation roots are now
    assemblies = assemblies_of(stage)
    fits = {robot: [assembly for assembly in assemblies if _fits(robot, assembly)] for robot in robots}
    for robot in robots:
        if fits[robot] or not any(fits.values()):
            own = [joint for assembly in fits[robot] or assemblies for joint in _driven_joints(assembly)]
            joints = JointOverrides(overrides, own, units)
            joints.add_actuators(robot["actuators"])
            joints.add_start(robot["init_state"])
        else:
            overrides.slip("configuration-left-out", robot, f"no joint of the stage is one of {robot.name}'s.")
        for assembly in fits[robot]:
            add_spawn(overrides, robot, assembly, units)
        note_the_rest(overrides, robot)
    _add_scene(overrides, root, units)


def step_of(root: Entry) -> float:
    if (dt := root["sim"]["dt"]) and not 1e-6 <= dt.number() <= 1:
        dt.refuse("It is the length of a physics step in seconds, such as 0.005.")
    return dt.number() if dt else 1 / 60


def _driven_joints(assembly: Assembly) -> list[Usd.Prim]:
    return [joint for joint in assembly.joints if joint.GetTypeName() in (REVOLUTE, PRISMATIC)]


def _fits(robot: Entry, assembly: Assembly) -> bool:
    patterns = [pattern for group in filter(None, robot["actuators"].children()) for pattern in patterns_of(group)]
    return any(entry.matches(text, joint.GetName()) for joint in _driven_joints(assembly) for text, entry in patterns)


def _add_scene(overrides: Overrides, root: Entry, units: Units) -> None:
    sim, stage = root["sim"], overrides.stage
    scenes = [prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdPhysics.Scene)]
    empty = Usd.Stage.CreateInMemory()
    if not scenes:
        overrides.opinions.append(Opinion("/physicsScene", Verb.DEFINE, names.SCENE))
        scenes = [empty.DefinePrim("/physicsScene")]
    engine = sim["physics"]["class_type"]  # only Isaac Lab 3 names it
    is_newton = bool(engine) and "newton" in engine.text().lower()
    settings = sim["physx"] if is_newton or not engine else sim["physics"]
    add_properties(overrides, settings, scenes, [names.PHYSX_SCENE])
    for scene in scenes:
        overrides.apply(scene, names.PHYSX_SCENE)
        overrides.set(scene, RATE, round(1 / step_of(root)), "uint", sim["dt"])
        if not settings:  # Isaac Lab 3's default
            overrides.set(scene, EXTERNAL_FORCES, True, "bool", sim)
        if sim["gravity"] and UsdGeom.GetStageUpAxis(stage) == "Z":
            size = float(np.linalg.norm(pull := np.array(sim["gravity"].numbers(3))))
            direction = tuple((pull / size).tolist()) if size else (0.0, 0.0, -1.0)
            overrides.set(scene, names.GRAVITY_MAGNITUDE, size, "float", sim["gravity"], units.meters_per_unit)
            overrides.set(scene, names.GRAVITY_DIRECTION, direction, "vector3f", sim["gravity"])
    if is_newton:
        message = "it was trained on Newton, and runs here on PhysX, whose contacts and solver differ."
        overrides.slip("configuration-left-out", engine, message)
    if events := [event.name for event in root["events"].children() if event]:
        overrides.slip("configuration-left-out", root["events"], f"its random events are not run: {listed(events, 8)}.")
    if sim["physics_material"]:
        message = "the default material, the terrain and the scene's other assets are not added."
        overrides.slip("configuration-left-out", sim["physics_material"], message)

"""From params/env.yaml to a private stage that has its robots as they were trained."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from ..contract.joint_columns import PRISMATIC, REVOLUTE
from ..contract.omni_physx import EXTERNAL_FORCES, RATE
from ..lint.wording import listed
from ..model import actuators, names
from ..model.errors import InputError
from ..model.finding import Severity
from ..model.repair import Opinion, Verb
from ..model.units import Units
from ..populate.schemas import catalog
from ..usd.fixes import apply_repair
from ..usd.private_stage import private_stage
from .entries import Entry, read_entries
from .joints import JointOverrides, patterns_of
from .overrides import Overrides

# For each group of the spawn's properties: the API of the prims that get it, and the APIs that may declare its keys.
_PROPERTIES = {
    "rigid_props": (names.RIGID_BODY, ("PhysxRigidBodyAPI", names.RIGID_BODY)),
    "articulation_props": (names.ARTICULATION_ROOT, ("PhysxArticulationAPI",)),
    "collision_props": (names.COLLIDER, ("PhysxCollisionAPI", names.COLLIDER)),
    "mass_props": (names.RIGID_BODY, (names.MASS,)),
}
_OTHER_NAMES = {"enable_ccd": "enableCCD", "bounce_threshold_velocity": "bounceThreshold"}
_NOT_TAKEN = (
    "scale",
    "variants",
    "fixed_tendons_props",
    "spatial_tendons_props",
    "joint_drive_props",
    "physics_material",
)


def configured(stage: Usd.Stage, file: str | os.PathLike[str]) -> tuple[Usd.Stage, Overrides]:
    """A private stage over the same layers, with the overrides in its session layer."""
    root, overrides = read_entries(file), Overrides(os.fspath(file))
    robots = [one for above in (root["scene"], root) for one in above.children() if one["actuators"].is_mapping]
    if not robots:
        raise InputError(f"{overrides.file} has no robot with actuators. Name the params/env.yaml of a training run.")
    units = Units(UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage))
    prims = list(stage.Traverse(Usd.TraverseInstanceProxies()))
    assemblies = list(_assemblies(prims))
    fits = {robot: [one for one in assemblies if _fits(robot, one)] for robot in robots}
    for robot in robots:
        if fits[robot] or not any(fits.values()):
            own = [prim for assembly in fits[robot] or assemblies for prim in assembly]
            joints = JointOverrides(overrides, list(filter(_is_a_joint, own)), units)
            joints.add_actuators(robot["actuators"])
            joints.add_start(robot["init_state"])
        else:
            overrides.slip("configuration-left-out", robot, f"no joint of the stage is one of {robot.name}'s.")
        for assembly in fits[robot]:
            _add_spawn(overrides, robot, assembly, units)
        _note_the_rest(overrides, robot)
    _add_scene(overrides, root, stage, prims, units)
    private = private_stage(stage)
    apply_repair(private, overrides.opinions)
    explicit = {one.joint: Gf.Vec3d(*one[1:]) for one in overrides.actuators}
    private.GetSessionLayer().customLayerData = {actuators.LAYER_KEY: explicit}
    overrides.slips = list(dict.fromkeys(overrides.slips))
    return private, overrides


def step_of(root: Entry) -> float:
    if (dt := root["sim"]["dt"]) and not 1e-6 <= dt.number() <= 1:
        dt.refuse("It is the length of a physics step in seconds, such as 0.005.")
    return dt.number() if dt else 1 / 60


def _is_a_joint(prim: Usd.Prim) -> bool:
    return bool(prim.GetTypeName() in (REVOLUTE, PRISMATIC))


def _fits(robot: Entry, assembly: Sequence[Usd.Prim]) -> bool:
    patterns = [pattern for group in filter(None, robot["actuators"].children()) for pattern in patterns_of(group)]
    return any(
        entry.matches(text, prim.GetName()) for prim in filter(_is_a_joint, assembly) for text, entry in patterns
    )


def _bodies_of(joint: Usd.Prim) -> list[Usd.Prim]:
    targets = (path for side in names.JOINT_ENDS for path in joint.GetRelationship(side).GetTargets()[:1])
    return [body for body in (_body_at(joint.GetStage().GetPrimAtPath(path)) for path in targets) if body]


def _body_at(prim: Usd.Prim) -> Usd.Prim:
    while prim and not prim.HasAPI(UsdPhysics.RigidBodyAPI):
        prim = prim.GetParent()
    return prim


def _assemblies(prims: Sequence[Usd.Prim]) -> Iterator[list[Usd.Prim]]:
    """The joints and bodies that hang together."""
    group_of: dict[Usd.Prim, dict[Usd.Prim, None]] = {}
    for joint in (prim for prim in prims if prim.IsA(UsdPhysics.Joint)):
        merged = {prim: None for body in _bodies_of(joint) for prim in group_of.get(body, [body])} | {joint: None}
        group_of |= dict.fromkeys(merged, merged)
    return (sorted(group, key=Usd.Prim.GetPath) for group in {id(one): one for one in group_of.values()}.values())


def _add_spawn(overrides: Overrides, robot: Entry, assembly: list[Usd.Prim], units: Units) -> None:
    bodies = [prim for prim in assembly if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
    joints, stage = [prim for prim in assembly if prim not in bodies], assembly[0].GetStage()
    above = (stage.GetPrimAtPath(path) for prim in assembly for path in prim.GetPath().GetPrefixes())
    below = (prim for body in bodies for prim in Usd.PrimRange(body) if _body_at(prim) == body)
    near = list(dict.fromkeys([*above, *below]))
    for key, (holder, apis) in _PROPERTIES.items():
        holders, entry = [prim for prim in near if holder in prim.GetAppliedSchemas()], robot["spawn"][key]
        for part in entry.children() if entry.is_list else [entry]:
            if not part["_usd_namespace"] or part["_usd_namespace"].text() != "newton":
                _add_properties(overrides, part, holders, apis)
    if any(len(_bodies_of(joint)) == 1 for joint in joints):
        return  # where a fixed base stands plays no part
    children = {_bodies_of(joint)[1] for joint in joints}
    roots = [body for body in bodies if body.HasAPI(UsdPhysics.ArticulationRootAPI)]
    base = (roots or [body for body in bodies if body not in children] or bodies)[0]
    _add_pose(overrides, robot, base, bodies, units)
    for entry in (one for one in _fix_root_link(robot) if one and one.flag()):
        overrides.slip(
            "configuration-left-out",
            entry,
            "the base is not fixed for it.",
            [base],
            severity=Severity.WARNING,
            fix="Add a fixed joint from the world to the base.",
        )


def _fix_root_link(robot: Entry) -> Iterator[Entry]:
    return (above["fix_root_link"] for above in (robot["spawn"], robot["spawn"]["articulation_props"]))


def _add_properties(overrides: Overrides, entries: Entry, prims: Sequence[Usd.Prim], apis: Sequence[str]) -> None:
    """Isaac Lab authors each as it stands, under its name in camel case."""
    declared = {
        column.rpartition(":")[2]: (api, column, one.usd_type)
        for api in apis
        if (schema := catalog().api(api))
        for column, one in schema.properties.items()
    }
    for entry in filter(None, entries.children()):
        name = _OTHER_NAMES.get(entry.name) or re.sub("_(.)", lambda found: found[1].upper(), entry.name)
        if name in declared:
            api, column, usd_type = declared[name]
            for prim in prims:
                overrides.apply(prim, api)
                overrides.set(prim, column, _value(entry, usd_type), usd_type, entry)
        elif not entry.name.startswith(("_", "gpu_", "func", "class_type", "fix_root_link", "use_gpu")):
            overrides.slip("configuration-left-out", entry, f"{entry.name} is not taken over.")


def _value(entry: Entry, usd_type: str) -> Any:
    if entry.name == "solver_type":
        return "TGS" if entry.number() else "PGS"
    if usd_type == "bool":
        return entry.flag()
    return entry.text() if usd_type == "token" else entry.number() if usd_type == "float" else round(entry.number())


def _add_pose(overrides: Overrides, robot: Entry, base: Usd.Prim, bodies: list[Usd.Prim], units: Units) -> None:
    """The base gets its height and its rotation. Its place on the ground stays, since that is of each clone's own."""
    state, cache = robot["init_state"], UsdGeom.XformCache()
    if not state["pos"] or UsdGeom.GetStageUpAxis(base.GetStage()) != "Z":
        return
    old = cache.GetLocalToWorldTransform(base).RemoveScaleShear()
    turn = state["rot"].numbers(4) if state["rot"] else None
    if turn and any(group["actuator_effort_limit"].node for group in robot["actuators"].children()):
        turn = [turn[3], *turn[:3]]  # only Isaac Lab 3 has that key, and it puts w last
    if turn and not np.linalg.norm(turn):
        state["rot"].refuse("It is no rotation. Write a quaternion of length 1.")
    new = Gf.Matrix4d(1).SetRotate(Gf.Quatd(*turn or (1, 0, 0, 0)).GetNormalized())
    new.SetTranslateOnly((*old.ExtractTranslation()[:2], state["pos"].numbers(3)[2] / units.meters_per_unit))
    for body in (body for body in bodies if _body_at(body.GetParent()) not in bodies):
        world = cache.GetLocalToWorldTransform(body) * old.GetInverse() * new
        local = np.array(world * cache.GetParentToWorldTransform(body).GetInverse())
        overrides.set(body, "xformOp:transform", tuple(local.ravel().tolist()), "matrix4d", state["pos"])
        overrides.set(body, "xformOpOrder", ("xformOp:transform",), "token[]", state["pos"])


def _add_scene(overrides: Overrides, root: Entry, stage: Usd.Stage, prims: Sequence[Usd.Prim], units: Units) -> None:
    sim, scenes = root["sim"], [prim for prim in prims if prim.IsA(UsdPhysics.Scene)]
    empty = Usd.Stage.CreateInMemory()
    if not scenes:
        overrides.opinions.append(Opinion("/physicsScene", Verb.DEFINE, names.SCENE))
        scenes = [empty.DefinePrim("/physicsScene")]
    _add_properties(overrides, sim["physx"], scenes, [names.PHYSX_SCENE])
    for scene in scenes:
        overrides.apply(scene, names.PHYSX_SCENE)
        overrides.set(scene, RATE, round(1 / step_of(root)), "uint", sim["dt"])
        if not sim["physx"]:  # Isaac Lab 3
            overrides.set(scene, EXTERNAL_FORCES, True, "bool", sim)
        if sim["gravity"] and UsdGeom.GetStageUpAxis(stage) == "Z":
            size = float(np.linalg.norm(pull := np.array(sim["gravity"].numbers(3))))
            direction = tuple((pull / size).tolist()) if size else (0.0, 0.0, -1.0)
            overrides.set(scene, names.GRAVITY_MAGNITUDE, size, "float", sim["gravity"], units.meters_per_unit)
            overrides.set(scene, names.GRAVITY_DIRECTION, direction, "vector3f", sim["gravity"])
    if (engine := sim["physics"]["class_type"]) and "newton" in engine.text().lower():
        message = "it was trained on Newton, and runs here on PhysX, whose contacts and solver differ."
        overrides.slip("configuration-left-out", engine, message)
    if events := [one.name for one in root["events"].children() if one]:
        overrides.slip("configuration-left-out", root["events"], f"its random events are not run: {listed(events, 8)}.")
    if sim["physics_material"]:
        message = "the default material, the terrain and the scene's other assets are not added."
        overrides.slip("configuration-left-out", sim["physics_material"], message)


def _note_the_rest(overrides: Overrides, robot: Entry) -> None:
    for entry in filter(None, map(robot["spawn"].__getitem__, _NOT_TAKEN)):
        overrides.slip("configuration-left-out", entry, f"{entry.name} is not taken over.", severity=Severity.WARNING)

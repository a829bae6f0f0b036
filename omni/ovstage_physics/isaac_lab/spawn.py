"""What a configuration's `spawn` and `init_state` do to a robot's bodies: their properties, and the base."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from ..lint.repairs import assigned, root_moved, uninstanced
from ..model import names
from ..model.finding import Severity
from ..model.repair import Opinion, Verb
from ..model.units import Units
from ..populate.schemas import catalog
from .entries import Entry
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
_NO_SETTINGS = ("_", "gpu_", "use_gpu", "func", "class_type", "fix_root_link", "cooked_", "deterministic")


class Assembly(NamedTuple):
    """Bodies, and the joints that join them. The joint graph cannot say, since no rows exist yet."""

    bodies: list[Usd.Prim]
    joints: list[Usd.Prim]

    @property
    def world_joints(self) -> list[Usd.Prim]:
        return [joint for joint in self.joints if len(_bodies_of(joint)) == 1]

    @property
    def base(self) -> Usd.Prim:
        children = {body for joint in self.joints for body in _bodies_of(joint)[1:]}
        held = [_bodies_of(joint)[0] for joint in self.world_joints]
        roots = [body for body in self.bodies if body.HasAPI(UsdPhysics.ArticulationRootAPI)]
        return (held or roots or [body for body in self.bodies if body not in children] or self.bodies)[0]

    def prims_with(self, api: str) -> list[Usd.Prim]:
        """Among its own prims, those above them, and the bodies' colliders."""
        stage = self.joints[0].GetStage()
        paths = (path for prim in (*self.bodies, *self.joints) for path in prim.GetPath().GetPrefixes())
        below = (prim for body in self.bodies for prim in Usd.PrimRange(body) if _body_at(prim) == body)
        near = dict.fromkeys([*map(stage.GetPrimAtPath, paths), *below])
        return [prim for prim in near if api in prim.GetAppliedSchemas()]


def assemblies_of(stage: Usd.Stage) -> list[Assembly]:
    group_of: dict[Usd.Prim, dict[Usd.Prim, None]] = {}
    for joint in (prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdPhysics.Joint)):
        merged = {prim: None for body in _bodies_of(joint) for prim in group_of.get(body, [body])} | {joint: None}
        group_of |= dict.fromkeys(merged, merged)
    groups = (sorted(group, key=Usd.Prim.GetPath) for group in {id(own): own for own in group_of.values()}.values())
    return [
        Assembly(bodies, [prim for prim in group if prim.IsA(UsdPhysics.Joint)])
        for group in groups
        if (bodies := [prim for prim in group if not prim.IsA(UsdPhysics.Joint)])
    ]


def fix_or_free_base(overrides: Overrides, robot: Entry, assembly: Assembly) -> None:
    """`fix_root_link` switches the fixed joint to the world on or off, and adds it where there is none."""
    parts = [robot["spawn"], *_parts_of(robot["spawn"]["articulation_props"])]
    if not (entry := next(filter(None, (part["fix_root_link"] for part in parts)), None)):
        return
    base, joints = assembly.base, [joint for joint in assembly.world_joints if joint.IsA(UsdPhysics.FixedJoint)]
    for joint in joints:
        overrides.set(joint, "physics:jointEnabled", entry.flag(), "bool", entry)
    roots = assembly.prims_with(names.ARTICULATION_ROOT)
    # A root on a body always floats, and one anywhere else makes ovphysx choose the base.
    if not entry.flag():
        overrides.opinions += (
            opinion for root in roots[-1:] if joints for opinion in root_moved(root, str(base.GetPath()))
        )
        return
    mount = joints[0].GetPath() if joints else base.GetPath().AppendChild("FixedJoint")
    if not joints:
        world = UsdGeom.XformCache().GetLocalToWorldTransform(base).RemoveScaleShear()
        overrides.opinions += (
            *uninstanced(base),
            Opinion(str(mount), Verb.DEFINE, "PhysicsFixedJoint"),
            assigned(str(mount), names.BODY1, [str(base.GetPath())], "rel"),
            *(assigned(str(mount), *column) for column in _frame_columns(world, 0)),
        )
    overrides.opinions += (
        opinion for root in roots if root in assembly.bodies for opinion in root_moved(root, str(mount))
    )


def add_spawn(overrides: Overrides, robot: Entry, assembly: Assembly, units: Units) -> None:
    for key, (holder, apis) in _PROPERTIES.items():
        holders = assembly.prims_with(holder)
        for part in _parts_of(robot["spawn"][key]):
            if not part["_usd_namespace"] or part["_usd_namespace"].text() != "newton":
                add_properties(overrides, part, holders, apis)
    if robot["init_state"]["pos"] and UsdGeom.GetStageUpAxis(assembly.base.GetStage()) == "Z":
        _add_pose(overrides, robot, assembly, units)


def note_the_rest(overrides: Overrides, robot: Entry) -> None:
    for entry in filter(None, map(robot["spawn"].__getitem__, _NOT_TAKEN)):
        overrides.slip("configuration-left-out", entry, f"{entry.name} is not applied.", severity=Severity.WARNING)


def add_properties(overrides: Overrides, entries: Entry, prims: Sequence[Usd.Prim], apis: Sequence[str]) -> None:
    """Isaac Lab authors each as it stands, under its name in camel case."""
    declared = {
        column.rpartition(":")[2]: (api, column, declared.usd_type)
        for api in apis
        if (schema := catalog().api(api))
        for column, declared in schema.properties.items()
    }
    for entry in filter(None, entries.children()):
        name = _OTHER_NAMES.get(entry.name) or re.sub("_(.)", lambda found: found[1].upper(), entry.name)
        if name in declared:
            api, column, usd_type = declared[name]
            for prim in prims:
                overrides.apply(prim, api)
                overrides.set(prim, column, _value(entry, usd_type), usd_type, entry)
        elif not entry.name.startswith(_NO_SETTINGS):
            overrides.slip("configuration-left-out", entry, f"{entry.name} is not applied.")


def _value(entry: Entry, usd_type: str) -> Any:
    if entry.name == "solver_type":
        return "TGS" if entry.number() else "PGS"
    if usd_type == "bool":
        return entry.flag()
    return entry.text() if usd_type == "token" else entry.number() if usd_type == "float" else round(entry.number())


def _parts_of(properties: Entry) -> list[Entry]:
    return list(properties.children()) if properties.is_list else [properties]


def _add_pose(overrides: Overrides, robot: Entry, assembly: Assembly, units: Units) -> None:
    """A free base gets its height and its rotation. Its place on the ground stays, since each clone has its own.

    A fixed base matters only for the direction of gravity, so it is turned in place, and only if that changes.
    """
    state, cache, bodies = robot["init_state"], UsdGeom.XformCache(), assembly.bodies
    old = cache.GetLocalToWorldTransform(assembly.base).RemoveScaleShear()
    mounts = [joint for joint in assembly.world_joints if UsdPhysics.Joint(joint).GetJointEnabledAttr().Get()]
    new, position = Gf.Matrix4d(1).SetRotate(_rotation_of(robot)), old.ExtractTranslation()
    if mounts and Gf.IsClose(new.TransformDir(Gf.Vec3d.ZAxis()), Gf.Vec3d.ZAxis(), 1e-6):
        return
    if mounts:
        new = (old * new).SetTranslateOnly(position)
    else:
        new.SetTranslateOnly((*position[:2], state["pos"].numbers(3)[2] / units.meters_per_unit))
    move, entry = old.GetInverse() * new, state["rot" if mounts else "pos"]
    for body in (body for body in bodies if _body_at(body.GetParent()) not in bodies):
        local = cache.GetLocalToWorldTransform(body) * move * cache.GetParentToWorldTransform(body).GetInverse()
        overrides.set(body, "xformOp:transform", tuple(np.ravel(local).tolist()), "matrix4d", entry)
        overrides.set(body, "xformOpOrder", ("xformOp:transform",), "token[]", entry)
    for joint in mounts:
        side = 1 if _body_at(_end_of(joint, 0)) else 0
        anchor = cache.GetLocalToWorldTransform(end) if (end := _end_of(joint, side)) else Gf.Matrix4d(1)
        frame = Gf.Matrix4d(1).SetRotate(Gf.Quatd(joint.GetAttribute(f"physics:localRot{side}").Get()))
        frame.SetTranslateOnly(Gf.Vec3d(joint.GetAttribute(f"physics:localPos{side}").Get()))
        for column in _frame_columns(frame * anchor * move * anchor.GetInverse(), side):
            overrides.set(joint, *column, entry)


def _rotation_of(robot: Entry) -> Gf.Quatd:
    if not (entry := robot["init_state"]["rot"]):
        return Gf.Quatd(1)
    turn = entry.numbers(4)
    if any(group["actuator_effort_limit"].node for group in robot["actuators"].children()):
        turn = [turn[3], *turn[:3]]  # only Isaac Lab 3 has that key, and it puts w last
    if not np.linalg.norm(turn):
        entry.refuse("It is no rotation. Write a quaternion of length 1.")
    return Gf.Quatd(*turn).GetNormalized()


def _frame_columns(frame: Gf.Matrix4d, side: int) -> Iterator[tuple[str, tuple[float, ...], str]]:
    turn = frame.RemoveScaleShear().ExtractRotationQuat()
    yield f"physics:localPos{side}", tuple(frame.ExtractTranslation()), "point3f"
    yield f"physics:localRot{side}", (*turn.GetImaginary(), turn.GetReal()), "quatf"


def _end_of(joint: Usd.Prim, side: int) -> Usd.Prim:
    targets = joint.GetRelationship(names.JOINT_ENDS[side]).GetTargets()
    return joint.GetStage().GetPrimAtPath(targets[0]) if targets else Usd.Prim()


def _bodies_of(joint: Usd.Prim) -> list[Usd.Prim]:
    return [body for side in (0, 1) if (body := _body_at(_end_of(joint, side)))]


def _body_at(prim: Usd.Prim) -> Usd.Prim:
    while prim and not prim.HasAPI(UsdPhysics.RigidBodyAPI):
        prim = prim.GetParent()
    return prim

"""Seeded sequences of edits to whole robots. Run as a script, it takes the first and the last seed to try."""

import json
import random
import sys
import warnings
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
import stage_editor
import stages
from pxr import Gf, Tf, Usd, UsdGeom, UsdPhysics

from omni.ovstage_physics import EditWarning, Simulation, open_stage
from omni.ovstage_physics.plan import planner
from omni.ovstage_physics.plan.routes import Action
from omni.ovstage_physics.usd.open_stage import usd_diagnostics

WORLD, CELL, ROBOT = "/World", "/World/cell", "/World/cell/robot"
REAL = (
    *("anymal_c", "leap_hand", "shadow_hand", "robotiq_2f85", "robotiq_2f85_early", "booster_t1", "humanoid"),
    *("humanoid_mjc", "fourbar", "crazyflie", "dragon_drone", "tendons"),
)
GENERATED = ("bolted arm", "floating arm", "arm on plain joints", "looped arm")
STEPS = 15
TOLERANCE = 2e-3  # metres, and the same for the elements of a rotation
TOLERANCE_IN_FLIGHT = 0.03  # a re-attach loses the cached contacts
CHAOS = "a fresh start differs as much from itself"
_PLACING = {"move_base", "respawn", "reactivate"}  # these put a link somewhere


def _generated(name):
    """Laid out as converters do: each link inside its parent, the root on the base, and a joint to the top prim."""
    e = stage_editor.Editor(stages.in_memory(""))
    e.stage.SetDefaultPrim(e.add("/arm", "Xform"))
    links = ["/arm/base", "/arm/base/upper", "/arm/base/upper/fore", "/arm/base/upper/fore/hand"]
    for index, link in enumerate(links):
        e.add(link, "Xform", stage_editor.BODY, stage_editor.MASS, mass=1, at=(0.3, 0, 0) if index else (0, 0, 0.5))
        e.add(f"{link}/shape", "Cube", stage_editor.COLLIDER, size=0.1)
        if index:
            ends = {"body0": links[index - 1], "body1": link, "localPos1": (-0.3, 0, 0)}
            gains = {"drive__stiffness": 1, "drive__damping": 0.1, "drive__targetPosition": 20}
            e.add(f"{link}/joint", "PhysicsRevoluteJoint", "PhysicsDriveAPI:angular", axis="Y", **ends, **gains)
    if name != "arm on plain joints":
        e.set(links[0], stage_editor.ROOT)
    if name != "floating arm":
        e.add("/arm/base/mount", "PhysicsFixedJoint", body0="/arm", body1=links[0], localPos0=(0, 0, 0.5))
    if name == "looped arm":
        e.add("/arm/brace", "PhysicsSphericalJoint", body0=links[1], body1=links[3], localPos0=(0.6, 0, 0))
    return e.stage


@cache
def _source(name):
    if name in GENERATED:
        return _generated(name)
    entry = json.loads(stages.shared("assets/index.json").read_text())[name]["entry"]
    return open_stage(stages.shared("assets") / entry)


def in_a_cell(name, flat=True, floor=True):
    """A stage with the robot below two frames, just above a floor. Only in a flat one can its prims be removed."""
    stage = stages.in_memory("")
    for path in (WORLD, CELL):
        UsdGeom.Xform.Define(stage, path)
    stage.DefinePrim(ROBOT).GetReferences().AddReference(_source(name).GetRootLayer().identifier)
    if not any(prim.IsA(UsdPhysics.Scene) for prim in stage.Traverse()):
        UsdPhysics.Scene.Define(stage, "/scene")
    if floor:
        lowest = min(UsdGeom.Xformable(link).ComputeLocalToWorldTransform(0)[3][2] for link in links_of(stage))
        stage_editor.Editor(stage).add("/floor", "Plane", stage_editor.COLLIDER, at=(0, 0, lowest - 0.25))
    return Usd.Stage.Open(stage.Flatten()) if flat else stage


def world_of(stage):
    """Whatever it has been renamed to."""
    return next(prim for prim in stage.GetPseudoRoot().GetChildren() if prim.GetName().startswith("World"))


def links_of(stage):
    return [prim for prim in stage.TraverseAll() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]


def joints_of(stage):
    return [prim for prim in stage.TraverseAll() if prim.IsA(UsdPhysics.Joint)]


def transform(prim, matrix):
    """Applies it on top of the prim's own transform."""
    frame = UsdGeom.Xformable(prim)
    moved = frame.GetLocalTransformation() * matrix
    frame.MakeMatrixXform().Set(moved)


def shift(x, y, z):
    return Gf.Matrix4d().SetTranslate((x, y, z))


def turn(degrees, axis=(0, 0, 1)):
    return Gf.Matrix4d().SetRotate(Gf.Rotation(axis, degrees))


def rename(prim, name):
    editor = Usd.NamespaceEditor(prim.GetStage())
    return editor.RenamePrim(prim, name) and editor.CanApplyEdits() and editor.ApplyEdits()


class Edits:
    """Each method is one kind of edit, and returns the prim that it chose."""

    def __init__(self, stage, chance):
        self._stage, self._chance = stage, chance
        self._switched_off = []

    def move(self):
        transform(frame := self._frame(), shift(*(self._chance.uniform(0, 1) for _ in range(2)), 0.05))
        return frame

    def turn(self):
        transform(frame := self._frame(), turn(self._chance.uniform(-170, 170)))
        return frame

    def scale(self):
        transform(frame := self._frame(), Gf.Matrix4d().SetScale(self._chance.choice((0.9, 1.25))))
        return frame

    def move_base(self):
        transform(base := links_of(self._stage)[0], shift(0, 0, 0.01))
        return base

    def respawn(self):
        (prim := self._chance.choice((self._frame, self._part))()).SetActive(False)
        prim.SetActive(True)
        return prim

    def remove(self):
        prim = self._part()
        path = prim.GetPath()
        self._stage.RemovePrim(path)
        return path

    def deactivate(self):
        (prim := self._part()).SetActive(False)
        self._switched_off.append(prim.GetPath())
        return prim

    def reactivate(self):
        if self._switched_off and (prim := self._stage.GetPrimAtPath(self._switched_off.pop())):
            prim.SetActive(True)
            return prim
        return None

    def switch_joint(self):
        enabled = UsdPhysics.Joint(joint := self._joint()).CreateJointEnabledAttr()
        enabled.Set(not enabled.Get())
        return joint

    def rename(self):
        prim = self._chance.choice([self._frame, self._part, lambda: links_of(self._stage)[0]])()
        path = prim.GetPath()
        rename(prim, f"{prim.GetName()}_{self._chance.randrange(10)}")
        return path

    def weigh(self):
        link = self._chance.choice(links_of(self._stage))
        mass = UsdPhysics.MassAPI.Apply(link).CreateMassAttr()
        mass.Set(2 * mass.Get() or 0.5)
        return link

    def drive(self):
        drive = UsdPhysics.DriveAPI.Apply(joint := self._joint(), "angular")
        drive.CreateStiffnessAttr(0.02)
        drive.CreateTargetPositionAttr(self._chance.uniform(-15, 15))
        return joint

    def limit(self):
        if (joint := self._joint()).IsA(UsdPhysics.RevoluteJoint):
            UsdPhysics.RevoluteJoint(joint).CreateLowerLimitAttr(-self._chance.uniform(1, 30))
            UsdPhysics.RevoluteJoint(joint).CreateUpperLimitAttr(self._chance.uniform(1, 30))
        return joint

    def _frame(self):
        """The robot's top prim, or an ancestor of it."""
        frame = world_of(self._stage)
        for _ in range(self._chance.randrange(3)):
            frame = frame.GetChildren()[0]
        return frame

    def _joint(self):
        return self._chance.choice(joints_of(self._stage))

    def _part(self):
        return self._chance.choice(self._chance.choice((links_of(self._stage)[1:], joints_of(self._stage))))


KINDS = [name for name in vars(Edits) if not name.startswith("_")]


def motion(simulation):
    poses = simulation.poses()
    return {
        path: np.r_[position, np.outer(q, q).ravel()]
        for path, position, q in zip(poses.paths, poses.positions, poses.orientations, strict=True)
    }


def gap(one, other):
    """The largest difference between two results of `motion`. Two NaNs agree."""
    if one.keys() != other.keys():
        return np.inf
    gaps = [np.where(np.isnan(one[path]) & np.isnan(other[path]), 0, np.abs(one[path] - other[path])) for path in one]
    return float(np.nan_to_num(gaps, nan=np.inf).max(initial=0))


def is_finite(simulation):
    return bool(np.isfinite(simulation.poses().positions).all())


def fresh_start(stage):
    """The columns, and the poses after some steps."""
    with Simulation(stage, "cpu") as simulation:
        simulation.step(STEPS)
        return simulation.columns(), motion(simulation)


def within_the_robot(simulation):
    """Each link's place in the frame of the robot's top prim, by the name that the link had at first."""
    stage, bodies = simulation.stage, simulation.arrays()
    top = world_of(stage).GetChildren()[0].GetChildren()[0]
    inverse = np.array(UsdGeom.Xformable(top).ComputeLocalToWorldTransform(0).GetInverse())
    return {
        stage.GetPrimAtPath(path).GetDisplayName(): place @ inverse[:3, :3] + inverse[3, :3]
        for path, place in zip(bodies.paths, bodies.positions, strict=True)
    }


class Sequence:
    """One seed's edits. An even seed makes them before the first step, and an odd one in flight."""

    def __init__(self, seed, robots):
        self._chance = random.Random(seed)
        name, is_flat = robots[seed // 2 % len(robots)], self._chance.random() < 0.7
        self.in_flight = bool(seed % 2)
        self.stage = in_a_cell(name, is_flat)
        for link in links_of(self.stage):
            link.SetDisplayName(str(link.GetPath()))
        self.story = [f"seed {seed}: {name}{'' if is_flat else ', referenced'}"]

    def play(self, simulation, before_the_last_sync=lambda: None):
        """Returns a complaint if a link jumps, and neither the edits nor the report account for that."""
        edits, syncs = Edits(self.stage, self._chance), self._chance.randint(1, 5)
        for sync in range(1, syncs + 1):
            simulation.step(3 * self.in_flight)
            before = within_the_robot(simulation) if self.in_flight else {}
            kinds = self._chance.choices(KINDS, k=self._chance.choice((1, 1, 2, 3)))
            for kind in kinds:
                with suppress(IndexError, Tf.ErrorException):  # nothing of that kind is left, or USD refuses
                    self.story.append(f"{kind} {getattr(edits, kind)()}")
            if sync == syncs:
                before_the_last_sync()
            report = simulation.sync()
            self.story.append(f"sync: {', '.join(sorted({edit.route for edit in report.edits}))} {report.lost or ''}")
            if before and not report.lost and _PLACING.isdisjoint(kinds) and is_finite(simulation):
                after = within_the_robot(simulation)
                if jumps := [
                    link for link in before.keys() & after if not np.allclose(before[link], after[link], atol=0.01)
                ]:
                    return f"{min(jumps)} jumps"
        return None


def _sensitivity(stage, expected):
    """How far a fresh start strays from itself when the robot is nudged by a micrometre."""
    nudged = Usd.Stage.Open(stage.Flatten())
    transform(world_of(nudged), turn(1e-4) * shift(1e-6, 0, 1e-7))
    return gap(fresh_start(nudged)[1], expected)


def _after_a_reattach(seed, robots):
    """The poses soon after the same sequence, had its last sync re-attached."""
    sequence = Sequence(seed, robots)
    with Simulation(sequence.stage, "cpu") as simulation, pytest.MonkeyPatch.context() as patch:
        sequence.play(simulation, lambda: patch.setattr(planner, "choose", lambda *_: (Action.REATTACH, "")))
        simulation.step(2)
        return motion(simulation)


def _complaint(sequence, seed, robots):
    with Simulation(sequence.stage, "cpu") as live, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EditWarning)
        if complaint := sequence.play(live):
            return complaint
        if sequence.in_flight:
            live.step(2)
            if (apart := gap(motion(live), _after_a_reattach(seed, robots))) > TOLERANCE_IN_FLIGHT:
                return f"the motion differs from that after a re-attach by {apart:.3g}"
            live.step(STEPS)
            if not is_finite(live) and not any("NaN" in str(each.message) for each in caught):
                return "NaN, and no warning"
        columns, expected = fresh_start(sequence.stage)
        if live.columns() != columns:
            return "the columns differ"
        if sequence.in_flight:
            live.reset()
        live.step(STEPS)
        if (apart := gap(motion(live), expected)) > TOLERANCE:
            is_chaos = apart < 10 * _sensitivity(sequence.stage, expected) < np.inf
            return f"{CHAOS if is_chaos else 'the motion differs'}: by {apart:.3g}"
    return None


def run(seed, robots):
    """The story of a sequence that went wrong, or None.

    Edits before the first step must give a fresh start's run. Edits in flight must make no link jump, and give the run
    that a re-attach gives; then, after a reset, a fresh start's.
    """
    with usd_diagnostics():
        sequence = Sequence(seed, robots)
        complaint = _complaint(sequence, seed, robots)
    return complaint and "\n  ".join([*sequence.story, complaint])


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    robots, failures, chaotic = REAL + GENERATED if stages.SHARED.is_dir() else GENERATED, 0, 0
    for failure in filter(None, (run(seed, robots) for seed in seeds)):
        failures += 1
        chaotic += CHAOS in failure
        print(failure, flush=True)
    print(f"{failures} of {len(seeds)} sequences differ, {chaotic} of them where {CHAOS}.")
    sys.exit(failures > chaotic)

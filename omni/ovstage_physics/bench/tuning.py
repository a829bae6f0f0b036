"""Drive gains from each axis's inertia and load."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..contract.derived import gravity
from ..contract.joint_columns import DRIVE, INSTANCES_READ
from ..contract.scene import simulated_scenes
from ..diagnose.fixes import apply_repair
from ..diagnose.repairs import assigned
from ..diagnose.wording import number
from ..files.writer import Destination
from ..model.data_sheet import JointSheet, RobotSheet
from ..model.repair import Opinion, Verb
from ..simulation.robot_layout import Robot
from ..usd.open_stage import open_stage
from ..usd.overlay import layer_kind, layer_over, save_over
from ..usd.urdf import urdf_effort
from .rig import Loader, is_anchored
from .survey import Survey, survey

FORMAT_VERSION = 1
_MARK = "ovstagePhysicsGains"
GAINS_LAYER = layer_kind("layer of gains", _MARK)
_USUAL_FREQUENCY = 10.0  # Hz
_SAG_DEGREES, _SAG_METRES = 0.25, 0.0005  # under its own weight, where no frequency is asked for
_STANCE_SAG = 8.0  # times as much, where one limb carries half of a floating robot


class Remark(NamedTuple):
    joint: str
    text: str


@dataclass(frozen=True, slots=True)
class Tuning:
    before: Survey
    after: Survey  # of the layer, as read back from its file
    tuned: list[str]  # the joints
    remarks: list[Remark]


def tune(stage: Usd.Stage, out: Destination, load: Loader, frequency: float | None, damping_ratio: float) -> Tuning:
    """Writes the gains as a layer over the stage, which is only read, and tests the robots without it and with it."""
    before, layer = survey(stage, load), layer_over(stage, _MARK, FORMAT_VERSION)
    opinions: list[Opinion] = []
    remarks = []
    for family, sheet in zip(before.families, before.sheets, strict=True):
        for joint in sheet.joints:
            if reason := _why_left(joint, family[0]):
                remarks.append(Remark(joint.path, f"It is left as it is: {reason}."))
                continue
            stiffness = _stiffness(joint, sheet, family[0], frequency)
            damping = 2 * damping_ratio * math.sqrt(stiffness * joint.inertia)
            has_drive = joint.axis in family[0].stage.prim(joint.path).instances(DRIVE)
            cap = joint.max_effort if has_drive else _urdf_effort(stage, joint, sheet)
            if (needed := abs(joint.gravity_effort)) > cap:
                text = f"Its effort limit of {number(cap)} is kept, and is too low: gravity needs {number(needed)}."
                remarks.append(Remark(joint.path, text))
            for robot in family:
                path = f"{robot.scope.rstrip('/')}/{family[0].within(joint.path)}"
                opinions += _drive(path, joint, stiffness, damping, cap)
    apply_repair(Usd.Stage.Open(layer), opinions)
    save_over(layer, stage, out)
    tuned = list(dict.fromkeys(opinion.prim for opinion in opinions))
    return Tuning(before, survey(open_stage(out.location), load), tuned, list(dict.fromkeys(remarks)))


def _why_left(joint: JointSheet, robot: Robot) -> str | None:
    prim = robot.stage.prim(joint.path)
    if joint.follows:
        return "it follows another joint"
    if joint.axis not in INSTANCES_READ[prim.type_name].get(DRIVE, ()):
        return f"ovphysx reads no drive on a {prim.type_name}"
    if joint.stiffness:
        return None
    if joint.axis in prim.instances(DRIVE) and prim.parsed(f"drive:{joint.axis}:physics:targetVelocity"):
        return "it is driven by speed"
    if _has_loop(robot):
        return "it has no stiffness, and may be a passive joint of a closed linkage"
    is_loaded = abs(joint.gravity_effort) > joint.inertia * math.radians(_SAG_DEGREES)  # it would sag within a second
    if joint.is_angular and math.isinf(joint.limits[1]) and not is_loaded and not _carries_joints(joint, robot):
        return "it has no stiffness, limits or load, as a wheel or a rotor"
    return None


def _has_loop(robot: Robot) -> bool:
    graph, links = robot.stage.graph, set(robot.built.links)
    joints = {joint for link in links for joint in graph.joints_on(link)}
    inner = [joint for joint in joints if len(links.intersection(graph.bodies_of(joint))) == 2]
    return sum(bool(robot.stage.prim(joint).parsed("physics:jointEnabled")) for joint in inner) >= len(links)


def _carries_joints(joint: JointSheet, robot: Robot) -> bool:
    graph = robot.stage.graph
    child = max(graph.bodies_of(joint.path), key=robot.built.links.index)
    beyond = graph.connected(child, through=lambda path: path != joint.path)
    return not set(beyond).isdisjoint(robot.built.axes)


def _stiffness(joint: JointSheet, sheet: RobotSheet, robot: Robot, frequency: float | None) -> float:
    """For a radian, or a unit of length."""
    for_frequency = joint.inertia * (math.tau * (frequency or _USUAL_FREQUENCY)) ** 2
    if frequency:
        return for_frequency
    sag = math.radians(_SAG_DEGREES) if joint.is_angular else _SAG_METRES / sheet.units.meters_per_unit
    pull = gravity(robot.stage, next(iter(simulated_scenes(robot.stage.rows)), None))
    stance = 0.0 if is_anchored(robot) else sheet.mass * float(np.linalg.norm(pull)) / 2 * joint.lever
    return max(for_frequency, abs(joint.gravity_effort) / sag, stance / (_STANCE_SAG * sag))


def _urdf_effort(stage: Usd.Stage, joint: JointSheet, sheet: RobotSheet) -> float:
    return urdf_effort(stage.GetPrimAtPath(joint.path), sheet.units, is_torque=joint.is_angular) or math.inf


def _drive(path: str, joint: JointSheet, stiffness: float, damping: float, cap: float) -> Iterator[Opinion]:
    per_unit = math.radians(1) if joint.is_angular else 1.0
    values = {"stiffness": stiffness * per_unit, "damping": damping * per_unit}
    if not joint.stiffness:  # its target has meant nothing so far
        values["targetPosition"] = joint.start
    if cap != joint.max_effort:
        values["maxForce"] = cap
    yield Opinion(path, Verb.APPLY, f"{DRIVE}:{joint.axis}")
    yield assigned(path, f"drive:{joint.axis}:physics:type", "force", "token")
    for name, value in values.items():
        yield assigned(path, f"drive:{joint.axis}:physics:{name}", value, "float")

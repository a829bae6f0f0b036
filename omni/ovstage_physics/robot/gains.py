"""Drive gains from each axis's inertia and load."""

import math

import numpy as np

from ..contract.derived import gravity
from ..contract.joint_columns import DRIVE, INSTANCES_READ
from ..contract.scene import simulated_scenes
from ..lint.repairs import assigned
from ..model.data_sheet import JointSheet, RobotSheet
from ..model.repair import Opinion, Repair, Verb
from ..simulation.robot_layout import Robot
from .rig import is_anchored

_USUAL_FREQUENCY = 10.0  # Hz
_SAG_DEGREES, _SAG_METRES = 0.25, 0.0005  # under its own weight, where no frequency is asked for
_STANCE_SAG = 8.0  # times as much, where one limb carries half of a floating robot
_GRIP_SHARE = 0.1  # of a finger's range: the error at which it presses with its whole effort limit
_LONGEST_FINGER = 0.2  # metres
_FASTEST_FINGER = 300.0  # Hz. An effort limit that asks for more stands for none


def why_left(joint: JointSheet, robot: Robot) -> str | None:
    """Why the joint must not get a stiffness."""
    prim = robot.stage.prim(joint.joint)
    if joint.mimic:
        return "it follows another joint"
    if joint.instance not in INSTANCES_READ[prim.type_name].get(DRIVE, ()):
        return f"ovphysx reads no drive on a {prim.type_name}"
    if joint.stiffness:
        return None
    if joint.instance in prim.instances(DRIVE) and prim.parsed(f"drive:{joint.instance}:physics:targetVelocity"):
        return "it is a velocity drive"
    if _has_loop(robot):
        return "it has no stiffness, and may be a passive joint of a closed linkage"
    is_loaded = abs(joint.gravity_effort) > joint.inertia * math.radians(_SAG_DEGREES)  # it would sag within a second
    if joint.is_angular and math.isinf(joint.limits[1]) and not is_loaded and not _carried_joints(joint, robot):
        return "it has no stiffness, limits or load, as a wheel or a rotor"
    return None


def stiffness_for(joint: JointSheet, sheet: RobotSheet, robot: Robot, frequency: float | None, limit: float) -> float:
    """For a radian, or a unit of length. `limit` is the joint's effort limit."""
    stiffness = joint.inertia * (math.tau * (frequency or _USUAL_FREQUENCY)) ** 2
    # A part in a grip stops a finger short of its target, so only that error makes it press.
    is_last = not _carried_joints(joint, robot)
    if _is_finger(joint, sheet, robot) or (is_last and not frequency):
        span = (joint.limits[1] - joint.limits[0]) * (math.radians(1) if joint.is_angular else 1)
        for_grip = limit / (_GRIP_SHARE * span) if 0 < span < math.inf and limit < math.inf else 0.0
        stiffness = max(stiffness, min(for_grip, joint.inertia * (math.tau * _FASTEST_FINGER) ** 2))
    if frequency:
        return stiffness
    sag = math.radians(_SAG_DEGREES) if joint.is_angular else _SAG_METRES / sheet.units.meters_per_unit
    pull = gravity(robot.stage, next(iter(simulated_scenes(robot.stage.rows)), None))
    stance = 0.0 if is_anchored(robot) else sheet.mass * float(np.linalg.norm(pull)) / 2 * joint.lever
    return max(stiffness, abs(joint.gravity_effort) / sag, stance / (_STANCE_SAG * sag))


def drive(path: str, joint: JointSheet, stiffness: float, damping_ratio: float, limit: float, *, aims: bool) -> Repair:
    """With `aims`, its target becomes its starting position."""
    per_unit = math.radians(1) if joint.is_angular else 1.0
    damping = 2 * damping_ratio * math.sqrt(stiffness * joint.inertia)
    values = {"stiffness": stiffness * per_unit, "damping": damping * per_unit, "maxForce": limit}
    if aims:
        values["targetPosition"] = joint.start
    return (
        Opinion(path, Verb.APPLY, f"{DRIVE}:{joint.instance}"),
        assigned(path, f"drive:{joint.instance}:physics:type", "force", "token"),
        *(assigned(path, f"drive:{joint.instance}:physics:{name}", value, "float") for name, value in values.items()),
    )


def _is_finger(joint: JointSheet, sheet: RobotSheet, robot: Robot) -> bool:
    """Whether it is on a short branch that has another short one beside it."""

    def is_short(axis: JointSheet) -> bool:
        reach = axis.lever if axis.is_angular else axis.limits[1] - axis.limits[0]
        return reach * sheet.units.meters_per_unit < _LONGEST_FINGER

    if not is_short(joint):
        return False
    carried = {axis.joint: _carried_joints(axis, robot) for axis in sheet.joints}
    above = {path: {other for other in carried if path in carried[other]} for path in carried}
    short = [axis.joint for axis in sheet.joints if is_short(axis)]
    starts = (path for path in short if path == joint.joint or path in above[joint.joint])
    return any(above[other] == above[start] for start in starts for other in short if other != start)


def _has_loop(robot: Robot) -> bool:
    graph, links = robot.stage.graph, set(robot.built.links)
    joints = {joint for link in links for joint in graph.joints_on(link)}
    inner = [joint for joint in joints if len(links.intersection(graph.bodies_of(joint))) == 2]
    return sum(bool(robot.stage.prim(joint).parsed("physics:jointEnabled")) for joint in inner) >= len(links)


def _carried_joints(joint: JointSheet, robot: Robot) -> set[str]:
    graph, axes = robot.stage.graph, set(robot.built.axes)
    child = max(graph.bodies_of(joint.joint), key=robot.built.links.index)

    def is_in_the_tree(path: str) -> bool:
        is_weld = robot.stage.prim(path).type_name == "PhysicsFixedJoint"
        return path != joint.joint and (path in axes or is_weld or path in robot.built.links)

    return axes.intersection(graph.connected(child, through=is_in_the_tree))

"""Faults to put into any real robot, once `tune` has given it drives that hold."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from fault_kinds import AXIS, AXIS_API, DRIVE
from pxr import Usd
from workshop import Shop


class Robot(NamedTuple):
    file: Path
    hinges: list[dict]  # from its data sheet: those that have a stiffness and room to move, the most loaded first


def tuned(file: Path, folder: Path) -> Robot:
    out = folder / "tuned.usda"
    command = [sys.executable, "-m", "omni.ovstage_physics", "tune", file, "--out", out, "--json", "--device", "cpu"]
    joints = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["robots"][0]["joints"]
    hinges = [joint for joint in joints if joint["axis"] == "angular" and joint["step"]]
    return Robot(out, sorted(hinges, key=lambda joint: -abs(joint["gravity_effort"])))


def opened(robot: Robot) -> Shop:
    stage = Usd.Stage.Open(str(robot.file))
    stage.SetEditTarget(stage.GetSessionLayer())
    return Shop(stage=stage)


def loaded(robot, random):
    """A joint that bears much, and does not rest on its stop."""
    free = [joint for joint in robot.hinges if room_to_fall(joint) > 20]
    return random.choice(free[:2])


def room_to_fall(joint):
    stop = joint["limits"][joint["gravity_effort"] < 0]
    return abs(float(stop) - joint["start"])


def sent_away(shop, robot, random):
    """A joint that is told to go a little way, as a healthy one can."""
    joint = random.choice([joint for joint in robot.hinges if joint["step"]["settling_time"]])
    shop.set(joint["path"], f"{DRIVE}targetPosition", joint["start"] + 2 * joint["step"]["size"])
    return joint


def effort_too_low(shop, robot, random):
    joint = loaded(robot, random)
    shop.set(joint["path"], f"{DRIVE}maxForce", abs(joint["gravity_effort"]) * random.uniform(0.1, 0.5))
    return [joint["path"]]


def gains_too_low(shop, robot, random):
    joint = loaded(robot, random)
    share = abs(joint["gravity_effort"]) / random.uniform(40, 100) / joint["stiffness"]
    shop.scale(joint["path"], f"{DRIVE}stiffness", share)
    shop.scale(joint["path"], f"{DRIVE}damping", share**0.5)
    return [joint["path"]]


def damping_too_high(shop, robot, random):
    joint = sent_away(shop, robot, random)
    shop.set(joint["path"], f"{DRIVE}damping", shop.get(joint["path"], f"{DRIVE}stiffness") * random.uniform(10, 100))
    return [joint["path"]]


def joint_speed_in_radians(shop, robot, random):
    joint = sent_away(shop, robot, random)
    shop.set(joint["path"], f"{AXIS}maxJointVelocity", random.uniform(1, 3), AXIS_API)
    return [joint["path"]]


def joint_friction(shop, robot, random):
    joint = sent_away(shop, robot, random)
    for name in ("staticFrictionEffort", "dynamicFrictionEffort"):
        shop.set(joint["path"], AXIS + name, joint["stiffness"] * 30.0, AXIS_API)
    return [joint["path"]]


def mass_in_grams(shop, robot, random):
    joint = shop.stage.GetPrimAtPath(loaded(robot, random)["path"])
    link = str(joint.GetRelationship("physics:body1").GetTargets()[0])
    shop.scale(link, "physics:mass", 1000)
    return [link]


KINDS = {
    inject.__name__: inject
    for inject in (
        effort_too_low,
        gains_too_low,
        damping_too_high,
        joint_speed_in_radians,
        joint_friction,
        mass_in_grams,
    )
}

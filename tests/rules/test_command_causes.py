"""Commands that the robot cannot follow, or that are not what was meant."""

import math

import pytest
import workshop
from fault_kinds import AXIS, AXIS_API
from pxr import UsdPhysics
from rule_cases import AtWork
from tasks import pick_and_place, poses

pytestmark = pytest.mark.engine


def sweep(shop):
    workshop.arm(shop)
    return poses([0, 1.5, 2.5], pan=[0, 1.4, 1.4], shoulder=[0, -1.0, -1.0], elbow=[0, 1.6, 1.6])


def in_degrees(shop, motion):
    motion.update({column: [(time, math.degrees(value)) for time, value in keys] for column, keys in motion.items()})


def swapped(shop, motion):
    shop.set("/arm/shoulder", "state:angular:physics:position", -60.0, "PhysicsJointStateAPI:angular")
    shop.set("/arm/elbow", "state:angular:physics:position", 80.0, "PhysicsJointStateAPI:angular")
    motion.update(poses([0, 1.5, 2.5], elbow=[-1.05, -0.8, -0.8], shoulder=[1.4, 1.7, 1.7]))


def wrapped(shop, motion):
    for name in ("lowerLimit", "upperLimit"):
        shop.stage.GetPrimAtPath("/arm/pan").RemoveProperty(f"physics:{name}")
    motion.update(poses([0, 2.5, 2.52, 4], pan=[0, 3.14, -3.14, -2.6]))


def effort(shop, motion):
    del motion["pan.position_target"]
    motion["pan.effort_target"] = [(0, 0), (0.2, 1), (2.5, 1)]


def loose(shop, motion):
    shop.stage.GetPrimAtPath("/arm").RemoveAPI(UsdPhysics.ArticulationRootAPI)


def narrow(shop, motion):
    shop.set("/arm/pan", "physics:upperLimit", 45.0)


def slow(shop, motion):
    shop.set("/arm/pan", f"{AXIS}maxJointVelocity", 3.0, AXIS_API)


def with_a_reward(shop, motion):
    motion["reward"] = [(0, 0), (1, 1)]


CASES = [
    AtWork("commands-in-degrees", sweep, in_degrees, "/arm/pan", "position_target"),
    AtWork("commands-out-of-order", sweep, swapped, "/arm/shoulder", "position_target"),
    AtWork("command-wraps", sweep, wrapped, "/arm/pan", "pan.position_target"),
    AtWork("command-beyond-limit", sweep, narrow, "/arm/pan", "physics:upperLimit"),
    AtWork("command-beyond-speed-limit", sweep, slow, "/arm/pan", f"{AXIS}maxJointVelocity"),
    AtWork("effort-against-drive", sweep, effort, "/arm/pan", "drive:angular:physics:stiffness"),
    AtWork("command-not-delivered", sweep, loose, "/arm/mount", "PhysicsArticulationRootAPI"),
    AtWork("log-columns-ignored", pick_and_place, with_a_reward, "/", None, is_confirmed=False),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

"""Robots for the bench, and an engine in this process to test them on."""

import math

from pxr import Gf
from stage_editor import BODY, COLLIDER, MASS, ROOT

from omni.ovstage_physics.simulation.pipeline import Pipeline


def in_process(stage):
    return Pipeline.load(stage, "cpu", "resolved", False, contacts=True)


def drive(e, path, **values):
    e.set(path, "PhysicsDriveAPI:angular", **{f"drive__{name}": value for name, value in values.items()})


def walker(world, e, stiffness=0, height=1):
    """A trunk on two wide legs that splay out at 45 degrees, and so need their drives. The stiffness is in N m."""
    e.add("/walker", "Xform", ROOT, at=world.at(0, 0, height))
    e.add("/walker/trunk", "Xform", BODY, MASS, mass=4)
    e.add("/walker/trunk/shape", "Sphere", COLLIDER, radius=world.length(0.1))
    for name, side in (("front", 1), ("back", -1)):
        e.add(f"/walker/{name}", "Xform", BODY, MASS, mass=1, at=world.at(0.2 * side, 0, 0))
        for foot, y in (("left", 0.2), ("right", -0.2)):
            at = world.at(0.3 * side, y, -0.3)
            e.add(f"/walker/{name}/{foot}", "Sphere", COLLIDER, radius=world.length(0.03), at=at)
        ends = {"body0": "/walker/trunk", "body1": f"/walker/{name}", "localPos0": Gf.Vec3f(world.at(0.2 * side, 0, 0))}
        hip = f"/walker/{name}_hip"
        e.add(hip, "PhysicsRevoluteJoint", axis="Y" if world.up_axis == "Z" else "Z", **ends)
        torque = stiffness * world.length(1) ** 2
        drive(e, hip, stiffness=torque, damping=torque / math.tau / 5)

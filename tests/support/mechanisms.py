"""Small mechanisms whose behaviour follows from a formula, on a stage with any units and up axis."""

import math
from typing import NamedTuple

import numpy as np
import stage_editor
import stages
from pxr import Gf
from stage_editor import BODY, COLLIDER, MASS, ROOT

GRAVITY = 9.81


class World(NamedTuple):
    meters_per_unit: float
    up_axis: str

    def __str__(self):
        return f"{self.up_axis}-up-{self.meters_per_unit}"

    def length(self, meters):
        return meters / self.meters_per_unit

    def at(self, x, y, z):
        """A point or a vector that is given in metres with Z up."""
        return tuple(self.length(lane) for lane in ((x, y, z) if self.up_axis == "Z" else (x, z, -y)))

    def editor(self, tilt=0.0):
        """With a floor. Gravity leans towards +X by that many degrees."""
        e = stage_editor.Editor(stages.in_memory("", meters_per_unit=self.meters_per_unit, up_axis=self.up_axis))
        down = np.array(self.at(math.sin(math.radians(tilt)), 0, -math.cos(math.radians(tilt)))) * self.meters_per_unit
        e.add("/scene", "PhysicsScene", gravityDirection=Gf.Vec3f(*down), gravityMagnitude=self.length(GRAVITY))
        e.add("/floor", "Plane", COLLIDER).GetAttribute("axis").Set(self.up_axis)
        return e

    def block(self, e, path, at, mass=2.0, **values):
        e.add(path, "Cube", BODY, COLLIDER, MASS, size=self.length(0.2), mass=mass, at=self.at(*at), **values)

    def pendulum(self, e, path="/pendulum", y=0.0, mass=2.0, reach=0.5, *, is_level=False, is_swapped=False):
        """A point mass on a hinge 2 m up. A positive angle lowers a level one."""
        offset = (reach, 0, 0) if is_level else (0, 0, -reach)
        e.add(path, "Xform", ROOT)
        e.add(f"{path}/base", "Xform", BODY, MASS, mass=1, diagonalInertia=(1, 1, 1), at=self.at(0, y, 2))
        tiny = (self.length(1e-3) ** 2,) * 3
        e.add(
            f"{path}/bob", "Xform", BODY, MASS, mass=mass, diagonalInertia=tiny, at=self.at(*np.add((0, y, 2), offset))
        )
        e.set(f"{path}/bob", "PhysxRigidBodyAPI", physxRigidBody__angularDamping=0)
        e.add(f"{path}/mount", "PhysicsFixedJoint", body1=f"{path}/base", localPos0=self.at(0, y, 2))
        base, bob = ("1", "0") if is_swapped else ("0", "1")
        ends = {
            f"body{base}": f"{path}/base",
            f"body{bob}": f"{path}/bob",
            f"localPos{bob}": self.at(*np.negative(offset)),
        }
        hinge = e.add(f"{path}/hinge", "PhysicsRevoluteJoint", **ends)
        hinge.GetAttribute("physics:axis").Set("Y")
        if self.up_axis == "Y":  # the same hinge, whose axis is now -Z
            for side in "01":
                hinge.GetAttribute(f"physics:localRot{side}").Set(Gf.Quatf(Gf.Rotation((1, 0, 0), -90).GetQuat()))


METRES, CENTIMETRES = World(1, "Z"), World(0.01, "Y")

"""Healthy robots and scenes, at any size and in any units. Each is given in SI, at a size of 1."""

import math

from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

TYPES = Sdf.ValueTypeNames
_OF_PYTHON = {bool: TYPES.Bool, int: TYPES.Int, float: TYPES.Float, str: TYPES.Token, tuple: TYPES.Vector3f}


class Shop:
    """A stage with a floor. A robot that is twice the size weighs eight times as much, and has drives to match."""

    def __init__(self, size: float = 1, meters: float = 1, kilograms: float = 1, stage: Usd.Stage | None = None):
        self.size, self.meters = size, meters
        self.length, self.mass, self.time = size / meters, size**3 / kilograms, math.sqrt(size)
        self.force = self.mass / meters
        self.torque = self.force * self.length
        self.stage = stage or Usd.Stage.CreateInMemory()
        if stage is None:
            UsdGeom.SetStageUpAxis(self.stage, "Z")
            UsdGeom.SetStageMetersPerUnit(self.stage, meters)
            UsdPhysics.SetStageKilogramsPerUnit(self.stage, kilograms)
            UsdPhysics.Scene.Define(self.stage, "/scene")
            self.box("/floor", (10, 10, 0.5), (0, 0, -0.25))

    def get(self, path, name):
        return self.stage.GetPrimAtPath(path).GetAttribute(name).Get()

    def set(self, path, name, value, api=None):
        """A list is a relationship's targets."""
        prim = self.stage.GetPrimAtPath(path)
        if api:
            prim.AddAppliedSchema(api)
        if isinstance(value, list):
            prim.CreateRelationship(name).SetTargets(value)
        else:
            (prim.GetAttribute(name) or prim.CreateAttribute(name, _OF_PYTHON[type(value)])).Set(value)

    def scale(self, path, name, factor):
        self.set(path, name, self.get(path, name) * factor)

    def point(self, metres):
        return Gf.Vec3d(*metres) * self.length

    def place(self, path, at, type_name="Xform"):
        prim = self.stage.DefinePrim(path, type_name)
        UsdGeom.XformCommonAPI(prim).SetTranslate(self.point(at))
        return prim

    def box(self, path, sides, at=(0, 0, 0)):
        prim = self.place(path, at, "Cube")
        UsdGeom.Cube(prim).CreateSizeAttr(1)
        UsdGeom.XformCommonAPI(prim).SetScale(Gf.Vec3f(self.point(sides)))
        UsdPhysics.CollisionAPI.Apply(prim)

    def cylinder(self, path, radius, width, axis="Y", collides=True):
        shape = UsdGeom.Cylinder.Define(self.stage, path)
        shape.CreateRadiusAttr(radius * self.length)
        shape.CreateHeightAttr(width * self.length)
        shape.CreateAxisAttr(axis)
        if collides:
            UsdPhysics.CollisionAPI.Apply(shape.GetPrim())

    def body(self, path, mass, at, sides=None, offset=(0, 0, 0)):
        prim = self.place(path, at)
        UsdPhysics.RigidBodyAPI.Apply(prim)
        UsdPhysics.MassAPI.Apply(prim).CreateMassAttr(mass * self.mass)
        if sides:
            self.box(f"{path}/shape", sides, offset)

    def robot(self, path, articulated=True):
        prim = self.stage.DefinePrim(path, "Xform")
        if articulated:
            UsdPhysics.ArticulationRootAPI.Apply(prim)

    def joint(self, path, kind, parent, child, axis=None, limits=None):
        """At the child's origin. With no parent it is a joint to the world."""
        joint = UsdPhysics.Joint(self.stage.DefinePrim(path, f"Physics{kind}Joint"))
        origins = [Gf.Vec3d(self.get(body, "xformOp:translate")) if body else Gf.Vec3d() for body in (parent, child)]
        joint.CreateBody0Rel().SetTargets([parent] if parent else [])
        joint.CreateBody1Rel().SetTargets([child])
        joint.CreateLocalPos0Attr(Gf.Vec3f(origins[1] - origins[0]))
        if axis:
            self.set(path, "physics:axis", axis)
        for name, bound in zip(("lowerLimit", "upperLimit"), limits or (), strict=False):
            self.set(path, f"physics:{name}", bound * (self.length if kind == "Prismatic" else 1))

    def drive(self, path, stiffness, damping, cap, target=0.0, speed=0.0):
        is_linear = self.stage.GetPrimAtPath(path).GetTypeName() == "PhysicsPrismaticJoint"
        drive = UsdPhysics.DriveAPI.Apply(self.stage.GetPrimAtPath(path), "linear" if is_linear else "angular")
        effort, way = (self.force, self.length) if is_linear else (self.torque, 1)
        drive.CreateStiffnessAttr(stiffness * effort / way)
        drive.CreateDampingAttr(damping * effort / way * self.time)
        drive.CreateMaxForceAttr(cap * effort)
        drive.CreateTargetPositionAttr(target * way)
        drive.CreateTargetVelocityAttr(speed * way / self.time)

    def material(self, path, friction, *users):
        material = UsdShade.Material.Define(self.stage, path)
        physics = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
        physics.CreateStaticFrictionAttr(friction)
        physics.CreateDynamicFrictionAttr(friction)
        for user in users:
            UsdShade.MaterialBindingAPI.Apply(self.stage.GetPrimAtPath(user)).Bind(material, materialPurpose="physics")


def arm(shop, articulated=True):
    """It pans by 40 degrees, and lifts its shoulder and its elbow."""
    shop.robot("/arm", articulated)
    shop.body("/arm/base", 6, (0, 0, 0.25), (0.16, 0.16, 0.5))
    shop.body("/arm/turret", 2, (0, 0, 0.58), (0.12, 0.12, 0.12))
    shop.body("/arm/upper", 3, (0, 0, 0.7), (0.4, 0.07, 0.07), (0.25, 0, 0))
    shop.body("/arm/fore", 2, (0.5, 0, 0.7), (0.36, 0.06, 0.06), (0.22, 0, 0))
    shop.joint("/arm/mount", "Fixed", None, "/arm/base")
    shop.joint("/arm/pan", "Revolute", "/arm/base", "/arm/turret", "Z", (-170, 170))
    shop.joint("/arm/shoulder", "Revolute", "/arm/turret", "/arm/upper", "Y", (-90, 40))
    shop.joint("/arm/elbow", "Revolute", "/arm/upper", "/arm/fore", "Y", (-120, 120))
    shop.drive("/arm/pan", 3, 0.55, 60, target=40)
    shop.drive("/arm/shoulder", 30, 2, 90, target=-25)
    shop.drive("/arm/elbow", 8, 0.3, 30, target=-30)


def loose_arm(shop):
    """The same, of plain joints. With the usual number of iterations it would sag by 20 degrees."""
    arm(shop, articulated=False)
    shop.set("/arm/base", "physxRigidBody:solverPositionIterationCount", 255, "PhysxRigidBodyAPI")


def gripper(shop):
    """Its jaws stall on a block, which they hold above the floor."""
    shop.robot("/gripper")
    shop.body("/gripper/palm", 1, (0, 0, 0.62), (0.06, 0.2, 0.04))
    shop.joint("/gripper/mount", "Fixed", None, "/gripper/palm")
    for name, side in (("left", 1), ("right", -1)):
        shop.body(f"/gripper/{name}", 0.2, (0, 0.0405 * side, 0.53), (0.05, 0.02, 0.12))
        shop.joint(f"/gripper/{name}_slide", "Prismatic", "/gripper/palm", f"/gripper/{name}", "Y", (-0.04, 0.04))
        shop.drive(f"/gripper/{name}_slide", 3000, 60, 40, target=-0.025 * side)
    shop.body("/block", 0.8, (0, 0, 0.51), (0.06, 0.06, 0.06))
    shop.material("/rubber", 0.8, "/gripper", "/block")


WHEELS = {"fl": (0.2, 0.2), "fr": (0.2, -0.2), "rl": (-0.2, 0.2), "rr": (-0.2, -0.2)}


def cart(shop):
    """It drives straight ahead."""
    shop.robot("/cart")
    shop.body("/cart/chassis", 12, (0, 0, 0.1), (0.6, 0.3, 0.08), (0, 0, 0.03))
    for name, (x, y) in WHEELS.items():
        shop.body(f"/cart/{name}", 1, (x, y, 0.1))
        shop.cylinder(f"/cart/{name}/shape", 0.1, 0.05)
        shop.joint(f"/cart/{name}_axle", "Revolute", "/cart/chassis", f"/cart/{name}", "Y")
        shop.drive(f"/cart/{name}_axle", 0, 0.1, 10, speed=330)
    shop.material("/tyre", 0.9, *(f"/cart/{name}" for name in WHEELS))


def skidder(shop):
    """It has two driven wheels, and a slippery skid that bears most of its weight."""
    cart(shop)
    for name in ("fl", "fr"):
        for path in (f"/cart/{name}", f"/cart/{name}_axle"):
            shop.stage.RemovePrim(path)
    shop.box("/cart/chassis/skid", (0.04, 0.04, 0.1), (0.1, 0, -0.05))
    shop.material("/slick", 0, "/cart/chassis/skid")
    shop.set("/slick", "physxMaterial:frictionCombineMode", "min", "PhysxMaterialAPI")


def walker(shop):
    """It stands on four legs that are spread out."""
    shop.robot("/walker")
    shop.body("/walker/trunk", 10, (0, 0, 0.3), (0.5, 0.24, 0.1))
    for name, (x, y) in WHEELS.items():
        out = math.copysign(1, y)
        shop.body(f"/walker/{name}_thigh", 0.6, (x, 0.13 * out, 0.3), (0.04, 0.16, 0.04), (0, 0.1 * out, 0))
        shop.body(f"/walker/{name}_shin", 0.4, (x, 0.33 * out, 0.3), (0.04, 0.04, 0.28), (0, 0, -0.16))
        shop.joint(f"/walker/{name}_hip", "Revolute", "/walker/trunk", f"/walker/{name}_thigh", "X", (-70, 70))
        shop.joint(f"/walker/{name}_knee", "Revolute", f"/walker/{name}_thigh", f"/walker/{name}_shin", "X", (-80, 80))
        shop.drive(f"/walker/{name}_hip", 6, 0.3, 40)
        shop.drive(f"/walker/{name}_knee", 6, 0.3, 40)


def bench(shop):
    """A bottle and a carton stand on a table, and a parcel is dropped beside it."""
    shop.box("/table", (1, 1, 0.1), (0, 0, 0.7))
    shop.body("/bottle", 0.5, (0.3, 0, 0.87))
    shop.cylinder("/bottle/shape", 0.04, 0.24, "Z")
    shop.body("/carton", 2, (-0.2, 0, 0.85), (0.2, 0.2, 0.2))
    shop.body("/parcel", 3, (2, 0, 2), (0.3, 0.3, 0.3))


LINKS = 6


def swing(shop):
    """An undriven pendulum swings."""
    shop.robot("/swing")
    shop.body("/swing/post", 1, (0, 0, 2), (0.1, 0.1, 0.1))
    shop.body("/swing/bob", 2, (0, 0, 2), (0.1, 0.1, 0.1), (0.5, 0, -0.8))
    shop.joint("/swing/mount", "Fixed", None, "/swing/post")
    shop.joint("/swing/pivot", "Revolute", "/swing/post", "/swing/bob", "Y")


def hoist(shop):
    """A load hangs from a chain of plain joints."""
    shop.robot("/hoist", articulated=False)
    above = None
    for index in range(LINKS + 1):
        name = f"/hoist/link{index}" if index < LINKS else "/hoist/load"
        sides = (0.04, 0.04, 0.13) if index < LINKS else (0.2, 0.2, 0.13)
        shop.body(name, 1.5 if index < LINKS else 20, (0, 0, 3 - 0.15 * index), sides, (0, 0, -0.075))
        shop.joint(f"/hoist/pin{index}", "Spherical", above, name)
        above = name


def lift(shop):
    """A platform rises by 40 cm, and a fan on it spins."""
    shop.robot("/lift")
    shop.body("/lift/frame", 20, (0, 0, 0.05), (0.5, 0.5, 0.1))
    shop.body("/lift/platform", 8, (0, 0, 0.3), (0.5, 0.5, 0.04))
    shop.body("/lift/fan", 1, (0, 0, 0.4))
    shop.cylinder("/lift/fan/shape", 0.15, 0.02, "Z")
    shop.joint("/lift/mount", "Fixed", None, "/lift/frame")
    shop.joint("/lift/slide", "Prismatic", "/lift/frame", "/lift/platform", "Z", (-0.15, 0.6))
    shop.joint("/lift/spindle", "Revolute", "/lift/platform", "/lift/fan", "Z")
    shop.drive("/lift/slide", 20_000, 900, 400, target=0.4)
    shop.drive("/lift/spindle", 0, 0.01, 5, speed=900)


SCENES = (arm, loose_arm, gripper, cart, skidder, walker, bench, swing, hoist, lift)

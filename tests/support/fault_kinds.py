"""Faults to put into the workshop's scenes. Each returns the prims at which a finding would name it rightly."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pxr import Gf, UsdGeom, UsdPhysics
from workshop import LINKS, WHEELS, arm, bench, cart, gripper, hoist, lift, loose_arm, skidder, swing, walker

DRIVE, SLIDE, AXIS = "drive:angular:physics:", "drive:linear:physics:", "physxJointAxis:angular:"
AXIS_API, BODY_API = "PhysxJointAxisAPI:angular", "PhysxRigidBodyAPI"
AXLES = [f"/cart/{name}_axle" for name in WHEELS]
JAWS = ["/gripper/left_slide", "/gripper/right_slide"]
LEGS = [f"/walker/{name}_{joint}" for name in WHEELS for joint in ("hip", "knee")]


class FaultKind(NamedTuple):
    inject: Callable
    scenes: tuple[Callable, ...]


KINDS: dict[str, FaultKind] = {}


def kind(*scenes, among=KINDS):
    def register(inject):
        among[inject.__name__] = FaultKind(inject, scenes)
        return inject

    return register


def lifting(random):
    return random.choice(["/arm/shoulder", "/arm/elbow"])


@kind(arm, loose_arm)
def effort_too_low(shop, random):
    shop.scale(joint := lifting(random), f"{DRIVE}maxForce", random.uniform(0.02, 0.1))
    return [joint]


@kind(arm, loose_arm)
def gains_converted_twice(shop, random):
    joint = lifting(random)
    for gain in ("stiffness", "damping"):
        shop.scale(joint, DRIVE + gain, 1 / 57.3)
    return [joint]


@kind(arm)
def no_damping(shop, random):
    shop.set("/arm/pan", f"{DRIVE}damping", 0.0)
    shop.scale("/arm/pan", f"{DRIVE}stiffness", random.uniform(0.1, 0.3))
    return ["/arm/pan"]


@kind(arm, loose_arm)
def damping_too_high(shop, random):
    shop.scale("/arm/pan", f"{DRIVE}damping", random.uniform(50, 500))
    return ["/arm/pan"]


@kind(arm)
def joint_friction(shop, random):
    friction = shop.get("/arm/pan", f"{DRIVE}maxForce") * random.uniform(0.7, 3)
    for name in ("staticFrictionEffort", "dynamicFrictionEffort"):
        shop.set("/arm/pan", AXIS + name, friction, AXIS_API)
    return ["/arm/pan"]


@kind(arm)
def joint_speed_in_radians(shop, random):
    shop.set(
        joint := random.choice(["/arm/pan", "/arm/elbow"]), f"{AXIS}maxJointVelocity", random.uniform(1, 3.2), AXIS_API
    )
    return [joint]


@kind(arm)
def armature_too_high(shop, random):
    shop.set("/arm/pan", f"{AXIS}armature", shop.mass * shop.length**2 * random.uniform(1e3, 1e4), AXIS_API)
    return ["/arm/pan"]


@kind(arm, loose_arm)
def mass_in_grams(shop, random):
    shop.scale(link := random.choice(["/arm/upper", "/arm/fore"]), "physics:mass", 1000)
    return [link]


@kind(arm, loose_arm)
def target_beyond_limit(shop, random):
    shop.set("/arm/shoulder", f"{DRIVE}targetPosition", -random.uniform(115, 160))
    return ["/arm/shoulder"]


@kind(arm, loose_arm)
def start_outside_limits(shop, random):
    shop.set("/arm/elbow", "physics:upperLimit", -random.uniform(20, 28))
    return ["/arm/elbow"]


@kind(arm, loose_arm)
def one_limp_joint(shop, random):
    shop.set(joint := lifting(random), f"{DRIVE}stiffness", 0.0)
    shop.set(joint, f"{DRIVE}targetPosition", 0.0)
    return [joint]


@kind(arm, loose_arm)
def base_left_loose(shop, random):
    shop.stage.RemovePrim("/arm/mount")
    return ["/arm", "/arm/base"]


@kind(arm, loose_arm)
def hidden_obstacle(shop, random):
    shop.box("/fence", (0.1, 0.1, 2), (0.35, random.uniform(0.14, 0.2), 1))
    UsdGeom.Imageable(shop.stage.GetPrimAtPath("/fence")).MakeInvisible()
    return ["/fence"]


@kind(arm, loose_arm)
def links_overlap(shop, random):
    shop.box("/arm/base/guard", (0.2, 0.2, 0.1), (0.25, 0, random.uniform(0.39, 0.42)))
    return ["/arm/base/guard", "/arm/upper/shape"]


@kind(arm, loose_arm)
def forgotten_weld(shop, random):
    shop.joint("/arm/weld", "Fixed", "/arm/base", "/arm/upper")
    shop.set("/arm/weld", "physics:excludeFromArticulation", True)
    return ["/arm/weld"]


@kind(arm)
def no_articulation(shop, random):
    shop.stage.GetPrimAtPath("/arm").RemoveAPI(UsdPhysics.ArticulationRootAPI)
    return ["/arm", "/arm/mount"]


@kind(cart)
def vast_thin_floor(shop, random):
    shop.box("/floor", (random.uniform(28, 60),) * 2 + (0.2,), (0, 0, -0.1))
    return ["/floor"]


@kind(gripper)
def grip_too_weak(shop, random):
    share = random.uniform(0.03, 0.1)
    for jaw in JAWS:
        shop.scale(jaw, f"{SLIDE}maxForce", share)
    return JAWS


@kind(gripper)
def grip_too_soft(shop, random):
    share = random.uniform(0.02, 0.05)
    for jaw in JAWS:
        shop.scale(jaw, f"{SLIDE}stiffness", share)
        shop.scale(jaw, f"{SLIDE}damping", share)
    return JAWS


@kind(gripper)
def slick_pads(shop, random):
    shop.material("/rubber", random.uniform(0, 0.06))
    return ["/rubber"]


@kind(cart)
def chassis_fixed(shop, random):
    shop.joint("/cart/mount", "Fixed", None, "/cart/chassis")
    return ["/cart/mount"]


@kind(cart)
def wheels_with_stiffness(shop, random):
    for axle in AXLES:
        shop.set(axle, f"{DRIVE}stiffness", shop.torque)
    return AXLES


@kind(cart)
def slick_tyres(shop, random):
    shop.material("/tyre", random.uniform(0, 0.004))
    shop.set("/tyre", "physxMaterial:frictionCombineMode", "min", "PhysxMaterialAPI")
    return ["/tyre"]


@kind(cart)
def motors_too_weak(shop, random):
    for axle in AXLES:
        shop.scale(axle, f"{DRIVE}maxForce", 0.002)
    return AXLES


@kind(cart)
def faceted_wheels(shop, random):
    sides = random.choice([6, 8, 10])
    ring = [
        (0.1 * math.sin(math.tau * index / sides), 0.1 * math.cos(math.tau * index / sides)) for index in range(sides)
    ]
    walls = [(index, (index + 1) % sides, sides + (index + 1) % sides, sides + index) for index in range(sides)]
    for name in WHEELS:
        mesh = UsdGeom.Mesh.Define(shop.stage, f"/cart/{name}/shape")
        mesh.CreatePointsAttr([Gf.Vec3f(shop.point((x, y, z))) for y in (-0.025, 0.025) for x, z in ring])
        mesh.CreateFaceVertexCountsAttr([sides, sides] + [4] * sides)
        mesh.CreateFaceVertexIndicesAttr([*reversed(range(sides)), *range(sides, 2 * sides), *sum(walls, ())])
        UsdPhysics.MeshCollisionAPI.Apply(mesh.GetPrim()).CreateApproximationAttr("convexHull")
    return [f"/cart/{name}/shape" for name in WHEELS]


@kind(cart)
def wheel_on_its_side(shop, random):
    wheel = f"/cart/{random.choice(list(WHEELS))}"
    shop.cylinder(f"{wheel}/visual", 0.1, 0.05, collides=False)
    shop.set(f"{wheel}/shape", "axis", random.choice("XZ"))
    return [wheel, f"{wheel}/shape"]


@kind(walker)
def starts_in_the_floor(shop, random):
    shop.place("/walker", (0, 0, -random.uniform(0.04, 0.15)))
    return ["/walker", *(f"/walker/{name}_shin/shape" for name in WHEELS)]


@kind(walker)
def legs_too_soft(shop, random):
    share = random.uniform(0.005, 0.02)
    for leg in LEGS:
        shop.scale(leg, f"{DRIVE}stiffness", share)
        shop.scale(leg, f"{DRIVE}damping", share)
    return LEGS


@kind(walker)
def legs_too_weak(shop, random):
    share = random.uniform(0.005, 0.02)
    for leg in LEGS:
        shop.scale(leg, f"{DRIVE}maxForce", share)
    return LEGS


@kind(bench)
def inertia_in_other_units(shop, random):
    shop.set("/parcel", "physics:diagonalInertia", Gf.Vec3f(0.045e-6 * shop.mass * shop.length**2))
    return ["/parcel"]


@kind(bench)
def centre_of_mass_off(shop, random):
    shop.set("/bottle", "physics:centerOfMass", Gf.Vec3f(shop.point((0, random.uniform(0.07, 0.12), 0))))
    return ["/bottle"]


@kind(bench)
def floor_with_rest_offset(shop, random):
    offset = shop.length * random.uniform(0.06, 0.2)
    shop.set("/floor", "physxCollision:restOffset", offset, "PhysxCollisionAPI")
    shop.set("/floor", "physxCollision:contactOffset", 1.2 * offset)
    return ["/floor"]


@kind(bench)
def contact_impulse_capped(shop, random):
    shop.set("/carton", "physxRigidBody:maxContactImpulse", shop.force * random.uniform(1e-4, 1e-3), BODY_API)
    return ["/carton"]


@kind(bench)
def small_part_and_thin_shelf(shop, random):
    shop.box("/shelf", (0.5, 0.5, 0.001), (-2, 0, 1))
    shop.body("/washer", 1e-4, (-2, 0, random.uniform(4, 6)), (0.004, 0.004, 0.004))
    return ["/washer"]


@kind(bench, walker)
def groups_leave_out_the_floor(shop, random):
    for group, member in (
        ("/ground", "/floor"),
        ("/things", "/parcel" if shop.stage.GetPrimAtPath("/parcel") else "/walker"),
    ):
        UsdPhysics.CollisionGroup.Define(shop.stage, group).GetCollidersCollectionAPI().IncludePath(member)
    shop.set("/things", "physics:filteredGroups", ["/ground"])
    return ["/ground", "/things"]


@kind(bench)
def hidden_ground_plane(shop, random):
    plane = shop.place("/plane", (0, 0, random.uniform(0.2, 0.6)), "Plane")
    UsdPhysics.CollisionAPI.Apply(plane)
    UsdGeom.Imageable(plane).CreatePurposeAttr("guide")
    return ["/plane"]


@kind(bench)
def saved_in_mid_run(shop, random):
    speed = shop.length / shop.time
    shop.set(
        "/carton", "physics:velocity", tuple(speed * random.uniform(*span) for span in ((-3, -2), (-1, 1), (1, 3)))
    )
    shop.set("/carton", "physics:angularVelocity", tuple(random.uniform(-300, 300) for _ in range(3)))
    return ["/carton"]


@kind(bench, cart)
def wrong_up_axis(shop, random):
    UsdGeom.SetStageUpAxis(shop.stage, "Y")
    return ["/", "/scene"]


@kind(bench)
def falls_through_treacle(shop, random):
    shop.set("/parcel", "physxRigidBody:linearDamping", random.uniform(20, 100), BODY_API)
    return ["/parcel"]


@kind(hoist)
def featherweight_links(shop, random):
    links, share = [f"/hoist/link{index}" for index in range(LINKS)], random.uniform(5e-4, 2e-3)
    for link in links:
        shop.scale(link, "physics:mass", share)
    return [*links, "/hoist/load"]


@kind(hoist)
def breaks_under_its_load(shop, random):
    shop.set(pin := f"/hoist/pin{random.randrange(LINKS)}", "physics:breakForce", shop.force * random.uniform(10, 100))
    return [pin]


@kind(lift)
def slide_too_weak(shop, random):
    shop.scale("/lift/slide", f"{SLIDE}maxForce", random.uniform(0.05, 0.18))
    return ["/lift/slide"]


@kind(lift)
def spin_cap_in_radians(shop, random):
    shop.set("/lift/fan", "physxRigidBody:maxAngularVelocity", random.uniform(20, 100), BODY_API)
    return ["/lift/fan", "/lift/spindle"]


@kind(bench, walker)
def floor_only_drawn(shop, random):
    shop.stage.GetPrimAtPath("/floor").RemoveAPI(UsdPhysics.CollisionAPI)
    return ["/floor"]


@kind(swing)
def sleeps_in_mid_swing(shop, random):
    threshold = random.uniform(5, 50) * shop.length / shop.meters
    shop.set("/swing", "physxArticulation:sleepThreshold", threshold, "PhysxArticulationAPI")
    return ["/swing"]


@kind(cart)
def one_side_mirrored(shop, random):
    for axle in (mirrored := AXLES[1::2]):
        for frame in ("localRot0", "localRot1"):
            shop.set(axle, f"physics:{frame}", Gf.Quatf(0, 0, 0, 1))
    return mirrored


@kind(cart)
def wrong_joint_axis(shop, random):
    shop.set(axle := random.choice(AXLES), "physics:axis", random.choice("XZ"))
    return [axle]


@kind(cart)
def belly_on_the_ground(shop, random):
    shop.box("/cart/chassis/belly", (0.5, 0.25, 0.24))
    shop.place("/cart", (0, 0, 0.02))
    return ["/cart/chassis/belly"]


@kind(skidder)
def sticky_skid(shop, random):
    shop.material("/slick", random.uniform(1, 2))
    return ["/slick", "/cart/chassis/skid"]


@kind(gripper)
def grip_without_a_cap(shop, random):
    for jaw in JAWS:
        shop.set(jaw, f"{SLIDE}maxForce", math.inf)
        shop.scale(jaw, f"{SLIDE}stiffness", 1e5)
    return JAWS


@kind(arm)
def follower_has_a_drive(shop, random):
    shop.set("/arm/elbow", "physxMimicJoint:rotY:referenceJoint", ["/arm/shoulder"], "PhysxMimicJointAPI:rotY")
    shop.set("/arm/elbow", f"{DRIVE}targetPosition", 0.0)
    for name in ("stiffness", "maxForce"):
        shop.scale("/arm/elbow", DRIVE + name, random.uniform(5, 20))
    return ["/arm/elbow"]


@kind(walker)
def targets_far_from_the_pose(shop, random):
    for name, (_, y) in WHEELS.items():
        shop.drive(f"/walker/{name}_hip", 60, 0.3, 400, target=-math.copysign(random.uniform(40, 45), y))
    return LEGS


@kind(cart)
def wheelie(shop, random):
    shop.body("/cart/mast", 30, (-0.1, 0, random.uniform(1.2, 1.5)), (0.2, 0.2, 0.2))
    shop.joint("/cart/mast_bolt", "Fixed", "/cart/chassis", "/cart/mast")
    for axle in AXLES:
        shop.drive(axle, 0, 1, 300, speed=1500)
    return AXLES


@kind(hoist)
def whipped_chain(shop, random):
    shop.scale("/hoist/load", "physics:mass", 2)
    shop.set("/hoist/load", "physics:velocity", (random.uniform(11, 13) * shop.length / shop.time, 0.0, 0.0))
    for index in range(LINKS + 1):
        shop.set(f"/hoist/pin{index}", "physics:excludeFromArticulation", True)
    return ["/scene"]


@kind(arm)
def enormous_stiffness(shop, random):
    joints = ["/arm/pan", "/arm/shoulder", "/arm/elbow"]
    for joint in joints:
        shop.set(joint, f"{DRIVE}stiffness", shop.torque * 10 ** random.uniform(5, 7))
        shop.set(joint, f"{DRIVE}damping", 0.0)
    return joints

"""A second set of faults, which was written after the rules, to see how they do on what they were not made for."""

from functools import partial

from fault_kinds import AXIS, AXIS_API, AXLES, BODY_API, DRIVE, JAWS, FaultKind, kind, lifting
from pxr import Gf, Sdf
from workshop import LINKS, WHEELS, arm, bench, cart, gripper, hoist, lift, loose_arm, skidder, swing, walker

LATER_KINDS: dict[str, FaultKind] = {}
later = partial(kind, among=LATER_KINDS)


@later(arm, walker)
def gravity_a_hundredfold(shop, random):
    shop.set("/scene", "physics:gravityMagnitude", 981 / shop.meters)
    return ["/scene"]


@later(arm, loose_arm)
def limits_swapped(shop, random):
    joint = lifting(random)
    low, high = (shop.get(joint, f"physics:{name}Limit") for name in ("lower", "upper"))
    shop.set(joint, "physics:lowerLimit", high)
    shop.set(joint, "physics:upperLimit", low)
    return [joint]


@later(arm, loose_arm)
def joint_frame_astray(shop, random):
    shop.set(joint := lifting(random), "physics:localPos1", Gf.Vec3f(shop.point((0, 0, random.uniform(0.1, 0.3)))))
    return [joint]


@later(arm, loose_arm)
def joint_switched_off(shop, random):
    shop.set("/arm/elbow", "physics:jointEnabled", False)
    return ["/arm/elbow"]


@later(arm, loose_arm)
def link_left_kinematic(shop, random):
    shop.set("/arm/upper", "physics:kinematicEnabled", True)
    return ["/arm/upper"]


@later(lift)
def acceleration_drive_with_small_gains(shop, random):
    shop.set("/lift/slide", "drive:linear:physics:type", "acceleration")
    shop.set("/lift/slide", "drive:linear:physics:stiffness", random.uniform(10, 40) / shop.size)
    shop.set("/lift/slide", "drive:linear:physics:damping", 10.0)
    return ["/lift/slide"]


@later(lift)
def actuator_speed_capped(shop, random):
    name = "physxDrivePerformanceEnvelope:angular:maxActuatorVelocity"
    shop.set("/lift/spindle", name, random.uniform(10, 100), "PhysxDrivePerformanceEnvelopeAPI:angular")
    return ["/lift/spindle"]


@later(lift)
def viscous_bearing(shop, random):
    friction = shop.get("/lift/spindle", f"{DRIVE}damping") * random.uniform(5, 50)
    shop.set("/lift/spindle", f"{AXIS}viscousFrictionCoefficient", friction, AXIS_API)
    return ["/lift/spindle"]


@later(cart, skidder)
def wheels_damped(shop, random):
    for wheel in (wheels := ["/cart/rl", "/cart/rr"]):
        shop.set(wheel, "physxRigidBody:angularDamping", random.uniform(2e3, 1e4), BODY_API)
    return wheels


@later(cart, skidder)
def axles_with_limits(shop, random):
    for axle in AXLES[2:]:
        shop.set(axle, "physics:lowerLimit", -90.0)
        shop.set(axle, "physics:upperLimit", 90.0)
    return AXLES[2:]


@later(cart, skidder)
def wheel_off_centre(shop, random):
    shop.place("/cart/rl/shape", (random.uniform(0.015, 0.03), 0, 0), "Cylinder")
    return ["/cart/rl/shape", "/cart/rl"]


@later(cart)
def wheel_rubs_on_a_mudguard(shop, random):
    shop.body("/cart/guard", 0.5, (*WHEELS["fl"], 0.2), (0.1, 0.06, 0.04))
    shop.joint("/cart/guard_bolt", "Fixed", "/cart/chassis", "/cart/guard")
    return ["/cart/guard", "/cart/guard/shape", "/cart/fl/shape"]


@later(bench)
def bounces_ever_higher(shop, random):
    shop.material("/bouncy", 0.5, "/parcel", "/floor")
    shop.set("/bouncy", "physics:restitution", random.uniform(1.2, 2))
    return ["/bouncy"]


@later(bench, walker)
def contacts_too_compliant(shop, random):
    shop.material("/foam", 0.5, "/carton" if shop.stage.GetPrimAtPath("/carton") else "/walker")
    stiffness = random.uniform(20, 60) * shop.force / shop.length
    shop.set("/foam", "physxMaterial:compliantContactStiffness", stiffness, "PhysxMaterialAPI")
    shop.set("/foam", "physxMaterial:compliantContactDamping", stiffness / 5)
    return ["/foam"]


@later(bench)
def negative_rest_offset(shop, random):
    shop.set(
        "/carton/shape", "physxCollision:restOffset", -random.uniform(0.05, 0.08) * shop.length, "PhysxCollisionAPI"
    )
    return ["/carton/shape"]


@later(bench)
def pasted_twice(shop, random):
    Sdf.CopySpec(shop.stage.GetRootLayer(), "/carton", shop.stage.GetRootLayer(), "/carton_01")
    return ["/carton", "/carton/shape", "/carton_01", "/carton_01/shape"]


@later(bench)
def table_is_a_trigger(shop, random):
    shop.stage.GetPrimAtPath("/table").AddAppliedSchema("PhysxTriggerAPI")
    return ["/table"]


@later(bench)
def anvil_on_a_feather(shop, random):
    shop.scale("/carton", "physics:mass", 0.005)
    shop.body("/anvil", random.uniform(200, 500), (-0.2, 0, 1.15), (0.4, 0.4, 0.4))
    return ["/carton", "/anvil"]


@later(bench)
def falling_speed_capped(shop, random):
    shop.set("/parcel", "physxRigidBody:maxLinearVelocity", random.uniform(0.05, 0.3) / shop.meters, BODY_API)
    return ["/parcel"]


@later(gripper)
def jaws_stop_short(shop, random):
    for jaw, name in zip(JAWS, ("lowerLimit", "upperLimit"), strict=True):
        shop.set(jaw, f"physics:{name}", 0.0)
    return JAWS


@later(gripper)
def part_filtered_from_the_jaws(shop, random):
    shop.set("/block", "physics:filteredPairs", ["/gripper/left", "/gripper/right"], "PhysicsFilteredPairsAPI")
    return ["/block"]


@later(gripper)
def jaw_pushed_the_wrong_way(shop, random):
    shop.scale(jaw := random.choice(JAWS), "drive:linear:physics:targetPosition", -1)
    return [jaw]


@later(hoist)
def one_solver_iteration(shop, random):
    bodies = [*(f"/hoist/link{index}" for index in range(LINKS)), "/hoist/load"]
    for body in bodies:
        shop.set(body, "physxRigidBody:solverPositionIterationCount", 1, BODY_API)
    return bodies


@later(swing)
def pendulum_in_treacle(shop, random):
    shop.set("/swing/bob", "physxRigidBody:angularDamping", random.uniform(200, 1000), BODY_API)
    shop.set("/swing/bob", "physxRigidBody:linearDamping", random.uniform(200, 1000))
    return ["/swing/bob"]


@later(walker)
def centre_of_mass_far_ahead(shop, random):
    shop.set("/walker/trunk", "physics:centerOfMass", Gf.Vec3f(shop.point((random.uniform(0.4, 0.7), 0, 0))))
    return ["/walker/trunk"]

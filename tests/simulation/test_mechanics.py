"""Joint state, forces and contacts against formulas: here and in a worker, in metres and in Y-up centimetres."""

import math

import numpy as np
import pytest
from mechanisms import CENTIMETRES, GRAVITY, METRES

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


@pytest.fixture(params=[METRES, CENTIMETRES], ids=str)
def world(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["here", "worker"])
def run(request, simulate):
    return lambda editor: simulate(editor.stage, isolated=request.param, contacts=True)


def test_a_pendulum_has_its_period_its_gravity_torque_and_its_inertia(world, run):
    world.pendulum(e := world.editor())
    e.set("/pendulum/hinge", "PhysicsJointStateAPI:angular", state__angular__physics__position=5)
    for lane, is_swapped in enumerate((False, True), 1):
        world.pendulum(e, f"/level{lane}", y=lane, is_level=True, is_swapped=is_swapped)
    simulation, torque = run(e), 2 * world.length(GRAVITY) * world.length(0.5)
    level = simulation.articulations("/level*")
    assert level.gravity_efforts()[:, 0] == pytest.approx([-torque, torque], rel=1e-4)
    assert level.mass_matrices()[:, 0, 0] == pytest.approx([2 * world.length(0.5) ** 2] * 2, rel=1e-3)
    level.set_efforts(level.gravity_efforts())

    trace = simulation.trace(720, dt=1 / 240)
    angles = trace.joint_positions[:, trace.joints.index("/pendulum/hinge")]
    crossings = trace.times[1:][np.diff(np.sign(angles)) != 0]
    assert angles[0] == pytest.approx(math.radians(5))
    assert 2 * np.diff(crossings).mean() == pytest.approx(2 * math.pi * math.sqrt(0.5 / GRAVITY), rel=0.005)
    assert level.joint_positions() == pytest.approx(0, abs=1e-3)
    assert level.joint_efforts()[:, 0] == pytest.approx([-torque, torque], rel=1e-3)

    level.set_efforts(0)
    level.set_gains(stiffness=50 * torque, damping=5 * torque)
    simulation.step(180)
    assert level.joint_positions()[:, 0] == pytest.approx([1 / 50, -1 / 50], rel=0.03)
    assert level.joint_efforts()[:, 0] == pytest.approx([-torque, torque], rel=0.02)


def test_force_is_mass_times_acceleration_in_every_substep(world, run):
    e = world.editor()
    e.set("/scene", "PhysxSceneAPI", gravityMagnitude=0, physxScene__timeStepsPerSecond=240)
    for lane, name in enumerate(("/pushed", "/turned", "/levered")):
        world.block(e, name, (0, lane, 1))
        e.set(name, "PhysxRigidBodyAPI", physxRigidBody__angularDamping=0)
    simulation, inertia = run(e), 2 * world.length(0.2) ** 2 / 6
    for _ in range(2):
        simulation.apply_force("/pushed", world.at(0, 0, 3))
    simulation.apply_force("/turned", torque=(inertia, 0, 0))
    simulation.apply_force("/levered", world.at(0, 0, 0.01), at=world.at(0, 2.1, 1))
    simulation.step(30)
    simulation.step(30)  # without the forces
    motion = simulation.arrays()
    linear, angular = (dict(zip(motion.paths, rows, strict=True)) for rows in motion[3:])
    assert linear["/pushed"] == pytest.approx(world.at(0, 0, 6 / 2 * 0.5), rel=1e-4)
    assert angular["/turned"] == pytest.approx((0.5, 0, 0), rel=1e-3)
    assert angular["/levered"][0] == pytest.approx(world.length(0.01) * world.length(0.1) / inertia * 0.5, rel=2e-3)


def test_a_resting_body_presses_with_its_weight_even_asleep(world, run):
    e = world.editor()
    world.block(e, "/lower", (0, 0, 0.1))
    world.block(e, "/upper", (0, 0, 0.3), mass=1)
    world.block(e, "/feather", (1, 0, 0.1), mass=0.01)
    simulation, gravity = run(e), world.length(GRAVITY)
    for steps, is_asleep in ((15, False), (200, True)):
        simulation.step(steps)
        assert simulation.inspect("/lower").engine["sleeping"] == is_asleep
        floor, upper = simulation.contacts("/lower")
        assert [(contact.body, contact.other) for contact in (floor, upper)] == [
            ("/lower", "/floor"),
            ("/lower", "/upper"),
        ]
        assert (floor.normal_force, upper.normal_force) == pytest.approx((3 * gravity, gravity), rel=0.02)
        up = np.array(world.at(0, 0, 1)) * world.meters_per_unit
        assert (floor.normal @ up, upper.normal @ up) == pytest.approx((1, -1), abs=1e-3)
        assert len(floor.points) == 4 and not floor.slipping and abs(floor.separation) < world.length(1e-3)
        assert simulation.contacts("/feather")[0].normal_force == pytest.approx(0.01 * gravity, rel=0.02)
        assert len(simulation.contacts()) == 3 and len(simulation.contacts("/floor")) == 2
    e.remove("/upper")
    simulation.step(5)
    assert [contact.normal_force for contact in simulation.contacts("/lower")] == pytest.approx([2 * gravity], rel=0.02)


def test_a_block_starts_to_slide_at_the_angle_of_friction(world, run):
    friction = (0.2 + 0.5) / 2  # with the floor's default
    critical = math.degrees(math.atan(friction))
    e = world.editor(critical - 1)
    e.add("/smooth", "Material", "PhysicsMaterialAPI", staticFriction=0.2, dynamicFriction=0.2)
    world.block(e, "/block", (0, 0, 0.1), material="/smooth")
    e.set("/block", "PhysxRigidBodyAPI", physxRigidBody__sleepThreshold=0)
    simulation, weight = run(e), 2 * world.length(GRAVITY)
    simulation.step(20)
    (contact,) = simulation.contacts("/block")
    assert not contact.slipping and contact.friction == pytest.approx(friction)
    assert contact.friction_force == pytest.approx(weight * math.sin(math.radians(critical - 1)), rel=0.02)
    steeper = world.editor(critical + 1).stage
    e.set("/scene", gravityDirection=steeper.GetAttributeAtPath("/scene.physics:gravityDirection").Get())
    simulation.step(60)
    (contact,) = simulation.contacts("/block")
    assert contact.slipping and contact.friction_force / contact.normal_force == pytest.approx(friction, rel=0.02)
    assert contact.slip_speed == pytest.approx(simulation.arrays().linear_velocities[0, 0], rel=0.05)

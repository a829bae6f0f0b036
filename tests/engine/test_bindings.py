"""Tensor bindings stand in for the channel, and must change no bit of a run or of its trace."""

import numpy as np
import pytest
import stage_editor

from omni.ovstage_physics.engine.physx import bindings
from omni.ovstage_physics.model.trace import BODY_FIELDS, JOINT_FIELDS

pytestmark = pytest.mark.engine


def odd_joints(e):
    """A slide, a joint whose body0 is the child, and a ball joint."""
    for lane, path in enumerate(("/slider", "/reversed", "/ball")):
        stage_editor.arm(e, path, 70 + 3 * lane)
    e.add("/slider/elbow", "PhysicsPrismaticJoint", "PhysicsDriveAPI:linear", lowerLimit=-1, upperLimit=1)
    e.set("/reversed/elbow", body0="/reversed/fore", body1="/reversed/upper", localPos0=(-1, 0, 0), localPos1=(0, 0, 0))
    e.add("/ball/elbow", "PhysicsSphericalJoint")


def shared_root(e):
    e.add("/pair", "Xform", stage_editor.ROOT)
    for lane, path in enumerate(("/pair/left", "/pair/right")):
        stage_editor.arm(e, path, 80 + 3 * lane)
        e.unapply(path, stage_editor.ROOT)


def robot_on_the_moon(e):
    stage_editor.arm(e, "/rover", 90)
    for link in ("base", "upper", "fore"):
        e.set(f"/rover/{link}", simulationOwner="/moon")


ROBOTS = (stage_editor.props, stage_editor.articulations, odd_joints)
STAGES = {
    "robots": (*ROBOTS, stage_editor.instances, stage_editor.point_instancer),
    "shared root": (*ROBOTS, shared_root),
    "two scenes": (*ROBOTS, stage_editor.second_scene, robot_on_the_moon),
}


def commanded_run(simulation, e):
    """Its trace, and how many bindings were in use at its end."""
    groups = [simulation.articulations(path) for path in ("/arm", "/drone", "/slider", "/reversed")]
    groups.append(simulation.articulations("/crane", joints=["elbow"]))
    tracing, random = simulation.tracing(), np.random.default_rng(0)
    for step in range(60):
        for group in groups:
            for send in (group.set_position_targets, group.set_velocity_targets, group.set_efforts):
                send(random.uniform(-0.3, 0.3, group.joint_positions().shape))
        if step == 30:  # it rebuilds an articulation, and turns an angle into a length
            e.add("/reversed/shoulder", "PhysicsPrismaticJoint", "PhysicsDriveAPI:linear", lowerLimit=-1, upperLimit=1)
            simulation.sync()
            groups[3] = simulation.articulations("/reversed")
        simulation.step()
    in_use = simulation._pipeline.engine.backend.bindings
    return tracing.finish(), len(in_use._of_axes) + bool(in_use._of_bodies)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("exhibits", STAGES.values(), ids=STAGES)
def test_a_commanded_run_and_its_trace_are_the_same_with_and_without_them(simulate, monkeypatch, exhibits):
    bound, count = commanded_run(simulate((e := stage_editor.build(*exhibits)).stage), e)
    monkeypatch.setattr(bindings, "_MOST_BINDINGS", 0)
    plain, none = commanded_run(simulate((e := stage_editor.build(*exhibits)).stage), e)
    assert count >= 25 and not none
    for name in (*BODY_FIELDS, *JOINT_FIELDS.values()):
        np.testing.assert_array_equal(getattr(bound, name), getattr(plain, name), name)


def test_a_target_wakes_a_robot_that_sleeps(simulate):
    simulation = simulate(stage_editor.build(stage_editor.articulations).stage)
    arm = simulation.articulations("/arm")
    for _ in range(20):
        arm.set_position_targets(0)
        simulation.step()
    simulation.step(600)
    assert simulation._pipeline.engine.backend.bindings._of_axes and not arm.joint_velocities().any()
    arm.set_position_targets(-0.5)
    simulation.step(120)
    assert arm.joint_positions()[0, 1] < -0.3


def test_none_is_used_once_physx_is_lent(simulate):
    simulation = simulate(stage_editor.build(stage_editor.articulations).stage)
    arm, in_use = simulation.articulations("/arm"), []
    for _ in range(2):
        for _ in range(20):
            arm.set_position_targets(0)
            simulation.step()
        in_use.append(len(simulation._pipeline.engine.backend.bindings._tensors))
        assert simulation.physx
    assert in_use == [1, 0]

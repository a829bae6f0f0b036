"""Contacts: that they change nothing, whom they name, and what a GPU can report of them."""

import math

import pytest
import stage_editor
import stages
from benches import drive
from edit_matrix import CASES
from mechanisms import GRAVITY, METRES
from stage_editor import BODY, COLLIDER, MASS

pytestmark = pytest.mark.engine


def test_turning_contacts_on_changes_no_pose_and_no_column(simulate):
    runs = []
    for contacts in (False, True):
        e = stage_editor.build()
        e.set("/box", "PhysxContactReportAPI", physxContactReport__threshold=99)
        simulation = simulate(e.stage, contacts=contacts)
        for name in ("mass", "cube size", "made kinematic", "made dynamic", "renamed", "group members"):
            simulation.step(20)
            CASES[name].edit(e)
        simulation.step(60)
        runs.append((simulation.bodies(), simulation.columns(), simulation.findings()))
    assert runs[0] == runs[1] and simulation.contacts("/puck")


def test_a_standing_robot_s_contacts_carry_its_weight_even_asleep(simulate):
    stage = stages.in_memory(stages.FLOOR)
    stage.GetRootLayer().subLayerPaths.append(str(stages.shared_asset("anymal_c")))
    stage_editor.Editor(stage).set("/floor", at=(0, 0, -0.65))
    simulation = simulate(stage, contacts=True)
    robot = simulation.articulations()
    robot.set_gains(stiffness=2000, damping=100)
    simulation.step(400)
    weight = GRAVITY * sum(simulation.inspect(link).engine["mass"] for link in robot.link_paths[0])
    assert simulation.inspect("/anymal/base").engine["sleeping"]
    feet = simulation.contacts("/floor")
    assert len(feet) == 4 and all(contact.other_collider.startswith(f"{contact.other}/") for contact in feet)
    # PhysX puts it to sleep while it still sways, and the forces stay as they then were.
    assert sum(contact.normal_force for contact in feet) == pytest.approx(weight, rel=0.1)
    assert abs(robot.joint_efforts()).max() > 1


def table(e):
    e.add("/table", "Xform", BODY, MASS, mass=3, at=(0, 0, 0.1))
    e.add("/sticky", "Material", "PhysicsMaterialAPI", "PhysxMaterialAPI", staticFriction=0.9, dynamicFriction=0.8)
    e.set("/sticky", physxMaterial__frictionCombineMode="max")
    e.add("/table/left", "Cube", COLLIDER, size=0.2, at=(-1, 0, 0), material="/sticky")
    e.add("/table/right", "Cube", COLLIDER, size=0.2, at=(1, 0, 0))


def test_each_pair_of_colliders_has_its_own_contact_and_coefficient(simulate):
    table(e := METRES.editor())
    simulation = simulate(e.stage, contacts=True)
    simulation.step(10)
    found = {contact.collider: contact.friction for contact in simulation.contacts("/table")}
    assert found == pytest.approx({"/table/left": 0.9, "/table/right": 0.5})
    assert [(contact.body, contact.other) for contact in simulation.contacts("/table/left")] == [("/table", "/floor")]
    e.set("/scene", "PhysxSceneAPI", physxScene__solverType="PGS")  # a re-attach
    simulation.sync()
    assert len(simulation.contacts("/table")) == 2
    simulation.reset()
    assert simulation.contacts() == []


def test_a_part_that_is_held_still_does_not_slip_whatever_velocity_the_solver_leaves(simulate):
    (e := METRES.editor()).set("/scene", "PhysxSceneAPI", physxScene__disableSleeping=True)
    e.add("/hand", "Xform", stage_editor.ROOT, at=(0, 0, 1))
    e.add("/hand/palm", "Cube", BODY, COLLIDER, MASS, size=0.02, mass=0.1)
    e.add("/hand/mount", "PhysicsFixedJoint", body0="/hand", body1="/hand/palm")
    e.add("/hand/jaw", "Xform", BODY, MASS, mass=0.02, at=(0.08, 0, 0.06))
    e.add("/hand/jaw/pad", "Cube", COLLIDER, size=0.02, at=(-0.04, 0, -0.06))
    e.add(
        "/hand/hinge",
        "PhysicsRevoluteJoint",
        axis="Y",
        body0="/hand/palm",
        body1="/hand/jaw",
        localPos0=(0.08, 0, 0.06),
    )
    drive(e, "/hand/hinge", stiffness=3, damping=0.01, maxForce=2, targetPosition=20)
    e.add("/cube", "Cube", BODY, COLLIDER, MASS, size=0.02, mass=0.05, at=(0.02, 0, 1))
    simulation = simulate(e.stage, contacts=True)
    simulation.step(120)
    assert abs(simulation.arrays().linear_velocities).max() > 0.01
    assert [(one.slipping, one.slip_speed < 1e-3) for one in simulation.contacts("/cube")] == [(False, True)] * 2


def test_a_gpu_that_has_events_names_its_colliders(simulate):
    table(e := METRES.editor())
    simulation = simulate(e.stage, contacts=True)
    simulation._pipeline.engine.backend.sensors.has_events = None
    simulation.step(10)
    assert len({contact.collider for contact in simulation.contacts("/table")} - {"/table"}) == 2


def test_what_a_gpu_reports_has_bodies_and_normal_forces_and_no_friction(simulate):
    table(e := METRES.editor())
    simulation = simulate(e.stage, contacts=True)
    simulation._pipeline.engine.backend.sensors.has_events = False
    simulation.step(10)
    (contact,) = simulation.contacts("/table")
    assert (contact.collider, len(contact.points), contact.normal[2]) == ("/table", 8, pytest.approx(1))
    assert contact.normal_force == pytest.approx(3 * GRAVITY, rel=0.02)
    assert math.isnan(contact.friction_force) and math.isnan(contact.friction)

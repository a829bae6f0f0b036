"""Causes under commands that a nearer or a stronger suspect could be blamed for."""

import pytest
import tasks
import workshop
from fault_kinds import AXIS, AXIS_API, BODY_API, DRIVE, SLIDE
from faults import serious
from workshop import Shop

from omni.ovstage_physics import apply_repair, check
from omni.ovstage_physics.contract.components import COMPONENTS
from omni.ovstage_physics.lint.wording import short
from omni.ovstage_physics.rules.causes.parameters import LEFT_TO_OTHER_RULES, parameters_of

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]
MIMIC = "physxMimicJoint:rotX:"


def found(shop, motion, folder):
    return serious(check(shop.stage, commands=tasks.write_log(motion, folder / "log.csv"), device="cpu").findings)


@pytest.mark.parametrize(
    ("task", "prim", "column", "value", "api"),
    [
        (tasks.drawer, "/gantry", "physxArticulation:articulationEnabled", False, "PhysxArticulationAPI"),
        (tasks.drawer, "/gantry/ram", "physics:kinematicEnabled", True, None),
        (tasks.drawer, "/gantry/mount", "physics:jointEnabled", False, None),
        (tasks.drawer, "/cabinet/drawer", "physics:mass", 200.0, None),
        (tasks.drawer, "/scene", "physxScene:timeStepsPerSecond", 3, "PhysxSceneAPI"),
        (tasks.pick_and_place, "/gantry/right", "physics:rigidBodyEnabled", False, None),
        (tasks.pick_and_place, "/gantry/right_jaw", "physics:upperLimit", 0.003, None),
        (tasks.driving, "/scene", "physxScene:timeStepsPerSecond", 1, "PhysxSceneAPI"),
        (tasks.driving, "/cart/rr_axle", "physics:jointEnabled", False, None),
        (tasks.driving, "/cart/rl_axle", f"{DRIVE}stiffness", 2.0, None),
        (tasks.driving, "/cart/rl_axle", f"{AXIS}armature", 7.0, AXIS_API),
        (tasks.driving, "/cart/chassis", "physxRigidBody:angularDamping", 13.0, BODY_API),
        (tasks.driving, "/slick", "physxMaterial:frictionCombineMode", "max", None),
    ],
)
def test_the_value_that_was_changed_is_the_one_cause_confirmed(task, prim, column, value, api, tmp_path):
    motion = task(shop := Shop())
    shop.set(prim, column, value, api)
    (cause,) = (finding for finding in found(shop, motion, tmp_path) if finding.confirmed_by)
    assert (cause.prim, cause.column) == (prim, column)
    apply_repair(shop.stage, cause.proposal)
    assert found(shop, motion, tmp_path) == []


@pytest.mark.parametrize(("limit", "expected"), [(60, []), (2, [("/gantry/left_jaw", f"{SLIDE}maxForce")])])
def test_a_grip_is_judged_where_the_coupling_is_on_the_joint_that_has_the_motor(limit, expected, tmp_path):
    motion = tasks.pick_and_place(shop := Shop())
    shop.stage.GetPrimAtPath("/gantry/right_jaw").RemoveAppliedSchema("PhysxMimicJointAPI:rotX")
    for name in ("referenceJoint", "gearing"):
        shop.stage.GetPrimAtPath("/gantry/right_jaw").RemoveProperty(MIMIC + name)
    shop.set("/gantry/left_jaw", f"{MIMIC}referenceJoint", ["/gantry/right_jaw"], "PhysxMimicJointAPI:rotX")
    shop.set("/gantry/left_jaw", f"{MIMIC}gearing", 1.0)
    shop.drive("/gantry/left_jaw", 4000, 100, limit)
    assert [(one.prim, one.column) for one in found(shop, motion, tmp_path)] == expected


def test_no_cause_is_confirmed_for_what_a_slightly_different_start_does_not_show():
    workshop.arm(shop := Shop())
    first_seen = {}

    def touchy(sim):
        arm = sim.articulations(joints=["shoulder"])

        def control(time):
            if time == 1 / 50:
                is_exact = first_seen.setdefault("angle", angle := arm.joint_positions().item()) == angle
                arm.set_gains(max_effort=1 if is_exact else 90)

        return control

    findings = serious(check(shop.stage, controller=touchy, seconds=2, device="cpu").findings)
    assert not any(finding.confirmed_by for finding in findings)
    assert any("slightly different starts" in finding.message for finding in findings)


def test_every_column_of_the_contract_is_a_parameter_unless_another_rule_has_it():
    columns = {column.name for component in COMPONENTS.values() for column in component.columns}
    left_out = {short(column) for column in columns if not parameters_of(column)}
    assert len(columns) > 150 and {name for name in left_out if not name.startswith("gpu")} <= LEFT_TO_OTHER_RULES


@pytest.mark.parametrize(("path", "expected"), [("/lid", []), ("/floor", [("/floor", "physics:collisionEnabled")])])
def test_a_collider_that_is_switched_off_is_a_fault_only_if_nothing_catches_what_falls(path, expected):
    (shop := Shop()).box("/lid", (1, 1, 0.02), (0, 0, 0.5))
    shop.body("/crate", 1, (2 * (path == "/floor"), 0, 0.8), (0.1, 0.1, 0.1))
    shop.set(path, "physics:collisionEnabled", False)
    findings = serious(check(shop.stage, device="cpu").findings)
    assert [(one.prim, one.column) for one in findings if one.confirmed_by] == expected and bool(findings) == bool(
        expected
    )


def test_an_unseen_collider_that_several_links_would_meet_is_the_cause(tmp_path):
    motion = tasks.pick_and_place(shop := Shop())
    shop.box("/ghost", (0.05, 0.5, 0.5), (0.25, 0, 0.85))
    shop.stage.GetPrimAtPath("/ghost").GetAttribute("visibility").Set("invisible")
    assert [(one.prim, one.column) for one in found(shop, motion, tmp_path)] == [("/ghost", "physics:collisionEnabled")]

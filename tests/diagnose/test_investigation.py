"""The experiments as a whole: what they leave alone, what they cost, and what they measure."""

import math

import pytest
import stages
import tasks
import workshop
from fault_kinds import DRIVE, JAWS, SLIDE
from faults import checked, with_fault
from pxr import Sdf, Usd, UsdGeom
from stage_editor import Editor
from workshop import Shop

from omni.ovstage_physics import check, open_stage
from omni.ovstage_physics.model.errors import EngineError, InputError
from omni.ovstage_physics.rollout.runner import Runner

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]
ARM_LOAD = 9.81 * (3 * 0.25 + 2 * 0.72)


def built(scene, *scale):
    scene(shop := Shop(*scale))
    return shop


def weak_arm(*scale):
    shop = built(workshop.arm, *scale)
    shop.set("/arm/shoulder", f"{DRIVE}maxForce", 12 * shop.torque)
    return shop


def runs_of(stage, **options):
    runs = []
    findings = check(stage, device="cpu", on_run=lambda: runs.append(1), **options).findings
    return len(runs), findings


@pytest.mark.parametrize("scene", workshop.SCENES, ids=lambda scene: scene.__name__)
def test_a_healthy_scene_is_only_watched_and_exercised_and_has_no_symptom(scene):
    count, findings = runs_of(built(scene).stage)
    assert count <= 2 and not [finding for finding in findings if finding.measured]


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.25, 0.01, 1), (3, 0.001, 0.001)], ids=str)
def test_the_figures_are_in_the_stages_units_at_any_size(scale):
    shop = weak_arm(*scale)
    (finding,) = checked(shop.stage, 60)
    assert (finding.id, finding.prims) == ("drive-too-weak", ("/arm/shoulder",))
    assert finding.affected == ("/arm/upper", "/arm/fore")
    assert 0.7 < finding.measured["gravity_effort"] / (ARM_LOAD * shop.torque) <= 1  # it falls from level
    assert finding.measured["max_force"] == pytest.approx(12 * shop.torque, rel=0.01)
    assert 1 < finding.proposal[0].value / (ARM_LOAD * shop.torque) < 3


def test_two_checks_agree_and_leave_every_layer_as_it_was():
    stage = with_fault("chassis_fixed")[0]
    layers = [layer.ExportToString() for layer in stage.GetLayerStack()]
    first, second = (check(stage, device="cpu").to_dict() for _ in range(2))
    assert first == second and any(finding["confirmed_by"] for finding in first["findings"])
    assert layers == [layer.ExportToString() for layer in stage.GetLayerStack()]


@pytest.mark.parametrize("options", [{"static": True}, {"steps": 0}, {"select": "RB"}, {"within": "/floor"}], ids=str)
def test_these_run_no_experiment(options):
    assert runs_of(weak_arm().stage, **options)[0] == 0


def test_a_budget_must_be_a_count():
    with pytest.raises(InputError, match="budget is a whole number"):
        check(weak_arm().stage, budget=-1)


def test_two_faults_in_one_robot_get_a_finding_each():
    shop = weak_arm()
    shop.scale("/arm/pan", f"{DRIVE}damping", 200)
    found = {(finding.id, finding.prim) for finding in checked(shop.stage, 60)}
    assert found == {("drive-too-weak", "/arm/shoulder"), ("drive-overdamped", "/arm/pan")}


@pytest.mark.parametrize(("count", "anchor"), [(3, "own"), (12, "world"), (60, "own")])  # 60 are too many to run all
def test_one_of_each_family_of_clones_is_tried(count, anchor):
    shop = weak_arm()
    shop.stage.GetPrimAtPath("/arm").SetSpecifier(Sdf.SpecifierClass)
    shop.stage.RemovePrim("/floor")
    for index in range(count):
        shop.place(f"/r{index:02}", (3 * index, 0, 0)).GetReferences().AddInternalReference("/arm")
        shop.set(f"/r{index:02}/mount", "physics:body0", [f"/r{index:02}"] if anchor == "own" else [])
    shop.set("/r01/shoulder", f"{DRIVE}maxForce", 90.0)
    runs, findings = runs_of(shop.stage)
    (finding,) = [finding for finding in findings if finding.measured]
    assert finding.prims == tuple(f"/r{index:02}/shoulder" for index in range(count) if index != 1)
    assert runs < 8


def test_an_asset_with_no_floor_is_lent_one():
    stage = with_fault("legs_too_weak")[0]
    stage.RemovePrim("/floor")
    (finding,) = checked(stage, 60)
    assert finding.id == "drive-too-weak" and "OvstagePhysics" not in finding.message
    healthy = built(workshop.walker).stage
    healthy.RemovePrim("/floor")
    assert checked(healthy, 60) == []


def test_a_gripper_may_aim_past_its_limit_while_it_stalls_on_its_part():
    shop = built(workshop.gripper)
    for jaw in JAWS:
        shop.scale(jaw, f"{SLIDE}targetPosition", 4)
    assert checked(shop.stage, 60) == []


def test_what_may_be_meant_is_a_note():
    shop = built(workshop.bench)
    shop.set("/parcel", "physxRigidBody:disableGravity", True, "PhysxRigidBodyAPI")
    shop.set("/carton", "physics:velocity", (-3.0, 0.0, 2.0))
    found = [finding for finding in check(shop.stage, device="cpu").findings if finding.measured]
    assert {(finding.prim, finding.severity) for finding in found} == {("/parcel", "info"), ("/carton", "info")}


def test_a_y_up_stage_is_judged_alike():
    shop = weak_arm()
    shop.stage.RemovePrim("/floor")
    shop.set("/arm/mount", "physics:body0", ["/arm"])
    UsdGeom.SetStageUpAxis(shop.stage, "Y")
    UsdGeom.XformCommonAPI(shop.stage.GetPrimAtPath("/arm")).SetRotate((-90, 0, 0))
    (finding,) = checked(shop.stage, 60)
    (z_up,) = checked(weak_arm().stage, 60)
    assert finding.measured == pytest.approx(z_up.measured, rel=0.01)


def test_unsaved_edits_and_muted_layers_count():
    shop, cure = weak_arm(), Sdf.Layer.CreateAnonymous()
    shop.stage.GetSessionLayer().subLayerPaths.append(cure.identifier)
    with Usd.EditContext(shop.stage, cure):
        shop.set("/arm/shoulder", f"{DRIVE}maxForce", math.inf)
    assert checked(shop.stage, 60) == []
    shop.stage.MuteLayer(cure.identifier)
    assert [finding.id for finding in checked(shop.stage, 60)] == ["drive-too-weak"]


def test_a_repair_that_makes_the_motion_worse_is_not_offered():
    def repair_of(friction):
        shop = built(workshop.gripper)
        shop.stage.GetPrimAtPath("/rubber").RemoveAppliedSchema("PhysicsMaterialAPI")
        for name in ("static", "dynamic"):
            shop.stage.GetPrimAtPath("/rubber").CreateAttribute(
                f"physics:{name}Friction", Sdf.ValueTypeNames.Float
            ).Set(friction)
        return next(finding for finding in checked(shop.stage, 60) if finding.id == "attribute-without-api")

    assert repair_of(0.8).repair
    assert not (slick := repair_of(0.01)).repair and "slips" in slick.fix


def test_an_engine_that_ends_in_an_experiment_costs_no_finding(monkeypatch):
    def end(runner, scenario, **options):
        if "about" in options:  # the trial
            return rollout(runner, scenario, **options)
        raise EngineError("The engine's process has ended: it crashed.")

    rollout = Runner.rollout
    monkeypatch.setattr(Runner, "rollout", end)
    found = {finding.id for finding in check(with_fault("target_beyond_limit")[0], device="cpu").findings}
    assert found >= {"drive-target-beyond-limit", "check-incomplete"}


def test_an_arm_that_leans_on_a_crate_is_not_taken_for_a_gripper():
    stage = open_stage(stages.EXAMPLE)
    stage.SetEditTarget(stage.GetSessionLayer())
    Editor(stage).set("/World/arm/elbow", drive__targetPosition=45, drive__maxForce=0.01)
    (finding,) = checked(stage, 60)
    assert finding.id == "drive-too-weak" and "it tracks within" in finding.confirmed_by


@pytest.mark.parametrize("width", [0.02, 0.5])
def test_a_support_whose_collider_is_off_is_blamed_however_narrow_it_is(width):
    shop = Shop()
    shop.box("/post", (width, width, 0.2), (0, 0, 0.1))
    shop.body("/cube", 0.1, (0, 0, 0.22), (0.04, 0.04, 0.04))
    shop.set("/post", "physics:collisionEnabled", False)
    confirmed = [finding for finding in check(shop.stage, device="cpu").findings if finding.confirmed_by]
    assert [(finding.prim, finding.column) for finding in confirmed] == [("/post", "physics:collisionEnabled")]


def test_a_table_whose_collider_is_off_is_a_fault_of_a_task_though_the_floor_catches_the_part(tmp_path):
    log = tasks.write_log(tasks.pick_and_place(shop := Shop()), tmp_path / "log.csv")
    shop.set("/table", "physics:collisionEnabled", False)
    findings = check(shop.stage, commands=log, device="cpu").findings
    assert [(finding.prim, finding.severity) for finding in findings if finding.confirmed_by] == [("/table", "warning")]

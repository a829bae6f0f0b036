"""Against the real omni.physx: each divergence that a motion shows, and what `compare` makes of it."""

import json
import math

import pytest
import stages
import workshop
from commands import command
from fault_kinds import AXIS, AXIS_API, BODY_API, DRIVE
from pxr import Sdf, UsdGeom, UsdPhysics
from tasks import poses, write_log
from workshop import Shop

from omni.ovstage_physics import InputError, apply_repair, check, compare
from omni.ovstage_physics.contract.omni_physx import EXTERNAL_FORCES
from omni.ovstage_physics.rules import RULES

pytestmark = [pytest.mark.engine, pytest.mark.slow]
DIVERGENCES = {}


def diverges(id=None, mode="resolved"):
    """The edit gives the column that is the cause. `id` is the finding of `check` that it must have."""

    def register(edit):
        DIVERGENCES[edit.__name__] = (edit, id, mode)
        return edit

    return register


def agreeing(meters=1):
    """An arm, and a crate that falls onto the floor."""
    workshop.arm(shop := Shop(1, meters))
    shop.body("/crate", 1, (2, 0, 0.6), (0.2, 0.2, 0.2))
    shop.set("/scene", EXTERNAL_FORCES, False, "PhysxSceneAPI")
    return shop


def brief(folder):
    """Commands that leave out the exercise."""
    return write_log(poses([0, 1], pan=[0, 0.5]), folder / "log.csv")


def causes(result):
    return [finding for finding in result.findings if finding.confirmed_by]


def authored(shop, path, name, value, usd_type=Sdf.ValueTypeNames.Float):
    shop.stage.GetPrimAtPath(path).CreateAttribute(name, usd_type).Set(value)
    return name


@diverges()
def external_forces_by_default(shop):
    shop.stage.GetPrimAtPath("/scene").RemoveProperty(EXTERNAL_FORCES)
    return EXTERNAL_FORCES


@diverges()
def newton_armature(shop):
    return authored(shop, "/arm/shoulder", "newton:armature", 20.0)


@diverges()
def newton_friction(shop):
    return authored(shop, "/arm/pan", "newton:friction", 20.0)


@diverges("joint-limit-one-sided")
def one_bound(shop):
    shop.set("/arm/pan", "physics:upperLimit", math.inf)
    return "physics:lowerLimit"


@diverges("gravity-direction-zero")
def no_direction(shop):
    return authored(shop, "/scene", "physics:gravityDirection", (0, 0, 0), Sdf.ValueTypeNames.Vector3f)


@diverges("collider-without-geometry")
def collider_on_an_xform(shop):
    shop.stage.GetPrimAtPath("/crate/shape").SetActive(False)
    UsdPhysics.CollisionAPI.Apply(UsdGeom.Xform.Define(shop.stage, "/crate/collisions").GetPrim())
    UsdGeom.Cube.Define(shop.stage, "/crate/collisions/part/box").CreateSizeAttr(0.2)
    return "usd-schemas"


@diverges("isaac-only-setting")
def speed_limit_of_physx_joint(shop):
    shop.stage.GetPrimAtPath("/arm/pan").AddAppliedSchema("PhysxJointAPI")
    return authored(shop, "/arm/pan", "physxJoint:maxJointVelocity", 5.0)


def group(shop, name, member, *filtered):
    made = UsdPhysics.CollisionGroup.Define(shop.stage, name)
    made.GetCollidersCollectionAPI().CreateIncludesRel().SetTargets([member])
    made.CreateFilteredGroupsRel().SetTargets(filtered)
    return made


@diverges("group-inversion-ignored")
def inverted_group(shop):
    group(shop, "/ground", "/floor")
    group(shop, "/crates", "/crate", "/ground").CreateInvertFilteredGroupsAttr(True)


@diverges("group-merge-ignored")
def merged_groups(shop):
    group(shop, "/ground", "/floor")
    group(shop, "/first", "/arm", "/ground").CreateMergeGroupNameAttr("all")
    group(shop, "/second", "/crate").CreateMergeGroupNameAttr("all")


@diverges("collider-in-two-groups")
def two_groups(shop):
    group(shop, "/ground", "/floor")
    group(shop, "/a", "/crate")
    group(shop, "/b", "/crate", "/ground")
    group(shop, "/c", "/crate")


@diverges("cube-size-absent", "authored")
def cube_of_the_default_size(shop):
    UsdPhysics.CollisionAPI.Apply((cube := UsdGeom.Cube.Define(shop.stage, "/plinth")).GetPrim())
    cube.AddTranslateOp().Set((2, 0, -0.7))


@diverges("joint-limit-absent", "authored")
def hinge_without_limits(shop):
    for name in ("lower", "upper"):
        shop.stage.GetPrimAtPath("/arm/pan").RemoveProperty(f"physics:{name}Limit")


@diverges("joint-axis-keeps-newton-value")
def zero_over_a_newton_value(shop):
    shop.set("/arm/shoulder", f"{AXIS}armature", 0.0, AXIS_API)
    return authored(shop, "/arm/shoulder", "newton:armature", 20.0)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_a_finding_says_rightly_whether_omni_physx_has_it_too(name, omni_physx, tmp_path):
    edit, id, mode = DIVERGENCES[name]
    column = edit(shop := agreeing())
    result = compare(shop.stage, omni_physx, commands=brief(tmp_path), mode=mode, budget=5400 * bool(column))
    (finding,) = check(shop.stage, 0, select=id, device="cpu", mode=mode).findings if id else causes(result)
    assert finding.to_dict()["ovphysx_only"] is not result.agrees
    if column:
        assert [(one.column, one.is_ovphysx_only) for one in causes(result)] == [(column, True)]
        assert "motion-differs" not in [one.id for one in result.findings]


def test_only_what_is_measured_is_said_to_hold_for_ovphysx_alone():
    assert {id for id, rule in RULES.items() if rule.is_ovphysx_only is not None} == {
        one[1] for one in DIVERGENCES.values()
    } - {None}


def test_a_fault_that_both_have_is_no_difference_and_the_stage_is_left_alone(omni_physx):
    (shop := agreeing(0.01)).set("/arm/elbow", f"{DRIVE}maxForce", 1.0)
    shop.set("/crate", "physxRigidBody:disableGravity", True, BODY_API)
    before = shop.stage.Flatten().ExportToString()
    result = compare(shop.stage, omni_physx)
    assert result.agrees and "omni.physx 110.0" in result.reference and not causes(result)
    assert [run.name for run in result.runs] == ["with no commands", "of moving its servos"]
    assert shop.stage.Flatten().ExportToString() == before


def test_a_cause_that_another_masks_is_named_too_and_their_repair_closes_the_gap(omni_physx):
    wanted = {external_forces_by_default(shop := agreeing()), collider_on_an_xform(shop)}
    for joint in ("pan", "shoulder", "elbow"):
        shop.stage.GetPrimAtPath(f"/arm/{joint}").SetTypeName("PhysicsFixedJoint")
    result = compare(shop.stage, omni_physx)
    assert {one.column for one in causes(result)} == wanted
    apply_repair(shop.stage, result.repair)
    assert compare(shop.stage, omni_physx).agrees


def test_a_chaotic_run_is_called_chaotic_and_given_no_unexplained_gap(omni_physx):
    shop = agreeing()
    for joint in ("pan", "shoulder", "elbow"):
        shop.drive(f"/arm/{joint}", 0, 0, 1)
        shop.set(f"/arm/{joint}", "state:angular:physics:velocity", 900.0, "PhysicsJointStateAPI:angular")
    external_forces_by_default(shop)
    ids = [finding.id for finding in compare(shop.stage, omni_physx).findings]
    assert "run-chaotic" in ids and "motion-differs" not in ids


def test_inspect_shows_the_measured_divergences(simulate):
    newton_armature(shop := agreeing())
    assert not simulate(shop.stage).inspect("/scene").surprises().get(EXTERNAL_FORCES)
    external_forces_by_default(shop)
    sim = simulate(shop.stage)
    assert "false in omni.physx" in sim.inspect("/scene").columns[EXTERNAL_FORCES].surprise
    assert "omni.physx 110.0 does not" in sim.inspect("/arm/shoulder").columns["newton:armature"].surprise


def test_it_is_not_downloaded_unasked(monkeypatch, tmp_path):
    monkeypatch.setenv("OVSTAGE_PHYSICS_HOME", str(tmp_path))
    with pytest.raises(InputError, match=r"--with omni\.physx --install"):
        compare(stages.EXAMPLE, "omni.physx")
    assert list(tmp_path.iterdir()) == []


def test_the_command_writes_a_layer_that_agrees_and_a_batch_surveys(omni_physx, tmp_path):
    (tmp_path / "assets").mkdir()
    one_bound(shop := agreeing())
    shop.stage.GetRootLayer().Export(str(file := tmp_path / "assets/arm.usda"))
    done = command("compare", file, "--with", omni_physx, "--fix", tmp_path / "same.usda", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["agrees"], found["after"]["agrees"]) == (0, False, True)
    assert "ovstagePhysicsFix = 1" in (tmp_path / "same.usda").read_text()
    command("batch", tmp_path / "assets", "--out", tmp_path / "out", "--with", omni_physx, "--no-pages")
    (result,) = map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines())
    named = {(one["prim"], one["column"]) for one in result["findings"] if one["confirmed_by"]}
    assert named >= {(one["prim"], one["column"]) for one in found["findings"] if one["confirmed_by"]} != set()


def test_the_manual_s_example(omni_physx, tmp_path):
    page = (stages.PROJECT / "docs/compare.md").read_text()
    _, line, _, shown = page.split("```")[:4]
    (tmp_path / "data").symlink_to(stages.PROJECT / "data")
    said = " ".join(command(*line.split()[2:], cwd=tmp_path).stdout.split())
    assert [one for one in shown.splitlines() if one.strip() not in said] == [] and "Wrote same.usda" in said

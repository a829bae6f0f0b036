"""Each fault is found once, on its prim, and what is healthy is left alone."""

import json

import faults
import pytest
import stage_editor
import stages
from pxr import Gf
from stage_editor import BODY, COLLIDER

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.checker.check import check_simulation
from omni.ovstage_physics.diagnose.fixes import apply_repair
from omni.ovstage_physics.diagnose.registry import RULES


def named(cases):
    return [pytest.param(*case, id=f"{case[0]}-{index}") for index, case in enumerate(cases)]


def serious(findings):
    return [each for each in findings if each.severity != "info" and not each.id.startswith("RB.")]


def checked(stage, steps=0, **options):
    with Simulation(stage, "cpu", **options) as simulation:
        return serious(check_simulation(simulation, steps=steps))


def edited(edit):
    e = stage_editor.build(faults.healthy)
    edit(e)
    return e.stage


@pytest.mark.parametrize(("id", "prim", "has_repair", "edit"), named(faults.FAULTS))
def test_one_cause_gives_one_finding_and_its_repair_mends_it(id, prim, has_repair, edit):
    stage = edited(edit)
    found = checked(stage, 30 if id.startswith("trial") else 0)
    assert [(each.id, each.prims, bool(each.repair)) for each in found] == [(id, (prim,), has_repair)]
    if has_repair:
        before = stage.GetRootLayer().ExportToString()
        undo = apply_repair(stage, found[0].repair)
        assert checked(stage) == []
        undo()
        assert stage.GetRootLayer().ExportToString() == before


@pytest.mark.parametrize("name", faults.HARMLESS)
def test_no_false_alarm(name):
    assert checked(edited(faults.HARMLESS[name]), 40) == []


def test_no_rule_is_without_a_test():
    apart = {"trial-nan", "articulation-loop", "pose-nan", "relationship-cycle"}
    wanted = {
        id for id, rule in RULES.items() if (rule.needs_usd or rule.raised_elsewhere) and not id.startswith("RB.")
    }
    assert wanted <= {case[0] for case in faults.FAULTS} | apart


@pytest.mark.filterwarnings("ignore::omni.ovstage_physics.EditWarning")
def test_findings_follow_live_edits_and_their_undoing(simulate):
    e = stage_editor.build(faults.healthy)
    simulation, clean = simulate(e.stage), stage_editor.build(faults.healthy).stage
    # These show only in `check`, or come from edits that are held back or that fare differently on a running engine.
    skipped = (
        "trial",
        "engine-log",
        "layer",
        "composition",
        "value",
        "held",
        "shape-not",
        "stage-units",
        "payload",
    )
    for id, prim, _, edit in faults.FAULTS:
        if id.startswith(skipped) or id == "gravity-off-scale" or (id, prim) == ("target-missing", faults.ELBOW):
            continue
        edit(e)
        found = serious(simulation.findings())
        assert [(each.id, each.prim) for each in found] == [(id, prim)]
        assert found[0] in simulation.inspect(prim).findings
        e.stage.GetRootLayer().TransferContent(clean.GetRootLayer())
        assert serious(simulation.findings()) == []


def test_an_edit_to_one_prim_clears_the_finding_on_another(simulate):
    e = stage_editor.build(faults.healthy)
    e.add("/crate/it", "Sphere", BODY, COLLIDER, radius=0.1, at=(0, 0, 1))
    simulation = simulate(e.stage)
    assert [each.id for each in serious(simulation.findings())] == ["nested-body-loose"]
    e.add("/weld", "PhysicsFixedJoint", body0="/crate", body1="/crate/it", localPos0=(0, 0, 1))
    assert serious(simulation.findings()) == []
    e.remove("/weld")
    assert [each.id for each in serious(simulation.findings())] == ["nested-body-loose"]


def test_a_loop_in_an_articulation():
    def close(**values):
        ends = {"body0": "/arm/base", "body1": "/arm/fore", "localPos0": (2, 0, 0)}
        return edited(lambda e: e.add("/arm/loop", "PhysicsRevoluteJoint", axis="Y", **ends, **values))

    (finding,) = checked(close())
    assert finding.id in ("articulation-loop", "joint-not-built") and "loop" in finding.message and finding.log
    assert checked(close(excludeFromArticulation=True)) == []


def test_a_hinge_to_the_world_really_is_welded(simulate):
    stage = edited(lambda e: (faults.retype(e, "/arm/mount", "PhysicsRevoluteJoint"), e.set("/arm/mount", axis="Y")))
    simulation = simulate(stage)
    simulation.step(30)
    assert simulation.bodies()["/arm/base"]["orientation"] == pytest.approx([0, 0, 0, 1], abs=1e-5)


def test_axes_that_are_not_unit_really_lose_the_centre_of_mass(simulate):
    def centre(axes):
        values = {"centerOfMass": (0, 0, 0.1), "diagonalInertia": (1, 2, 2), "principalAxes": axes}
        return simulate(edited(lambda e: e.set("/box", **values))).inspect("/box").engine["center_of_mass"][2]

    assert (centre(Gf.Quatf(1, 0, 0, 1)), centre(Gf.Quatf(0.6, 0, 0, 0.8))) == pytest.approx((0, 0.1))


def test_nan_is_traced_to_its_step():
    (finding,) = checked(edited(lambda e: e.set(faults.ELBOW, drive__damping=1e9, drive__targetVelocity=1e30)), 5)
    assert finding.id == "trial-nan" and "/arm/fore" in finding.prims and "step 2 " in finding.message


def test_the_message_has_the_engines_number_in_a_worker_too():
    stage = edited(lambda e: e.unapply("/box", stage_editor.MASS))
    (finding,) = checked(stage, 2, isolated=True)
    assert finding.message.startswith("You wrote physics:mass = 2 kg; the engine uses 64 kg, because PhysicsMassAPI")


def test_clones_fold_into_one_though_each_names_its_own_parts():
    e = stage_editor.build(faults.healthy)
    e.set(faults.ELBOW, body1="/arm/forearm")
    for index in range(20):
        e.add(f"/copy{index}", "Xform", at=(0.1 * index, 9 + index, 4)).GetReferences().AddInternalReference("/arm")
    (finding,) = checked(e.stage)
    assert len(finding.prims) == 21 and "/arm/forearm" in finding.message


def test_a_repair_goes_to_the_edit_target_and_its_undoing_spares_later_edits():
    stage = edited(faults.nested_colliders)
    (finding,), root, session = checked(stage), stage.GetRootLayer().ExportToString(), stage.GetSessionLayer()
    stage.SetEditTarget(session)
    undo = apply_repair(stage, finding.repair)
    with Simulation(stage, "cpu") as simulation:
        assert simulation.inspect("/crate").engine["shape_count"] == 3
    stage_editor.Editor(stage).set("/box", mass=7)
    undo()
    assert [prim.name for prim in session.rootPrims] == ["box"]
    assert stage.GetRootLayer().ExportToString() == root


def test_the_reported_cases_and_their_fixed_twins():
    folder = stages.shared("cases")
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        prims = {prim for each in checked(folder / f"{name}.usda", 20) for prim in each.prims}
        assert prims & set(case["prims"]) if case["prims"] else not prims, name
        if case["prims"]:
            assert checked(folder / f"fixed/{name}.usda", 20) == [], name


@pytest.mark.parametrize(
    ("asset", "id", "count"),
    [
        ("leap_hand/leap_hand_right.usd", "collider-without-geometry", 17),
        ("humanoid_mjc/humanoid_mjc.usda", "joint-not-built", 7),
        ("deformables_mixed/deformables_mixed.usda", "shape-not-built", 4),
        ("openusd_examples/usdPhysicsDistanceJoint.usda", "type-unknown", 1),
        ("robotiq_2f85_early/usd_structured/robotiq_2f85.usda", "principal-axes-not-unit", 3),
        ("tendons/cartpole_tendon_probe_cpu.usda", "joint-snaps", 2),
    ],
)
def test_what_real_assets_lose(asset, id, count):
    assert sum(len(each.prims) for each in checked(stages.shared("assets") / asset) if each.id == id) == count

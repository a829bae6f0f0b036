"""`check`, `findings` and `inspect` on whole stages. Each rule's own cases are in tests/rules."""

import json
import math
from dataclasses import replace

import faults
import pytest
import stage_editor
import stages
from commands import document
from faults import checked, edited, serious
from pxr import Gf, Usd
from rule_cases import InUsd, all_cases
from stage_editor import BODY, COLLIDER

from omni.ovstage_physics import InputError, Simulation, check
from omni.ovstage_physics.usd.fixes import apply_repair

pytestmark = pytest.mark.engine


@pytest.mark.filterwarnings("ignore::omni.ovstage_physics.EditWarning")
def test_findings_follow_live_edits_and_their_undoing(simulate):
    e = stage_editor.build(faults.healthy)
    simulation, clean = simulate(e.stage), stage_editor.build(faults.healthy).stage
    # These show only in `check`, or come from edits that are held back or that fare differently on a running engine.
    skipped = (
        "trial",
        "engine-log",
        "value",
        "held",
        "shape-not",
        "stage-units",
        "payload",
    )
    every = ((case.id, fault) for case in all_cases() if isinstance(case, InUsd) for fault in case.faulty)
    for id, fault in every:
        prim = fault.prim
        if id.startswith(skipped) or id == "gravity-off-scale" or (id, prim) == ("target-missing", faults.ELBOW):
            continue
        fault.edit(e)
        found = serious(simulation.findings())
        assert [(each.id, each.prim) for each in found] == [(id, prim)]
        assert replace(found[0], prims=(prim,)) in simulation.inspect(prim).findings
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


def test_the_message_has_the_engines_number_in_a_worker_too():
    stage = edited(lambda e: e.unapply("/box", stage_editor.MASS))
    (finding,) = checked(stage, 2, isolated=True)
    assert finding.message.startswith(
        "The body weighs 64 kg, and physics:mass = 2 kg has no effect, because PhysicsMassAPI"
    )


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


def reported_cases():
    expected = stages.SHARED / "cases/expected.json"
    return list(json.loads(expected.read_text())) if expected.exists() else [None]


@pytest.mark.parametrize("name", reported_cases())
def test_a_reported_case_and_its_fixed_twin(name):
    folder = stages.shared("cases")
    expected = set(json.loads((folder / "expected.json").read_text())[name]["prims"])
    prims = {prim for finding in checked(folder / f"{name}.usda", 20) for prim in finding.prims}
    assert prims & expected if expected else not prims
    if expected:
        assert checked(folder / f"fixed/{name}.usda", 20) == []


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


def negative_radius(e):
    e.add("/it", "Sphere", COLLIDER, radius=-1)


def kinematic_base(e):
    faults.limited_mimic(e, "rotX")
    e.set("/arm/base", kinematicEnabled=True)


def body_in_an_instance(e):
    e.set("/Crate/shape", BODY)
    e.add("/it", "PhysicsFixedJoint", body1="/crate/parts/shape")


@pytest.mark.parametrize(
    ("edit", "cause", "symptom"),
    [
        (negative_radius, "shape-not-built", "value-invalid"),
        (lambda e: e.set("/scene", gravityMagnitude=-math.inf), "gravity-unresolved", "value-invalid"),
        (kinematic_base, "articulation-link-kinematic", "articulation-not-built"),
        (kinematic_base, "articulation-link-kinematic", "mimic-not-built"),
        (body_in_an_instance, "body-not-built", "joint-not-built"),
        (lambda e: e.set(faults.ELBOW, body1="/arm/gone"), "target-missing", "joint-not-built"),
        (lambda e: e.unapply("/box", COLLIDER), "body-without-collider", "trial-fell-through"),
    ],
)
def test_a_finding_gives_way_only_to_a_cause_that_is_selected(edit, cause, symptom):
    def ids(**selection):
        return {finding.id for finding in checked(edited(edit), 40, **selection)}

    assert ids() == ids(select=[cause, symptom]) == {cause}
    assert ids(select=symptom) == {symptom}


def test_a_line_of_the_log_does_not_bring_an_ignored_finding_back():
    stage = edited(lambda e: e.set(faults.ELBOW, lowerLimit=-9, upperLimit=math.inf))
    (finding,) = checked(stage)
    assert finding.log and checked(stage, ignore=finding.id) == []


def test_inspect_and_findings_agree_on_a_missing_layer(simulate, tmp_path):
    file = tmp_path / "scene.usda"
    file.write_text(stages.usda('def Xform "it" (references = @./gone.usda@) {}'))
    simulation = simulate(file)
    (finding,), inspection = simulation.findings(), simulation.inspect("/it")
    assert (finding.id, finding.file) == ("layer-missing", str(file))
    assert inspection.findings == (finding,) and COLLIDER not in inspection.no_row
    with pytest.raises(InputError, match=r"may be in .*gone\.usda"):
        simulation.inspect("/it/link")


@pytest.mark.parametrize("file", [stages.FAULTY, stages.OWN / "corners.usda"], ids=lambda file: file.stem)
def test_findings_inspect_and_check_agree_on_every_prim(simulate, file):
    def faults_in(findings):
        return {(finding.id, finding.column, prim) for finding in findings for prim in finding.prims}

    simulation = simulate(file)
    paths = {"/", *(str(prim.GetPath()) for prim in simulation.stage.Traverse(Usd.TraverseInstanceProxies()))}
    inspected = faults_in(finding for path in paths for finding in simulation.inspect(path).findings)
    assert inspected and inspected == {fault for fault in faults_in(simulation.findings()) if fault[2] in paths}
    assert faults_in(check(file, 0, ignore="engine-log", device="cpu").findings) == faults_in(simulation.findings())


def test_the_function_gives_what_the_command_prints():
    result = check(stages.FAULTY, steps=5, ignore=["RB"], device="cpu")
    printed = document("check", stages.FAULTY, "--steps", 5, "--ignore", "RB", "--device", "cpu")
    assert result.findings and result.to_dict()["findings"] == printed["findings"]
    assert json.loads(json.dumps(result.to_dict()))["built"]["bodies"] == result.built.bodies > 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [({"steps": 0.5}, "steps=60"), ({"steps": -1}, "steps=60"), ({"select": "trial-nam"}, "trial-nan")],
)
def test_a_wrong_argument_gets_the_right_call(arguments, said):
    with pytest.raises(InputError, match=said):
        check(stages.FAULTY, **arguments)


@pytest.mark.parametrize("end", ["", "/shape"])
def test_a_joint_is_in_its_articulation_whether_it_names_a_link_or_its_collider(simulate, end):
    e = stage_editor.Editor(stages.in_memory(stages.FLOOR))
    for index, name in enumerate("abc"):
        e.add(f"/{name}", "Xform", BODY, *[stage_editor.ROOT][index:], at=(index, 0, 5))
        e.add(f"/{name}/shape", "Cube", COLLIDER, size=0.5)
    for first, second in ("ab", "bc"):
        ends = {"body0": f"/{first}{end}", "body1": f"/{second}{end}", "localPos0": (1, 0, 0)}
        e.add(f"/{first}{second}", "PhysicsRevoluteJoint", **ends)
    e.set("/bc", "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=0.5)
    found = simulate(e.stage).inspect("/bc")
    assert found.engine["armature"] == 0.5 and found.derived["in_articulation"] and serious(found.findings) == []

"""Programs written against the last release keep working, and what any release stored opens whole.

The releases made all of tests/data/released: surface.json with support/released.py, and the rest from the examples.
Add to those files at a release. Never change what they hold.
"""

import json
import shutil
from pathlib import Path

import batches
import numpy as np
import pytest
import released
import stages
from commands import document
from pxr import UsdGeom
from released import STORED

import omni.ovstage_physics as package
from omni.ovstage_physics import Simulation, open_stage

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SURFACE = json.loads((STORED / "surface.json").read_text())


def missing(part, offered):
    return sorted(set(SURFACE[part]) - set(offered))


def test_every_name_member_and_parameter_is_where_it_was():
    assert missing("python", released.python_names()) == []


def test_options_settings_and_finding_ids_stay():
    assert missing("options", released.options()) == []
    assert missing("kit_settings", released.kit_settings()) == []
    assert missing("finding_ids", released.finding_ids()) == []


def test_json_keys_stay(tmp_path):
    assert missing("json_keys", released.json_keys(tmp_path)) == []


def test_calls_return_the_types_that_they_did(simulate):
    simulation = simulate(stages.FAULTY)
    simulation.stage.SetEditTarget(simulation.stage.GetSessionLayer())
    simulation.stage.GetAttributeAtPath("/CrateShape/box.size").Set(0.1)
    report, inspection = simulation.sync(), simulation.inspect("/World/arm/elbow")
    finding = next(each for each in simulation.findings() if each.repair)
    column = inspection.columns["physics:upperLimit"]
    noisy = simulate('def Xform "empty" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}')
    (instancer, *_) = (
        simulate(stages.OVPHYSX / "samples/data/ovstage_output_instancer.usda").poses().instancers.values()
    )
    returned = {
        "SyncReport": report,
        "Edit": simulation.recent_edits[0],
        "Route": report.edits[0].route,
        "Finding": finding,
        "Severity": finding.severity,
        "Recorded": next(each.recorded for each in inspection.findings if each.recorded),
        "Inspection": inspection,
        "ColumnReport": column,
        "Source": column.source,
        "Mode": simulation.mode,
        "BodyArrays": simulation.arrays(),
        "Built": simulation.built(),
        "InstancerPoses": instancer,
        "LogLine": noisy.take_log()[0],
        "Poses": simulation.poses(),
        "Opinion": finding.repair[0],
        "Verb": finding.repair[0].verb,
        "Rows": simulation.rows,
        "Row": simulation.rows["/World/arm"],
        "Units": inspection.units,
        "OvstageInspector": package.inspect_ovstage(simulation.ovstage, simulation.ordinal),
    }
    for name, value in returned.items():
        assert type(value) is getattr(package, name), name
    assert (simulation.time, simulation.device) == (0, "cpu")


@pytest.fixture
def stored(tmp_path):
    """The stored files, beside the examples that they were made from."""
    return released.unpack(tmp_path)


@pytest.mark.parametrize("name", ["recording.usda", "recording.usdc"])
def test_a_recording_opens_whole(stored, simulate, name):
    stage, simulation = open_stage(stored / name), simulate(stages.EXAMPLE)
    simulation.step(5)
    assert not stage.GetCompositionErrors() and stage.GetEndTimeCode() == 5 and len(simulation.bodies()) == 6
    for path, pose in simulation.bodies().items():
        played = UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(5)
        np.testing.assert_allclose(played.ExtractTranslation(), pose["position"], atol=1e-3)


def test_a_fix_layer_opens_whole(stored):
    def ids(file):
        with Simulation(stored / file, "cpu") as simulation:
            return {each.id for each in simulation.findings() if each.severity != "info"}

    assert ids(stages.FAULTY.name) - ids("fix.usda") == {"attribute-without-api"}
    assert "joint-limit-one-sided" in ids("fix.usda")


def test_a_baseline_still_hides_all_that_it_lists(stored):
    listed = {each["id"] for each in json.loads((stored / "baseline.json").read_text())["findings"]}
    arguments = ("check", stored / stages.FAULTY.name, "--select", ",".join(listed))
    assert {each["id"] for each in document(*arguments)["findings"]} == listed
    assert document(*arguments, "--baseline", stored / "baseline.json")["findings"] == []


def test_a_batch_merges_and_compares_whole(stored):
    summary = batches.summary(stored, "merge", "batch", "--out", "merged", "--compare", "batch")
    assert (summary["files"], summary["changes"]) == (3, {})
    assert batches.results(stored / "merged") == batches.results(stored / "batch")


def test_a_batch_can_be_run_again_in_its_folder(stored):
    shutil.copytree(stored / "batch", stored / "before")
    files = (stages.EXAMPLE.name, stages.FAULTY.name)
    assert batches.summary(stored, "batch", *files, "--out", "batch", "--steps", 5)["files"] == 2
    assert batches.results(stored / "before")["gone.usda"] in map(
        json.loads, (stored / "batch/set-aside.jsonl").read_text().splitlines()
    )


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(package, name).__doc__ for name in package.__all__)
    assert (Path(package.__file__).parent / "py.typed").exists()


def test_a_layer_of_gains_opens_whole_and_may_be_replaced(stored):
    (robot,) = document("robot", stored / "gains.usda", "--device", "cpu")["robots"]
    assert all(joint["natural_frequency"] == pytest.approx(4, rel=0.05) for joint in robot["joints"])
    assert document("tune", stored / stages.EXAMPLE.name, "--out", stored / "gains.usda")["layer"]


def test_a_trace_has_the_columns_that_it_had_and_may_be_replaced(stored):
    header = (stored / "trace.csv").read_text().splitlines()[0]
    document("run", stored / stages.EXAMPLE.name, "--steps", 2, "--trace", stored / "trace.csv")
    assert (stored / "trace.csv").read_text().splitlines()[0] == header

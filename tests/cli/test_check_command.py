"""The `check` command: its formats, its filters, its baseline and its fix layer."""

import json
import re
import shutil

import faults
import pytest
import stage_editor
import stages
from commands import command
from pxr import Sdf, Usd, UsdGeom
from typer.testing import CliRunner

from omni.ovstage_physics import InputError, Simulation
from omni.ovstage_physics.cli.app import app

pytestmark = pytest.mark.engine


def check(*arguments):
    return CliRunner().invoke(
        app, ["check", "--device", "cpu", "--steps", "2", *map(str, arguments)], catch_exceptions=False
    )


def ids(result):
    return {each["id"] for each in json.loads(result.stdout)["findings"] if each["severity"] != "info"}


@pytest.fixture
def asset(tmp_path):
    """It has a fault that can be mended, one that shows only after that, and one that needs a person."""
    e = stage_editor.build(faults.healthy)
    faults.in_variant(e)
    e.set("/toy", mass=3)
    e.set(faults.SHOULDER, lowerLimit=-1.57, upperLimit=1.57)
    e.stage.GetRootLayer().Export(str(file := tmp_path / "my [red]asset.usda"))
    return file


def test_a_healthy_asset_passes_and_a_bad_file_does_not_stop_the_rest(tmp_path):
    result = command("check", tmp_path / "gone.usda", stages.EXAMPLE, "--device", "cpu", "--fail-on", "warning")
    assert result.returncode == 2 and "gone.usda does not exist" in result.stderr
    assert "0 errors, 0 warnings" in result.stdout


def test_filters_and_the_exit_status(asset):
    result = check(asset, "--json", "--select", "limit-*,physics,RB", "--ignore", "physics-in-unselected-variant")
    assert (ids(result), result.exit_code) == ({"limit-in-radians"}, 0)
    result = check(asset, "--fail-on", "warning")
    assert result.exit_code == 1 and "my [red]asset.usda: 0 errors, 3 warnings" in result.stdout
    with pytest.raises(InputError, match="Did you mean limit-in-radians"):
        check(asset, "--ignore", "limit-in-radian")


def test_sarif(asset):
    (run,) = json.loads(check(asset, "--format", "sarif").stdout)["runs"]
    (result,) = (each for each in run["results"] if each["ruleId"] == "limit-in-radians")
    assert result["level"] == "warning" and "limit-in-radians" in [
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    ]
    (location,) = result["locations"]
    assert location["logicalLocations"] == [{"fullyQualifiedName": faults.SHOULDER}]
    assert location["physicalLocation"]["artifactLocation"]["uri"].endswith("my%20%5Bred%5Dasset.usda")


def test_html_shows_the_findings_and_the_files_that_failed(asset):
    gone, page, known = (asset.parent / name for name in ("gone.usda", "out/page.html", "known.json"))
    result = check(asset, gone, "--html", page, "--write-baseline", known)
    assert result.exit_code == 2 and f"The report is {page}" in result.stdout
    assert f"Did not write {known}" in result.stdout and not known.exists()
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.DOTALL)[1])
    checked, failed = data["assets"]
    assert (checked["file"], checked["verdict"]) == (str(asset), "doubtful")
    assert checked["built"]["bodies"] > 0 and checked["built"]["joints"] > 0 and checked["seconds"] > 0
    assert "limit-in-radians" in [data["texts"][each[0]] for each in checked["findings"]]
    assert (failed["file"], failed["verdict"]) == (str(gone), "error") and "does not exist" in failed["reason"]


def test_a_baseline_hides_only_what_it_lists_and_moves_with_the_asset(asset, tmp_path_factory):
    assert check(asset, "--write-baseline", asset.parent / "known.json", "--fail-on", "info").exit_code == 0
    folder = shutil.copytree(asset.parent, tmp_path_factory.mktemp("moved") / "copy")
    (known := folder / "known.json").write_text(known.read_text(), encoding="utf-16")
    stage = Usd.Stage.Open(str(folder / asset.name))
    stage_editor.Editor(stage).set(faults.ELBOW, lowerLimit=-1.57, upperLimit=1.57)
    stage.Save()
    found = json.loads(check(folder / asset.name, "--baseline", known, "--json").stdout)["findings"]
    assert [(each["id"], each["prims"]) for each in found] == [("limit-in-radians", [faults.ELBOW])]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("{", "is not JSON"),
        ("\n", "is empty"),
        ('"é"', "Save it as UTF-8"),
        ("[]", "is not a baseline"),
        ('{"format": "ovstage-physics-baseline", "version": 2, "findings": []}', "has version 2"),
        ('{"format": "ovstage-physics-baseline", "version": 1, "findings": [{"id": 1}]}', "finding 1 needs"),
    ],
)
def test_a_bad_baseline(tmp_path, content, problem):
    (known := tmp_path / "known.json").write_text(content, encoding="cp1252")
    with pytest.raises(InputError, match=f"known.json.* {problem}"):
        check(stages.EXAMPLE, "--baseline", known)


def test_fix_mends_what_is_safe_and_leaves_the_input_alone(asset):
    before, out = asset.read_bytes(), asset.parent / "out/fixed.usda"
    result = check(asset, "--fix", out, "--json")
    assert ids(result) == {"limit-in-radians"}
    mended = {each["id"] for each in json.loads(result.stdout)["fix"]["mended"]}
    assert mended >= {"physics-in-unselected-variant", "attribute-without-api"}
    assert asset.read_bytes() == before
    assert list(Sdf.Layer.FindOrOpen(str(out)).subLayerPaths) == [f"../{asset.name}"]
    with Simulation(out, "cpu") as simulation:
        assert UsdGeom.GetStageMetersPerUnit(simulation.stage) == 1
        assert simulation.inspect("/toy").engine["mass"] == 3


def test_fix_gives_the_leap_hand_its_shapes_back(tmp_path):
    result = check(stages.shared("assets/leap_hand/leap_hand_right.usd"), "--fix", out := tmp_path / "hand.usda")
    assert result.exit_code == 0 and "shapes 0 -> 71" in result.stdout
    with Simulation(out, "cpu") as simulation:
        assert all(simulation.inspect(path).engine["shape_count"] for path in simulation.bodies())


def test_a_confirmed_change_is_written_only_when_it_is_asked_for(tmp_path):
    arm, out = stages.EXAMPLE.with_name("sagging_arm.usda"), tmp_path / "fixed.usda"
    assert ids(check(arm, "--json", "--fix", out)) == {"drive-too-weak"}
    assert ids(check(arm, "--json", "--fix", out, "--proposals")) == set()
    assert "maxForce" in out.read_text()
    with pytest.raises(InputError, match="Pass --fix"):
        check(arm, "--proposals")


def test_without_a_budget_the_symptom_is_still_reported():
    result = check(stages.EXAMPLE.with_name("sagging_arm.usda"), "--json", "--budget", "0")
    found = {each["id"]: each for each in json.loads(result.stdout)["findings"]}
    assert "The budget ran out" in found["motion-unexplained"]["message"] and "diagnosis-cut-short" in found

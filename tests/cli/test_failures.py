"""One thing that fails costs nothing else, and gives exit status 2."""

import json
import shutil

import pytest
import stage_editor
import stages
from commands import command
from stage_editor import BODY, COLLIDER

pytestmark = [pytest.mark.engine, pytest.mark.slow]

WITH_A_BROKEN_RULE = """
from omni.ovstage_physics import Severity
from omni.ovstage_physics.cli.app import main
from omni.ovstage_physics.lint.rule import Reads, rule
rule("broken", Severity.INFO, reads=Reads.{}, fix="None.")(lambda given: [][1])
main()
"""


@pytest.mark.parametrize("reads", ["USD", "STAGE"])
def test_an_error_inside_a_rule_is_a_finding_beside_the_others(reads):
    options = ("--json", "--ignore", "check-incomplete", "--fail-on", "never")
    result = command("check", stages.FAULTY, *options, program=("-c", WITH_A_BROKEN_RULE.format(reads)))
    found = {one["id"]: one["message"] for one in json.loads(result.stdout)["findings"]}
    assert (result.returncode, result.stderr) == (2, "") and "joint-limit-one-sided" in found
    assert "The rule broken" in found["check-incomplete"] and "IndexError" in found["check-incomplete"]


@pytest.mark.parametrize(
    "arguments",
    [
        "run --html /dev/full --trace kept.csv",
        "run --trace /dev/full --html kept.html --record kept.usda",
        "check --html /dev/full --write-baseline kept.json",
    ],
)
def test_a_full_disk_under_one_output_keeps_the_others(tmp_path, arguments):
    name, *options = arguments.split()
    result = command(name, shutil.copy(stages.EXAMPLE, tmp_path), *options, "--json", cwd=tmp_path)
    assert result.returncode == 2 and "/dev/full" in result.stderr and json.loads(result.stdout)
    assert {file.name for file in tmp_path.glob("kept.*")} == {one for one in options if one.startswith("kept")}


@pytest.mark.parametrize("options", [(), ("--select", "attribute-without-api"), ("--steps", 0), ("--static",)])
def test_a_harmful_fix_is_never_written(tmp_path, options):
    e = stage_editor.build(lambda e: None)
    e.add("/shelf", "Cube", COLLIDER, size=1, at=(0, 0, 3))
    e.add("/box", "Cube", BODY, COLLIDER, size=0.2, at=(0, 0, 3.6), filteredPairs="/shelf")
    e.stage.Export(str(file := tmp_path / "shelf.usda"))
    result = command("check", file, "--fix", tmp_path / "fixed.usda", *options)
    assert "that was tried" in " ".join(result.stdout.split())
    assert "FilteredPairs" not in (tmp_path / "fixed.usda").read_text()

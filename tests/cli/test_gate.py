"""A repository of five assets behind one gate: `check`, `batch` and the pre-commit hook."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import batches
import faults
import pytest
import stage_editor
import stages
from commands import command

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SETTINGS = """fail-on = "warning"
device = "cpu"
exclude = ["drafts"]

[per-file-ignores]
"props" = ["RB.007"]
"""
GAINS = """#usda 1.0
over "{}" {{
    over "{}" {{
        float drive:angular:physics:maxForce = {}
    }}
}}
"""


@pytest.fixture
def repository(tmp_path):
    (robot := tmp_path / "robots/arm").mkdir(parents=True)
    editor = stage_editor.build(faults.healthy)
    editor.stage.GetRootLayer().Export(str(robot / "base.usda"))
    set_effort(tmp_path, 1000)
    (robot / "arm.usda").write_text(stages.usda("").replace("(", "(\nsubLayers = [@gains.usda@, @base.usda@]", 1))
    for name in "abcd":
        batches.ball(tmp_path / f"props/{name}.usda", 0.1)
    (tmp_path / "drafts").mkdir()
    (tmp_path / "drafts/broken.usda").write_text("not USD")
    (tmp_path / "ovstage-physics.toml").write_text(SETTINGS)
    return tmp_path


def set_effort(repository, effort):
    (repository / "robots/arm/gains.usda").write_text(GAINS.format(*faults.SHOULDER.split("/")[1:], effort))


def test_check_and_batch_give_one_verdict(repository):
    def verdict(*options):
        checked = command("check", ".", "--json", *options, cwd=repository)
        batch = batches.run(repository, "batch", ".", "--out", ".out", "--jobs", 1, "--no-pages", *options)
        results = batches.results(repository / ".out")
        of_batch = [(one["id"], one["prims"]) for result in results.values() for one in result["findings"]]
        found = json.loads(checked.stdout)["findings"]
        assert len(results) == 5 and of_batch == [(one["id"], one["prims"]) for one in found]
        assert checked.returncode == batch.returncode
        assert bool(ElementTree.parse(repository / ".out/junit.xml").findall(".//failure")) == bool(batch.returncode)
        return checked.returncode, {one["id"] for one in found if one["severity"] != "info"}

    set_effort(repository, 0.01)
    assert verdict() == (1, {"drive-too-weak"})
    command("check", "robots/arm/arm.usda", "--write-baseline", "known.json", cwd=repository)
    assert verdict("--baseline", "known.json") == (0, set())


def test_the_hook_stops_a_commit_that_weakens_a_drive_in_a_sublayer(repository, tmp_path_factory):
    hooks, tools = tmp_path_factory.mktemp("hooks"), os.path.dirname(sys.executable)
    environment = os.environ | {"PRE_COMMIT_HOME": str(hooks / ".cache"), "PATH": f"{tools}:{os.environ['PATH']}"}

    def run(*line, folder=repository):
        return subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)

    def commit(folder=repository):
        run("git", "init", folder=folder), run("git", "add", ".", folder=folder)
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return run("git", *identity, "commit", "-m", "Change", folder=folder)

    (hooks / ".pre-commit-hooks.yaml").write_text((stages.PROJECT / ".pre-commit-hooks.yaml").read_text())
    commit(hooks), run("git", "tag", "v1", folder=hooks)
    # As "system" it uses this environment, where it would take minutes to install another.
    config = {"repo": hooks.as_uri(), "rev": "v1", "hooks": [{"id": "ovstage-physics", "language": "system"}]}
    (repository / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [config]}))
    run("git", "init"), run("pre-commit", "install")
    healthy = commit()
    assert healthy.returncode == 0 and "Passed" in healthy.stderr, healthy.stderr
    set_effort(repository, 0.01)
    stopped = commit()
    assert stopped.returncode == 1 and "drive-too-weak" in stopped.stderr and faults.SHOULDER in stopped.stderr
    assert "robots/arm/arm.usda:" in stopped.stderr and "props" not in stopped.stderr


def test_sarif_points_at_the_line_in_the_layer_that_sets_the_value(repository):
    set_effort(repository, 0.01)
    report = json.loads(command("check", "robots", "--format", "sarif", cwd=repository).stdout)
    (result,) = (one for one in report["runs"][0]["results"] if one["ruleId"] == "drive-too-weak")
    place = {"artifactLocation": {"uri": "robots/arm/gains.usda"}, "region": {"startLine": 3}}
    assert result["locations"][0]["physicalLocation"] == place
    assert result["analysisTarget"] == {"uri": "robots/arm/arm.usda"}
    assert result["partialFingerprints"]["primaryLocationLineHash"] == result["partialFingerprints"]["prim/v1"]


def test_a_required_test_fails_the_gate_whatever_is_selected(repository):
    set_effort(repository, 0.01)
    (repository / "ovstage-physics.toml").write_text('select = ["RB.003"]\nrequire = ["hold", "floor"]')
    result = command("check", "robots", "props/a.usda", "--json", cwd=repository)
    found = [(one["id"], one["column"], one["severity"]) for one in json.loads(result.stdout)["findings"]]
    assert found == [("required-test-fails", "hold", "error"), ("required-test-fails", "floor", "info")]
    assert (
        result.returncode == batches.run(repository, "batch", "robots", "--out", ".out", "--no-pages").returncode == 1
    )
    set_effort(repository, 1000)
    assert "required-test-fails" not in command("check", "robots", "--require", "step", cwd=repository).stdout


def test_the_settings_replay_a_log_when_it_or_its_asset_changes(tmp_path):
    for name in ("robots/pick.usda", "motions/pick.csv"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(stages.EXAMPLE.with_name(name.partition("/")[2]), tmp_path / name)
    (tmp_path / "prices.csv").write_text("part,price")
    (tmp_path / "ovstage-physics.toml").write_text(f'{SETTINGS}\n[commands]\n"robots/*.usda" = ["motions/pick.csv"]')
    for changed in ("robots/pick.usda", "motions/pick.csv"):
        result = command("check", "--used-in", ".", changed, cwd=tmp_path)
        assert result.returncode == 1 and "drive-too-weak" in result.stdout and "under pick.csv" in result.stdout
    assert command("check", "--used-in", ".", "prices.csv", cwd=tmp_path).returncode == 0
    assert batches.run(tmp_path, "batch", "robots", "--out", ".out", "--jobs", 1).returncode == 1
    (result,) = batches.results(tmp_path / ".out").values()
    assert result["coverage"]["under"].endswith("pick.csv")

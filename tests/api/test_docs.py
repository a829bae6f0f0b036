"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import faults
import hand_written
import pytest
import stage_editor
import stages
from commands import command

from omni.ovstage_physics.rules import RULES

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PAGES = sorted([*stages.PROJECT.glob("*.md"), *stages.PROJECT.glob("docs/*.md")])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (stages.PROJECT / page).read_text(), re.DOTALL)


def commands_in(block):
    """The arguments of each line that runs the product, and has no word for the reader to fill in."""
    lines = (shlex.split(line, comments=True) for line in block.splitlines())
    return [words[1:] for words in lines if words[0] in ("./launch", "ovstage-physics") and "FILE" not in words]


def test_the_readme_s_commands_do_what_it_says(tmp_path):
    (tmp_path / "data").symlink_to(stages.PROJECT / "data")
    run, check, inspect = (each for block in examples("README.md", "sh") for each in commands_in(block))
    for arguments, words in ((run, "Built 6 bodies"), (check, "drive-too-weak"), (inspect, "locks the joint")):
        assert words in " ".join(command(*arguments, cwd=tmp_path).stdout.split())
    assert (tmp_path / "arm.html").exists()


def test_the_tutorial_runs_from_a_urdf_to_a_gate(tmp_path):
    if not (converter := Path(sys.prefix, "urdf-usd-converter")).is_dir():
        stages.unavailable("urdf-usd-converter is not unpacked; `./launch test` does that on Python 3.12")
    shutil.copy(stages.PROJECT / "data/examples/pup.urdf", tmp_path)
    tools = f"""set -e
    urdf_usd_converter() {{ PYTHONPATH="{converter}" "{sys.executable}" -S -m urdf_usd_converter "$@"; }}
    PATH="{Path(sys.executable).parent}:$PATH"
    """

    def run(*line):
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, " ".join(done.stdout.split()) or done.stderr

    steps = [run("bash", "-c", tools + block) for block in examples("docs/tutorial.md", "sh")]
    assert [status for status, _ in steps] == [0, 0, 0, 1, 0], steps
    _, checked, tuned, compared, gated = (said for _, said in steps)
    assert "robot-without-drives" in checked and (tmp_path / "pup.html").exists()
    assert "physics:mass 3 → 4.5 kg" in compared and compared.endswith("1 physical change.")
    assert "It stands" in tuned and "0 errors, 0 warnings" in gated
    _, heights = run(sys.executable, "-c", *examples("docs/tutorial.md", "python"))
    assert [float(one) for one in re.findall(r"\d\.\d+", heights)] == pytest.approx([0.25, 0.19], abs=0.015)


def test_each_finding_that_is_linked_to_exists():
    linked = {id for page in PAGES for id in re.findall(r"findings\.md#([\w-]+)", page.read_text())}
    assert len(linked) > 30 and linked - {id.lower().replace(".", "") for id in RULES} == set()


def test_the_inspect_commands_run():
    (block,) = examples("docs/inspect.md", "sh")
    assert [command(*each, cwd=stages.PROJECT).returncode for each in commands_in(block)] == [0, 0]


def test_the_batch_commands_run(tmp_path):
    for folder in ("assets", "robots/arms"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(stages.EXAMPLE, tmp_path / folder / "arm.usd")
    (tmp_path / "tonight.txt").write_text("assets\n")
    statuses = [command(*each, cwd=tmp_path).returncode for each in commands_in(examples("docs/batches.md", "sh")[0])]
    assert statuses == [0, 0] and (tmp_path / "results/report.html").exists()
    assert "robots/arms/arm.usd" in (tmp_path / "new/changes.json").read_text()


def test_the_example_of_a_fix_runs(simulate):
    editor = stage_editor.build(faults.healthy)
    editor.unapply("/box", stage_editor.MASS)
    variables, before = {"sim": simulate(editor.stage)}, editor.stage.GetRootLayer().ExportToString()
    exec(*examples("docs/check.md", "python"), variables)
    assert variables["finding"].id == "attribute-without-api"
    assert editor.stage.GetRootLayer().ExportToString() == before


def test_the_example_of_a_stage_written_by_hand_runs(capsys):
    with hand_written.written(hand_written.rows_of({"/World/box": hand_written.cube()})) as store:
        exec(examples("docs/inspect.md", "python")[0], {"stage": store.stage})
    assert "/World/box Its parent /World has no row" in capsys.readouterr().out


@pytest.mark.parametrize(("index", "expected"), [(0, "rebuild-collider"), (1, "warning /World/arm/elbow")])
def test_the_python_examples_run(index, expected):
    example = examples("docs/python.md", "python")[index]
    result = subprocess.run([sys.executable, "-c", example], cwd=stages.PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert expected in result.stdout


def test_the_arm_follows_its_path_only_with_gravity_compensation_and_the_gripper_lifts(monkeypatch, capsys):
    monkeypatch.chdir(stages.PROJECT)
    arm, gripper = examples("docs/control.md", "python")
    for example in (arm, gripper):
        exec(example, {})
    assert capsys.readouterr().out.count("It slips: False") == 2
    with pytest.raises(AssertionError):
        exec(arm.replace("arm.gravity_efforts()", "0"), {})


def test_the_pick_fails_from_a_log_from_a_controller_and_in_a_running_simulation(monkeypatch, capsys):
    monkeypatch.chdir(stages.PROJECT)
    from_a_log, from_a_file = (commands_in(block)[0] for block in examples("docs/controllers.md", "sh"))
    shown = (stages.PROJECT / "docs/controllers.md").read_text().split("```\n")[2]
    said = " ".join(command(*from_a_log).stdout.split())
    assert shown.startswith("warning") and [line for line in shown.splitlines() if line.strip() not in said] == []
    assert "left_finger and 1 more [drive-too-weak]" in command(*from_a_file).stdout
    for example in examples("docs/controllers.md", "python"):
        exec(example, {})
        assert "drive-too-weak /World/gripper/left_finger drive:linear:physics:maxForce" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_are_named_exist(page):
    folders = (stages.PROJECT, stages.PROJECT / "omni/ovstage_physics")
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())
    assert [file for file in named if not any((folder / file).exists() for folder in folders)] == []

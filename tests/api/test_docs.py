"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import hand_written
import pytest
import stages
from commands import command

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PAGES = sorted([*stages.PROJECT.glob("*.md"), *stages.PROJECT.glob("docs/*.md")])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (stages.PROJECT / page).read_text(), re.DOTALL)


def commands_in(block):
    """The arguments of each line that runs the product, and has no word for the reader to fill in."""
    lines = (shlex.split(line, comments=True) for line in block.splitlines())
    return [words[1:] for words in lines if words[0] in ("./launch", "ovstage-physics") and "FILE" not in words]


def test_the_readme_s_commands_do_what_it_says(tmp_path):
    """Its comparison needs omni.physx, and is run with that reference's tests."""
    (tmp_path / "data").symlink_to(stages.PROJECT / "data")
    run, inspect, check, _ = (each for block in examples("README.md", "sh") for each in commands_in(block))
    for arguments, words in ((run, "Built 6 bodies"), (inspect, "locks the joint"), (check, "drive-too-weak")):
        assert words in " ".join(command(*arguments, cwd=tmp_path).stdout.split())
    assert (tmp_path / "pick.html").exists()


def test_the_tutorial_runs_from_an_mjcf_or_a_urdf_to_a_failing_check(tmp_path):
    script = f'set -e; PATH="{Path(sys.executable).parent}:$PATH"\n'
    for package in ("mujoco-usd-converter", "urdf-usd-converter"):
        if not (folder := Path(sys.prefix, package)).is_dir():
            stages.unavailable(f"{package} is not unpacked; `./launch test` does that on Python 3.12")
        module = package.replace("-", "_")
        script += f'{module}() {{ PYTHONPATH="{folder}" "{sys.executable}" -S -m {module} "$@"; }}\n'
    for name in ("pup.xml", "pup.urdf", "squat.csv"):
        shutil.copy(stages.PROJECT / "data/examples" / name, tmp_path)

    def run(block, status=0):
        done = subprocess.run(["bash", "-c", script + block], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return " ".join(done.stdout.split())

    convert, compare, from_urdf, drive, settings, mistype = examples("docs/tutorial.md", "sh")
    assert "It stands" in run(from_urdf)
    (tmp_path / "robot.usda").unlink()
    assert "[other-engine-setting]" in run(convert) and (tmp_path / "pup.html").exists()
    assert re.search("Confirmed: .* robot.usda agrees with MuJoCo", run(compare))
    # Commands reach only an articulation, so this also shows that the comparison's fix has kept the robot one.
    assert "0 errors, 0 warnings" in run(drive)
    failed = run(settings + mistype, status=1)
    assert re.search(r"knee.*\[drive-too-weak\].*effort limit of 8 N m.*physics:mass.*trunk.*under squat.csv", failed)


def test_the_inspect_commands_run():
    (block,) = examples("docs/population.md", "sh")
    assert [command(*each, cwd=stages.PROJECT).returncode for each in commands_in(block)] == [0, 0]


def test_the_batch_commands_run(tmp_path):
    for folder in ("assets", "robots/arms"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(stages.EXAMPLE, tmp_path / folder / "arm.usd")
    (tmp_path / "tonight.txt").write_text("assets\n")
    lines = commands_in(examples("docs/command-line.md", "sh")[0])
    statuses = [command(*each, cwd=tmp_path).returncode for each in lines]
    assert statuses == [0, 0] and (tmp_path / "results/report.html").exists()
    assert "robots/arms/arm.usd" in (tmp_path / "new/changes.json").read_text()


def test_the_example_of_a_stage_written_by_hand_runs(capsys):
    with hand_written.written(hand_written.rows_of({"/World/box": hand_written.cube()})) as store:
        exec(examples("docs/population.md", "python")[0], {"stage": store.stage})
    assert "/World/box Its parent /World has no row" in capsys.readouterr().out


def test_the_python_examples_run_and_the_arm_needs_its_gravity_compensation(monkeypatch, capsys):
    monkeypatch.chdir(stages.PROJECT)
    edit, arm, gripper = examples("docs/python.md", "python")
    for example in (edit, arm, gripper):
        exec(example, {})
    printed = capsys.readouterr().out
    assert "rebuild-collider" in printed and len(re.findall(r"/World/gripper/.* False", printed)) == 2
    with pytest.raises(AssertionError):
        exec(arm.replace("arm.gravity_efforts()", "0"), {})


def test_the_pick_fails_from_a_log_and_from_a_controller(monkeypatch, capsys):
    monkeypatch.chdir(stages.PROJECT)
    from_a_log, from_a_file = (commands_in(block)[0] for block in examples("docs/diagnosis.md", "sh"))
    shown = (stages.PROJECT / "docs/diagnosis.md").read_text().split("```\n")[2]
    said = " ".join(command(*from_a_log).stdout.split())
    assert shown.startswith("warning") and [line for line in shown.splitlines() if line.strip() not in said] == []
    assert "left_finger and 1 more [drive-too-weak]" in command(*from_a_file).stdout
    exec(*examples("docs/diagnosis.md", "python"), {})
    assert "drive-too-weak /World/gripper/left_finger drive:linear:physics:maxForce" in capsys.readouterr().out


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    targets = {(page.parent / file if file else page, anchor) for file, anchor in links}
    assert [file for file, _ in targets if not file.exists()] == []
    anchors = {file: anchors_in(file) for file in {file for file, anchor in targets if anchor}}
    assert [(file.name, anchor) for file, anchor in targets if anchor and anchor not in anchors[file]] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_are_named_exist(page):
    folders = (stages.PROJECT, stages.PROJECT / "omni/ovstage_physics")
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())
    assert [file for file in named if not any((folder / file).exists() for folder in folders)] == []

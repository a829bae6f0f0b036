"""No option that names an output can cost a user a file."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import batches
import pytest
import released
import stages
from pxr import Sdf
from stages import SOLID
from typer.testing import CliRunner

from omni.ovstage_physics import InputError
from omni.ovstage_physics.cli.app import app
from omni.ovstage_physics.files.kinds import PAGE
from omni.ovstage_physics.files.writer import Writer

pytestmark = [pytest.mark.engine, pytest.mark.slow]

# Each option, with the rest of its command and the suffix of what it writes.
OPTIONS = {
    "run --record": ("run robot.usda --steps 1", ".usda"),
    "run --trace": ("run robot.usda --steps 1", ".csv"),
    "check --fix": ("check robot.usda --steps 0", ".usda"),
    "compare --fix": ("compare robot.usda --with omni.physx", ".usda"),
    "check --write-baseline": ("check robot.usda --steps 0", ".json"),
    "check --html": ("check robot.usda --steps 0", ".html"),
    "run --html": ("run robot.usda --steps 1", ".html"),
    "robot --html": ("robot robot.usda", ".html"),
    "compare --html": ("compare robot.usda --with omni.physx", ".html"),
    "tune --out": ("tune robot.usda", ".usda"),
    "view --screenshot": ("view robot.usda", ".png"),
    "batch --out": ("batch robot.usda --steps 0 --jobs 1 --compare batch", ""),
    "merge --out": ("merge batch --compare batch", ""),
}
READ_ONLY = {
    "batch baseline",
    "batch config",
    "check config",
    "diff old",
    "diff new",
    "check files",
    "check baseline",
    "merge folders",
    *(f"{name} isaaclab" for name in ("check", "run", "inspect", "compare", "robot")),
    *(f"{name} commands" for name in ("check", "run", "inspect", "compare")),
} | {f"{name} file" for name in ("run", "columns", "inspect", "robot", "tune", "view", "compare")}
BATCH_FILES = ("results.jsonl", "set-aside.jsonl", "batch.json", "report.html", "junit.xml", "changes.json")
ROBOT = """def "arm" (references = @./arm.usda@) {}
def "robot" (variantSets = "tool"; variants = {
    string tool = "none"
}) {
    asset texture = @./skin.png@
    def "gone" (references = @./missing.usda@) {}
    def "spare" (active = false; payload = @./spare.usda@) {}
    variantSet "tool" = {
        "none" {}
        "gripper" (references = @./parts/gripper.usda@</part>) {}
        "chosen" (references = @`"./parts/tool_${NAME}.usda"`@</part>) {}
    }
}"""
USED = ["robot.usda", "parts/gripper.usda", "parts/finger.usda", "parts/tool_a.usda", "spare.usda", "skin.png"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(released.unpack(tmp_path))
    Path("parts").mkdir()
    for name in USED:
        Path(name).write_text(stages.usda(f'def Cube "part" ({SOLID}) {{}}'))
    shutil.copy(stages.EXAMPLE.with_name("limp_arm.usda"), "arm.usda")
    Path("robot.usda").write_text(stages.usda(ROBOT))
    Path("parts/gripper.usda").write_text(stages.usda('def "part" (payload = @finger.usda@</part>) {}'))
    return tmp_path


def invoke(line, *arguments):
    return CliRunner().invoke(app, [*line.split(), *map(str, arguments)], catch_exceptions=False)


def contents():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def assert_refused(option, target, *more, saying):
    before = contents()
    with pytest.raises(InputError, match=saying):
        invoke(OPTIONS[option][0], option.split()[1], target, *more)
    assert contents() == before


def test_the_table_has_every_option_that_takes_a_path():
    paths = {
        f"{command.callback.__name__} {name}".replace("_", "-")
        for command in app.registered_commands
        for name, annotation in command.callback.__annotations__.items()
        if "Path" in str(annotation.__origin__ if hasattr(annotation, "__metadata__") else annotation)
    }
    assert paths - READ_ONLY == {option.replace("--", "") for option in OPTIONS}


@pytest.mark.parametrize("force", [(), ("--force",)], ids=["plain", "forced"])
@pytest.mark.parametrize("option", OPTIONS)
def test_no_option_writes_to_a_file_that_the_input_uses(option, force):
    suffix = OPTIONS[option][1]
    saying = "part of the input" if suffix else "takes a folder"
    for index, used in enumerate(USED):
        Path(f"soft{index}{suffix}").symlink_to(used)
        Path(f"hard{index}{suffix}").hardlink_to(used)
        for target in (used, f"new/../{used}", f"soft{index}{suffix}", f"hard{index}{suffix}"):
            assert_refused(option, target, *force, saying=saying)
    if suffix:
        assert_refused(option, "missing.usda", *force, saying=saying)


@pytest.mark.parametrize("option", OPTIONS)
def test_no_option_replaces_an_unrelated_file(option):
    suffix = OPTIONS[option][1]
    Path("folder").mkdir()
    for name in [f"mine{suffix}"] if suffix else BATCH_FILES:
        (mine := Path("folder", name)).write_text("#usda 1.0\n")
        assert_refused(option, mine if suffix else "folder", saying=f"{name} exists.*--force")
        mine.unlink()


@pytest.mark.parametrize(("link", "used"), [(Path.symlink_to, "parts/finger.usda"), (Path.hardlink_to, "skin.png")])
def test_a_forced_batch_does_not_write_through_a_link_to_a_layer(project, link, used):
    Path("out").mkdir()
    link(Path("out/report.html"), project / used)
    assert_refused("batch --out", "out", "--force", saying="part of the input")


def test_our_own_output_is_kept_if_it_is_an_input_or_of_another_kind():
    assert_refused("run --record", "fix.usda", saying="--force")
    assert_refused("check --fix", "recording.usdc", saying="--force")
    assert_refused("check --html", "baseline.json", saying="--force")
    assert_refused("check --html", "baseline.json", "--baseline", "baseline.json", "--force", saying="of the input")
    assert_refused("check --html", "both", "--write-baseline", "both", saying="to be the baseline")
    Path("spare.usda").write_text("#usda 1.0\n(\nsubLayers = [@./recording.usda@]\n)\n")
    assert_refused("run --record", "recording.usda", saying="part of the input")


@pytest.mark.parametrize(
    ("option", "earlier"),
    [
        ("run --record", "recording.usda"),
        ("run --record", "recording.usdc"),
        ("check --fix", "fix.usda"),
        ("check --write-baseline", "baseline.json"),
        ("check --html", "page.html"),
    ],
)
def test_what_the_release_wrote_is_replaced_and_keeps_its_permissions(option, earlier):
    Path(earlier).chmod(0o640)
    before = contents()
    invoke(OPTIONS[option][0], option.split()[1], f"new/../{earlier}")
    after = contents()
    assert after.keys() == before.keys() and [path.name for path in after if after[path] != before[path]] == [earlier]
    assert b"robot.usda" in after[Path(earlier)] or "robot.usda" in Sdf.Layer.FindOrOpen(earlier).subLayerPaths[0]
    assert Path(earlier).stat().st_mode & 0o777 == 0o640


def test_force_replaces_an_unrelated_file():
    Path("mine.usda").write_text("#usda 1.0\n")
    invoke("run robot.usda --steps 1 --record mine.usda --force")
    assert "ovstagePhysicsRecording" in Path("mine.usda").read_text()
    Path("out").mkdir()
    for name in BATCH_FILES:
        Path("out", name).write_text('{"mine": true}\n')
    invoke("merge batch --out out --force")
    assert len(batches.results(Path("out"))) == 3 and "<title>" in Path("out/report.html").read_text()
    assert json.loads(Path("out/changes.json").read_text()) == {"mine": True}  # there was nothing to put there


@pytest.mark.parametrize(
    ("option", "target", "saying"),
    [
        ("run --record", "take.txt", "ends in .usda"),
        ("run --record", "skin.png/take.usda", "cannot be written: Not a directory"),
        ("run --record", f"{'x' * 300}.usda", "cannot be written: File name too long"),
        ("check --fix", "/proc/fix.usda", "cannot be written"),
        ("check --html", "parts", "is a folder"),
        ("check --html", "page.usda", "is a USD file"),
        ("batch --out", "skin.png/out", "cannot be written"),
    ],
)
def test_a_bad_destination_is_refused_before_any_engine_starts(monkeypatch, option, target, saying):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("the work has started"))
    assert_refused(option, target, saying=saying)


def test_a_link_stays_a_link_and_a_pipe_is_written_to():
    Path("link.html").symlink_to("real.html")
    Writer().claim(Path("link.html"), PAGE).write(["text"])
    assert Path("link.html").is_symlink() and Path("real.html").read_text() == "text"
    os.mkfifo("pipe.html")
    with open(os.open("pipe.html", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        Writer().claim(Path("pipe.html"), PAGE).write(["text"])
        assert Path("pipe.html").is_fifo() and reader.read() == "text"


def test_a_file_that_turns_up_during_the_work_is_kept():
    destination = Writer().claim(Path("late.html"), PAGE)
    Path("late.html").write_text("mine")
    before = contents()
    with pytest.raises(InputError, match="--force"):
        destination.write(["ours"])
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "run arm_and_crates.usda --steps 9 --record recording.usda",
        "run arm_and_crates.usda --steps 9 --record recording.usdc",
        "check stuck_elbow.usda --steps 0 --fix fix.usda",
        "check stuck_elbow.usda --steps 0 --write-baseline baseline.json",
        "check stuck_elbow.usda --steps 0 --html page.html",
    ],
)
def test_a_full_disk_leaves_the_old_file(line):
    """The limit on a file's size is set once the worker runs, so that it binds only the command."""
    script = f"""
import resource, subprocess
from omni.ovstage_physics.cli.app import main
start = subprocess.Popen
def start_and_fill_the_disk(*arguments, **options):
    resource.setrlimit(resource.RLIMIT_FSIZE, ({resource.RLIM_INFINITY},) * 2)
    process = start(*arguments, **options)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, {resource.RLIM_INFINITY}))
    return process
subprocess.Popen = start_and_fill_the_disk
main()"""
    before = contents()
    done = subprocess.run([sys.executable, "-B", "-c", script, *line.split()], capture_output=True, text=True)
    assert done.returncode == 2 and f"{line.split()[-1]} cannot be written" in done.stderr, done.stderr
    assert contents() == before


def test_a_batch_that_is_stopped_leaves_the_earlier_reports(project):
    shutil.copytree("batch", "before")
    batches.hanger(project / "hangs.usda")
    process = batches.start(project, "batch", "hangs.usda", "--out", "batch")
    batches.wait_until(lambda: not Path("batch/results.jsonl").stat().st_size)
    process.terminate()
    done = batches.finish(process)
    assert done.returncode == 143 and "still those of the run before" in done.stderr
    for name in ("report.html", "junit.xml"):
        assert Path("batch", name).read_bytes() == Path("before", name).read_bytes()

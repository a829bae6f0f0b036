"""A run that is stopped keeps its recording, says so, and leaves nothing behind."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import batches
import pytest
import stages
from pxr import Sdf

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ENDLESS = ("--steps", 10**8)


@pytest.fixture
def start(tmp_path):
    """Starts a recorded run in a process group of its own."""
    (tmp_path / "tmp").mkdir()
    processes = []

    def run(*options):
        arguments = ("run", stages.EXAMPLE, "--record", "take.usda", *options)
        environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
        processes.append(batches.start(tmp_path, *arguments, env=environment, start_new_session=True))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()


def busy_worker(process):
    """The worker's process id, once it has answered for some steps."""

    def workers():
        return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()

    def replies():
        return int(re.search(r"syscw: (\d+)", Path(f"/proc/{workers()[0]}/io").read_text())[1])

    batches.wait_until(lambda: list(Path(f"/proc/{process.pid}/cwd/tmp").iterdir()) and workers())
    batches.wait_until(lambda: Path(f"/dev/shm/carb-RStringInternals-{workers()[0]}").exists())
    started = replies()
    batches.wait_until(lambda: replies() > started + 300)
    return int(workers()[0])


def leftovers(folder, worker):
    return [*(folder / "tmp").iterdir(), *folder.glob(".*"), *Path("/dev/shm").glob(f"*-{worker}")]


def assert_recorded(folder, said):
    steps = int(re.search(r"Stopped after ([\d,]+) steps?\. Recorded to take.usda", said)[1].replace(",", ""))
    layer = Sdf.Layer.OpenAsAnonymous(str(folder / "take.usda"))
    samples = layer.ListTimeSamplesForPath("/World/crates/top.xformOp:transform:ovphysx")
    assert layer.endTimeCode == steps > 0 and len(samples) == steps + 1


@pytest.mark.parametrize(
    ("number", "send", "options", "status"),
    [
        (signal.SIGINT, os.killpg, ENDLESS, 130),
        (signal.SIGTERM, os.kill, ENDLESS, 143),
        (signal.SIGTERM, os.killpg, ("--watch",), 143),
        (signal.SIGHUP, os.killpg, ENDLESS, 129),
    ],
)
def test_a_signal(tmp_path, start, number, send, options, status):
    process = start(*options)
    worker = busy_worker(process)
    send(process.pid, number)
    done = batches.finish(process)
    assert done.returncode == status and leftovers(tmp_path, worker) == []
    assert_recorded(tmp_path, done.stdout)


def test_a_crash_of_the_engine(tmp_path, start):
    process = start(*ENDLESS)
    os.kill(busy_worker(process), signal.SIGKILL)
    done = batches.finish(process)
    assert done.returncode == 2 and "crashed" in done.stderr
    assert_recorded(tmp_path, done.stdout)


def test_the_worker_of_a_command_that_is_killed_clears_up_by_itself(tmp_path, start):
    process = start(*ENDLESS)
    worker = busy_worker(process)
    process.kill()
    batches.wait_until(lambda: not batches.processes_of(tmp_path))
    assert leftovers(tmp_path, worker) == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run --record out.usda", "Recorded to out.usda"),
        ("run --watch --record out.usda", "Stopped after 1 step. Recorded to out.usda"),
        ("run --json --record out.usda", "Recorded to out.usda"),
        ("check --steps 0 --html out.html", "The report is out.html"),
    ],
)
def test_a_closed_pipe(tmp_path, line, said):
    arguments = [sys.executable, "-m", "omni.ovstage_physics", *line.split(), stages.EXAMPLE]
    with subprocess.Popen(
        arguments, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert said in errors and "Error" not in errors and (tmp_path / line.split()[-1]).stat().st_size > 1000

"""The engine in a process of its own: its death, and what it leaves behind."""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import stages
from pretend_gpu import worker_with
from stages import FLOOR, SOLID, placed

from omni.ovstage_physics import EngineError, Worker

pytestmark = pytest.mark.engine

BALL = f'def Sphere "ball" ({SOLID}) {{ {placed((0, 0, 100))} }}'


def test_a_crashed_worker_is_an_error(simulate):
    simulation = simulate(FLOOR + BALL, isolated=True)
    os.kill(simulation._pipeline.engine.process.pid, signal.SIGKILL)
    with pytest.raises(EngineError, match="crashed"):
        simulation.step()


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_worker_leaves_no_file_behind(simulate, tmp_path, monkeypatch, is_killed):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    simulation = simulate(FLOOR + BALL, isolated=True)
    pid = simulation._pipeline.engine.process.pid

    def its_files():
        return [*Path("/dev/shm").glob(f"*-{pid}"), *tmp_path.rglob("*")]

    assert len(its_files()) > 2
    if is_killed:
        os.kill(pid, signal.SIGKILL)
    simulation.close()
    assert its_files() == []


def test_a_worker_may_be_behind_a_script_that_prints_and_preloads_kit(simulate, tmp_path, monkeypatch):
    script = tmp_path / "python.sh"
    script.write_text(f'#!/bin/sh\necho "$LD_PRELOAD" | tee {tmp_path}/preloaded\nexec {sys.executable} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("LD_PRELOAD", "/isaac/kit/libcarb.so:libm.so.6")
    assert list(simulate(FLOOR + BALL, isolated=Worker(str(script))).bodies()) == ["/ball"]
    assert (tmp_path / "preloaded").read_text() == "libm.so.6\n"


def test_no_worker_outlives_its_parent():
    script = f"""import os, time
from omni.ovstage_physics import Simulation
simulation = Simulation({str(stages.EXAMPLE)!r}, "cpu", isolated=True)
print(simulation._pipeline.engine.process.pid, flush=True)
simulation.step(10**9)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        time.sleep(0.3)
        parent.kill()
    assert select.select([worker], [], [], 20)[0]
    os.close(worker)


def test_a_worker_that_is_stuck_is_stopped_though_the_engine_s_idle_threads_go_on(simulate, tmp_path):
    stuck = (
        "import time, omni.ovstage_physics.engine.local as local\nlocal.LocalEngine.step = lambda *_: time.sleep(60)"
    )
    simulation = simulate(FLOOR + BALL, isolated=worker_with(stuck, tmp_path)._replace(patience=2))
    with pytest.raises(EngineError, match="did no work for 2 s"):
        simulation.step()

"""A batch's throughput beside one `check` process for each file, and its time and memory as the library grows.

Run: python benchmarks/batch.py [--jobs N] [--checked FILES] [--only throughput|memory]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

SMALL, LARGE = 50, 500
COMMAND = [sys.executable, "-m", "omni.ovstage_physics"]
CRATE = """#usda 1.0
(
    metersPerUnit = 1
    upAxis = "Z"
)
def PhysicsScene "scene" {{}}
def Plane "floor" (apiSchemas = ["PhysicsCollisionAPI"]) {{}}
def Cube "crate{index}" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{
    double size = 0.2
    double3 xformOp:translate = (0, 0, {height})
    uniform token[] xformOpOrder = ["xformOp:translate"]
}}
"""


def library(folder, size):
    folder.mkdir()
    for index in range(size):
        (folder / f"crate{index}.usda").write_text(CRATE.format(index=index, height=0.2 + index / size))
    return folder


def peak_megabytes(pid):
    """Zero for a process that has just ended."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return 0


def batch(folder, jobs, steps):
    """Seconds, and the peak memory of the parent and of its largest worker."""
    out, start, parent, worker = folder.with_suffix(".out"), time.perf_counter(), 0, 0
    line = [*COMMAND, "batch", folder, "--out", out, "--jobs", str(jobs), "--steps", str(steps), "--device", "cpu"]
    line.append("--no-pages")  # as `check` draws none
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            parent = max(parent, peak_megabytes(process.pid))
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            worker = max([worker, *map(peak_megabytes, children)])
            time.sleep(0.05)
    assert (out / "results.jsonl").read_text().count('"digest"') == len(os.listdir(folder))
    return time.perf_counter() - start, parent, worker


def checks(files, jobs):
    def check(file):
        done = subprocess.run([*COMMAND, "check", file, "--device", "cpu", "--json"], capture_output=True, text=True)
        assert '"findings"' in done.stdout, done.stderr

    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(check, files))
    return time.perf_counter() - start


def throughput(scratch, jobs, checked):
    folder = library(scratch / "timed", SMALL)
    batch_rate = SMALL / batch(folder, jobs, steps=60)[0]
    files = sorted(folder.iterdir())[:checked]
    check_rate = len(files) / checks(files, jobs)
    print(f"{'':<20}{'check':>8}{'batch':>8}{'ratio':>8}")
    print(
        f"{f'files/s, {jobs} jobs':<20}{check_rate:>8.2f}{batch_rate:>8.2f}{batch_rate / check_rate:>8.1f}", flush=True
    )


def memory(scratch, jobs):
    """Few steps, since it is the number of files that is in question."""
    small, large = (batch(library(scratch / str(size), size), jobs, steps=2) for size in (SMALL, LARGE))
    print(f"{'files':<20}{SMALL:>8,}{LARGE:>8,}{'ratio':>8}")
    for name, few, many in zip(("seconds", "parent, MB", "largest worker, MB"), small, large, strict=True):
        print(f"{name:<20}{few:>8.0f}{many:>8.0f}{many / few:>8.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--checked", type=int, default=SMALL, help="time `check` on only this many of the files")
    parser.add_argument("--only", choices=("throughput", "memory"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "memory":
            throughput(Path(scratch), options.jobs, options.checked)
        if options.only != "throughput":
            memory(Path(scratch), options.jobs)


if __name__ == "__main__":
    main()

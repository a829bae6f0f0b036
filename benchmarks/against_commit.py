"""What users wait for, against another commit: against_commit.py CHECKOUT ROBOT.usd [WORD ...]

Each time is taken in a fresh process, and the two commits take turns. Words choose the measures whose names have them.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import scenes

PROJECT = Path(__file__).absolute().parents[1]
PAIRS = 3
# Each commit is measured through its own benchmarks, which know its modules.
PRELUDE = """
import sys, time
import omni.ovstage_physics as package
assert package.__file__.startswith(sys.argv[1]), package.__file__
file, tiny = sys.argv[2:]
"""
POPULATION = "import against_native; print(sum(against_native.our_time(file, tiny)))"
FINDINGS = """
for stage in (tiny, file):
    with package.Simulation(stage, "cpu") as simulation:
        started = time.perf_counter()
        simulation.findings()
        seconds = time.perf_counter() - started
print(seconds)
"""


def python(checkout, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{checkout}:{checkout / 'benchmarks'}"}
    done = subprocess.run([sys.executable, *arguments], cwd=checkout, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def reported(script, file, tiny, checkout):
    return float(python(checkout, "-c", PRELUDE + script, checkout, file, tiny).split()[-1])


def whole_command(arguments, checkout):
    started = time.perf_counter()
    python(checkout, "-m", "omni.ovstage_physics", *arguments)
    return time.perf_counter() - started


def measures(folder, robot):
    tiny, props, clones = scenes.props(folder, 3), scenes.props(folder, 10_000), scenes.robots(folder, 200)
    return {
        "Population, 10,000 props": partial(reported, POPULATION, props, tiny),
        "`check` of the example": partial(whole_command, ["check", PROJECT / "data/examples/arm_and_crates.usda"]),
        "`tune` of the robot": partial(whole_command, ["tune", robot, "--out", folder / "gains.usda", "--force"]),
        "The first `findings()`, 10,000 props": partial(reported, FINDINGS, props, tiny),
        "The first `findings()`, 200 clones": partial(reported, FINDINGS, clones, tiny),
    }


def main(folder, earlier, robot, *words):
    for checkout in (earlier, PROJECT):
        compileall.compile_dir(Path(checkout, "omni"), quiet=1)
    print("| Measure | Then, ms | Now, ms | Times as fast | Spread |\n| --- | --- | --- | --- | --- |")
    for name, seconds in measures(folder, Path(robot).absolute()).items():
        if not words or any(word in name for word in words):
            pairs = [(seconds(Path(earlier).absolute()), seconds(PROJECT)) for _ in range(1 + PAIRS)][1:]
            (then, now), ratios = map(median, zip(*pairs, strict=True)), sorted(then / now for then, now in pairs)
            spread = f"{ratios[0]:.1f} to {ratios[-1]:.1f}"
            print(f"| {name} | {1e3 * then:,.1f} | {1e3 * now:,.1f} | {median(ratios):.2f} | {spread} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])

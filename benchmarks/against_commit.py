"""What users wait for, against another commit: against_commit.py CHECKOUT [WORD ...]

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
PAIRS = 7
# Each commit is measured through its own benchmarks, which know its modules.
PRELUDE = """
import sys, time
import omni.ovstage_physics as package
assert package.__file__.startswith(sys.argv[1]), package.__file__
file, tiny = sys.argv[2:]
"""
POPULATION = "import against_native; print(sum(against_native.our_time(file, tiny)))"
POSES = "import frames; print(frames.milliseconds(file, False)[1] / 1e3)"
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


def whole_check(checkout):
    started = time.perf_counter()
    python(checkout, "-m", "omni.ovstage_physics", "check", PROJECT / "data/examples/arm_and_crates.usda")
    return time.perf_counter() - started


def measures(folder):
    tiny, props, clones = scenes.props(folder, 3), scenes.props(folder, 10_000), scenes.robots(folder, 200)
    return {
        "Population, 10,000 props": partial(reported, POPULATION, props, tiny),
        "Population, 3,000 props of which few are alike": partial(
            reported, POPULATION, scenes.oddments(folder, 3000), tiny
        ),
        "`check` of the example, whole process": whole_check,
        "The first `findings()`, 10,000 props": partial(reported, FINDINGS, props, tiny),
        "The first `findings()`, 200 clones": partial(reported, FINDINGS, clones, tiny),
        "Showing poses, 100 bodies": partial(reported, POSES, scenes.props(folder, 100), tiny),
        "Showing poses, 1,000 bodies": partial(reported, POSES, scenes.props(folder, 1000), tiny),
    }


def main(folder, earlier, *words):
    for checkout in (earlier, PROJECT):
        compileall.compile_dir(Path(checkout, "omni"), quiet=1)
    print("| Measure | Then, ms | Now, ms | Times as fast | Spread |\n| --- | --- | --- | --- | --- |")
    for name, seconds in measures(folder).items():
        if not words or any(word in name for word in words):
            pairs = [(seconds(Path(earlier).absolute()), seconds(PROJECT)) for _ in range(1 + PAIRS)][1:]
            (then, now), ratios = map(median, zip(*pairs, strict=True)), sorted(then / now for then, now in pairs)
            spread = f"{ratios[0]:.1f} to {ratios[-1]:.1f}"
            print(f"| {name} | {1e3 * then:,.1f} | {1e3 * now:,.1f} | {median(ratios):.2f} | {spread} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])

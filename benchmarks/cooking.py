"""A second `run` of a stage with decomposed meshes against its first, as whole processes: cooking.py [FILE...]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import scenes
from pxr import Usd

PAIRS = 3


def rings(folder):
    stage = Usd.Stage.Open(str(scenes.props(folder, 3)))
    for index in range(24):
        scenes.add_ring(stage, index)
    stage.Export(str(file := folder / "rings.usdc"))
    return file


def first_and_second(file):
    line, seconds, outputs = [sys.executable, "-m", "omni.ovstage_physics", "run", file, "--json"], [], []
    with tempfile.TemporaryDirectory() as home:
        for _ in range(2):
            started = time.perf_counter()
            outputs.append(
                subprocess.run(line, env=os.environ | {"OVSTAGE_PHYSICS_HOME": home}, capture_output=True).stdout
            )
            seconds.append(time.perf_counter() - started)
    assert outputs[0] and outputs[0] == outputs[1]
    return seconds


if __name__ == "__main__":
    print("| Stage | First, s | Second, s | Times as fast | Spread |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for file in (rings(Path(scratch)), *map(Path, sys.argv[1:])):
            pairs = [first_and_second(file) for _ in range(PAIRS)]
            (first, second), ratios = map(median, zip(*pairs, strict=True)), sorted(a / b for a, b in pairs)
            spread = f"{ratios[0]:.1f} to {ratios[-1]:.1f}"
            print(f"| {file.stem} | {first:.1f} | {second:.1f} | {median(ratios):.1f} | {spread} |", flush=True)

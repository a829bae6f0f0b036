"""A step with no threads, with PhysX's default of eight, and with our choice, by the size of the stage."""

import sys
import tempfile
import time
from pathlib import Path

import scenes

from omni.ovstage_physics import Simulation

STEPS, REPEATS = 40, 5


def milliseconds(file, threads):
    """Of wall time and of CPU time, for one step."""
    with Simulation(file, "cpu", threads=threads) as simulation:
        simulation.step(10)
        wall, cpu = time.perf_counter(), time.process_time()
        simulation.step(STEPS)
        return (time.perf_counter() - wall) / STEPS * 1e3, (time.process_time() - cpu) / STEPS * 1e3


def main(folder):
    files = [*map(Path, sys.argv[1:]), *(scenes.props(folder, count) for count in (100, 1000, 3000, 10_000))]
    files += (scenes.robots(folder, count) for count in (16, 64, 256))
    print("stage: ms with none; eight over none, wall and CPU; ours over none, CPU; ours over eight, wall")
    for file in files:
        runs = [[milliseconds(file, threads) for threads in (0, 8, None)] for _ in range(REPEATS)]
        none, eight, ours = (min(times) for times in zip(*runs, strict=True))
        ratios = (eight[0] / none[0], eight[1] / none[1], ours[1] / none[1], ours[0] / eight[0])
        print(f"{file.stem}: {none[0]:.2f};", " ".join(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

"""What a host pays in each frame beyond the engine's own step: sync, reading poses, and writing them to USD."""

import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import scenes
from pxr import Usd

from omni.ovstage_physics.engine.physx.runtime import use_no_threads
from omni.ovstage_physics.playback.controller import Controller, Options, State

FRAME = 1 / 60


def milliseconds(file, isolated):
    """The medians of the engine's step, what we add to it, and a paused frame."""
    stage = Usd.Stage.Open(str(file))
    stage.SetEditTarget(stage.GetSessionLayer())
    stage.GetPrimAtPath("/World/ground").SetActive(False)  # so that every body moves in every frame
    controller = Controller(Options("cpu", isolated=isolated))
    controller.set_stage(stage)
    controller.set_enabled(True)
    longest = 0.0
    while controller.state is State.LOADING:
        started = perf_counter()
        controller.frame(0)
        longest = max(longest, perf_counter() - started)
        sleep(0.005)
    engine, steps, added, paused = controller.simulation._pipeline.engine, [], [], []
    step = engine.step

    def timed_step(*arguments):
        started = perf_counter()
        taken = step(*arguments)
        steps.append(perf_counter() - started)
        return taken

    engine.step = timed_step
    for transport, timings in ((controller.play, added), (controller.pause, paused)):
        transport()
        for _ in range(60):
            started = perf_counter()
            controller.frame(FRAME)
            timings.append(perf_counter() - started - (steps[-1] if timings is added else 0))
    controller.set_enabled(False)
    return 1e3 * median(steps), 1e3 * median(added), 1e3 * median(paused), 1e3 * longest


if __name__ == "__main__":
    print("| moving bodies | engine | step, ms | added, ms | of a 60 Hz frame | paused, ms | worst loading frame, ms |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    use_no_threads()  # as a worker does on two cores
    with tempfile.TemporaryDirectory() as folder:
        for count in (100, 1_000, 10_000):
            file = scenes.props(Path(folder), count)
            for isolated in (False, True):
                step, added, paused, longest = milliseconds(file, isolated)
                where, share = "worker" if isolated else "in-process", added / 1e3 / FRAME
                print(
                    f"| {count:,} | {where} | {step:.2f} | {added:.2f} | {share:.0%} | {paused:.3f} | {longest:.0f} |"
                )

"""What a host pays in each frame beyond the engine's own step, and its longest frame while the engine cooks."""

import tempfile
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import scenes
from pxr import Usd

from omni.ovstage_physics.playback.controller import Controller, Options, State
from omni.ovstage_physics.playback.nonblocking_reads import BusyError
from omni.ovstage_physics.ui import view_model

FRAME = 1 / 60


def started_on(stage, isolated):
    controller = Controller(Options("cpu", isolated=isolated))
    controller.set_stage(stage)
    controller.set_enabled(True)
    return controller


def longest_frame(controller, with_panel=False):
    """Draws frames until the controller has caught up."""
    longest = 0.0
    while not longest or controller.activity:
        started = perf_counter()
        controller.frame(FRAME)
        if with_panel:
            view_model.header(controller)
            with suppress(BusyError):
                view_model.pages(controller, view_model.Filter())
        longest = max(longest, perf_counter() - started)
        sleep(0.005)
    return longest


def milliseconds(file, isolated):
    """The medians of the engine's step, what we add to it, and a paused frame."""
    stage = Usd.Stage.Open(str(file))
    stage.SetEditTarget(stage.GetSessionLayer())
    stage.GetPrimAtPath("/World/ground").SetActive(False)  # so that every body moves in every frame
    controller = started_on(stage, isolated)
    longest = longest_frame(controller)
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
            while controller.activity:  # what a frame leaves over counts too
                sleep(0.001)
                controller.frame(0)
            timings.append(perf_counter() - started - (steps[-1] if timings is added else 0))
    controller.set_enabled(False)
    return 1e3 * median(steps), 1e3 * median(added), 1e3 * median(paused), 1e3 * longest


def while_cooking(folder, isolated):
    """The seconds until eight decomposed meshes have joined a running stage, and the longest frame meanwhile, in ms."""
    stage = Usd.Stage.Open(str(scenes.props(folder, 10)))
    controller = started_on(stage, isolated)
    longest_frame(controller)
    controller.play()
    for _ in range(10):
        longest_frame(controller, with_panel=True)
    for index in range(8):
        scenes.add_ring(stage, index + 8 * isolated)  # ovphysx keeps what it has cooked, so no two are alike
    started = perf_counter()
    longest = max(longest_frame(controller, with_panel=True) for _ in range(10))
    seconds = perf_counter() - started
    assert controller.state is State.PLAYING and len(controller.simulation.bodies()) == 18, controller.problem
    controller.set_enabled(False)
    stage.Reload()
    return seconds, 1e3 * longest


if __name__ == "__main__":
    print("| moving bodies | engine | step, ms | added, ms | of a 60 Hz frame | paused, ms | worst loading frame, ms |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for count in (100, 1_000, 10_000):
            file = scenes.props(Path(folder), count)
            for isolated in (False, True):
                step, added, paused, longest = milliseconds(file, isolated)
                where, share = "worker" if isolated else "in-process", added / 1e3 / FRAME
                print(
                    f"| {count:,} | {where} | {step:.2f} | {added:.2f} | {share:.0%} | {paused:.3f} | {longest:.0f} |"
                )
        print("\n| eight meshes are added | until they play, s | worst frame, ms |\n| --- | --- | --- |")
        for isolated in (False, True):
            seconds, longest = while_cooking(Path(folder), isolated)
            print(f"| {'worker' if isolated else 'in-process'} | {seconds:.1f} | {longest:.0f} |")

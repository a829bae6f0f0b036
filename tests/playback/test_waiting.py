"""No frame waits for an engine that is busy or hangs. Each test holds the engine up, so none depends on a time."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
import stage_editor
from playing import FRAME, assert_shown, pages, run, settle, world

from omni.ovstage_physics.playback.controller import State
from omni.ovstage_physics.playback.nonblocking_reads import BusyError
from omni.ovstage_physics.ui import view_model
from omni.ovstage_physics.workers.watchdog import Watchdog

pytestmark = pytest.mark.engine


def engine_of(controller):
    return controller.simulation._pipeline.engine


def until_the_user_is_told(controller):
    while not (waiting := view_model.header(controller).waiting):
        controller.frame(FRAME)
        time.sleep(0.01)
    return waiting


@pytest.mark.parametrize(("blow", "said"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "no answer")])
def test_a_worker_that_dies_or_hangs_loses_nothing(playing, blow, said):
    editor = stage_editor.build(stage_editor.props)
    controller = playing(editor.stage, 10, isolated=True, patience=2)
    worker = engine_of(controller).process
    editor.set("/box", size=0.2)
    edited = editor.stage.GetRootLayer().ExportToString()
    os.kill(worker.pid, blow)
    run(controller, 1)
    assert controller.state is State.FAILED and said in view_model.header(controller).notice
    assert worker.wait(10) and not editor.stage.GetSessionLayer().subLayerPaths
    assert editor.stage.GetRootLayer().ExportToString() == edited
    controller.restart()
    settle(controller)
    run(controller, 40)
    assert world(editor.stage, "/box").ExtractTranslation()[2] == pytest.approx(0.1, abs=0.01)


def test_frames_go_on_while_the_worker_is_held_up_and_cancel_ends_it(playing):
    editor = stage_editor.build(stage_editor.props)
    controller = playing(editor.stage, 10, isolated=True, patience=1000)
    worker = engine_of(controller).process
    os.kill(worker.pid, signal.SIGSTOP)
    with pytest.raises(BusyError):  # the panel, before any frame has met the hang
        view_model.pages(controller, view_model.Filter())
    editor.set("/box", size=0.2)
    assert until_the_user_is_told(controller).startswith("Building /box: ")
    controller.cancel()
    assert controller.state is State.CANCELLED and worker.wait(10) and not editor.stage.GetSessionLayer().subLayerPaths
    controller.restart()
    settle(controller)
    run(controller, 5)
    assert_shown(controller)


@pytest.mark.parametrize("isolated", [False, True])
def test_a_slider_s_drag_is_taken_as_fast_as_the_engine_can_and_ends_on_its_last_value(playing, isolated):
    editor = stage_editor.build(stage_editor.props)
    controller = playing(editor.stage, 5, isolated=isolated)
    controller._thread.submit((free := threading.Event()).wait)
    for mass in range(10, 40):
        editor.set("/free", mass=mass)
        controller.frame(FRAME)
    editor.remove("/stack")
    free.set()
    settle(controller)
    run(controller, 1)
    assert controller.simulation.inspect("/free").engine["mass"] == 39
    assert [edit.path for edit in controller.simulation.recent_edits].count("/free") == 2
    assert_shown(controller)


def test_stop_puts_the_stage_back_at_once_even_while_the_engine_works(playing):
    editor = stage_editor.build(stage_editor.props)
    controller = playing(editor.stage)
    start = controller.simulation.bodies()
    run(controller, 10)
    controller._thread.submit((free := threading.Event()).wait)
    controller.frame(FRAME)
    controller.stop()
    assert controller.activity and not editor.stage.GetSessionLayer().subLayerPaths
    free.set()
    settle(controller)
    run(controller, 1)
    assert not editor.stage.GetSessionLayer().subLayerPaths and controller.simulation.bodies() == start


def test_cancelling_a_load_ends_its_worker(playing):
    controller = playing(stage_editor.build(stage_editor.props).stage, isolated=True)
    controller.restart()
    while controller.activity.what != "Starting the engine":
        controller.frame(0)
    worker = controller._loading._call[0].abort.__self__.process
    os.kill(worker.pid, signal.SIGSTOP)
    controller.cancel()
    assert controller.state is State.CANCELLED and worker.wait(10)


@pytest.mark.parametrize(("work", "is_hung"), [("while True: pass", False), ("import time; time.sleep(60)", True)])
def test_only_a_process_that_does_no_work_counts_as_hung(work, is_hung):
    with subprocess.Popen([sys.executable, "-c", work]) as process:
        watchdog = Watchdog(process.pid, 1, (barked := threading.Event()).set)
        watchdog.asked()
        try:
            assert barked.wait(30 if is_hung else 3) == is_hung
        finally:
            watchdog.end()
            process.kill()


def test_the_engine_s_log_reaches_the_panel_and_the_host_once(playing):
    editor, heard = stage_editor.build(stage_editor.props), []
    controller = playing(editor.stage, 2, on_log=heard.append)
    assert heard == []
    editor.add("/apart", "PhysicsJoint", body1="/box")
    for _ in range(2):
        run(controller, 2)
        controller.stop()
    run(controller, 1)
    assert len(heard) == 1 and "/apart" in heard[0].text and list(pages(controller)[1].log) == heard

"""Notebooks: the stop button, cells that run again, and slips of the hand."""

import ctypes
import os
import signal
import sys
import threading
import warnings
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import stage_editor
import stages
from pxr import Sdf, Usd
from robot_edits import gap, motion
from stages import SOLID, placed

import omni.ovstage_physics
from omni.ovstage_physics import EditWarning, InputError, Simulation, open_stage

pytestmark = pytest.mark.engine

OURS = os.path.dirname(omni.ovstage_physics.__file__)
GRAVITY = 240 / 128  # each step's gain in speed is then exact, however many there are
BALL = f'def Sphere "ball" ({SOLID}) {{ {placed((0, 0, 0))} }}'


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def raise_at_once():
    """As a debugger does, or a signal that is not held back."""
    raise KeyboardInterrupt


@contextmanager
def at_line(number, interrupt):
    """Interrupts when that many lines of the product have run. Gives a list that has an item for each of them."""
    lines = []

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(OURS):
            return None
        if event == "line":
            lines.append(frame.f_code.co_filename)
            if len(lines) == number:
                interrupt()
        return trace

    sys.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(None)


def few_things(e):
    e.add("/group", "Xform", at=(0, 0, 9))
    for lane, name in enumerate(("/group/ball", "/ball", "/other", "/bystander")):
        e.add(
            name,
            "Sphere",
            stage_editor.BODY,
            stage_editor.COLLIDER,
            stage_editor.MASS,
            radius=0.1,
            mass=1,
            at=(lane, 0, 9),
        )
    stage_editor.arm(e, "/arm", 5)


def after_an_interrupted_sync(line, interrupt, isolated=False):
    e = stage_editor.build(few_things)
    with Simulation(e.stage, "cpu", isolated=isolated) as simulation:
        simulation.step(10)
        e.set("/group", at=(3, 0, 9))
        e.set("/ball", mass=5, at=(0, 2, 20))
        e.set("/arm/elbow", lowerLimit=-50, upperLimit=50)
        e.set("/bystander", mass=-1)
        e.rename("/other", "/renamed")
        with suppress(KeyboardInterrupt), at_line(line, interrupt) as lines:
            simulation.sync()
        report = simulation.sync()
        simulation.step(5)
        return lines, report, simulation.columns(), motion(simulation), simulation.time


@pytest.mark.parametrize("interrupt", [press_ctrl_c, raise_at_once])
def test_after_an_interrupt_at_any_line_of_a_sync_the_next_has_every_edit(interrupt):
    after_an_interrupted_sync(0, None)  # fills the caches, so that the same lines run each time
    lines, _, columns, expected, seconds = after_an_interrupted_sync(0, None)
    in_the_engine = [number for number, file in enumerate(lines, 1) if file.endswith("engine/local.py")]
    chosen = {*range(1, len(lines), len(lines) // 12), *in_the_engine[:: len(in_the_engine) // 15]}
    for line in sorted(chosen):
        _, report, *outcome = after_an_interrupted_sync(line, interrupt)
        assert (outcome[0], outcome[2]) == (columns, seconds) and gap(outcome[1], expected) < 1e-3, line
        routes = {edit.path: edit.took_effect for edit in report.edits}
        assert routes["/ball"] and routes["/arm/elbow"] and not routes["/bystander"], line


def test_a_worker_outlives_an_interrupted_sync():
    lines, _, columns, expected, _ = after_an_interrupted_sync(0, None, isolated=True)
    in_the_pipe = next(number for number, file in enumerate(lines, 1) if file.endswith("messages.py"))
    outcome = after_an_interrupted_sync(in_the_pipe + 20, press_ctrl_c, isolated=True)
    assert outcome[2] == columns and gap(outcome[3], expected) == 0


def test_edits_outlive_a_sync_that_fails(monkeypatch, simulate):
    monkeypatch.setenv("OVSTAGE_PHYSICS_LIMITS", "mesh=30")
    e = stage_editor.build(stage_editor.props)
    simulation = simulate(e.stage)
    e.set("/table", size=0.5)
    e.set("/rock", points=stage_editor.CORNERS * 2)
    with pytest.raises(InputError, match="raise the limit"):
        simulation.sync()
    e.set("/rock", points=stage_editor.CORNERS)
    assert [edit.path for edit in simulation.sync().edits] == ["/table"]
    assert simulation.columns("/table")["size"] == 0.5


@pytest.mark.parametrize("kind", ["plain", "substeps", "animated", "worker"])
def test_the_clock_is_right_after_ctrl_c_in_a_step(simulate, kind):
    e = stage_editor.Editor(stages.in_memory(BALL))
    e.add("/scene", "PhysicsScene", gravityDirection=(0, 0, -1), gravityMagnitude=GRAVITY)
    if kind == "substeps":
        e.set("/scene", "PhysxSceneAPI", physxScene__timeStepsPerSecond=240)
    if kind == "animated":
        place = e.add("/lift", "Cube", stage_editor.COLLIDER, at=(9, 0, 0)).GetAttribute("xformOp:translate")
        place.Set((9, 0, 0), 0)
        place.Set((99, 0, 0), 1e6)
    simulation = simulate(e.stage, isolated=kind == "worker")
    simulation.step()
    for delay in (0.01, 0.023, 0.037):
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            simulation.step(10**9)
        assert -simulation.arrays().linear_velocities[0, 2] / GRAVITY == pytest.approx(simulation.time, abs=0.002)
        assert simulation.time * 60 == pytest.approx(round(simulation.time * 60))
        simulation.reset()


def test_a_native_handler_of_ctrl_c_keeps_the_signal(simulate):
    """As Kit's and ROS's are, it is installed behind Python's back."""
    simulation, caught = simulate(BALL), []
    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(caught.append)
    ctypes.CDLL(None).signal(signal.SIGINT, handler)
    simulation.step()
    press_ctrl_c()
    assert caught == [signal.SIGINT]


def write_ball(file, x):
    file.write_text(stages.usda(f'def Sphere "ball" ({SOLID}) {{ {placed((x, 0, 0))} }}'))


@pytest.fixture(params=["ball.usda", "scene.usda"], ids=["root layer", "sublayer"])
def file(tmp_path, request):
    write_ball(tmp_path / "ball.usda", 0)
    (tmp_path / "scene.usda").write_text("#usda 1.0\n(\nmetersPerUnit = 1\nsubLayers = [@./ball.usda@]\n)\n")
    return tmp_path / request.param


def x_of(simulation):
    return simulation.bodies()["/ball"]["position"][0]


def test_a_second_simulation_runs_the_file_as_it_was_saved(simulate, file):
    first = simulate(file)
    write_ball(file.with_name("ball.usda"), 70)
    assert (x_of(first), x_of(simulate(file))) == (0, 70)


def test_the_first_simulation_s_unsaved_edits_are_kept_and_not_run(simulate, file):
    first = simulate(file)
    first.stage.GetAttributeAtPath("/ball.xformOp:translate").Set((5, 0, 0))
    second = simulate(file)
    first.sync()
    assert (x_of(first), x_of(second)) == (5, 0)
    assert {each.file for each in second.findings()} == {str(file)}


def test_a_layer_that_cannot_be_run_as_it_is_on_disk_is_named(simulate, tmp_path):
    write_ball(part := tmp_path / "part.usda", 0)
    (scene := tmp_path / "scene.usda").write_text(stages.usda('def "ball" (references = @./part.usda@</ball>) {}'))
    held = Sdf.Layer.FindOrOpen(str(part))
    part.write_text("#usda 1.0\ndef {")
    with pytest.warns(UserWarning, match="part.usda is not simulated as it is on disk: it cannot be read"):
        assert x_of(simulate(scene)) == 0
    with pytest.raises(InputError, match="damaged or cut short"):
        simulate(part)
    held.GetAttributeAtPath("/ball.xformOp:translate").default = (5, 0, 0)
    with pytest.warns(UserWarning, match="part.usda is not simulated as it is on disk: it has unsaved edits"):
        assert x_of(simulate(scene)) == 5


@pytest.mark.parametrize(
    ("arguments", "right_call"),
    [
        ((1 / 60,), "step(dt=0.0166667)"),
        ((2.0,), "step(2) for that many steps, or step(120)"),
        (("60",), "step(60)"),
        ((None,), "step(60)"),
        ((3, "fast"), "step(3, dt=1 / 240)"),
        ((-1,), "step(60)"),
    ],
)
def test_a_wrong_step_shows_the_right_call(simulate, arguments, right_call):
    simulation = simulate(BALL)
    with pytest.raises(InputError) as raised:
        simulation.step(*arguments)
    assert right_call in str(raised.value) and simulation.time == 0


def test_arguments_that_can_mean_only_one_thing_are_taken(simulate, tmp_path):
    simulation = simulate(BALL)
    simulation.step(np.int64(2), np.float32(0.25))
    ball = simulation.stage.GetPrimAtPath("/ball")
    assert simulation.time == 0.5 and simulation.inspect(ball).path == "/ball" and "radius" in simulation.columns(ball)
    toy = stage_editor.build(stage_editor.variants).stage
    toy.GetRootLayer().Export(str(file := tmp_path / "toy.usda"))
    stage = open_stage(file, "/toy{size=large}")
    assert stage.GetAttributeAtPath("/toy.radius").Get() == 0.5
    for arguments in ((file, {"/toy": "large"}), (Usd.Stage.CreateInMemory(),)):
        with pytest.raises(InputError, match="Write"):
            open_stage(*arguments)


@pytest.mark.parametrize("look", [Simulation.findings, lambda simulation: simulation.inspect("/ball")])
def test_a_look_does_not_swallow_the_warning_of_an_edit(simulate, look):
    simulation = simulate(BALL)
    stage_editor.Editor(simulation.stage).set("/ball", radius=-1)
    with pytest.warns(EditWarning, match="greater than zero"):
        look(simulation)
    with warnings.catch_warnings(action="error"):
        simulation.step()

"""Trying fixes, playing logs and the bars of the effort budget, without the widgets."""

import math
from dataclasses import replace

import pytest
from playing import assert_shown, layers, run, upright_arm
from pxr import Usd

from omni.ovstage_physics import InputError, open_stage
from omni.ovstage_physics.model.repair import Opinion, Verb
from omni.ovstage_physics.model.scenario import Change
from omni.ovstage_physics.model.units import Units
from omni.ovstage_physics.playback.controller import State
from omni.ovstage_physics.ui import view_model
from omni.ovstage_physics.ui.live_page import budget_chart

pytestmark = pytest.mark.engine

SHOULDER, ELBOW, MAX_FORCE = "/World/arm/shoulder", "/World/arm/elbow", "drive:angular:physics:maxForce"


def stronger(effort):
    return Change(f"maxForce at {effort}", (Opinion(SHOULDER, Verb.SET, MAX_FORCE, effort, "float"),))


def axis(controller, joint=SHOULDER):
    return controller.simulation.inspect(joint).state.axes[0]


@pytest.fixture
def stage(tmp_path):
    return open_stage(upright_arm(tmp_path))


def test_fixes_are_taken_back_in_any_order_and_leave_no_trace(playing, stage):
    before, controller = layers(stage), playing(stage, 2)
    moved = Change("moved", (Opinion("/World/arm/fore", Verb.SET, "xformOp:translate", (0.6, 0, 1.1), "double3"),))
    for fix in (stronger(20.0), stronger(30.0), moved):
        controller.try_fix(fix)
    controller.take_back(stronger(20.0))
    run(controller, 2)
    assert axis(controller).max_effort == 30
    assert_shown(controller)
    controller.take_back(stronger(30.0))
    controller.stop()
    run(controller, 1)
    assert axis(controller).max_effort == 6 and controller.tried_fixes == (moved,)
    controller.set_enabled(False)
    assert layers(stage) == before and not controller.tried_fixes


def test_a_fix_that_the_session_layer_would_override_is_refused(playing, stage):
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        stage.GetPrimAtPath(SHOULDER).GetAttribute(MAX_FORCE).Set(7)
    controller = playing(stage)
    with pytest.raises(InputError, match="The session layer sets"):
        controller.try_fix(stronger(20.0))
    assert not controller.tried_fixes and not stage.GetSessionLayer().subLayerPaths


def test_a_log_plays_from_each_start_and_outlives_bad_input(playing, stage, tmp_path):
    controller, file = playing(stage, 10), tmp_path / "wave.csv"
    playback = controller.playback
    file.write_text("time,knee.position_target\n0,0\n")
    playback.load_log(file)
    run(controller, 2)
    assert "knee" in playback.player.problem and controller.state is State.PLAYING

    file.write_text("time,elbow.position_target,battery\n0,0,9\n0.1,0.5,9\n0.2,0.25,9\n")
    playback.load_log(file)
    for _ in range(2):
        run(controller, 9)
        assert axis(controller, ELBOW).target == pytest.approx(math.degrees(0.5))
        assert playback.recorded_run().replay.scenario.commands.file == str(file)
        controller.stop()
        controller.play()
    assert "not used: battery" in view_model.log_status(playback)

    log = playback.player.log
    doubled = log.with_channels({channel: 2 * values for channel, values in log.channels.items()})
    controller.try_fix(Change("other commands", log=doubled))
    run(controller, 9)
    assert axis(controller, ELBOW).target == pytest.approx(math.degrees(1))
    controller.load_log(file)
    run(controller, 9)
    assert axis(controller, ELBOW).target == pytest.approx(math.degrees(0.5))

    stage.GetPrimAtPath(ELBOW).SetActive(False)
    run(controller, 9)
    assert "no articulation has elbow" in playback.player.problem and controller.state is State.PLAYING


def test_the_bars_are_the_budget_to_one_scale(playing, stage):
    controller = playing(stage)
    assert budget_chart(axis(controller), Units(), is_alone=True) is None
    controller.playback.try_target(SHOULDER, ["angular"], 0, 0.0)
    run(controller, 200)
    axis(controller)  # from here on the engine keeps its last steps
    run(controller, 10)
    state = axis(controller)
    bars = {bar.name: bar for bar in budget_chart(state, Units(), is_alone=True).bars}
    actuator = bars["actuator"]
    assert actuator.is_saturated and actuator.length == pytest.approx(-actuator.limit, rel=0.02)
    assert float(bars["gravity"].text) == pytest.approx(9.81 * math.cos(math.radians(state.position)), rel=0.03)
    assert sum(bar.length for bar in bars.values()) == pytest.approx(0, abs=0.02)
    blown_up = replace(state, effort_budget=state.effort_budget | {"inertia": math.nan})
    assert budget_chart(blown_up, Units(), is_alone=True) is None

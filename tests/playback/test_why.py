"""The panel's Why? explains the run as it was played, and goes by the settings beside the stage."""

import shutil
import time

import pytest
import stages
from playing import FRAME, run, settle, upright_arm
from pxr import UsdGeom, UsdPhysics

from omni.ovstage_physics import open_stage
from omni.ovstage_physics.simulation import history
from omni.ovstage_physics.ui.answer import StageCopy, fix_of
from omni.ovstage_physics.ui.answers import Answers

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SHOULDER = "/World/arm/shoulder"
TARGET, MAX_FORCE = (f"{SHOULDER}.drive:angular:physics:{name}" for name in ("targetPosition", "maxForce"))


def asked(controller):
    answers = Answers(controller)
    answers.ask_why()
    while answers.why.is_running:
        time.sleep(0.02)
    assert answers.why.answer, answers.why.status
    return answers.why.answer


def causes(answer):
    return [(finding.id, finding.prim) for finding in answer.findings if finding.confirmed_by]


def angle(controller):
    return controller.simulation.inspect(SHOULDER).state.axes[0].position


def play_timeline(controller, times):
    for seconds in times:
        controller.frame(FRAME, seconds)
        settle(controller, seconds)


@pytest.fixture
def stage(tmp_path):
    return open_stage(upright_arm(tmp_path))


def test_an_edited_target_is_replayed_at_its_time_and_also_after_stop(playing, stage):
    controller = playing(stage, 60)
    stage.GetAttributeAtPath(TARGET).Set(0)
    run(controller, 120)
    controller.stop()
    run(controller, 1)
    answer = asked(controller)
    assert causes(answer) == [("drive-too-weak", SHOULDER)] and answer.findings[0].time >= 1
    assert answer.headline == "1 confirmed cause in the run from 0 to 3 s."
    stage.GetAttributeAtPath(TARGET).Set(-90)
    run(controller, 1)
    assert controller.playback.recorded_run() is None


def test_an_effort_limit_that_is_lowered_during_play_gets_a_fix_that_holds(playing, stage):
    stage.GetAttributeAtPath(MAX_FORCE).Set(50)
    stage.GetAttributeAtPath(TARGET).Set(0)
    controller = playing(stage, 90)
    stage.GetAttributeAtPath(MAX_FORCE).Set(5)
    run(controller, 90)
    answer = asked(controller)
    assert causes(answer) == [("drive-too-weak", SHOULDER)] and angle(controller) > 30
    controller.try_fix(fix_of(answer.findings[0]))
    run(controller, 120)
    assert abs(angle(controller)) < 1


def test_an_animated_target_is_replayed_as_the_timeline_played_it(playing, stage):
    rate, target = stage.GetTimeCodesPerSecond(), stage.GetAttributeAtPath(TARGET)
    for seconds, degrees in ((0, -90), (10, -90), (11, 0)):
        target.Set(degrees, seconds * rate)
    controller = playing(stage)
    play_timeline(controller, [frame * FRAME for frame in (*range(1, 31), *range(1, 31))])  # it loops before the reach
    assert asked(controller).headline == "No symptom was found in the run from 0 to 1 s."
    play_timeline(controller, [10 + frame * FRAME for frame in range(1, 151)])
    answer = asked(controller)
    assert causes(answer) == [("drive-too-weak", SHOULDER)] and 1 < answer.findings[0].time < 2.2

    recorded, copy = controller.playback.recorded_run(), StageCopy.of(controller.simulation.stage).open()
    recorded.retime(copy)
    played = [copy.GetAttributeAtPath(TARGET).Get(seconds * rate) for seconds in (0.4, 0.9, 1.5, 3)]
    assert played == pytest.approx([-90, -90, -45, 0], abs=0.1)


def test_a_replay_that_is_not_what_was_shown_gives_no_all_clear(playing, stage):
    controller, mass = playing(stage), stage.GetAttributeAtPath("/World/arm/fore.physics:mass")
    controller.playback.try_target(SHOULDER, ["angular"], 0, -75.0)
    run(controller, 60)
    mass.Set(50)
    run(controller, 40)
    mass.Set(1)
    run(controller, 1)
    answer = asked(controller)
    assert answer.headline.startswith("The replay did not repeat") and "/World/arm/fore ends" in answer.notes[0]


def test_a_body_that_fell_through_empty_space_is_said_to_have_had_no_floor(playing, tmp_path):
    (file := tmp_path / "ball.usda").write_text(stages.usda(f'def Sphere "ball" ({stages.SOLID}) {{}}'))
    assert "Nothing is below /ball" in asked(playing(open_stage(file), 30)).notes[0]


def test_a_replay_ends_where_the_timeline_teleports_a_body(playing, stage):
    sledge = UsdGeom.Cube.Define(stage, "/sledge")
    UsdPhysics.RigidBodyAPI.Apply(sledge.GetPrim()).CreateKinematicEnabledAttr(True)
    place = sledge.AddTranslateOp()
    place.Set((0, 50, 0), 0)
    place.Set((10, 50, 0), 240)
    controller = playing(stage)
    play_timeline(controller, [frame * FRAME for frame in (*range(1, 61), *range(1, 11))])
    recorded = controller.playback.recorded_run()
    assert recorded.replay.scenario.seconds == pytest.approx(1) and "jumped at 1 s" in recorded.remark


def test_a_record_that_has_lost_its_start_keeps_the_edits_of_then(playing, stage, monkeypatch):
    monkeypatch.setattr(history, "MOST_SECONDS", 0.5)
    controller = playing(stage, 5)
    stage.GetAttributeAtPath(MAX_FORCE).Set(50)
    run(controller, 60)
    replay = controller.playback.recorded_run().replay
    (values,) = replay.scenario.commands.channels.values()
    assert replay.start > 0.2 and values[0] == 50


@pytest.mark.parametrize(
    ("settings", "frames", "expected", "said"),
    [
        ("", 0, ["drive-too-weak"], "in a run of the stage as authored"),
        ('ignore = ["drive-too-weak"]', 90, [], "settings leave out 1 finding"),
        ("", 3, [], "No body was judged"),
        ("budget = 0", 90, ["motion-unexplained"], "No cause was confirmed"),
    ],
)
def test_why_goes_by_the_settings(playing, tmp_path, settings, frames, expected, said):
    (tmp_path / "ovstage-physics.toml").write_text(settings)
    stage = open_stage(shutil.copy(stages.PROJECT / "data/examples/sagging_arm.usda", tmp_path))
    answer = asked(playing(stage, frames))
    assert [finding.id for finding in answer.findings if finding.experiment] == expected
    assert said in " ".join([answer.headline, *answer.notes])

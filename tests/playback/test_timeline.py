"""Animation goes by the host's timeline, whatever the simulation's own clock says."""

import pytest
import stages
from playing import FRAME, assert_shown, settle
from stages import FLOOR, SOLID, placed

pytestmark = pytest.mark.engine

RATE = 24
# The sledge slides at 1 m/s, and its way leads through the ball.
SCENE = f"""{FLOOR}
def Cube "sledge" ({SOLID}) {{
    bool physics:kinematicEnabled = true
    double size = 0.4
    double3 xformOp:translate.timeSamples = {{0: (0, 0, 0.2), {10 * RATE}: (10, 0, 0.2)}}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}}
def Sphere "ball" ({SOLID}) {{ {placed((5, 0, 0.2))} double radius = 0.2
}}
"""


def play(controller, start, frames):
    for frame in range(1, frames + 1):
        controller.frame(FRAME, now := start + frame * FRAME)
        settle(controller, now)
    return now


def x_of(controller, path):
    return controller.simulation.bodies()[path]["position"][0]


def test_a_late_start_a_loop_and_a_scrub(playing):
    controller = playing(stages.in_memory(SCENE))
    for start in (7, 0, 7):  # Play was pressed during Loading; then two laps
        now = play(controller, start, 30)
        assert x_of(controller, "/sledge") == pytest.approx(now, abs=1e-4)
        assert_shown(controller, now * RATE)
    for transport in (controller.pause, controller.stop):
        transport()
        for now in (2, 9):
            play(controller, now - FRAME, 1)
            assert x_of(controller, "/sledge") == pytest.approx(now, abs=1e-4)
            assert_shown(controller, now * RATE)
    assert not controller.simulation.recent_edits


def test_a_jump_flings_nothing_and_playing_on_pushes(playing):
    controller = playing(stages.in_memory(SCENE))
    play(controller, 0, 5)
    play(controller, 4.58, 1)  # just short of the ball
    assert abs(controller.simulation.arrays().linear_velocities).max() < 1.1
    play(controller, 4.58 + FRAME, 60)
    assert 5.5 < x_of(controller, "/ball") < 6.5

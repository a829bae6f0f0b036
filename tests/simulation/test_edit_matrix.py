"""Each kind of edit, on the real engine."""

from functools import cache

import pytest
import stage_editor
from edit_matrix import CASES
from observations import dearest_route, differences, observe

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.model.edits import Route
from omni.ovstage_physics.plan import planner, routes

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]


def after_a_second(stage):
    with Simulation(stage, "cpu") as simulation:
        simulation.step(60)
        return observe(simulation)


@cache
def control(exhibits):
    return after_a_second(stage_editor.build(*exhibits).stage)


@pytest.mark.parametrize("name", CASES)
def test_an_edit_before_the_first_step_matches_a_fresh_start(simulate, name):
    case = CASES[name]
    editor = stage_editor.build(*case.exhibits)
    simulation = simulate(editor.stage)
    if case.route in (Route.JOINT, Route.ARTICULATION):
        assert simulation.physx  # with it lent out, the engine rebuilds these in place, as it does in flight
    case.edit(editor)
    report = simulation.sync()
    simulation.step(60)
    live = observe(simulation)
    assert differences(live, after_a_second(editor.stage)) == {}
    assert differences(live, control(case.exhibits)) != {}
    assert dearest_route(report) == case.route, str(report)


def edited_in_flight(case):
    editor = stage_editor.build(*case.exhibits)
    with Simulation(editor.stage, "cpu") as simulation:
        simulation.step(12)
        before = observe(simulation)
        case.edit(editor)
        simulation.sync()
        at_once = observe(simulation)
        simulation.step(30)
        return before, at_once, observe(simulation)


@pytest.mark.parametrize("name", CASES)
def test_an_edit_in_flight_moves_nothing_else_and_matches_a_re_attach(monkeypatch, name):
    case = CASES[name]
    before, at_once, later = edited_in_flight(case)
    jumped = [key for key in differences(before, at_once, 1e-4) if key in before and key in at_once and key[0] == "/"]
    assert [path for path in jumped if not (case.moves and path.startswith(case.moves))] == []
    monkeypatch.setattr(planner, "choose", lambda *_: (routes.Action.REATTACH, "it is the judge"))
    assert differences(later, edited_in_flight(case)[2], 0.03) == {}

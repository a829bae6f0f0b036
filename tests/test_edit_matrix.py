"""Each kind of edit, on the real engine."""

from functools import cache

import numpy as np
import pytest
import workshop
from edit_matrix import CASES

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.engine.objects import BODY_KINDS
from omni.ovstage_physics.model.edits import Route
from omni.ovstage_physics.plan import planner, remedies

TOLERANCE = 5e-3


def observe(simulation):
    """Poses, and masses for the edits that motion cannot show."""
    poses = simulation.poses()
    seen = {
        path: np.r_[position, np.outer(q, q).ravel()]
        for path, position, q in zip(poses.paths, poses.positions, poses.orientations, strict=True)
    }
    seen |= {
        f"{path}[{slot}]": position
        for path, each in poses.instancers.items()
        for slot, position in enumerate(each.positions)
    }
    masses = {
        path: mass
        for kind in BODY_KINDS
        for path, mass in simulation._engine._objects.read(kind, ["mass"])["mass"].items()
    }
    return seen | {f"mass of {path}": np.log(mass + 1e-9) for path, mass in masses.items()}


def differences(one, other, tolerance=TOLERANCE):
    gaps = {
        key: float(np.abs(one[key] - other[key]).max()) if key in one and key in other else np.inf
        for key in {*one, *other}
    }
    return {key: round(gap, 4) for key, gap in sorted(gaps.items()) if not gap <= tolerance}


def after_a_second(stage):
    with Simulation(stage, "cpu") as simulation:
        simulation.step(60)
        return observe(simulation)


@cache
def control(exhibits):
    return after_a_second(workshop.build(*exhibits).stage)


def dearest_route(report):
    return max((edit.route for edit in report.edits if edit.took_effect), key=list(Route).index)


@pytest.mark.parametrize("name", CASES)
def test_an_edit_before_the_first_step_matches_a_fresh_start(simulate, name):
    case = CASES[name]
    editor = workshop.build(*case.exhibits)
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
    editor = workshop.build(*case.exhibits)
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
    monkeypatch.setattr(planner, "choose", lambda *_: (remedies.Remedy.REATTACH, "it is the judge"))
    assert differences(later, edited_in_flight(case)[2], 0.03) == {}

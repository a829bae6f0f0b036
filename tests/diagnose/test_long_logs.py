"""A search in an excerpt of a long log, and on spare workers."""

import numpy as np
import pytest
import tasks
import workshop
from faults import serious

from omni.ovstage_physics import check
from omni.ovstage_physics.diagnose.reruns import Reruns
from omni.ovstage_physics.model.changeset import Quantity
from omni.ovstage_physics.model.command_log import Channel, CommandLog
from omni.ovstage_physics.model.control import AxisName, Event, Orders, Push
from omni.ovstage_physics.rollout import spare_runners
from omni.ovstage_physics.rollout.runner import Runner

pytestmark = pytest.mark.engine


@pytest.fixture
def late_fault(tmp_path):
    """A gantry's hoist is too weak for the part that it lifts after 9 s of waiting."""
    motion = tasks.pick_and_place(shop := workshop.Shop())
    shop.set("/gantry/hoist", "drive:linear:physics:maxForce", 33.0)
    late = {column: [keys[0], *((9 + at, value) for at, value in keys[:4])] for column, keys in motion.items()}
    return shop.stage, tasks.write_log(late, tmp_path / "late.csv")


@pytest.fixture
def spans(monkeypatch):
    found, rollout = [], Runner.rollout

    def noting(self, scenario, **options):
        times = (done := rollout(self, scenario, **options)).trace.times
        found.append((round(times[0], 1), round(times[-1], 1)))
        return done

    monkeypatch.setattr(Runner, "rollout", noting)
    return found


def causes(result):
    return [(finding.id, finding.prims, finding.column) for finding in serious(result.findings) if finding.confirmed_by]


def test_a_late_cause_is_sought_from_a_saved_state_and_confirmed_by_one_whole_run(late_fault, spans, monkeypatch):
    stage, log = late_fault
    quick = check(stage, commands=log, device="cpu")
    assert spans.count((0, 11)) == 2 and sum(start > 8 for start, _ in spans) >= 2
    monkeypatch.setattr(Reruns, "excerpt", lambda self: None)
    assert causes(quick) == causes(check(stage, commands=log, device="cpu"))
    assert causes(quick) == [("drive-too-weak", ("/gantry/hoist",), "drive:linear:physics:maxForce")]


def test_a_cure_that_the_whole_run_does_not_bear_out_is_not_confirmed(late_fault, monkeypatch):
    attempt = Reruns.attempt

    def cures_only_excerpts(self, change, suspect):
        outcome = attempt(self, change, suspect)
        return outcome if self.scenario.saved else outcome._replace(has_ended=False, left=1.0)

    monkeypatch.setattr(Reruns, "attempt", cures_only_excerpts)
    result = check(late_fault[0], commands=late_fault[1], device="cpu", budget=900)
    assert not causes(result) and "motion-unexplained" in {finding.id for finding in result.findings}


def test_the_rest_of_a_log_starts_with_the_commands_and_forces_in_force():
    channel, push = (
        Channel(AxisName("/j", "angular"), Quantity.TARGET_POSITION),
        Push("/b", np.ones(3), np.zeros(3), None),
    )
    events = (Event(0.5, Orders(pushes=[push])), Event(2.5, Orders()))
    log = CommandLog(np.arange(4.0), 4.0, {channel: np.array([5, np.nan, np.nan, 7])}, events)
    rest = log.since(Event(1.5, Orders()))
    assert rest.times.tolist() == [0, 0.5, 1.5] and rest.held(channel).tolist() == [5, 5, 7] and rest.seconds == 2.5
    assert [(event.time, len(event.orders.pushes)) for event in rest.events] == [(0, 1), (1, 0)]


@pytest.mark.slow
def test_spare_workers_give_the_same_findings(tmp_path, monkeypatch):
    log = tasks.write_log(tasks.pick_and_place(shop := workshop.Shop()), tmp_path / "log.csv")
    shop.set("/gantry/left_jaw", "drive:linear:physics:maxForce", 2.0)
    monkeypatch.setattr(spare_runners, "_SECONDS_FOR_EACH", 0)
    used, results, read = [], [], Reruns._read
    monkeypatch.setattr(
        Reruns, "_read", lambda self, run, started=None: used.append(started) or read(self, run, started)
    )
    for count in (0, 2):
        monkeypatch.setattr(spare_runners, "spare_count", lambda count=count: count)
        results.append(check(shop.stage, commands=log, device="cpu", isolated=bool(count)))
    assert any(used) and causes(results[0]) and results[0].findings == results[1].findings

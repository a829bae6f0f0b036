"""The same fault, whatever sends the commands."""

import math
from contextlib import closing

import numpy as np
import pytest
import workshop
from fault_kinds import DRIVE
from faults import serious, with_fault
from pxr import Usd
from tasks import RATE, poses, rows_of, write_log
from workshop import Shop

from omni.ovstage_physics import InputError, check
from omni.ovstage_physics.model.scenario import Scenario
from omni.ovstage_physics.rollout.runner import Runner
from omni.ovstage_physics.simulation import history
from omni.ovstage_physics.simulation.pipeline import Pipeline

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]
JOINTS = ["shoulder", "elbow"]
FOUND = [("drive-too-weak", "/arm/shoulder", f"{DRIVE}maxForce")]


def weak_arm(*scale):
    """It starts upright, and cannot hold its forearm level."""
    workshop.arm(shop := Shop(*scale))
    shop.drive("/arm/pan", 3, 0.55, 60)
    shop.drive("/arm/shoulder", 30, 2, 14, target=-85)
    shop.drive("/arm/elbow", 8, 0.3, 30)
    shop.set("/arm/shoulder", "state:angular:physics:position", -85.0, "PhysicsJointStateAPI:angular")
    return shop


def reach(pause):
    upright = math.radians(-85)
    times = [0, 0.3, pause, pause + 1.5, pause + 2.2]
    return poses(times, shoulder=[upright, upright, upright, -0.1, -0.1], elbow=[0, 0.1, 0.1, 0, 0])


def following(motion):
    rows = rows_of(motion)[1]

    def controller(sim):
        arm = sim.articulations(joints=JOINTS)
        return lambda time: arm.set_position_targets(rows[min(round(time * RATE), len(rows) - 1)])

    return controller


def driven(sim, motion):
    control = following(motion)(sim)
    while sim.time < rows_of(motion)[0][-1]:
        control(sim.time)
        sim.step()


def from_a_log(stage, motion, folder, simulate):
    return check(stage, commands=write_log(motion, folder / "log.csv"), device="cpu")


def from_a_trace(stage, motion, folder, simulate):
    tracing = (sim := simulate(stage)).tracing()
    driven(sim, motion)
    return check(stage, commands=tracing.finish(), device="cpu")


def from_a_controller(stage, motion, folder, simulate):
    return check(stage, controller=following(motion), seconds=rows_of(motion)[0][-1], device="cpu")


def from_animation(stage, motion, folder, simulate):
    for time, row in zip(*rows_of(motion), strict=True):
        for name, value in zip(JOINTS, np.degrees(row), strict=True):
            attribute = stage.GetAttributeAtPath(f"/arm/{name}.{DRIVE}targetPosition")
            attribute.Set(value, Usd.TimeCode(time * stage.GetTimeCodesPerSecond()))
    return check(stage, device="cpu")


def from_a_loop(stage, motion, folder, simulate):
    driven(sim := simulate(stage), motion)
    return sim.diagnose()


def from_edits(stage, motion, folder, simulate):
    sim = simulate(stage)
    for time, row in list(zip(*rows_of(motion), strict=True))[::5]:
        sim.step(round((time - sim.time) * 60))
        for name, value in zip(JOINTS, np.degrees(row), strict=True):
            stage.GetAttributeAtPath(f"/arm/{name}.{DRIVE}targetPosition").Set(value)
    return sim.diagnose()


def named(result):
    return [(one.id, one.prim, one.column) for one in serious(result.findings)]


@pytest.mark.parametrize("pause", [0.5, 10.5])
@pytest.mark.parametrize(
    "source", [from_a_log, from_a_trace, from_a_controller, from_animation, from_a_loop, from_edits]
)
def test_each_source_gives_the_same_finding_also_after_a_long_pause(source, pause, tmp_path, simulate):
    result = source(weak_arm().stage, reach(pause), tmp_path, simulate)
    assert named(result) == FOUND
    (finding,) = serious(result.findings)
    assert finding.confirmed_by and finding.time == pytest.approx(pause + 1, abs=0.35)
    assert (result.coverage.watched, result.coverage.of) == (4, 4)


def test_a_log_is_in_si_whatever_the_stages_units(tmp_path):
    assert named(from_a_log(weak_arm(1, 0.01, 0.001).stage, reach(0.5), tmp_path, None)) == FOUND


def test_a_target_that_is_animated_by_one_degree_hides_nothing():
    stage, (joint,) = with_fault("effort_too_low")
    attribute = stage.GetAttributeAtPath(f"{joint}.{DRIVE}targetPosition")
    start = attribute.Get()
    attribute.Set(start, 0)
    attribute.Set(start + 1, 24)
    assert named(check(stage, device="cpu")) == [("drive-too-weak", joint, f"{DRIVE}maxForce")]


@pytest.mark.parametrize("isolated", [False, True])
def test_diagnose_leaves_the_simulation_exactly_as_it_was(isolated, simulate):
    traces = []
    for asks in (False, True):
        driven(sim := simulate(stage := weak_arm().stage, isolated=isolated), reach(0.5))
        layers = [layer.ExportToString() for layer in stage.GetLayerStack()]
        if asks:
            assert named(sim.diagnose()) == FOUND
        assert not sim.sync() and layers == [layer.ExportToString() for layer in stage.GetLayerStack()]
        traces.append(sim.trace(30))
    for name in ("times", "positions", "joint_velocities", "position_targets"):
        assert np.array_equal(*(getattr(trace, name) for trace in traces))


def test_forces_and_writes_of_state_are_replayed(simulate):
    sim = simulate(weak_arm().stage)
    arm = sim.articulations(joints=JOINTS)
    sim.step(60)
    assert named(sim.diagnose()) == []
    arm.set_joint_state([-0.2, 0])
    arm.set_position_targets([-0.2, 0])
    sim.step(90)
    assert named(sim.diagnose()) == FOUND
    sim.reset()
    for _ in range(90):
        sim.apply_force("/arm/fore", (60, 0, 0))
        sim.step()
    (finding,) = serious(sim.diagnose().findings)
    assert finding.prim == "/arm/shoulder" and finding.measured["contact_effort"] > 14


def test_a_record_that_no_longer_reaches_back_says_so_and_still_finds_the_fault(simulate, monkeypatch):
    monkeypatch.setattr(history, "MOST_SECONDS", 6)
    driven(sim := simulate(weak_arm().stage), reach(7.5))
    result = sim.diagnose()
    found = {finding.id: finding for finding in serious(result.findings)}
    assert found.keys() == {"drive-too-weak", "diagnosis-cut-short"}
    assert found["drive-too-weak"].time == pytest.approx(8.5, abs=0.35)
    assert "no longer reaches back" in str(result.coverage)


def test_there_is_nothing_to_diagnose_before_the_first_step(simulate):
    with pytest.raises(InputError, match="No step has been taken"):
        simulate(weak_arm().stage).diagnose()


def test_gains_that_a_controller_sets_are_blamed_there_and_not_written_to_the_stage():
    def controller(sim):
        sim.articulations(joints=["shoulder"]).set_gains(max_effort=14)
        return following(reach(0.5))(sim)

    (shop := weak_arm()).set("/arm/shoulder", f"{DRIVE}maxForce", 90.0)
    (finding,) = serious(check(shop.stage, controller=controller, seconds=2.7, device="cpu").findings)
    assert (finding.id, finding.file, finding.proposal) == ("drive-too-weak", __file__, ())
    assert finding.confirmed_by and "as the commands set it" in finding.message


@pytest.mark.parametrize(
    ("controller", "said"),
    [
        (lambda sim: None, "must return a function"),
        (lambda sim: lambda time: 1 / (time < 0.1), r"failed at 0\.1 s.*test_sources\.py, line \d+: ZeroDivisionError"),
        (lambda sim: lambda time: sim.step(), "cannot step"),
        (lambda sim: lambda time: sim.reset(), "cannot reset"),
        (lambda sim: lambda time: sim.close(), "cannot close"),
    ],
)
def test_a_controller_that_fails_is_an_error_with_its_line(controller, said):
    with pytest.raises(InputError, match=said):
        check(weak_arm().stage, controller=controller, seconds=1, device="cpu")


def test_what_a_controller_writes_to_the_stage_stays_out_of_the_users_layers():
    def controller(sim):
        attribute = sim.stage.GetAttributeAtPath(f"/arm/shoulder.{DRIVE}targetPosition")
        return lambda time: attribute.Set(min(-85 + 50 * time, -5))

    stage = weak_arm().stage
    before = stage.GetRootLayer().ExportToString()
    assert named(check(stage, controller=controller, seconds=2.5, device="cpu")) == FOUND
    assert stage.GetRootLayer().ExportToString() == before and stage.GetSessionLayer().empty


def test_a_rollout_takes_no_step_after_the_one_that_blows_up():
    """PhysX can crash in those, and a frame has many."""
    workshop.arm(shop := Shop())
    shop.set("/scene", "physxScene:timeStepsPerSecond", 1000, "PhysxSceneAPI")
    for name, value in (("damping", 1e9), ("targetVelocity", 1e30), ("maxForce", math.inf)):
        shop.set("/arm/elbow", f"{DRIVE}{name}", value)
    with closing(Pipeline.load(shop.stage, "cpu", "resolved", False)) as pipeline:
        backend, is_finite = pipeline.engine.backend, []
        step = backend.physx.step_sync
        backend.physx.step_sync = lambda dt: (step(dt), is_finite.append(not backend.bindings.has_blown_up()))
        trace = Runner(pipeline).rollout(Scenario()).trace
    assert is_finite.count(False) == 1 and len(is_finite) < 16 and not np.isfinite(trace.positions[-1]).all()

"""The effort budget, against the real engine."""

import math

import numpy as np
import pytest
import workshop
from fault_kinds import AXIS, AXIS_API, DRIVE
from tasks import poses, write_log
from workshop import WHEELS, Shop

from omni.ovstage_physics.analysis.budget import Term, budget_of
from omni.ovstage_physics.diagnose.delivery import scenario_of
from omni.ovstage_physics.rollout.logs import opened
from omni.ovstage_physics.rollout.runner import Runner
from omni.ovstage_physics.simulation.pipeline import Pipeline

pytestmark = pytest.mark.engine


def arm(shop):
    workshop.arm(shop)
    return poses([0, 1.5, 3], pan=[0, 1.5, -0.5], shoulder=[0, -1.0, 0.2], elbow=[0, 1.6, -1])


def arm_with_a_reversed_joint_and_an_armature(shop):
    motion = arm(shop)
    shop.set("/arm/elbow", "physics:body0", ["/arm/fore"])
    shop.set("/arm/elbow", "physics:body1", ["/arm/upper"])
    shop.stage.GetAttributeAtPath("/arm/elbow.physics:localPos1").Set(shop.get("/arm/elbow", "physics:localPos0"))
    shop.set("/arm/elbow", "physics:localPos0", (0.0, 0.0, 0.0))
    shop.set("/arm/shoulder", f"{AXIS}armature", 0.5 * shop.length**2, AXIS_API)
    return motion


def quadruped(shop):
    workshop.walker(shop)
    bends = {f"{leg}_hip": [0, math.copysign(0.3, y), 0] for leg, (_, y) in WHEELS.items()}
    return poses([0, 1, 2], **bends, **{name.replace("hip", "knee"): [0, -one[1], 0] for name, one in bends.items()})


@pytest.mark.parametrize("meters", [1, 0.01])
@pytest.mark.parametrize("task", [arm, arm_with_a_reversed_joint_and_an_armature, quadruped])
def test_it_closes_within_five_percent(task, meters, tmp_path):
    log = write_log(task(shop := Shop(1, meters)), tmp_path / "log.csv")
    pipeline = Pipeline.load(shop.stage, "cpu", "resolved", False, contacts=True)
    (run,) = Runner(pipeline).rollout(scenario_of(opened(log), pipeline)[0], interval=None).runs()
    pipeline.close()
    for signals in run.axes(run.model.mechanisms[0]):
        terms = budget_of(run, signals).terms
        largest = np.abs([terms[term] for term in (Term.ACTUATOR, Term.GRAVITY, Term.INERTIA, Term.CONTACT)]).max(0)
        assert np.percentile(np.abs(terms[Term.UNEXPLAINED]), 95) < 0.05 * np.percentile(largest, 95)


@pytest.mark.parametrize(("has_drive", "expected"), [(True, 5), (False, 40)])
def test_the_effort_limit_also_cuts_an_effort_that_is_sent(has_drive, expected, simulate):
    workshop.arm(shop := Shop())
    shop.drive("/arm/pan", 0, 0, 5.0)
    if not has_drive:
        shop.stage.GetPrimAtPath("/arm/pan").RemoveAppliedSchema("PhysicsDriveAPI:angular")
    (sim := simulate(shop.stage, contacts=True)).step(60)
    sim.articulations(joints=["pan"]).set_efforts(40)
    sim.inspect("/arm/pan")
    sim.step(6)
    budget = sim.inspect("/arm/pan").to_dict()["state"]["effort_budget"]
    assert (budget["actuator"], budget["unexplained"]) == pytest.approx((expected, 0), abs=0.1 * expected)


@pytest.mark.parametrize(
    ("column", "value", "api", "term"),
    [
        ("physics:upperLimit", 10.0, None, "limit"),
        (f"{AXIS}maxJointVelocity", 3.0, AXIS_API, "speed_cap"),
        (f"{AXIS}viscousFrictionCoefficient", 2.0, AXIS_API, "friction"),
    ],
)
def test_inspect_says_what_holds_a_joint(column, value, api, term, simulate):
    workshop.arm(shop := Shop())
    shop.set("/arm/pan", column, value, api)
    shop.set("/arm/pan", f"{DRIVE}maxForce", 20.0)
    (sim := simulate(shop.stage, contacts=True)).step(90)
    sim.inspect("/arm/pan")
    sim.step(6)
    budget = sim.inspect("/arm/pan").to_dict()["state"]["effort_budget"]
    assert budget == pytest.approx(dict.fromkeys(budget, 0) | {"actuator": 20, term: -20}, abs=1)

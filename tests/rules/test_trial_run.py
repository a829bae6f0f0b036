"""What goes wrong in a run: each rule with its fault, and without."""

import pytest
from faults import ELBOW, checked, edited
from rule_cases import Fault, InUsd, Judged
from stage_editor import BODY, COLLIDER, MASS

from omni.ovstage_physics import Simulation

pytestmark = pytest.mark.engine


def bullet(e):
    e.remove("/floor")
    e.add("/floor", "Cube", COLLIDER, size=1, scale=(40, 40, 0.01), at=(0, 0, -0.005))
    e.add("/it", "Sphere", BODY, COLLIDER, radius=0.01, at=(0, 9, 2.4), velocity=(0, 0, -60))


def rocket(e):
    e.add("/it", "Sphere", BODY, COLLIDER, MASS, radius=0.1, mass=1, at=(0, 9, 1))
    e.add("/rail", "PhysicsPrismaticJoint", "PhysicsDriveAPI:linear", body1="/it", localPos0=(0, 9, 1))
    e.set("/rail", slide__damping=1e4, slide__targetVelocity=5000)


def overdriven(target_velocity):
    return edited(lambda e: e.set(ELBOW, drive__damping=1e9, drive__targetVelocity=target_velocity))


def after_steps(target_velocity):
    with Simulation(overdriven(target_velocity), "cpu") as simulation:
        simulation.step(6)
        return simulation.findings()


CASES = [
    Judged("trial-nan", lambda speed: checked(overdriven(speed), 40), faulty=1e30, healthy=0),
    Judged("pose-nan", after_steps, faulty=1e30, healthy=1),
    InUsd(
        "trial-explosion",
        faulty=[Fault("/it", rocket)],
        healthy={"a fast throw": lambda e: e.set("/box", velocity=(0, 0, 300))},
        steps=40,
    ),
    InUsd(
        "trial-fell-through",
        faulty=[Fault("/it", bullet), Fault("/box", lambda e: e.set("/box", collisionEnabled=False))],
        healthy={
            "a filtered fall": lambda e: e.set("/box", "PhysicsFilteredPairsAPI", filteredPairs="/floor"),
            "a fall past the edge": lambda e: (e.remove("/floor"), e.add("/floor", "Cube", COLLIDER, at=(0, 3, -1))),
        },
        steps=40,
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

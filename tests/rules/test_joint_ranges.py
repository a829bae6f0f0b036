"""Where joints start and are told to go: each rule with its fault, and without."""

import numpy as np
import pytest
from faults import ELBOW, SHOULDER, edited, hinge, mimic
from rule_cases import Fault, InUsd, Judged, Tried

from omni.ovstage_physics import check

pytestmark = pytest.mark.engine


def at_state(e, degrees):
    e.set(ELBOW, "PhysicsJointStateAPI:angular", state__angular__physics__position=degrees)


def bent(e):
    e.set("/arm/fore", at=(1, 0, -1), turn=(0, 90, 0))


def knee(e):
    e.set(ELBOW, lowerLimit=40, upperLimit=120, drive__stiffness=0)


def far_target(e):
    e.set(SHOULDER, drive__targetPosition=-140, drive__stiffness=1e3, drive__damping=10)


def spun(e, stiffness=0):
    e.set(SHOULDER, drive__stiffness=1e4)
    e.set(ELBOW, axis="X", drive__stiffness=stiffness, drive__damping=10, drive__targetVelocity=300)


def capped(e, cap):
    spun(e)
    e.set(ELBOW, "PhysxJointAxisAPI:angular", physxJointAxis__angular__maxJointVelocity=cap)


def coupled(e, gearing):
    e.set(SHOULDER, lowerLimit=-80, upperLimit=0, drive__stiffness=1e3, drive__damping=10)
    e.set(ELBOW, lowerLimit=-80, upperLimit=0, drive__stiffness=0)
    mimic(e)
    e.set(ELBOW, physxMimicJoint__rotY__gearing=gearing)


def findings_with(values):
    return check(edited(lambda e: e.set(ELBOW, **values)), 0, device="cpu").findings


LIMITS = {"lowerLimit": -80, "upperLimit": 80}
CASES = [
    Judged(
        "joint-moves-by-itself",
        findings_with,
        faulty=LIMITS | {"drive__stiffness": 0, "drive__damping": 1, "drive__targetVelocity": 20},
        healthy={"drive__stiffness": 0, "drive__damping": 1, "drive__targetVelocity": 20},
    ),
    Judged("free-hinge-held", findings_with, faulty={}, healthy=LIMITS),
    Tried("wheel-has-limits", ["axles_with_limits"], is_confirmed=False),
    InUsd(
        "joint-pose-without-state",
        faulty=[Fault(ELBOW, bent)],
        healthy={
            "a pose with its state": lambda e: (bent(e), at_state(e, 90)),
            "a state alone": lambda e: at_state(e, 20),
        },
    ),
    InUsd(
        "joint-starts-outside-limits",
        faulty=[Fault(ELBOW, knee), Fault("/hinge", lambda e: hinge(e, axis="Z", lowerLimit=-90, upperLimit=-30))],
        healthy={
            "a state within them": lambda e: (knee(e), at_state(e, 60)),
            "a plain joint posed within them": lambda e: (
                hinge(e, axis="Z", lowerLimit=120, upperLimit=170),
                e.set("/box", turn=(0, 0, 150)),
            ),
        },
    ),
    InUsd(
        "drive-target-beyond-limit",
        faulty=[Fault(SHOULDER, far_target)],
        healthy={"a clamp": lambda e: e.set(SHOULDER, drive__targetPosition=-85)},
    ),
    InUsd("drive-speed-held-by-stiffness", faulty=[Fault(ELBOW, lambda e: spun(e, 100))], healthy={"a wheel": spun}),
    InUsd(
        "speed-cap-below-target",
        faulty=[
            Fault(ELBOW, lambda e: capped(e, 30)),
            Fault(
                ELBOW,
                lambda e: (spun(e), e.set("/arm/fore", "PhysxRigidBodyAPI", physxRigidBody__maxAngularVelocity=30)),
            ),
        ],
        healthy={"a cap above it": lambda e: capped(e, 400)},
    ),
    InUsd(
        "mimic-against-limits",
        faulty=[Fault(ELBOW, lambda e: coupled(e, 1))],
        healthy={"two that turn the same way": lambda e: coupled(e, -1)},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


@pytest.mark.parametrize(
    ("edit", "steps", "joint", "degrees"),
    [
        (bent, 0, "elbow", 0),
        (knee, 2, "elbow", 40),
        (far_target, 60, "shoulder", -80),
        (lambda e: spun(e, 100), 120, "elbow", 30),
        (lambda e: capped(e, 30), 60, "elbow", 30),
        (lambda e: coupled(e, 1), 60, "elbow", 0),
        (lambda e: coupled(e, -1), 60, "elbow", -30),
    ],
)
def test_the_engine_does_what_the_findings_say(simulate, edit, steps, joint, degrees):
    simulation = simulate(edited(edit))
    arm = simulation.articulations()
    for _ in range(steps):
        simulation.step()
    assert np.degrees(arm.joint_positions()[0, arm.joint_names.index(joint)]) == pytest.approx(degrees, abs=5)

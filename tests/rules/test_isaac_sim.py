"""Settings for Isaac Sim's own engines: each rule with its fault, and without."""

import pytest
from faults import ELBOW
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine

CASES = [
    InUsd(
        "isaac-only-setting",
        faulty=[
            Fault(ELBOW, lambda e: e.set(ELBOW, "PhysxJointAPI", physxJoint__armature=0.5), has_repair=True),
            Fault(ELBOW, lambda e: e.set(ELBOW, "PhysxJointAPI", physxJoint__jointFriction=0.1)),
        ],
        healthy={"a zero armature": lambda e: e.set(ELBOW, "PhysxJointAPI", physxJoint__armature=0)},
    ),
    InUsd(
        "actuator-not-simulated",
        faulty=[Fault("/motor", lambda e: e.add("/motor", "NewtonActuator", newton__targets=ELBOW))],
        healthy={},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

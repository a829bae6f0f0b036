"""Settings for other simulators: each rule with its fault, and without."""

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
        "other-engine-setting",
        faulty=[
            Fault(ELBOW, lambda e: e.set(ELBOW, mjc__armature=0.1)),
            Fault("/it", lambda e: e.add("/it", "MjcTendon")),
        ],
        healthy={"MuJoCo's spring beside a drive": lambda e: e.set(ELBOW, "MjcJointAPI", mjc__stiffness=100)},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

"""The engine's log: each rule with its fault, and without."""

import pytest
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "engine-log",
        faulty=[Fault("/it", lambda e: e.add("/it", "PhysicsJoint", body1="/box"))],
        healthy={
            "frames that meet": lambda e: e.add("/it", "PhysicsJoint", body1="/box", localPos0=(0, 3, 0.2)),
            "a joint that is off": lambda e: e.add("/it", "PhysicsFixedJoint", body1="/box", jointEnabled=False),
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

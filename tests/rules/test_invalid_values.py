"""Invalid values: each rule with its fault, and without."""

import math

import pytest
from faults import BRICK, ELBOW, SHOULDER
from rule_cases import Fault, InUsd
from stage_editor import COLLIDER, CORNERS

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "value-invalid",
        faulty=[
            Fault("/box", lambda e: e.set("/box", mass=-2)),
            Fault(SHOULDER, lambda e: e.set(SHOULDER, lowerLimit=90)),
        ],
        healthy={"no limit": lambda e: e.set(ELBOW, lowerLimit=-math.inf, upperLimit=math.inf)},
    ),
    InUsd(
        "held-back",
        faulty=[Fault("/it", lambda e: e.add("/it", "Mesh", COLLIDER, **BRICK | {"points": CORNERS[:3]}))],
        healthy={"a whole mesh": lambda e: e.add("/it", "Mesh", COLLIDER, at=(9, 0, 0), **BRICK)},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

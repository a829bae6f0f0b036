"""Joint limits: each rule with its fault, and without."""

import math

import pytest
from faults import ELBOW, SHOULDER
from hand_written import hinged, prim, real
from rule_cases import ByHand, Fault, InUsd

pytestmark = pytest.mark.engine


CASES = [
    ByHand(
        "joint-limit-absent",
        lambda v: {"/it": prim("PhysicsRevoluteJoint", "", v)},
        faulty={},
        healthy={"physics:lowerLimit": -9, "physics:upperLimit": 9},
    ),
    ByHand(
        "cone-limit-absent",
        lambda v: {"/it": prim("PhysicsSphericalJoint", "", v)},
        faulty={},
        healthy={"physics:coneAngle0Limit": -1, "physics:coneAngle1Limit": -1},
    ),
    ByHand("joint-limit-one-sided", lambda v: hinged("", {"physics:upperLimit": v}), faulty=math.inf, healthy=9),
    InUsd(
        "limit-in-radians",
        faulty=[Fault(SHOULDER, lambda e: e.set(SHOULDER, lowerLimit=-1.57, upperLimit=1.57))],
        healthy={"a narrow limit": lambda e: e.set(ELBOW, lowerLimit=-5, upperLimit=5)},
    ),
    ByHand(
        "limit-restitution-above-one",
        lambda v: hinged("PhysxLimitAPI:angular", {"physxLimit:angular:restitution": v}),
        faulty=2,
        healthy=1,
    ),
    ByHand(
        "limit-bounce-in-radians",
        lambda v: hinged("PhysxLimitAPI:angular", {"physxLimit:angular:bounceThreshold": v}),
        faulty=2,
        healthy=0,
    ),
    ByHand(
        "limit-contact-distance-ignored",
        lambda v: hinged("PhysxLimitAPI:angular", {f"physxLimit:angular:{v}": real(1)}),
        faulty="contactDistance",
        healthy="damping",
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

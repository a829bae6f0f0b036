"""Relationships: each rule with its fault, and without."""

import pytest
from faults import ELBOW, hinge
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine


def groups(e, last_member):
    for path, member in (("/one", "/other.collection:colliders"), ("/other", last_member)):
        e.add(path, "PhysicsCollisionGroup", collection__colliders__includes=member)


CASES = [
    InUsd(
        "target-missing",
        faulty=[
            Fault(ELBOW, lambda e: e.set(ELBOW, body1="/arm/forearm")),
            Fault("/box", lambda e: e.remove("/rough")),
        ],
        healthy={"a joint to the world": lambda e: hinge(e)},
    ),
    InUsd(
        "target-of-wrong-kind",
        faulty=[Fault("/box", lambda e: (e.add("/paint", "Material"), e.set("/box", material="/paint")))],
        healthy={"a physics material": lambda e: e.set("/arm/fore/shape", material="/rough")},
    ),
    InUsd(
        "relationship-cycle",
        faulty=[Fault("/one", lambda e: groups(e, "/one.collection:colliders"), also=["/other"])],
        healthy={"a collection in another": lambda e: groups(e, "/box")},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

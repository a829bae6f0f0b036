"""Joints and their frames: each rule with its fault, and without."""

import pytest
from faults import ELBOW, SHOULDER, hinge, loop, retype
from pxr import Gf
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine


def beside_a_hinge(e, axis):
    hinge(e, axis="Z")
    e.add("/second", "PhysicsRevoluteJoint", body1="/box", localPos0=(0, 3, 0.2), axis=axis)


CASES = [
    InUsd(
        "joint-not-built",
        faulty=[
            Fault("/it", lambda e: e.add("/it", "PhysicsFixedJoint", body0="/floor")),
            Fault("/arm/mount", lambda e: retype(e, "/arm/mount", "PhysicsRevoluteJoint")),
            Fault(SHOULDER, loop),
        ],
        healthy={
            "a disabled joint": lambda e: hinge(e, jointEnabled=False),
            "a bare joint that fixes a base": lambda e: retype(e, "/arm/mount", "PhysicsJoint"),
            "a loop that an excluded joint closes": lambda e: loop(e, excludeFromArticulation=True),
        },
    ),
    InUsd(
        "joints-stacked",
        faulty=[Fault("/hinge", lambda e: beside_a_hinge(e, "X"), also=["/second"])],
        healthy={"the two hinges of a door": lambda e: beside_a_hinge(e, "Z")},
    ),
    InUsd(
        "joint-snaps",
        faulty=[
            Fault(ELBOW, lambda e: e.set("/arm/fore", at=(2.5, 0, 0))),
            Fault(ELBOW, lambda e: e.set(ELBOW, localRot0=Gf.Quatf(0.6, 0.8, 0, 0))),
        ],
        healthy={"a turned hinge": lambda e: (hinge(e, axis="Z"), e.set("/box", turn=(0, 0, 40)))},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

"""Settings that are spelt right and not read: each rule with its fault, and without."""

import pytest
from faults import ELBOW, TYPES, hinge, limited_mimic, raw
from rule_cases import Fault, InUsd
from stage_editor import MASS

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "attribute-without-api",
        faulty=[
            Fault("/box", lambda e: e.unapply("/box", MASS), has_repair=True),
            Fault(ELBOW, lambda e: e.unapply(ELBOW, "PhysicsDriveAPI:angular"), has_repair=True),
            Fault("/arm", lambda e: e.set("/arm", mass=3)),
        ],
        healthy={
            "a fallback without its API": lambda e: e.set("/box", physxRigidBody__linearDamping=0),
            "a stiffness left on a rotor": lambda e: (
                e.set(ELBOW, axis="X"),
                e.unapply(ELBOW, "PhysicsDriveAPI:angular"),
            ),
        },
    ),
    InUsd(
        "api-misplaced",
        faulty=[
            Fault("/it", lambda e: e.add("/it", "Xform", MASS, mass=3)),
            Fault("/box", lambda e: e.set("/box", "PhysicsDriveAPI:linear", slide__stiffness=5)),
        ],
        healthy={"a mass on a collider": lambda e: e.set("/arm/fore/shape", MASS, mass=3)},
    ),
    InUsd(
        "instance-not-read",
        faulty=[
            Fault(
                "/hinge",
                lambda e: (
                    hinge(e, "PhysicsDriveAPI:rotX") or raw(e, "/hinge", "drive:rotX:physics:damping", TYPES.Float, 3)
                ),
                has_repair=True,
            ),
            Fault(ELBOW, lambda e: limited_mimic(e, "angular"), has_repair=True),
        ],
        healthy={
            "the angular instance": lambda e: hinge(e, "PhysicsDriveAPI:angular", drive__damping=3),
            "a leftover beside it": lambda e: (
                e.set(ELBOW, "PhysicsDriveAPI:X"),
                raw(e, ELBOW, "drive:X:physics:damping", TYPES.Float, 3),
            ),
        },
    ),
    InUsd(
        "setting-overruled",
        faulty=[Fault("/hinge", lambda e: hinge(e, "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=1))],
        healthy={
            "an armature in an articulation": lambda e: e.set(
                ELBOW, "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=1
            )
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

"""Inertia, centres of mass and offsets against size: each rule with its fault, and without."""

import pytest
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine

SOLID_BOX = 2 * 0.4**2 / 6


CASES = [
    InUsd(
        "inertia-impossible",
        faulty=[Fault("/box", lambda e: e.set("/box", diagonalInertia=(0.01, 0.01, 0.5)))],
        healthy={"a thin plate": lambda e: e.set("/box", diagonalInertia=(0.03, 0.03, 0.06))},
    ),
    InUsd(
        "inertia-off-scale",
        faulty=[
            Fault("/box", lambda e: e.set("/box", diagonalInertia=(1e4 * SOLID_BOX,) * 3)),
            Fault("/crate", lambda e: e.set("/crate", diagonalInertia=(1e-6 * SOLID_BOX,) * 3)),
        ],
        healthy={
            "a solid box": lambda e: e.set("/box", diagonalInertia=(SOLID_BOX,) * 3),
            "a scaled box with a stale extent": lambda e: e.set(
                "/box", size=400, scale=(1e-3,) * 3, extent=[(-1, -1, -1), (1, 1, 1)], diagonalInertia=(SOLID_BOX,) * 3
            ),
            "a steadied link": lambda e: e.set("/arm/fore", diagonalInertia=(5, 5, 5)),
        },
    ),
    InUsd(
        "centre-of-mass-outside",
        faulty=[Fault("/crate", lambda e: e.set("/crate", centerOfMass=(0, 0.5, 0)))],
        healthy={
            "a low one": lambda e: e.set("/box", centerOfMass=(0, 0, -0.19)),
            "one that is scaled with its body": lambda e: e.set(
                "/box", size=4, scale=(0.1,) * 3, centerOfMass=(0, 1, 0)
            ),
        },
    ),
    InUsd(
        "rest-offset-off-scale",
        faulty=[
            Fault(
                "/box",
                lambda e: e.set(
                    "/box", "PhysxCollisionAPI", physxCollision__restOffset=0.2, physxCollision__contactOffset=0.3
                ),
            )
        ],
        healthy={
            "a thin skin": lambda e: e.set(
                "/box", "PhysxCollisionAPI", physxCollision__restOffset=0.002, physxCollision__contactOffset=0.02
            )
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

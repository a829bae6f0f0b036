"""Rigid bodies: each rule with its fault, and without."""

import pytest
import stage_editor
from pxr import Gf
from rule_cases import Fault, InUsd
from stage_editor import BODY, COLLIDER

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "body-not-built",
        faulty=[
            Fault(
                "/crate/parts/shape",
                lambda e: (e.set("/Crate/shape", BODY), e.unapply("/crate", BODY), e.clear("/crate", "mass")),
                has_repair=True,
            )
        ],
        healthy={
            "a disabled body": lambda e: e.set("/box", rigidBodyEnabled=False),
            "a point instancer": stage_editor.point_instancer,
        },
    ),
    InUsd(
        "body-default-mass",
        faulty=[Fault("/arm/fore", lambda e: (e.remove("/arm/fore/shape"), e.clear("/arm/fore", "mass")))],
        healthy={"a mass from its collider": lambda e: e.clear("/arm/fore", "mass")},
    ),
    InUsd(
        "body-without-collider",
        faulty=[Fault("/box", lambda e: e.unapply("/box", COLLIDER))],
        healthy={"a link without a collider": lambda e: e.remove("/arm/fore/shape")},
    ),
    InUsd(
        "nested-body-loose",
        faulty=[Fault("/crate/it", lambda e: e.add("/crate/it", "Sphere", BODY, COLLIDER, at=(0, 0, 2)))],
        healthy={
            "a welded body": lambda e: (
                e.add("/crate/it", "Sphere", BODY, COLLIDER, radius=0.1, at=(0, 0, 1)),
                e.add("/weld", "PhysicsFixedJoint", body0="/crate", body1="/crate/it", localPos0=(0, 0, 1)),
            )
        },
    ),
    InUsd(
        "principal-axes-not-unit",
        faulty=[
            Fault(
                "/box",
                lambda e: e.set("/box", diagonalInertia=(1, 2, 2), principalAxes=Gf.Quatf(1, 0, 0, 1)),
                has_repair=True,
            )
        ],
        healthy={
            "unit axes": lambda e: e.set("/box", diagonalInertia=(1, 2, 2), principalAxes=Gf.Quatf(0.6, 0, 0, 0.8))
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

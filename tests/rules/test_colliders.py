"""Colliders: each rule with its fault, and without."""

import pytest
from faults import BRICK, nested_colliders
from hand_written import SOLID, cube, prim
from rule_cases import ByHand, Fault, InUsd
from stage_editor import BODY, COLLIDER

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "collider-without-geometry",
        faulty=[
            Fault("/crate/parts", nested_colliders, has_repair=True),
            Fault("/it", lambda e: e.add("/it", "Scope", COLLIDER)),
        ],
        healthy={
            "a collider above one shape": lambda e: (
                e.add("/it", "Xform", COLLIDER, at=(9, 0, 0)),
                e.add("/it/shape", "Cube"),
            )
        },
    ),
    InUsd(
        "shape-not-built",
        faulty=[
            Fault("/it", lambda e: e.add("/it", "Mesh", COLLIDER)),
            Fault("/it", lambda e: e.add("/it", "Points", COLLIDER)),
            Fault("/it", lambda e: e.add("/it", "Plane", BODY, COLLIDER, at=(0, 0, -9))),
        ],
        healthy={"a mesh with points": lambda e: e.add("/it", "Mesh", COLLIDER, at=(9, 0, 0), **BRICK)},
    ),
    ByHand("cube-size-absent", lambda v: {"/it": prim("Cube", SOLID, v)}, faulty={}, healthy={"size": 2}),
    ByHand(
        "character-not-capsule",
        lambda v: {"/it": prim(v, "PhysxCharacterControllerAPI")},
        faulty="Sphere",
        healthy="Capsule",
    ),
    ByHand(
        "contact-threshold-one",
        lambda v: {"/it": cube(apis="PhysxContactReportAPI", columns={"physxContactReport:threshold": v})},
        faulty=1,
        healthy=2,
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

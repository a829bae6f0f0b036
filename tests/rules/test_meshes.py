"""Mesh colliders: each rule with its fault, and without."""

import pytest
from faults import BRICK
from hand_written import SOLID, prim
from rule_cases import ByHand, Fault, InUsd
from stage_editor import COLLIDER, FACES

pytestmark = pytest.mark.engine
TRAY = {**BRICK, "faceVertexCounts": [4] * 5, "faceVertexIndices": FACES[:20]}


def mesh(approximation, apis="", columns=None):
    columns = {"physics:approximation": approximation, **(columns or {})}
    return {"/it": prim("Mesh", f"{SOLID} PhysicsMeshCollisionAPI {apis}", columns)}


CASES = [
    InUsd(
        "concave-mesh-as-hull",
        faulty=[
            Fault("/crate/it", lambda e: e.add("/crate/it", "Mesh", COLLIDER, **TRAY)),
            Fault(
                "/crate/it/mesh",
                lambda e: (e.add("/crate/it", "Xform", COLLIDER), e.add("/crate/it/mesh", "Mesh", **TRAY)),
            ),
        ],
        healthy={
            "a convex mesh": lambda e: e.add("/crate/it", "Mesh", COLLIDER, **BRICK),
            "a hull on purpose": lambda e: e.add(
                "/crate/it", "Mesh", COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull", **TRAY
            ),
            "a static concave mesh": lambda e: e.add("/it", "Mesh", COLLIDER, at=(9, 0, 0), **TRAY),
        },
    ),
    ByHand("cooking-default-differs", mesh, faulty="sphereFill", healthy="convexHull"),
    ByHand(
        "sdf-resolution-absent",
        lambda v: mesh("sdf", "PhysxSDFMeshCollisionAPI", v),
        faulty={},
        healthy={"physxSDFMeshCollision:sdfResolution": 64},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

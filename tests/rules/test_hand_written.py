"""Rows written by hand: each rule with its fault, and without."""

import pytest
from hand_written import SOLID, cell, cube, hinged, prim
from rule_cases import ByHand

from omni.ovstage_physics.model.cells import FLOAT, ColumnType

pytestmark = pytest.mark.engine
TOKENS_AS_PATHS = ColumnType("uint64", is_array=True, semantic="RELATIONSHIP_PATH_ID", ids="token")


BARE_PATHS = ColumnType("uint64", is_array=True, ids="path")


CASES = [
    ByHand("ancestor-without-row", lambda v: {v: prim("Xform"), "/up/it": cube()}, faulty="/other", healthy="/up"),
    ByHand("prim-type-absent", lambda v: {"/it": prim(v, SOLID)}, faulty="", healthy="Sphere"),
    ByHand(
        "id-of-wrong-kind",
        lambda v: hinged("", {"physics:body1": cell(v, ["/b"])}),
        faulty=TOKENS_AS_PATHS,
        healthy=BARE_PATHS,
    ),
    ByHand(
        "column-type-wrong",
        lambda v: {"/it": cube(columns={"size": cell(v, 3)})},
        faulty=ColumnType("int32"),
        healthy=FLOAT,
    ),
    ByHand(
        "quaternion-order", lambda v: hinged("", {"physics:localRot1": v}), faulty=(1, 0, 0, 0), healthy=(0, 0, 0, 1)
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

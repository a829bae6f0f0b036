"""The stage as a whole: each rule with its fault, and without."""

import pytest
from hand_written import cube
from pxr import UsdGeom
from rule_cases import ByHand, Fault, InUsd, Judged, judged_as

pytestmark = pytest.mark.engine


CASES = [
    ByHand("stage-units-absent", lambda v: {"/it": cube(), **v}, faulty={"/": None}, healthy={}),
    InUsd(
        "stage-units-unauthored",
        faulty=[Fault("/", lambda e: e.stage.ClearMetadata("metersPerUnit"))],
        healthy={"authored metres": lambda e: UsdGeom.SetStageMetersPerUnit(e.stage, 1)},
    ),
    Judged(
        "ovphysx-version-unknown",
        lambda version: judged_as(version, {"/it": cube()}),
        faulty="0.8.0",
        healthy="0.7.2",
        situation="ovphysx 0.8.0 is installed.",
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

"""Settings that an experiment finds at fault, and searches that find nothing."""

import pytest
from faults import with_fault
from rule_cases import AtWork, Judged, Tried
from tasks import pick_and_place

from omni.ovstage_physics import check

pytestmark = pytest.mark.engine


def with_budget(steps):
    return check(with_fault("effort_too_low")[0], budget=steps, device="cpu").findings


def heavy(shop, motion):
    shop.scale("/block", "physics:mass", 25)


NO_BUDGET = "An arm sags, and no experiment may run:\novstage-physics check arm.usda --budget 0"
CASES = [
    AtWork("mass-too-high", pick_and_place, heavy, "/block", "physics:mass"),
    Tried("setting-at-fault", ["joint_friction", "sleeps_in_mid_swing"]),
    Tried("solver-too-coarse", ["whipped_chain"]),
    Judged("motion-unexplained", with_budget, faulty=0, healthy=1000, situation=NO_BUDGET),
    Judged("diagnosis-cut-short", with_budget, faulty=0, healthy=1000, situation=NO_BUDGET),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

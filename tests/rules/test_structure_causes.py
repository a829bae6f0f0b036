"""Mounts, loops and masses that an experiment finds at fault."""

import pytest
from rule_cases import Tried

pytestmark = pytest.mark.engine

CASES = [
    Tried("base-not-fixed", ["base_left_loose"]),
    Tried("base-fixed", ["chassis_fixed"]),
    Tried("joints-fight", ["forgotten_weld"]),
    Tried("mass-ratio-too-high", ["featherweight_links"]),
    Tried("articulation-missing", ["no_articulation"]),
    Tried("velocity-left-over", ["saved_in_mid_run"]),
    Tried("gravity-misses-floor", ["wrong_up_axis"]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

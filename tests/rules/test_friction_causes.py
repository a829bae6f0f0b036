"""Friction that an experiment finds at fault."""

import pytest
from rule_cases import Tried

pytestmark = pytest.mark.engine

CASES = [
    Tried("friction-too-low", ["slick_pads"]),
    Tried("friction-too-high", ["sticky_skid"]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

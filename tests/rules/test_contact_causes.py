"""Contacts that an experiment finds at fault."""

import pytest
from rule_cases import Tried

pytestmark = pytest.mark.engine

CASES = [
    Tried("shapes-overlap", ["links_overlap", "starts_in_the_floor"]),
    Tried("contact-in-the-way", ["hidden_obstacle"]),
    Tried("ground-without-collider", ["floor_only_drawn"]),
    Tried("contact-filtered", ["groups_leave_out_the_floor", "part_filtered_from_the_jaws"]),
    Tried("too-fast-for-its-size", ["small_part_and_thin_shelf"]),
    Tried("collider-unseen", ["hidden_ground_plane"]),
    Tried("wheel-not-round", ["faceted_wheels"]),
    Tried("ground-loses-contact", ["vast_thin_floor"]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)

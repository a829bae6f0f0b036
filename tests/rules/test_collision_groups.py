"""Collision groups: each rule with its fault, and without."""

import pytest
from faults import edited
from hand_written import cell, prim
from rule_cases import ByHand, Fault, InUsd

from omni.ovstage_physics.model.cells import BOOL

pytestmark = pytest.mark.engine


def group(e, path, member, **values):
    e.add(path, "PhysicsCollisionGroup", collection__colliders__includes=member, **values)


def merged(e, **of_second):
    group(e, "/ground", "/floor")
    group(e, "/first", "/crate", mergeGroup="ghosts", filteredGroups="/ground")
    group(e, "/second", "/box", mergeGroup="ghosts", **of_second)


def in_two(e, **of_second):
    group(e, "/ground", "/floor")
    group(e, "/first", "/arm/fore", filteredGroups="/ground")
    group(e, "/second", "/arm", **of_second)


CASES = [
    ByHand(
        "group-inversion-ignored",
        lambda v: {"/it": prim("PhysicsCollisionGroup", "", {"physics:invertFilteredGroups": cell(BOOL, v)})},
        faulty=True,
        healthy=False,
    ),
    InUsd(
        "group-merge-ignored",
        faulty=[Fault("/second", merged)],
        healthy={"filters that are spelled out": lambda e: merged(e, filteredGroups="/ground")},
    ),
    InUsd(
        "collider-in-two-groups",
        faulty=[Fault("/arm/fore/shape", in_two)],
        healthy={
            "the same filters": lambda e: in_two(e, filteredGroups="/ground"),
            "left out of one": lambda e: in_two(e, collection__colliders__excludes="/arm/fore"),
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


@pytest.mark.parametrize(("filters", "is_on_the_floor"), [({}, True), ({"filteredGroups": "/ground"}, False)])
def test_a_merged_group_has_only_its_own_filters(simulate, filters, is_on_the_floor):
    simulation = simulate(edited(lambda e: merged(e, **filters)))
    simulation.step(30)
    assert (simulation.inspect("/box").engine["position"][2] > 0) == is_on_the_floor

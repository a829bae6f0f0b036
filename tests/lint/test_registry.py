"""The one mechanism of rules: registering, matching, selecting, and what every rule must have."""

import re
from dataclasses import replace
from graphlib import TopologicalSorter

import pytest
import stages
from hand_written import cube, prim, rows_of
from rule_cases import all_cases, judged_as

from omni.ovstage_physics import InputError, Severity
from omni.ovstage_physics.contract.view import StageView
from omni.ovstage_physics.lint.registry import Registry
from omni.ovstage_physics.lint.rule import Reads, rule
from omni.ovstage_physics.model.release import RECORDED_RELEASES, RELEASE
from omni.ovstage_physics.report.rule_docs import as_dict
from omni.ovstage_physics.rules import RULES
from omni.ovstage_physics.rules.examples import examples


def test_every_rule_that_can_show_has_a_case_and_every_snapshot_a_rule():
    shown = {id for id, each in RULES.items() if each.reads is not Reads.NOTHING}
    assert {case.id for case in all_cases()} == shown
    snapshots = (stages.PROJECT / "tests/rules/snapshots").iterdir()
    assert {re.sub(r"(?<=[a-z])\d$|_\d$", "", file.stem) for file in snapshots} == shown


def test_every_rule_that_can_show_has_an_example():
    assert set(examples()) == {id for id, each in RULES.items() if as_dict(each)["can_affect_a_stage"]}


def test_no_two_rules_explain_each_other_away():
    order = TopologicalSorter({id: each.explained_by for id, each in RULES.items()}).static_order()
    assert set(order) == set(RULES)


def test_a_repeated_id_is_refused():
    earlier = RULES["cube-size-absent"]
    with pytest.raises(ValueError, match="taken by cube_size_absent"):
        rule("cube-size-absent", Severity.INFO, reads=Reads.ROWS, fix="None.")(lambda prim: ())
    assert RULES["cube-size-absent"] is earlier


@pytest.mark.parametrize("reads", [Reads.ROWS, Reads.USD, Reads.STAGE, Reads.RUN, Reads.LOG])
def test_a_rule_of_any_kind_holds_only_for_its_releases_and_may_come_late(reads):
    rules, model = {}, replace(RULES["engine-log"], reads=reads)
    registry, stage = Registry(rules), StageView(rows_of({}), f"{RELEASE}.1")
    assert registry.matching(reads, stage) == ()
    rules |= {"old": replace(model, versions=("0.6",)), "new": model}
    assert registry.matching(reads, stage) == (model,)


def test_no_rule_claims_a_release_that_is_not_recorded():
    assert {version for each in RULES.values() for version in each.versions} == set(RECORDED_RELEASES)
    assert RULES["isaac-only-setting"].versions == (RELEASE,)


def test_an_unknown_release_is_judged_as_the_supported_one_and_says_so():
    prims = {"/it": prim("PhysicsRevoluteJoint"), "/box": cube()}
    assert {finding.id for finding in judged_as("1.4", prims)} == {"ovphysx-version-unknown", "joint-limit-absent"}


@pytest.mark.parametrize(
    ("select", "ignore", "expected"),
    [
        ("trial-*", "trial-nan", {"trial-explosion", "trial-fell-through"}),
        (["rb.col"], ["RB.COL.001, RB.COL.002"], {"RB.COL.003", "RB.COL.004"}),
        ("held-back pose-nan", (), {"held-back", "pose-nan"}),
    ],
)
def test_a_selection_takes_ids_prefixes_and_patterns(select, ignore, expected):
    assert RULES.selection(select, ignore) == expected


def test_a_misspelt_id_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean held-back"):
        RULES.selection("held-bak", ())

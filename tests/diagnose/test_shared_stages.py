"""Faults that were rebuilt from public reports, and their fixed twins."""

import json

import pytest
import stages
from faults import serious

from omni.ovstage_physics import check

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def findings_of(file, case):
    log = next((one for one in (file.with_suffix(".csv"), case.with_suffix(".csv")) if one.exists()), None)
    return check(file, commands=log, device="cpu").findings


def names(finding, expected):
    is_the_column = finding.column in expected.get("attributes", [finding.column])
    return finding.id != "motion-unexplained" and is_the_column and set(finding.prims) & set(expected["prims"])


@pytest.mark.parametrize("folder", ["behaviour", "at-rest", "driven"])
def test_each_fault_is_named_at_its_prim_and_column_and_no_twin_is_blamed(folder):
    folder, wrong = stages.shared(folder), []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        findings = findings_of(case := folder / f"{name}.usda", case)
        counted = findings if expected.get("depends_on_intent") else serious(findings)
        strays = [one for one in serious(findings) if not set(one.prims) & set(expected["prims"])]
        if strays or bool(expected["prims"]) != any(names(one, expected) for one in counted):
            wrong.append((name, [(one.id, one.prim, one.column) for one in counted]))
        if expected["prims"] and serious(findings_of(folder / "fixed" / case.name, case)):
            wrong.append((name, "its twin"))
    assert wrong == []

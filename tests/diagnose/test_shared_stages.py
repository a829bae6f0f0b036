"""Faults that were rebuilt from public reports, and their mended twins."""

import json

import pytest
import stages
from faults import checked

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def test_each_fault_is_named_at_its_prim_and_no_twin_is_blamed():
    folder, wrong = stages.shared("behaviour"), []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        found = checked(folder / f"{name}.usda", 60)
        is_right = [
            finding.id != "motion-unexplained" and set(finding.prims) & set(expected["prims"]) for finding in found
        ]
        if not all(is_right) or bool(found) != bool(expected["prims"]):
            wrong.append((name, [(finding.id, finding.prim) for finding in found]))
        if expected["prims"] and checked(folder / "fixed" / f"{name}.usda", 60):
            wrong.append((name, "its twin"))
    assert wrong == []

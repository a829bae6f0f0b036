"""The rules of SARIF 2.1.0 that its schema does not hold."""

from pathlib import Path

import pytest

from omni.ovstage_physics import Finding
from omni.ovstage_physics.model.finding import Severity
from omni.ovstage_physics.report.sarif import sarif

pytestmark = pytest.mark.engine


def run_for(file, message="Bad.", failures=None):
    finding = Finding("limit-in-radians", Severity.WARNING, ("/a",), message, "Mend it.")
    return sarif([(Path(file), finding, None)], failures or {})["runs"][0]


def test_text_is_neither_a_placeholder_nor_a_link():
    run = run_for("a.usda", "/a{0} is [1, 2], see [this](that).", {Path("b.usda"): "{1}\udcff.usda is empty."})
    assert run["results"][0]["message"]["text"] == "/a: /a{{0}} is [1, 2], see [this] (that). Fix: Mend it."
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"] == r"{{1}}\udcff.usda is empty."
    assert run["invocations"][0]["executionSuccessful"] and run["results"][1]["ruleId"] == "check-incomplete"


def test_a_file_uri_has_no_steps_upwards(tmp_path):
    (location,) = run_for(tmp_path / "deep/../é.usda")["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == f"{tmp_path.as_uri()}/%C3%A9.usda"

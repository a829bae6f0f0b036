"""The panel's Why? goes by the settings beside the stage."""

import shutil
import time

import pytest
import stages

from omni.ovstage_physics import Worker, open_stage
from omni.ovstage_physics.ui.question import Question

pytestmark = [pytest.mark.engine, pytest.mark.slow]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("", ["drive-too-weak"]), ('ignore = ["drive-too-weak"]', []), ("budget = 0", ["motion-unexplained"])],
)
def test_why_goes_by_the_settings(tmp_path, settings, expected):
    (tmp_path / "ovstage-physics.toml").write_text(settings)
    stage = open_stage(shutil.copy(stages.PROJECT / "data/examples/sagging_arm.usda", tmp_path))
    question = Question(stage, "/World/arm", "resolved", Worker())
    while question.is_open:
        time.sleep(0.05)
    assert [finding.id for finding in question.findings if finding.experiment] == expected

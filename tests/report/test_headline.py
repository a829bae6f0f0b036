"""A headline is green only where all was judged, and a suggested command is safe to paste."""

import shlex

import pytest

from omni.ovstage_physics.model.check_config import CheckConfig
from omni.ovstage_physics.model.coverage import Coverage, Skipped
from omni.ovstage_physics.model.options import Mode
from omni.ovstage_physics.report.headline import check_headline
from omni.ovstage_physics.report.invocation import Invocation


@pytest.mark.parametrize(
    ("coverage", "tone", "ending"),
    [
        (Coverage(3, 3), "ok", "No errors or warnings"),
        (Coverage(2, 3), "partial", "Not all motion was judged"),
        (Coverage(3, 3, (Skipped(("/a",), "The run ended."),)), "partial", "Not all motion was judged"),
        (Coverage(0, 3), "partial", "Motion was not judged"),
    ],
)
def test_only_a_check_that_judged_everything_is_an_all_clear(coverage, tone, ending):
    headline = check_headline([], coverage)
    assert headline.tone == tone and headline.title.endswith(ending) and headline.scope == str(coverage)


def test_a_command_has_the_options_that_bear_on_the_findings():
    config = CheckConfig(
        steps=0, static=True, mode=Mode.AUTHORED, variant=("/R{hand=$(id)}",), commands=("/logs/a b.csv",)
    )
    invocation = Invocation.of_check("-x; y.usda", config)
    assert shlex.split(invocation.line())[1:] == [
        *("check", "./-x; y.usda", "--commands", "/logs/a b.csv", "--steps", "0", "--static"),
        *("--mode", "authored", "--variant", "/R{hand=$(id)}"),
    ]
    assert "--commands" not in invocation.tuning() and "--variant" in invocation.tuning()
    assert Invocation.of_check("a.usda", CheckConfig(isaaclab="env.yaml")).tuning() == ""

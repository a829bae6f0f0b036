"""The robot tests that the settings require, as findings."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from pxr import Usd

from ..lint.rule import Hit
from ..model.data_sheet import Verdict
from ..model.finding import Finding, Severity
from ..model.options import RobotTest
from ..robot.rig import Loader
from ..robot.survey import robot_sheets
from ..rules import RULES

_RULE = RULES["required-test-fails"]


def required_tests(
    stage: Usd.Stage, load: Loader, tests: Sequence[RobotTest], ids: Container[str]
) -> Iterator[Finding]:
    """`ids` are those that are not ignored. A selection of other findings does not lift a requirement."""
    file = stage.GetRootLayer().realPath or None
    for sheet in robot_sheets(stage, load, tests)[1] if _RULE.id in ids else ():
        for test in dict.fromkeys(tests):
            result = sheet.tests[test]
            if result.verdict is Verdict.FAIL:
                hit = Hit(f"It fails the test {test}. {result.account}", test.value, prims=sheet.paths)
            elif result.verdict is Verdict.SKIPPED:
                message, fix = f"The test {test} does not apply. {result.account}", "Nothing needs to change."
                hit = Hit(message, test.value, severity=Severity.INFO, fix=fix, prims=sheet.paths)
            else:
                continue
            yield replace(_RULE.finding(hit), file=file, measured=result.measured)

"""The plug-in. Loading it loads neither the rules nor the engine."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import usd_validation_nvidia as validation

from ..model.errors import OvstagePhysicsError
from ..workers.interpreter import Worker

if TYPE_CHECKING:
    from pxr import Usd

    from ..model.finding import Finding
    from ..model.repair import Repair

CATEGORY = "OvstagePhysics"


class OvstagePhysicsChecker(validation.BaseRuleChecker):  # type: ignore[misc]
    """Builds the stage in ovphysx and runs it. Reports what the engine loses or ignores, and why a robot misbehaves."""

    worker: ClassVar[Callable[[], Worker]] = Worker  # a host may know a better one

    def CheckStage(self, stage: "Usd.Stage") -> None:  # noqa: N802 (the validator's name)
        from ..checker.check import configured_check
        from ..checker.configs import config_at

        try:
            config = config_at(stage.GetRootLayer().realPath)
            # The validator has SimReady's rules itself.
            findings = configured_check(
                stage, config._replace(ignore=(*config.ignore, "RB")), type(self).worker()
            ).findings
        except OvstagePhysicsError as error:
            self._AddError(message=str(error), at=stage)
            return
        for finding in findings:
            self._report(stage, finding)

    def _report(self, stage: "Usd.Stage", finding: "Finding") -> None:
        from ..report.words import account, printable

        others = f" It is the same at {len(finding.prims) - 1:,} more." if len(finding.prims) > 1 else ""
        message = printable(f"{account(finding.message, finding.confirmed_by)}{others} Fix: {finding.fix}")
        prim = stage.GetPrimAtPath(finding.prim)
        issue: dict[str, Any] = {
            "message": message,
            "code": finding.id,
            "at": prim if prim and finding.prim != "/" else stage,
        }
        if finding.severity == "info":
            self._AddInfo(**issue)
            return
        if finding.repair:  # it may span prims of several layers, so it goes over them all, into the root layer
            root = stage.GetRootLayer()
            issue["at"] = (issue["at"], root)
            issue["suggestion"] = validation.Suggestion(partial(_apply, finding.repair), printable(finding.fix), [root])
        (self._AddFailedCheck if finding.severity == "error" else self._AddWarning)(**issue)


def _apply(repair: "Repair", stage: "Usd.Stage", _at: object) -> None:
    from pxr import Usd

    from ..usd.fixes import apply_repair

    with Usd.EditContext(stage, stage.GetEditTarget().GetLayer()):  # its paths are the stage's, also for a variant
        apply_repair(stage, repair)


class Plugin:
    @staticmethod
    def is_registered() -> bool:
        return bool(validation.CategoryRuleRegistry().get_category(OvstagePhysicsChecker))

    @staticmethod
    def on_startup() -> None:
        if not Plugin.is_registered():
            validation.register_rule(CATEGORY)(OvstagePhysicsChecker)

    @staticmethod
    def on_shutdown() -> None:
        validation.CategoryRuleRegistry().remove(OvstagePhysicsChecker)


plugin = Plugin()

"""Checking several files one after another, each with its configuration and in a worker."""

import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pxr import Usd

from ..api.isaac_lab import Configured
from ..diagnose.illustration import illustrate
from ..diagnose.side_effects import ChangeTrials, without_harmful_repairs
from ..drawing.spotlight import Illustration
from ..files.writer import Destination
from ..model.check_config import CheckConfig
from ..model.check_result import CheckResult
from ..model.errors import EngineError
from ..model.finding import INCOMPLETE, Finding
from ..usd.open_stage import open_stage, usd_diagnostics
from ..usd.source_lines import Place, SourceLines
from .check import configured_check
from .fix import FixOutcome, write_fix_layer


class CheckedFile(NamedTuple):
    file: Path  # the fix layer, where one was written
    config: CheckConfig
    result: CheckResult
    seconds: float
    fix: FixOutcome | None
    illustration: Illustration | None
    places: list[Place | None]  # of each finding, where they were asked for

    @property
    def fails(self) -> bool:
        return any(self.config.fail_on.covers(finding.severity) for finding in self.result.findings)


@dataclass(kw_only=True)
class FileChecks:
    """The extra outputs that one `check` command wants, and the results so far."""

    fix_layer: Destination | None
    with_proposals: bool
    with_pictures: bool
    controlled: dict[str, Any] = field(default_factory=dict)  # the arguments of `check` for a controller
    lines: SourceLines | None
    checked: list[CheckedFile] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)  # of the files that could not be checked

    @property
    def findings_by_file(self) -> list[tuple[Path, list[Finding]]]:
        return [(checked.file, checked.result.findings) for checked in self.checked]

    @property
    def is_incomplete(self) -> bool:
        """Whether a file, or one check of a file, could not be done."""
        return bool(self.errors) or any(
            finding.id == INCOMPLETE for _, found in self.findings_by_file for finding in found
        )

    def check(self, file: Path, config: CheckConfig) -> CheckedFile:
        started, check_stage = time.perf_counter(), partial(self._check_stage, file, config)
        with usd_diagnostics():
            stage = open_stage(file, config.variant)
            fix = write_fix_layer(stage, self.fix_layer, check_stage, self.with_proposals) if self.fix_layer else None
            result = fix.after if fix else check_stage(stage)
            seconds, illustration = round(time.perf_counter() - started, 3), None
            shown = open_stage(self.fix_layer.location) if self.fix_layer else stage
            if self.with_pictures:
                run = Configured.of(shown, config.isaaclab or None).stage
                illustration = illustrate(
                    run, result.findings, config.mode, moves=config.wants_motion, scenario=result.scenario
                )
            places = (
                [self.lines.place_of(shown, finding.prim, finding.column) for finding in result.findings]
                if self.lines
                else []
            )
        self.checked.append(CheckedFile(fix.layer if fix else file, config, result, seconds, fix, illustration, places))
        return self.checked[-1]

    def _check_stage(self, file: Path, config: CheckConfig, stage: Usd.Stage) -> CheckResult:
        try:
            result = configured_check(stage, config, isolated=True, **self.controlled)
            if self.fix_layer and not config.wants_motion and any(finding.repair for finding in result.findings):
                # The experiments would have tried them.
                with closing(ChangeTrials(stage, config.mode, isolated=True)) as trials:
                    return replace(result, findings=without_harmful_repairs(result.findings, trials.harm_of))
        except EngineError as error:
            raise type(error)(f"{file}: {error}") from error
        return result

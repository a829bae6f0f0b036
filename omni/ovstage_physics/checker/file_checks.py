"""Checking several files in the same way, each in a worker, less what a baseline accepts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pxr import Usd

from ..drawing.spotlight import Illustration
from ..experiments.illustration import illustrate
from ..files.writer import Destination
from ..model.check_result import CheckResult
from ..model.errors import EngineError
from ..model.finding import Finding
from ..model.options import Device, Mode
from ..rules import RULES
from ..usd.open_stage import open_stage, usd_diagnostics
from .baseline import Baseline
from .check import check
from .fix import FixOutcome, write_fix_layer


class CheckedFile(NamedTuple):
    file: Path  # the fix layer, where one was written
    result: CheckResult
    seconds: float
    fix: FixOutcome | None
    illustration: Illustration | None


@dataclass(kw_only=True)
class FileChecks:
    """The options of one `check` command, and what has come of each file so far."""

    steps: int
    budget: int
    static: bool
    select: Sequence[str]
    ignore: Sequence[str]
    device: Device
    mode: Mode
    variants: Sequence[str]
    baseline: Baseline | None
    fix_layer: Destination | None
    with_proposals: bool
    with_pictures: bool
    checked: list[CheckedFile] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)  # of the files that could not be checked

    def __post_init__(self) -> None:
        RULES.selection(self.select, self.ignore)  # so that a misspelt id is refused once, before any work

    @property
    def findings_by_file(self) -> list[tuple[Path, list[Finding]]]:
        return [(checked.file, checked.result.findings) for checked in self.checked]

    def check(self, file: Path) -> CheckedFile:
        started, check_stage = time.perf_counter(), partial(self._check_stage, file)
        with usd_diagnostics():
            stage = open_stage(file, self.variants)
            fix = write_fix_layer(stage, self.fix_layer, check_stage, self.with_proposals) if self.fix_layer else None
            result = fix.after if fix else check_stage(stage)
            seconds, illustration = round(time.perf_counter() - started, 3), None
            if self.with_pictures:
                shown, moves = open_stage(self.fix_layer.location) if self.fix_layer else stage, self.steps > 0
                illustration = illustrate(shown, result.findings, self.mode, moves=moves and not self.static)
        self.checked.append(CheckedFile(fix.layer if fix else file, result, seconds, fix, illustration))
        return self.checked[-1]

    def _check_stage(self, file: Path, stage: Usd.Stage) -> CheckResult:
        try:
            result = check(
                stage,
                self.steps,
                self.static,
                self.select,
                self.ignore,
                budget=self.budget,
                device=self.device,
                mode=self.mode,
                isolated=True,
            )
        except EngineError as error:
            raise type(error)(f"{file}: {error}") from error
        return replace(result, findings=self.baseline.new_in(file, result.findings)) if self.baseline else result

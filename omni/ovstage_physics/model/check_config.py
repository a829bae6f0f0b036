"""The configuration for checking one file: what is checked, and what fails it. `check` and `batch` share it."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from .batch_result import Options
from .finding import INCOMPLETE, Finding, Mark
from .options import BUDGET, Device, Edition, FailOn, Mode, RobotTest
from .paths import ROOT, lineage


class CheckConfig(NamedTuple):
    steps: int = 60
    budget: int = BUDGET
    static: bool = False
    device: Device = Device.AUTO
    mode: Mode = Mode.RESOLVED
    simready: Edition = Edition.FIRST
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: FailOn = FailOn.ERROR
    variant: tuple[str, ...] = ()
    require: tuple[RobotTest, ...] = ()
    commands: tuple[str, ...] = ()  # the files of logs
    isaaclab: str = ""  # the file of a configuration
    reference: str = ""  # with which a batch also compares
    prim_ignores: tuple[tuple[str, frozenset[str]], ...] = ()  # a pattern of paths, and the ids that are ignored there
    accepted: frozenset[Mark] = frozenset()  # by a baseline

    @property
    def wants_motion(self) -> bool:
        return self.steps > 0 and not self.static

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that it reads besides the asset."""
        return (*self.commands, *filter(None, [self.isaaclab]))

    def standing(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings, without the prims at which they are ignored or in the baseline."""
        new = filter(None, (finding.without(self.accepted) for finding in findings))
        kept = (
            (finding, tuple(prim for prim in finding.prims if not self._is_ignored(finding.id, prim)))
            for finding in new
        )
        return [replace(finding, prims=prims) for finding, prims in kept if prims]

    def options(self) -> Options:
        """As a batch stores it. What is at its default is left out, so that older results still match."""
        usual = CheckConfig()
        options: Options = {
            "steps": self.steps,
            "device": self.device.value,
            "mode": self.mode.value,
            "static": self.static,
        }
        if self.variant:
            options["variants"] = list(self.variant)
        if self.fail_on is not usual.fail_on:
            options["fail_on"] = self.fail_on.value
        if self.require:
            options["require"] = sorted({test.value for test in self.require})
        if self.commands:
            options["commands"] = [os.path.basename(file) for file in self.commands]
        if self.isaaclab:
            options["isaaclab"] = os.path.basename(self.isaaclab)
        if self.reference:
            options["reference"] = self.reference
        ignores = [(pattern, sorted(ids)) for pattern, ids in self.prim_ignores]
        choices = (self.budget, self.simready.value, self.select, self.ignore, ignores, sorted(self.accepted))
        if choices != (usual.budget, usual.simready.value, (), (), [], []):
            options["selection"] = hashlib.sha256(ascii(choices).encode()).hexdigest()[:16]
        return options

    def _is_ignored(self, id: str, prim: str) -> bool:
        """A pattern holds for the prims that match, and for all below them."""
        patterns = (pattern for pattern, ids in self.prim_ignores if id in ids and id != INCOMPLETE)
        return any(fnmatchcase(path, pattern) for pattern in patterns for path in list(lineage(prim)) or [ROOT])

"""The ways to give a rule a faulty case and a healthy one.

Each compares all that the rule says with a snapshot, and its first fault with the rule's example.
"""

import re
import runpy
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import stages
from faults import checked, edited, scene_of, serious, with_fault
from hand_written import rows_of, written
from rule_examples import example_of, log_outline, rows_outline, stage_outline
from stage_editor import Editor
from tasks import write_log
from workshop import Shop

from omni.ovstage_physics import apply_repair, check, inspect_ovstage
from omni.ovstage_physics.contract.view import StageView
from omni.ovstage_physics.lint.ledger import Ledger
from omni.ovstage_physics.lint.rule import Reads
from omni.ovstage_physics.rules import RULES

EXPERIMENTS = [id for id, rule in RULES.items() if rule.reads is Reads.SYMPTOM]


@dataclass
class Fault:
    """An edit to the stage of `faults.healthy`, and the prims that it is then found on."""

    prim: str
    edit: Callable
    has_repair: bool = False
    also: Sequence[str] = ()


@dataclass
class InUsd:
    """Each fault gives this one finding and no other, and its repair mends it. Each healthy edit gives none."""

    id: str
    faulty: list[Fault]
    healthy: dict[str, Callable]
    steps: int = 0

    def __str__(self):
        return self.id

    def verify(self, snapshot):
        findings = []
        for fault in self.faulty:
            stage = edited(fault.edit)
            found = checked(stage, self.steps, ignore=EXPERIMENTS)
            expected = (self.id, (fault.prim, *fault.also), fault.has_repair)
            assert [(finding.id, finding.prims, bool(finding.repair)) for finding in found] == [expected]
            alone = check(stage, self.steps, select=self.id, device="cpu").findings
            assert found[0] in alone
            findings += found
            if fault.has_repair:
                before = stage.GetRootLayer().ExportToString()
                undo = apply_repair(stage, found[0].repair)
                assert checked(stage) == []
                undo()
                assert stage.GetRootLayer().ExportToString() == before
        for name, edit in self.healthy.items():
            assert checked(edited(edit), 40, ignore=EXPERIMENTS) == [], name
        outlines = (stage_outline(edited(edit)) for edit in (lambda e: None, self.faulty[0].edit))
        snapshot(described(findings), example_of(findings[0], *outlines))


@dataclass
class Judged:
    """`judge` gives the findings for a value. The rule is among them for `faulty`, and not for `healthy`."""

    id: str
    judge: Callable
    faulty: Any
    healthy: Any
    situation: str = ""  # the example, where no diff of the root layer shows the fault

    def __str__(self):
        return self.id

    def findings(self, value):
        """With an outline of the stage that `judge` built."""
        with patch.object(Editor, "__init__", autospec=True, side_effect=Editor.__init__) as made:
            found = self.judge(value)
        return found, stage_outline(made.call_args.args[1]) if made.called else {}

    def verify(self, snapshot):
        (of_faulty, faulty), (of_healthy, healthy) = self.findings(self.faulty), self.findings(self.healthy)
        found = [finding for finding in of_faulty if finding.id == self.id]
        assert found
        assert self.id not in {finding.id for finding in of_healthy}
        example = example_of(found[0], healthy, faulty, self.situation)
        snapshot(described(found) if found[0].time is None else without_numbers(found), example)


class ByHand(Judged):
    """Here `judge` gives the prims for a value, which are written straight into an ovstage in centimetres."""

    def findings(self, value):
        with written(rows := rows_of(self.judge(value), meters_per_unit=0.01)) as store:
            return inspect_ovstage(store.stage, store.ordinal).findings(), rows_outline(rows)


@dataclass
class Tried:
    """Each of the benchmark's faults gives this one finding, at its prim. What it proposes mends the stage."""

    id: str
    faults: list[str]
    is_confirmed: bool = True

    def __str__(self):
        return self.id

    def verify(self, snapshot):
        findings = []
        for name in self.faults:
            stage, expected = with_fault(name)
            (finding,) = checked(stage, 60)
            assert finding.id == self.id and set(finding.prims) & set(expected)
            assert bool(finding.confirmed_by and finding.time is not None and finding.affected) == self.is_confirmed
            findings.append(finding)
            if self.is_confirmed:
                apply_repair(stage, finding.proposal)
                assert checked(stage, 60) == []
        outlines = map(stage_outline, (scene_of(self.faults[0]).stage, with_fault(self.faults[0])[0]))
        snapshot(without_numbers(findings), example_of(findings[0], *outlines))


@dataclass
class AtWork:
    """An edit to one of the benchmark's tasks, or to its commands, gives this finding at that prim and column."""

    id: str
    task: Callable
    edit: Callable
    prim: str
    column: str | None
    is_confirmed: bool = True

    def __str__(self):
        return self.id

    def verify(self, snapshot):
        motion = self.task(shop := Shop())
        healthy = stage_outline(shop.stage) | log_outline(motion)
        self.edit(shop, motion)
        faulty = stage_outline(shop.stage) | log_outline(motion)
        with tempfile.TemporaryDirectory() as folder:
            found = check(shop.stage, commands=write_log(motion, Path(folder, "log.csv")), device="cpu").findings
            (finding,) = [one for one in found if one.id == self.id]
            assert (finding.prim, finding.column) == (self.prim, self.column)
            assert bool(finding.confirmed_by) == self.is_confirmed
            assert not self.is_confirmed or [one for one in serious(found) if one.time is not None] == [finding]
            snapshot(without_numbers([finding]).replace(f"{folder}/", ""), example_of(finding, healthy, faulty))


def without_numbers(findings):
    """The last digits of a run differ between processors."""
    return re.sub(r"(?<![\w/])-?\d[\d.]*(e[-+]\d+)?", "#", described(findings))


def judged_as(version, prims):
    """The findings that the rows would have on another release of ovphysx."""
    return Ledger(RULES).gather(StageView(rows_of(prims), version))


def described(findings):
    lines = []
    for finding in findings:
        lines.append(
            f"{finding.severity} at {' '.join(finding.prims)} ({finding.column}); at fault: {finding.at_fault}"
        )
        lines += [f"  {finding.message}", f"  Fix: {finding.fix}"]
        lines += (
            f"  Repair: {verb} {prim} {name} {value} {usd_type}".rstrip()
            for prim, verb, name, value, usd_type in finding.repair
        )
        lines += [f"  Confirmed: {finding.confirmed_by}"] if finding.confirmed_by else []
        lines += (f"  Log: {line}" for line in finding.log)
    return re.sub(r"anon:[^@>]*", "anon", "\n".join(lines)) + "\n"


def all_cases():
    files = sorted((stages.PROJECT / "tests/rules").glob("test_*.py"))
    return [case for file in files for case in runpy.run_path(file)["CASES"]]

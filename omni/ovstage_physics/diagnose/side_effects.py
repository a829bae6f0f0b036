"""Trying changes before they are offered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from pxr import Usd

from ..analysis.symptom import Kind, Symptom
from ..lint.accounts import account
from ..lint.contexts import StageContext
from ..model.finding import Finding
from ..model.options import Device
from ..model.progress import reported
from ..model.repair import Repair
from ..model.scenario import Change, Scenario
from ..rollout.runner import Runner
from ..rollout.setups import Setup, setups_of
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .reading import Reading, Watched

Item = TypeVar("Item")
_OF_A_SWING = (Kind.OFF_TARGET, Kind.SWING)  # their size depends on the moment at which the run ends
_ALWAYS_WORSE = (Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.FLING, Kind.STRETCH, Kind.BREAK, Kind.SINKING, Kind.JITTER)


def harmful_among(items: Sequence[Item], harm_of: Callable[[Sequence[Item]], str | None]) -> dict[Item, str]:
    """The items to drop so that the rest do no harm together. If none is harmful, that takes one run."""
    kept: list[Item] = []
    harms: dict[Item, str] = {}
    pending = [list(items)] if items else []
    while pending:
        group = pending.pop()
        if not (harm := harm_of([*kept, *group])):
            kept += group
        elif len(group) == 1:
            harms[group[0]] = harm
        else:
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return harms


def harm_of(repair: Repair, runner: Runner, setup: Setup, is_watched: Watched, before: Reading) -> str | None:
    """What gets worse with a change."""
    after = Reading(runner.rollout(setup.scenario.with_change(Change("", repair))), setup, is_watched)
    worse = next((symptom for symptom in after.symptoms if _is_worse(symptom, before)), None)
    return f"at {worse.prim}: {account(worse, after.rollout.units)}" if worse else None


class ChangeTrials:
    """Tries changes on a copy of a stage, with no commands."""

    def __init__(self, stage: Usd.Stage, mode: str, isolated: bool | Worker) -> None:
        self._runner = Runner(Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=True))

    def close(self) -> None:
        self._runner.pipeline.close()

    def stage_context(self) -> StageContext:
        """The stage with no change. It does not outlive the next trial."""
        self._runner.load(Scenario())
        return self._runner.stage_context()

    def findings_with(self, repair: Repair) -> list[Finding]:
        self._runner.load(Scenario(edits=(repair,)))
        return self._runner.pipeline.diagnosis.findings(0.0)

    def harm_of(self, repair: Repair) -> str | None:
        """What gets worse with a change."""
        harms = (harm_of(repair, self._runner, setup, bool, before) for setup, before in self._unchanged)
        return next(filter(None, harms), None)

    @cached_property
    def _unchanged(self) -> list[tuple[Setup, Reading]]:
        model = self._runner.load(at_rest := Scenario()).model()
        setups = list(setups_of(self._runner.stage_context(), model, at_rest))
        return [(setup, Reading(self._runner.rollout(setup.scenario), setup, bool)) for setup in setups]


@reported("Testing the fixes")
def without_harmful_repairs(findings: Sequence[Finding], harm: Callable[[Repair], str | None]) -> list[Finding]:
    """The findings, less each repair that makes the motion worse."""
    repairs = list(dict.fromkeys(finding.repair for finding in findings if finding.repair))
    harms = harmful_among(repairs, lambda tried: harm(tuple(opinion for repair in tried for opinion in repair)))
    return [_withdrawn(finding, harms[finding.repair]) if finding.repair in harms else finding for finding in findings]


def _is_worse(symptom: Symptom, before: Reading) -> bool:
    """A drive that a repair brings to life may fall short of its target, and still do better than none."""
    if symptom.may_be_meant and symptom.kind is not Kind.SLIP:
        return False
    if earlier := before.like(symptom):
        return 2 * earlier.size < (1 if symptom.kind in _OF_A_SWING else symptom.size)
    return symptom.kind in _ALWAYS_WORSE


def _withdrawn(finding: Finding, harm: str) -> Finding:
    fix = f"{finding.fix} `--fix` does not do it, because that was tried, with this result {harm}"
    return replace(finding, repair=(), fix=fix)

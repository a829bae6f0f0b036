"""Trying changes before they are offered."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TypeVar

from pxr import Usd

from ..analysis.symptom import Kind, Symptom
from ..lint.accounts import account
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


@contextmanager
def change_trials(stage: Usd.Stage, mode: str, isolated: bool | Worker) -> Iterator[Callable[[Repair], str | None]]:
    """A function that says what a change makes worse. It does not edit the stage."""
    with closing(Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=True)) as pipeline:
        runner, at_rest = Runner(pipeline), Scenario()
        setups = list(setups_of(pipeline.diagnosis.stage_context(), runner.load(at_rest).model(), at_rest))
        readings = [Reading(runner.rollout(setup.scenario), setup, bool) for setup in setups]

        def harm(repair: Repair) -> str | None:
            harms = (
                harm_of(repair, runner, setup, bool, before) for setup, before in zip(setups, readings, strict=True)
            )
            return next(filter(None, harms), None)

        yield harm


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

"""Turning a log into a scenario, and explaining commands that do not reach their joints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ..lint.contexts import PrimContext, StageContext
from ..lint.repairs import cleared, editable
from ..lint.rule import Hit
from ..lint.wording import listed, short, value_of
from ..model import names
from ..model.finding import Finding
from ..model.paths import lineage, name_of
from ..model.repair import Opinion, Repair, Verb
from ..model.scenario import Change, Scenario
from ..model.trace import Trace
from ..rollout.log_file import LogTable
from ..rollout.logs import loaded_log
from ..rollout.runner import Runner
from ..rules.causes.commands import NOT_DELIVERED, PASSED_OVER
from ..rules.causes.parameters import columns_of
from ..simulation.pipeline import Pipeline
from .results import Results

Source: TypeAlias = LogTable | Trace | Scenario

_MOST_TRIED = 30


class _Remedy(NamedTuple):
    prim: str
    column: str
    state: str  # as it is, in a sentence
    fix: str
    change: Change


def scenario_of(source: Source, pipeline: Pipeline) -> tuple[Scenario, list[Finding]]:
    """The scenario, and the findings about the parts of the log that cannot be used."""
    if isinstance(source, Scenario):
        return source, []
    (log, passed_over, undelivered), remarks = loaded_log(source, pipeline), []
    if passed_over:
        hit = Hit(f"These columns are ignored: {listed(passed_over, 20)}.")
        remarks.append(replace(PASSED_OVER.finding(hit), file=log.file))
    if undelivered:
        message = f"{log.file} commands it, and it is in no articulation."
        remarks.append(NOT_DELIVERED.finding(Hit(message, names.ARTICULATION_ROOT, prims=tuple(undelivered))))
    return Scenario(log.seconds, log), remarks


def delivered(source: Source, scenario: Scenario, runner: Runner, results: Results) -> Scenario:
    """The scenario, with the change that lets its commands reach their joints, if there is one."""
    if not isinstance(source, LogTable) or not any(known.id == NOT_DELIVERED.id for known in results.audit):
        return scenario
    runner.load(scenario)
    joints, stage = loaded_log(source, runner.pipeline).undelivered, runner.stage_context()
    bodies = {body: None for joint in joints for body in stage.graph.bodies_of(joint)}
    for remedy in list(_remedies(stage, joints))[:_MOST_TRIED]:
        runner.load(cured := scenario.with_change(remedy.change))
        log, _, left = loaded_log(source, runner.pipeline)
        if not left:
            said = (
                f"The commands of {log.file} do not reach {listed(map(name_of, joints))}: they are in no articulation."
            )
            hit = Hit(f"{said} {remedy.state}", remedy.column, prims=(remedy.prim,), proposal=remedy.change.repair)
            hit = replace(hit, fix=remedy.fix, affected=tuple(bodies), time=0.0)
            finding = replace(NOT_DELIVERED.finding(hit), confirmed_by=f"with {remedy.change.text}, they do.")
            results.audit = [
                finding if (known.id, list(known.prims)) == (NOT_DELIVERED.id, joints) else known
                for known in results.audit
            ]
            return replace(cured, commands=log, remark=f"With {remedy.change.text} on {remedy.prim}.")
    results.skip(bodies, "The commands do not reach their joints, so they were not judged under them.")
    return scenario


def _remedies(stage: StageContext, joints: Sequence[str]) -> Iterator[_Remedy]:
    """Changes to try: each switch of the robot that is not at its default, and then a missing articulation root."""
    joined = dict.fromkeys(path for joint in joints for path in stage.graph.connected(joint))
    prims = [stage.prim(path) for path in dict.fromkeys(above for path in joined for above in lineage(path))]
    for prim in (prim for prim in prims if prim.has_row):
        for column, default in columns_of(prim).items():
            if isinstance(default, bool) and prim.is_authored(column) and prim.parsed(column) != default:
                state = f"Its {short(column)} is {value_of(prim, '', not default)}."
                change = Change(f"{short(column)} at its default", cleared(prim, column))
                yield _Remedy(prim.path, column, state, f"Clear {column}.", change)
    if joined and not any(names.ARTICULATION_ROOT in prim.schemas for prim in prims):
        root = _root_of(stage, list(joined))
        repair: Repair = editable(root, Opinion(root.path, Verb.APPLY, names.ARTICULATION_ROOT))
        state = f"Their robot has no {names.ARTICULATION_ROOT}."
        yield _Remedy(root.path, names.ARTICULATION_ROOT, state, "Apply it here.", Change("that API here", repair))


def _root_of(stage: StageContext, joined: Sequence[str]) -> PrimContext:
    """The prim for an articulation root: the robot's mount, or else a body."""
    mounts = (path for path in joined if stage.graph.is_joint(path) and len(stage.graph.bodies_of(path)) == 1)
    return stage.prim(next(mounts, None) or next(path for path in joined if not stage.graph.is_joint(path)))

"""Comparing two stages: their parts, their findings, and how their robots behave."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..checker.check import check
from ..model.data_sheet import RobotSheet, TestResult
from ..model.diff_result import ADDED, REMOVED, Change, DiffResult, RobotChange
from ..model.finding import Finding, Mark, Severity
from ..model.options import Mode
from ..model.paths import ROOT
from ..model.readback import Poses
from ..robot.rig import Loader
from ..robot.survey import robot_sheets
from ..simulation.pipeline import Pipeline, StageOrPath, stage_of
from ..workers.interpreter import Worker
from .animation import animation_changes
from .parts import Part, parts_of
from .renames import Counterparts, counterparts, renamings
from .values import Difference, Pair

_LEAST_MOVE = 1e-4  # metres
_BUILT_MASS_NAMES = ("physics:mass", "physics:centerOfMass", "physics:diagonalInertia", "inertia")


def diff(
    old: StageOrPath, new: StageOrPath, *, device: str = "auto", mode: str = "resolved", isolated: bool | Worker = False
) -> DiffResult:
    """What changed physically from one `Usd.Stage` or file to another, as the command `diff` says it.

    It never edits either. `device`, `mode` and `isolated` are as for `Simulation`.
    """
    stages = stage_of(old), stage_of(new)
    load = partial(Pipeline.load, device=device, mode=mode, isolated=isolated, contacts=True)
    sides = [_read(stage, load) for stage in stages]
    (changes, paths), units = changes_between(*sides), sides[1].parts[ROOT].prim.units
    was, now = (check(stage, device=device, mode=mode, isolated=isolated) for stage in stages)
    moves = {
        path: distance
        for path, distance in _moves(was.poses, now.poses, paths).items()
        if distance * units.meters_per_unit > _LEAST_MOVE
    }
    old_findings = [
        replace(finding, prims=tuple(paths.moved(prim) for prim in finding.prims)) for finding in was.findings
    ]
    come, gone = _only_in(now.findings, old_findings), _only_in(old_findings, now.findings)
    robots = list(_robot_changes(stages, load, paths, moves)) if changes else []
    return DiffResult(changes, come, gone, robots, units.length_name)


class Side(NamedTuple):
    """One of the two stages, as the engine was given it. It holds no reference to the pipeline."""

    stage: Usd.Stage
    mode: Mode
    is_animated: bool
    parts: dict[str, Part]

    @classmethod
    def of(cls, pipeline: Pipeline) -> "Side":
        """Reads the stage. Call it before the first step."""
        return cls(pipeline.stage, pipeline.mode, pipeline.synchroniser.population.is_animated, parts_of(pipeline))


def changes_between(old: Side, new: Side) -> tuple[list[Change], Counterparts]:
    """The changes, and the new path of each old part."""
    with np.errstate(all="ignore"):
        paths = counterparts(old.parts, new.parts)
        changes = [*_structure_changes(old.parts, new.parts, paths), *_value_changes(old.parts, new.parts, paths)]
        if old.is_animated or new.is_animated:
            changes += animation_changes(old.stage, new.stage, new.mode, paths)
    return changes, paths


def _read(stage: Usd.Stage, load: Loader) -> Side:
    with closing(load(stage)) as pipeline:
        return Side.of(pipeline)


def _robot_changes(
    stages: Sequence[Usd.Stage], load: Loader, paths: Counterparts, moves: Mapping[str, float]
) -> Iterator[RobotChange]:
    (_, old_sheets), (families, new_sheets) = (robot_sheets(stage, load) for stage in stages)
    earlier = {paths.moved(path): sheet for sheet in old_sheets for path in sheet.paths}
    for family, sheet in zip(families, new_sheets, strict=True):
        # Robots that are clones now need not have been.
        for robot in {id(earlier.get(robot.path)): robot for robot in reversed(family)}.values():
            body = max(robot.built.links, key=lambda link: moves.get(link, 0.0))
            tests = _test_changes(earlier[robot.path], sheet) if robot.path in earlier else {}
            if tests or body in moves:
                yield RobotChange(robot.path, tests, body, moves.get(body, 0.0))


def _structure_changes(old: Mapping[str, Part], new: Mapping[str, Part], paths: Mapping[str, str]) -> Iterator[Change]:
    kept = set(paths.values())
    yield from (Change(path, ADDED, None, part.kind) for path, part in new.items() if path not in kept)
    yield from (Change(path, REMOVED, part.kind, None) for path, part in old.items() if path not in paths)
    yield from renamings(paths)


def _value_changes(old: Mapping[str, Part], new: Mapping[str, Part], paths: Counterparts) -> list[Change]:
    found: dict[tuple[str, str], Difference] = {}
    for before, after in paths.items():
        found |= {
            difference.change[:2]: difference for difference in Pair(old[before], new[after], paths).differences()
        }
    has_mass_changed = any(
        what in _BUILT_MASS_NAMES and not difference.is_input_to_mass for (_, what), difference in found.items()
    )
    kept = (difference for difference in found.values() if has_mass_changed or not difference.is_input_to_mass)
    changes = (
        difference.change
        for difference in sorted(kept, key=lambda difference: (-round(difference.size, 3), *difference.change[:2]))
    )
    return [change._replace(unit=new[ROOT].prim.units.spelled(change.unit)) for change in changes]


def _moves(old: Poses, new: Poses, paths: Mapping[str, str]) -> dict[str, float]:
    ends = dict(zip(new.paths, new.positions.tolist(), strict=True))
    earlier = zip((paths.get(path) for path in old.paths), old.positions.tolist(), strict=True)
    distances = {path: math.dist(position, ends[path]) for path, position in earlier if path and path in ends}
    return {path: math.inf if math.isnan(distance) else distance for path, distance in distances.items()}


def _test_changes(old: RobotSheet, new: RobotSheet) -> dict[str, tuple[str, str]]:
    pairs = ((name, old.tests[name], test) for name, test in new.tests.items())
    return {
        name: (f"{before.verdict}: {before.account}", f"{after.verdict}: {after.account}")
        for name, before, after in pairs
        if not _agree(before, after)
    }


def _agree(old: TestResult, new: TestResult) -> bool:
    """Whether two tests agree in verdict and figures. Their text may name either of two mirrored joints."""
    if (old.verdict, len(old.failing), old.measured.keys()) != (new.verdict, len(new.failing), new.measured.keys()):
        return False
    return all(
        math.isclose(old.measured[name], value, rel_tol=0.01, abs_tol=1e-4) for name, value in new.measured.items()
    )


def _only_in(findings: Sequence[Finding], others: Iterable[Finding]) -> list[Finding]:
    """The findings that only one side has. A change of severity counts."""
    known: dict[Severity, set[Mark]] = {severity: set() for severity in Severity}
    for finding in others:
        known[finding.severity].update(finding.marks)
    return [rest for finding in findings if (rest := finding.without(known[finding.severity]))]

"""Comparing two stages: their parts, their findings, and how their robots behave."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
from pxr import Usd

from ..bench.rig import Loader
from ..bench.survey import tested_robots
from ..checker.check import check
from ..model.data_sheet import RobotSheet
from ..model.diff_result import ADDED, REMOVED, Change, DiffResult, RobotChange
from ..model.finding import Finding
from ..model.paths import ROOT, is_under, lineage
from ..model.readback import Poses
from ..model.units import Units
from ..simulation.pipeline import Pipeline, StageOrPath, stage_of
from ..workers.interpreter import Worker
from .parts import Part, parts_of
from .renames import counterparts, renamings
from .values import Difference, Pair

_LEAST_MOVE = 1e-4  # metres
_FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?:e[-+]\d+)?")
_OF_BUILT_MASS = ("physics:mass", "physics:centerOfMass", "physics:diagonalInertia", "inertia")


def diff(
    old: StageOrPath, new: StageOrPath, *, device: str = "auto", mode: str = "resolved", isolated: bool | Worker = False
) -> DiffResult:
    """What changed physically from one `Usd.Stage` or file to another, as the command `diff` says it.

    It never edits either. `device`, `mode` and `isolated` are as for `Simulation`.
    """
    stages = stage_of(old), stage_of(new)
    load = partial(Pipeline.load, device=device, mode=mode, isolated=isolated, contacts=True)
    changes, paths, units = changes_between(stages, load)
    was, now = (check(stage, device=device, mode=mode, isolated=isolated) for stage in stages)
    moves = {
        path: distance
        for path, distance in _moves(was.poses, now.poses, paths).items()
        if distance * units.meters_per_unit > _LEAST_MOVE
    }
    robots = list(_robot_changes(stages, load, paths, moves)) if changes else []
    old_findings = [replace(one, prims=tuple(_moved(prim, paths) for prim in one.prims)) for one in was.findings]
    come, gone = _only_in(now.findings, old_findings), _only_in(old_findings, now.findings)
    return DiffResult(changes, come, gone, robots, units.length_name)


def changes_between(stages: Sequence[Usd.Stage], load: Loader) -> tuple[list[Change], dict[str, str], Units]:
    """The changes, the new path of each old part, and the new units. Nothing is stepped."""

    def read(stage: Usd.Stage) -> dict[str, Part]:
        with closing(load(stage)) as pipeline:
            return parts_of(pipeline)

    with np.errstate(all="ignore"):
        old, new = map(read, stages)
        paths = counterparts(old, new)
        return [*_of_structure(old, new, paths), *_of_values(old, new, paths)], paths, new[ROOT].prim.units


def _robot_changes(
    stages: Sequence[Usd.Stage], load: Loader, paths: Mapping[str, str], moves: Mapping[str, float]
) -> Iterator[RobotChange]:
    (_, old_sheets), (families, new_sheets) = (tested_robots(stage, load) for stage in stages)
    earlier = {_moved(path, paths): sheet for sheet in old_sheets for path in sheet.paths}
    for family, sheet in zip(families, new_sheets, strict=True):
        path = sheet.paths[0]
        body = max(family[0].built.links, key=lambda link: moves.get(link, 0.0))
        tests = _test_changes(earlier[path], sheet) if path in earlier else {}
        if tests or body in moves:
            yield RobotChange(path, tests, body, moves.get(body, 0.0))


def _of_structure(old: Mapping[str, Part], new: Mapping[str, Part], paths: Mapping[str, str]) -> Iterator[Change]:
    kept = set(paths.values())
    yield from (Change(path, ADDED, None, part.kind) for path, part in new.items() if path not in kept)
    yield from (Change(path, REMOVED, part.kind, None) for path, part in old.items() if path not in paths)
    yield from renamings(paths)


def _of_values(old: Mapping[str, Part], new: Mapping[str, Part], paths: Mapping[str, str]) -> list[Change]:
    found: dict[tuple[str, str], Difference] = {}
    for before, after in paths.items():
        found |= {one.change[:2]: one for one in Pair(old[before], new[after], paths).differences()}
    has_mass_changed = any(what in _OF_BUILT_MASS and not one.is_input_to_mass for (_, what), one in found.items())
    kept = (one for one in found.values() if has_mass_changed or not one.is_input_to_mass)
    changes = (one.change for one in sorted(kept, key=lambda one: (-round(one.size, 3), *one.change[:2])))
    return [change._replace(unit=new[ROOT].prim.units.spelled(change.unit)) for change in changes]


def _moved(path: str, paths: Mapping[str, str]) -> str:
    """The new path of any prim: of a part, of one below a part, or of one above a part that took it along."""
    if above := next((head for head in lineage(path) if head in paths), None):
        return paths[above] + path[len(above) :]
    below = ((new, old[len(path) :]) for old, new in paths.items() if is_under(old, path))
    return next((new.removesuffix(tail) for new, tail in below if new.endswith(tail) and path != ROOT), path)


def _moves(old: Poses, new: Poses, paths: Mapping[str, str]) -> dict[str, float]:
    ends = dict(zip(new.paths, new.positions.tolist(), strict=True))
    earlier = zip((paths.get(path) for path in old.paths), old.positions.tolist(), strict=True)
    distances = {path: math.dist(position, ends[path]) for path, position in earlier if path and path in ends}
    return {path: math.inf if math.isnan(distance) else distance for path, distance in distances.items()}


def _test_changes(old: RobotSheet, new: RobotSheet) -> dict[str, tuple[str, str]]:
    before, after = (
        {name: f"{test.verdict}: {test.account}" for name, test in one.tests.items()} for one in (old, new)
    )
    return {name: (before[name], outcome) for name, outcome in after.items() if _gist(outcome) != _gist(before[name])}


def _gist(outcome: str) -> tuple[str, list[float]]:
    """Its verdict and its figures. Which of two mirrored joints it names is chance."""
    return outcome.partition(":")[0], [round(float(figure), 4) for figure in _FIGURE.findall(outcome)]


def _only_in(findings: Sequence[Finding], others: Iterable[Finding]) -> list[Finding]:
    known = {mark for finding in others for mark in finding.marks}
    return [rest for finding in findings if (rest := finding.without(known))]

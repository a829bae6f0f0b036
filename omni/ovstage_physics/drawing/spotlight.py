"""How to show a finding in a replay: when, from where, and with which instances lit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.drawing import WORLD
from ..model.finding import Finding, Severity
from ..model.transforms import rotation_matrices
from .camera import Camera, framing, instances_to_frame
from .replay import Replay

_FAR = 1.5  # times a mechanism's size
_MOST_OF_THE_WAY = 0.9


class Spotlight(NamedTuple):
    replays: tuple[Replay, ...]  # one, and the same with a change where an experiment confirmed one
    lit: list[int]  # the instances of the first
    affected: tuple[str, ...]
    seconds: float
    camera: Camera


class Illustration(NamedTuple):
    """All the pictures of one stage."""

    overviews: list[Spotlight]  # one for each way in which it was run
    spotlights: dict[Finding, Spotlight]
    problem: str = ""  # why some or all are missing


def foremost(findings: Sequence[Finding]) -> list[str]:
    """The prims that a drawing should include first."""
    faults = [finding for finding in findings if finding.severity is not Severity.INFO] or findings
    return [prim for finding in faults for prim in (finding.prim, *finding.affected[:1])]


def overview_of(replay: Replay) -> Spotlight:
    drawing = replay.drawing
    camera = framing(drawing.corners(instances_to_frame(drawing, ())), drawing.units.up_axis)
    return Spotlight((replay,), [], (), 0.0, camera)


def spotlight_on(finding: Finding, replays: Sequence[Replay]) -> Spotlight:
    first, experiment = replays[0].drawing, finding.experiment
    lit = first.highlighted_by(finding)
    affected = tuple(path for path in finding.affected if all(path in replay.drawing.bodies for replay in replays))
    seconds = _moment(replays, affected) if affected and not (experiment and experiment.shows_at_once) else 0.0
    subjects = [instances_to_frame(one.drawing, one.drawing.highlighted_by(finding), affected) for one in replays]
    then = [
        one.drawing.corners(instances, one.poses_at(seconds)) for one, instances in zip(replays, subjects, strict=True)
    ]
    points = np.concatenate(then)
    points = points[np.isfinite(points).all(axis=1)]
    # The start and a static cause are part of the story, unless they would shrink the rest to a speck.
    statics = [instance for instance in map(first.instances.__getitem__, lit) if instance.body == WORLD]
    for more in (first.corners(subjects[0]), first.corners(statics)):
        both = np.concatenate([points, more])
        if not len(points) or np.ptp(both, axis=0).max() < 2 * _FAR * np.ptp(points, axis=0).max():
            points = both
    return Spotlight(tuple(replays), lit, affected, seconds, framing(points, first.units.up_axis))


def _moment(replays: Sequence[Replay], bodies: Sequence[str]) -> float:
    """When they have strayed far from the run with the change, or else from where they began."""
    first, size = replays[0], replays[0].drawing.bodies[bodies[0]].size
    moves = [_moves(replay, bodies, first.times, size) for replay in replays]
    gaps = np.linalg.norm(moves[0] - (moves[1] if len(moves) > 1 else 0), axis=3).max(axis=(1, 2))
    gaps[~np.isfinite(gaps)] = 0
    sample = int((gaps >= min(_MOST_OF_THE_WAY * gaps.max(), _FAR * size)).argmax())
    return float(first.times[sample - 1 if gaps[sample] > 10 * _FAR * size else sample])


def _moves(replay: Replay, bodies: Sequence[str], times: Array, size: float) -> Array:
    """How far a point on each axis of each body has moved, as (times, bodies, axes, 3)."""
    columns = {path: index for index, path in enumerate(replay.drawing.bodies)}
    poses = replay.poses[np.ix_(replay.samples_at(times), [columns[body] for body in bodies])]
    points = poses[:, :, None, :3] + size / 4 * rotation_matrices(poses[:, :, 3:])
    return np.array(points - points[:1])

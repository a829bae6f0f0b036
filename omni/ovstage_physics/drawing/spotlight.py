"""How to show a finding in a replay: at what time, from where, what to highlight and what to plot."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.drawing import WORLD, Instance, Layer, edited_prims
from ..model.finding import Finding, Severity
from ..model.repair import AttributeChange
from ..model.transforms import rotation_matrices
from .camera import Camera, framing, instances_to_frame
from .plots import Plot
from .replay import Replay

_FAR = 1.5  # times a mechanism's size
_MOST_OF_THE_WAY = 0.9
_CLOSE_UP = 2.2  # the camera's radius over that of the parts at fault
_FROM_ABOVE = 0.75  # radians, to see into a hollow
_VISIBLE = 0.05  # of a mechanism's size
_APPROXIMATION = "physics:approximation"


class Spotlight(NamedTuple):
    replays: tuple[Replay, ...]  # the run, and the same with a change if there is one
    camera: Camera
    followed: tuple[str, ...]  # the bodies that are kept in view
    subject: str = ""  # the joint or body that is plotted first
    plots: Sequence[list[Plot]] = ()  # the finding's own, for each replay
    highlighted: Sequence[int] = ()  # instances of the first replay's drawing
    affected: tuple[str, ...] = ()  # bodies
    outlined: tuple[str, ...] = ()  # the bodies whose start is drawn too
    seconds: float = 0.0  # at which it opens
    clearest: float = 0.0  # the seconds at which the fault is easiest to see
    is_visible: bool = False  # the affected bodies move far enough to see it


@dataclass
class Illustration:
    """All the pictures of one stage."""

    overviews: list[Spotlight] = field(default_factory=list)  # one for each way in which it was run
    spotlights: dict[Finding, Spotlight] = field(default_factory=dict)
    changes: Mapping[Finding, list[AttributeChange]] = field(default_factory=dict)
    paths: tuple[str, ...] = ()  # of the stage's prims
    problem: str = ""  # why some or all of the pictures are missing


def prims_at_fault(findings: Sequence[Finding]) -> list[str]:
    """The prims that a drawing should include first."""
    faults = [finding for finding in findings if finding.severity is not Severity.INFO] or findings
    return [prim for finding in faults for prim in (finding.prim, *finding.affected[:1])]


def overview_of(replay: Replay) -> Spotlight:
    drawing = replay.drawing
    framed = instances_to_frame(drawing, ())
    camera, bodies = framing(drawing.corners(framed), drawing.units.up_axis), _bodies_of(framed)
    return Spotlight((replay,), camera, bodies, _most_active(replay, (), bodies))


def spotlight_on(finding: Finding, replays: Sequence[Replay], *, opens_at_onset: bool = False) -> Spotlight:
    first, experiment = replays[0], finding.experiment
    highlighted = first.drawing.highlighted_by(finding)
    at_fault = [first.drawing.instances[index] for index in highlighted]
    affected = _affected(finding, replays)
    clearest, shift = 0.0, 0.0
    if affected and not (experiment and experiment.shows_at_once):
        clearest, shift = _clearest(replays, affected)
    seconds = finding.time if opens_at_onset and finding.time is not None else clearest

    if experiment and (failure := experiment.failure):
        shape = first.run.model.shape_at.get(failure.prim)
        subject = shape.body if shape and shape.body else failure.prim
    else:
        subject = _most_active(first, _named_prims(finding), affected or _bodies_of(at_fault))
    if finding.column == _APPROXIMATION and at_fault and "gap" in finding.measured:  # a contact in empty space
        camera = framing(first.drawing.corners(at_fault, first.poses_at(seconds)), first.drawing.units.up_axis)
        camera, followed = camera._replace(radius=1.4 * camera.radius, pitch=_FROM_ABOVE), _bodies_of(at_fault)
    else:
        camera = _camera(finding, replays, affected, (seconds, clearest))
        followed = affected or _bodies_of(at_fault)
    return Spotlight(
        tuple(replays),
        camera,
        followed,
        subject,
        highlighted=highlighted,
        affected=affected,
        outlined=() if opens_at_onset or first.ghost is not None else affected,
        seconds=seconds,
        clearest=clearest,
        is_visible=shift > _VISIBLE,
    )


def _named_prims(finding: Finding) -> tuple[str, ...]:
    return (*finding.prims, *edited_prims(finding), *finding.affected)


def _affected(finding: Finding, replays: Sequence[Replay]) -> tuple[str, ...]:
    """The bodies that the finding names as affected, or else those that its joints carry."""
    model, bodies = replays[0].run.model, [*finding.affected]
    if not any(path in replays[0].drawing.bodies for path in bodies):
        joints = dict.fromkeys(_named_prims(finding))
        for mechanism in dict.fromkeys(filter(None, map(model.mechanism_of.get, joints))):
            own = (joint for joint in mechanism.joints if joint.path in joints)
            bodies += (body.path for joint in own for body in mechanism.subtree(joint))
    return tuple(path for path in dict.fromkeys(bodies) if all(path in replay.drawing.bodies for replay in replays))


def _camera(finding: Finding, replays: Sequence[Replay], affected: Sequence[str], times: Iterable[float]) -> Camera:
    """It frames the mechanisms at fault, or only the parts at fault where those would be small."""
    first, up = replays[0].drawing, replays[0].drawing.units.up_axis
    whole, parts = [np.empty((0, 3))], [np.empty((0, 3))]
    for replay in replays:
        drawing, highlighted = replay.drawing, replay.drawing.highlighted_by(finding)
        framed = instances_to_frame(drawing, highlighted, affected)
        prims = {drawing.instances[index].prim for index in highlighted}
        near = [instance for instance in framed if instance.body in affected or instance.prim in prims]
        for poses in (replay.poses_at(time, of_ghost=of_ghost) for time in set(times) for of_ghost in (False, True)):
            whole.append(drawing.corners(framed, poses))
            parts.append(drawing.corners(near, poses))
    points = np.concatenate(whole)
    points = points[np.isfinite(points).all(axis=1)]
    close_up = framing(np.concatenate(parts), up)
    # The start and a static cause are shown too, unless they would shrink the rest to a speck.
    highlighted = first.highlighted_by(finding)
    statics = [first.instances[index] for index in highlighted if first.instances[index].body == WORLD]
    for more in (first.corners(instances_to_frame(first, highlighted, affected)), first.corners(statics)):
        both = np.concatenate([points, more])
        if not len(points) or np.ptp(both, axis=0).max() < 2 * _FAR * np.ptp(points, axis=0).max():
            points = both
    camera = framing(points, up)
    failure = finding.experiment.failure if finding.experiment else None
    is_gripped = bool(failure and failure.part in first.bodies)  # then the gripper belongs in the picture
    if failure and affected and (is_gripped or _CLOSE_UP * close_up.radius < camera.radius):
        return camera._replace(centre=close_up.centre, radius=_CLOSE_UP * close_up.radius)
    return camera


def _bodies_of(instances: Iterable[Instance]) -> tuple[str, ...]:
    moving = (instance for instance in instances if instance.body != WORLD and instance.layer is not Layer.JOINTS)
    return tuple(dict.fromkeys(instance.body for instance in moving))


def _most_active(replay: Replay, joints: Sequence[str], bodies: Sequence[str]) -> str:
    """Of those joints, the one that moves furthest for its tolerance. Else of all joints, or else of the bodies."""
    travels: dict[str, float] = {}
    for signals in filter(None, map(replay.run.axis, replay.plots)):
        if signals.axis.joint in joints or any(body.path in bodies for body in signals.subtree):
            travels[signals.axis.joint] = float(np.ptp(np.nan_to_num(signals.positions))) / signals.tolerance
    named = [joint for joint in travels if joint in joints]
    if named or max(travels.values(), default=0) >= 1:
        return max(named or travels, key=travels.__getitem__)
    if not bodies:
        return ""
    moves = np.linalg.norm(_moves(replay, replay.poses, bodies, replay.times, 0.0), axis=3)
    return bodies[int(np.nan_to_num(moves).max(axis=(0, 2)).argmax())]


def _clearest(replays: Sequence[Replay], bodies: Sequence[str]) -> tuple[float, float]:
    """When the bodies have strayed far from the reference, from the run with the change, or else from their start.

    Also gives the furthest that they stray, over their mechanism's size.
    """
    first, size = replays[0], replays[0].drawing.bodies[bodies[0]].size
    moves = _moves(first, first.poses, bodies, first.times, size)
    if first.ghost is not None:
        moves -= _moves(first, first.ghost, bodies, first.times, size)
    elif len(replays) > 1:
        moves -= _moves(replays[1], replays[1].poses, bodies, first.times, size)
    gaps = np.linalg.norm(moves, axis=3).max(axis=(1, 2))
    gaps[~np.isfinite(gaps)] = 0
    sample = int((gaps >= min(_MOST_OF_THE_WAY * gaps.max(), _FAR * size)).argmax())
    return float(first.times[sample - 1 if gaps[sample] > 10 * _FAR * size else sample]), float(gaps.max() / size)


def _moves(replay: Replay, poses: Array, bodies: Sequence[str], times: Array, size: float) -> Array:
    """How far a point on each axis of each body has moved, as (times, bodies, axes, 3)."""
    columns = {path: index for index, path in enumerate(replay.drawing.bodies)}
    chosen = poses[np.ix_(replay.samples_at(times), [columns[body] for body in bodies])]
    points = chosen[:, :, None, :3] + size / 4 * rotation_matrices(chosen[:, :, 3:])
    return np.array(points - points[:1])

"""A run, as far as it concerns a Drawing: its bodies' poses, its contacts, and its joints' curves."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..analysis.robot_model import RobotModel
from ..analysis.run import AxisSignals, Run
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.drawing import WORLD, Drawing
from ..model.trace import ContactTrace, Trace
from ..model.transforms import IDENTITY, compose
from ..model.units import Units
from .loads import arrow_frames

_MOST_SAMPLES, _MOST_POSES = 1200, 150_000
_MOST_ARROWS, _MOST_CURVES = 40, 100  # the arrows are counted in each sample


class Curve(NamedTuple):
    """One axis of a joint, in degrees or lengths."""

    joint: str
    axis: str
    positions: Array
    targets: Array | None  # None where nothing draws it to a position
    efforts: Array | None  # only an articulation measures them
    limits: tuple[float, float]
    cap: float


@dataclass(frozen=True, eq=False)
class Replay:
    title: str
    drawing: Drawing
    times: Array
    poses: Array  # (samples, the drawing's bodies, 7): a position and a quaternion
    arrows: list[Array]  # for each sample, the frame of an arrow for each contact
    curves: list[Curve]

    def samples_at(self, times: Array) -> Array:
        """After its end, a run stays as it was."""
        return np.searchsorted(self.times, times - 1e-6).clip(max=len(self.times) - 1)

    def poses_at(self, seconds: float) -> dict[str, Array]:
        (poses,) = self.poses[self.samples_at(np.array([seconds]))]
        matrices = compose(np.ones(3), poses[:, 3:], poses[:, :3])
        return {WORLD: IDENTITY} | dict(zip(self.drawing.bodies, matrices, strict=True))


def replay_of(title: str, drawing: Drawing, model: RobotModel, trace: Trace) -> Replay:
    """The trace is in the stage's units. A run that is long or large is thinned."""
    run, count = Run(model, trace.scaled(drawing.units)), len(trace.times)
    most = min(_MOST_SAMPLES, _MOST_POSES // max(1, len(drawing.bodies)))
    samples = np.unique([*range(0, count, math.ceil(count / most)), count - 1])
    columns = {path: index for index, path in enumerate(trace.bodies)}
    drawn = np.ix_(samples, [columns[path] for path in drawing.bodies])
    poses = np.concatenate([trace.positions[drawn], trace.orientations[drawn]], axis=2)
    arrows = [_arrows(drawing, trace.contacts, sample) for sample in samples.tolist()]
    mechanisms = dict.fromkeys(model.mechanism_of[path] for path in drawing.bodies if path in model.mechanism_of)
    axes = (axis for mechanism in mechanisms if count > 1 for axis in run.axes(mechanism))
    curves = [_curve(axis, samples, drawing.units) for axis, _ in zip(axes, range(_MOST_CURVES), strict=False)]
    return Replay(title, drawing, trace.times[samples], poses, arrows, curves)


def _arrows(drawing: Drawing, contacts: ContactTrace | None, sample: int) -> Array:
    if contacts is None:
        return np.empty((0, 4, 4))
    entries = slice(*np.searchsorted(contacts.samples, [sample, sample + 1]))
    pairs = [contacts.pairs[index][:2] for index in contacts.pair_indices[entries]]
    forces = contacts.normal_forces[entries] + contacts.friction_forces[entries]
    return arrow_frames(drawing, pairs, contacts.centres[entries], forces, _MOST_ARROWS)


def _curve(signals: AxisSignals, samples: Array, units: Units) -> Curve:
    axis = signals.axis
    position, effort = (units.si_factor(one, axis.is_angular) for one in (Quantity.JOINT_POSITION, Quantity.EFFORT))
    return Curve(
        axis.joint,
        axis.instance,
        signals.positions[samples] / position,
        signals.targets[samples] / position if signals.stiffnesses.any() or signals.is_servo else None,
        None if signals.efforts is None else signals.efforts[samples] / effort,
        (axis.limits[0] / position, axis.limits[1] / position),
        float(signals.effort_limits[-1]) / effort or math.inf,
    )

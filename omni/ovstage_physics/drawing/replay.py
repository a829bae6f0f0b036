"""A run, as far as a Drawing shows it: its bodies' poses, its contacts, and its joints' plots."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..analysis.robot_model import RobotModel
from ..analysis.run import Run
from ..model.cells import Array
from ..model.control import AxisName
from ..model.drawing import WORLD, Drawing
from ..model.trace import ContactTrace, Trace
from ..model.transforms import IDENTITY, compose
from .joint_plots import JointPlots
from .loads import arrow_frames
from .plots import Plot

_MOST_SAMPLES, _MOST_POSES = 1200, 150_000
_MOST_ARROWS = 40  # in each sample
_MOST_PLOTTED_AXES = 64


@dataclass(frozen=True, eq=False)
class Replay:
    title: str
    drawing: Drawing
    times: Array
    poses: Array  # (times, the drawing's bodies, 7): a position and a quaternion
    arrows: list[Array]  # for each time, the frame of an arrow for each contact
    plotter: JointPlots
    plots: dict[AxisName, list[Plot]]
    unplotted: int  # the axes beyond those
    ghost: Array | None = None  # the poses of a reference, like `poses`

    @property
    def run(self) -> Run:
        return self.plotter.run

    def samples_at(self, times: Array) -> Array:
        """After its end, a run stays as it was."""
        return np.searchsorted(self.times, times - 1e-6).clip(max=len(self.times) - 1)

    def poses_at(self, seconds: float, *, of_ghost: bool = False) -> dict[str, Array]:
        """(4, 4) for each body."""
        every = self.ghost if of_ghost and self.ghost is not None else self.poses
        (poses,) = every[self.samples_at(np.array([seconds]))]
        matrices = compose(np.ones(3), poses[:, 3:], poses[:, :3])
        return {WORLD: IDENTITY} | dict(zip(self.drawing.bodies, matrices, strict=True))


def replay_of(
    title: str, drawing: Drawing, model: RobotModel, trace: Trace, substeps: Trace | None = None, stride: int = 1
) -> Replay:
    """The traces are in the stage's units. `substeps` is the same run with a sample at every substep.

    Every `stride`-th sample is shown, or fewer of a run that is long or large.
    """
    run, count = Run(model, trace.scaled(drawing.units)), len(trace.times)
    most = min(_MOST_SAMPLES, _MOST_POSES // max(1, len(drawing.bodies)))
    samples = np.unique([*range(0, count, stride * math.ceil(count / stride / most)), count - 1])
    columns = {path: index for index, path in enumerate(trace.bodies)}
    drawn = np.ix_(samples, [columns[path] for path in drawing.bodies])
    poses = np.concatenate([trace.positions[drawn], trace.orientations[drawn]], axis=2)
    arrows = [_arrows(drawing, trace.contacts, sample) for sample in samples.tolist()]
    mechanisms = dict.fromkeys(model.mechanism_of[path] for path in drawing.bodies if path in model.mechanism_of)
    axes = [signals for mechanism in mechanisms if count > 1 for signals in run.axes(mechanism)]
    fine = run if substeps is trace else Run(model, substeps.scaled(drawing.units)) if substeps else None
    plotter = JointPlots(run, fine, samples, drawing.units)
    plots = {signals.axis.name: plotter.of(signals) for signals in islice(axes, _MOST_PLOTTED_AXES)}
    return Replay(title, drawing, trace.times[samples], poses, arrows, plotter, plots, len(axes) - len(plots))


def has_every_substep(trace: Trace, rate: float) -> bool:
    """The engine thins a trace that would take too much memory. `rate` is in substeps a second."""
    return len(trace.times) > 1 and bool(np.diff(trace.times).max() * rate < 1.01)


def _arrows(drawing: Drawing, contacts: ContactTrace | None, sample: int) -> Array:
    if contacts is None:
        return np.empty((0, 4, 4))
    entries = slice(*np.searchsorted(contacts.samples, [sample, sample + 1]))
    pairs = [contacts.pairs[index][:2] for index in contacts.pair_indices[entries]]
    forces = contacts.normal_forces[entries] + contacts.friction_forces[entries]
    return arrow_frames(drawing, pairs, contacts.centres[entries], forces, _MOST_ARROWS)

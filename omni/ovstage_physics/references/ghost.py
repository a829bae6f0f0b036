"""A reference's motion on the bodies of one of our replays."""

from dataclasses import replace

import numpy as np

from ..analysis.run import AxisSignals, Run
from ..drawing.plots import Line, Plot, Role
from ..drawing.replay import Replay
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.transforms import compose, quaternion_of
from .motion import Motion


def with_simulated_ghost(replay: Replay, motion: Motion) -> Replay:
    """A body that the reference does not move, such as a kinematic one, goes as ours does."""
    ghost, theirs = replay.poses.copy(), motion.at(replay.times, motion)
    poses = np.concatenate([theirs.positions / replay.drawing.units.meters_per_unit, theirs.orientations], axis=2)
    columns = {path: column for column, path in enumerate(motion.bodies)}
    for column, path in enumerate(replay.drawing.bodies):
        if path in columns:
            ghost[:, column] = poses[:, columns[path]]
    return replace(replay, ghost=ghost)


def with_measured_ghost(replay: Replay, log: CommandLog) -> Replay:
    """Our robot with its joints at the log's positions. A joint that the log lacks, and a free base, go as ours do."""
    run, samples, units = replay.run, replay.plotter.samples, replay.drawing.units
    poses, plots = {path: run.poses(path)[samples] for path in replay.drawing.bodies}, dict(replay.plots)
    axes = [signals for mechanism in run.model.mechanisms for signals in run.axes(mechanism)]
    for signals in sorted(axes, key=lambda signals: len(signals.subtree)):  # from the tips to the base
        if (channel := Channel(signals.axis.name, Quantity.JOINT_POSITION)) not in log.channels:
            continue
        measured = np.interp(replay.times, *log.given(channel))
        shift = _joint_motion(run, signals, samples, measured - signals.positions[samples])
        poses |= {body.path: poses[body.path] @ shift for body in signals.subtree if body.path in poses}
        factor = units.si_factor(Quantity.JOINT_POSITION, signals.axis.is_angular)
        line = Line("log", Role.REFERENCE, replay.times, measured / factor)
        if signals.axis.name in plots:
            plots[signals.axis.name] = [_with_position(plot, line) for plot in plots[signals.axis.name]]
    if not poses:
        return replay
    matrices = np.stack(list(poses.values()), axis=1)
    ghost = np.concatenate([matrices[..., 3, :3] / units.meters_per_unit, quaternion_of(matrices)], axis=2)
    return replace(replay, ghost=ghost, plots=plots)


def _joint_motion(run: Run, signals: AxisSignals, samples: Array, amounts: Array) -> Array:
    """(samples, 4, 4) in world space: the turn about the axis or the slide along it, in radians or metres."""
    points, directions = (values[samples] for values in run.line(signals))
    angles = amounts[:, None] * signals.axis.is_angular
    turns = np.column_stack([directions * np.sin(angles / 2), np.cos(angles / 2)])
    motion = compose(np.ones(3), turns, np.zeros_like(points))
    turned = np.einsum("ti,tij->tj", points, motion[:, :3, :3])
    motion[:, 3, :3] = points - turned if signals.axis.is_angular else directions * amounts[:, None]
    return motion


def _with_position(plot: Plot, line: Line) -> Plot:
    return plot._replace(lines=[*plot.lines, line]) if plot.title == "Position" else plot

"""A log's table, or a Trace, as the commands for one stage."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from ..contract import joints
from ..contract.view import StageView
from ..model import names
from ..model.cells import Array
from ..model.command_log import Channel, CommandLog
from ..model.control import COMMANDS, JOINT_STATE, AxisName, Event
from ..model.errors import ArgumentTypeError, InputError
from ..model.paths import in_prototype
from ..model.progress import reported
from ..model.readback import BodyArrays
from ..model.trace import BODY_FIELDS, Trace
from ..simulation.axis_names import AxisIndex
from ..simulation.pipeline import Pipeline
from ..simulation.snapshot import snapshot
from .bags import is_bag, read_bag
from .log_columns import meant_by
from .log_file import LogTable, read_log

LogSource: TypeAlias = str | os.PathLike[str] | Trace
_SECONDS_OF_ONE_ROW = 3.0


class LoadedLog(NamedTuple):
    log: CommandLog
    passed_over: list[str]  # the headers of the columns that are not about a joint, or are empty
    undelivered: list[str]  # the joints that it commands, and that are in no articulation


@reported("Reading the log")
def opened(source: LogSource) -> LogTable | Trace:
    """Reads a file. Call it before the stage is loaded, so that a bad log is refused at once."""
    if isinstance(source, Trace):
        return source
    if not isinstance(source, str | os.PathLike):
        raise ArgumentTypeError(f"commands is the path of a CSV log, or a Trace, and not {source!r:.80}.")
    return read_bag(Path(source)) if is_bag(Path(source)) else read_log(source)


def loaded_log(source: LogTable | Trace, pipeline: Pipeline) -> LoadedLog:
    return LoadedLog(log_of(source, pipeline), [], []) if isinstance(source, Trace) else _from_table(source, pipeline)


def log_of(trace: Trace, pipeline: Pipeline) -> CommandLog:
    """The commands that differ from what the pipeline, at its start, has from the stage."""
    stage, engine, axes = StageView(pipeline.stored_rows), pipeline.engine, trace.axis_names
    built = set(pipeline.robots.axes(engine))
    if unknown := next((axis for axis in axes if axis not in built), None):
        raise InputError(f"The Trace has the joint {unknown.joint}, and this stage does not. Check the traced stage.")
    if len(trace.times) < 2:
        raise InputError("The Trace has no step. Step the simulation between tracing() and finish().")
    in_si, channels = trace.scaled(stage.units), {}
    for quantity, authored in zip(COMMANDS, engine.joint_values(trace.joints, COMMANDS), strict=True):
        for axis, first, values in zip(axes, authored.tolist(), in_si.of_joints(quantity)[1:].T, strict=True):
            before = np.concatenate([[first * stage.units.si_factor(quantity, axis.is_angular)], values[:-1]])
            is_new = np.isfinite(values) & (values != before)
            is_new[0] &= not math.isclose(values[0], before[0], rel_tol=1e-6)
            if is_new.any():
                channels[Channel(axis, quantity)] = np.where(is_new, values, np.nan)
    start = float(trace.times[0])
    events = [event._replace(time=event.time - start) for event in trace.events]
    first_state = state_in(trace, start, pipeline).orders
    if start or not np.allclose(
        first_state.commands[0].values if axes else [], engine.joint_values(trace.joints, JOINT_STATE)[0], atol=1e-3
    ):
        events.insert(0, Event(0.0, first_state))
    return CommandLog(trace.times[:-1] - start, float(trace.times[-1]) - start, channels, tuple(events))


def state_in(trace: Trace, seconds: float, pipeline: Pipeline) -> Event:
    """The last sample by then, as a state to start from. The pipeline must have the trace's stage."""
    sample = max(int(trace.times.searchsorted(seconds, "right")) - 1, 0)
    bodies = BodyArrays(trace.bodies, *(getattr(trace, name)[sample] for name in BODY_FIELDS))
    to_degrees = [math.degrees(1) if axis.is_angular else 1 for axis in trace.axis_names]
    joints = [trace.of_joints(quantity)[sample] * to_degrees for quantity in JOINT_STATE]
    stage, robots = StageView(pipeline.stored_rows), pipeline.robots.robots(pipeline.engine)
    return Event(float(trace.times[sample]), snapshot(stage, robots, bodies, trace.axis_names, joints))


def _from_table(table: LogTable, pipeline: Pipeline) -> LoadedLog:
    built = pipeline.robots.axes(pipeline.engine)
    index = AxisIndex(list(dict.fromkeys([*built, *_authored_axes(StageView(pipeline.stored_rows))])))
    place = f"{table.file}, line {table.header_line}" if table.header_line else table.file
    for header in table.others:
        if (meant := meant_by(header)) and index.matching(meant[0]):
            raise InputError(f"{place}: {header} names no quantity. Did you mean {'.'.join(meant)}?")
    channels: dict[Channel, Array] = {}
    headers: dict[Channel, str] = {}
    for column, values in zip(table.columns, table.values.T, strict=True):
        try:
            channel = Channel(index.named(column.joint), column.quantity)
            factor = column.si_factor(channel.axis.is_angular)
        except InputError as error:
            raise InputError(f"{place}, column {column.header}: {error}") from None
        if channel in headers:
            raise InputError(f"{place}: {headers[channel]} and {column.header} are the same column. Delete one.")
        channels[channel], headers[channel] = values * np.float32(factor), column.header
    commanded = {channel.axis for channel in channels if channel.quantity in COMMANDS}
    if not commanded:
        example = f"{table.columns[0].joint}.position_target"
        raise InputError(f"{place}: every column is a measurement, and none a command. Add one such as {example}.")
    reached = set(built)
    usable = {
        channel: values
        for channel, values in channels.items()
        if channel.axis in reached and not np.isnan(values).all()
    }
    gaps = np.diff(table.times)
    seconds = float(table.times[-1] + np.median(gaps[gaps > 0])) if gaps.any() else _SECONDS_OF_ONE_ROW
    log = CommandLog(table.times, seconds, usable, file=table.file, headers=headers)
    empty = [headers[channel] for channel, values in channels.items() if np.isnan(values).all()]
    return LoadedLog(log, [*table.others, *empty], sorted({axis.joint for axis in commanded - reached}))


def _authored_axes(stage: StageView) -> Iterator[AxisName]:
    for path in (path for kind in names.JOINT_TYPES for path in stage.rows.of_type(kind) if not in_prototype(path)):
        yield from (AxisName(path, instance) for instance in joints.moving_axes(stage.prim(path)))

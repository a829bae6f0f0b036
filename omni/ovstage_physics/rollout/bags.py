"""Reading a log from a ROS bag or an MCAP file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..lint.wording import listed
from ..model.changeset import Quantity
from ..model.command_log import QUANTITY_NAMES
from ..model.control import TARGETS
from ..model.errors import InputError
from ..model.extras import install_command
from .log_columns import Column
from .log_file import MOST_SECONDS, LogTable

SUFFIXES = (".bag", ".mcap", ".db3")
_JOINT_STATE, _TRAJECTORY = "sensor_msgs/msg/JointState", "trajectory_msgs/msg/JointTrajectory"
_CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
_IS_A_COMMAND = re.compile(r"command|cmd|target|goal|desired|setpoint|reference", re.IGNORECASE)
_MEASURED = (Quantity.JOINT_POSITION, Quantity.JOINT_VELOCITY, Quantity.EFFORT)
_TRAJECTORY_RATE = 200  # rows a second, between a trajectory's points

_Sample = tuple[int, str, Quantity, float]  # nanoseconds, a joint, and one of its values


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or (path / "metadata.yaml").is_file()


def read_bag(path: Path) -> LogTable:
    """Where topics overlap, a JointState counts, then a controller's state, and then a trajectory."""
    by_topic, others = _samples(path)
    series: dict[tuple[str, Quantity], dict[int, float]] = {}
    for samples in by_topic:
        taken = set(series)
        for time, joint, quantity, value in samples:
            if (joint, quantity) not in taken and np.isfinite(value):
                series.setdefault((joint, quantity), {})[time] = value
    if not any(quantity in TARGETS for _, quantity in series):
        raise InputError(
            f"{path} has no commands that name their joints{f', in {listed(others, 8)}' if others else ''}. Record a "
            "trajectory controller's state, a JointTrajectory, or a JointState topic with 'command' in its name."
        )
    times = np.unique([time for values in series.values() for time in values])
    if (seconds := (times - times[0]) / 1e9)[-1] > MOST_SECONDS:
        raise InputError(f"{path} spans {seconds[-1] / 3600:.3g} hours, and a log may last 4. Stamp all by one clock.")
    table = np.full((len(times), len(series)), np.nan, np.float32)
    for column, values in enumerate(series.values()):
        table[times.searchsorted(list(values)), column] = list(values.values())
    columns = [Column(f"{joint}.{QUANTITY_NAMES[quantity]}", joint, quantity, "") for joint, quantity in series]
    return LogTable(str(path), None, seconds, columns, table, [])


def _samples(path: Path) -> tuple[list[list[_Sample]], list[str]]:
    """Those of each topic, in the order of their claims, and the names of all topics."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(f"Reading {path} needs rosbags. Run: {install_command('ros')}") from None
    readers = {
        _JOINT_STATE: _joint_state_samples,
        _CONTROLLER_STATE: _controller_samples,
        _TRAJECTORY: _trajectory_samples,
    }
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            wanted = [connection for kind in readers for connection in reader.connections if connection.msgtype == kind]
            found: dict[str, list[_Sample]] = {connection.topic: [] for connection in wanted}
            for connection, received, data in reader.messages(wanted) if wanted else ():
                message: Any = reader.deserialize(data, connection.msgtype)
                time, samples = _nanoseconds(message.header.stamp) or received, found[connection.topic]
                while connection.msgtype == _TRAJECTORY and samples and samples[-1][0] >= time:
                    samples.pop()  # a new trajectory replaces the rest of the last
                samples += readers[connection.msgtype](message, time, connection.topic)
            return list(found.values()), sorted(reader.topics)
    except Exception as error:  # rosbags passes on those of each format's parser
        raise InputError(f"{path} cannot be read as a ROS bag: {error}. Try `ros2 bag reindex`.") from None


def _joint_state_samples(message: Any, time: int, topic: str) -> Iterator[_Sample]:
    quantities = TARGETS if _IS_A_COMMAND.search(topic) else _MEASURED
    return _named(time, message.name, quantities, (message.position, message.velocity, message.effort))


def _controller_samples(message: Any, time: int, topic: str) -> Iterator[_Sample]:
    """Older releases call the two desired and actual. Most hardware is sent the positions alone."""
    for names, quantities in ((("reference", "desired"), TARGETS[:1]), (("feedback", "actual"), _MEASURED[:1])):
        points = (getattr(message, name) for name in names if hasattr(message, name))
        if point := next((point for point in points if len(point.positions)), None):
            yield from _named(time, message.joint_names, quantities, (point.positions,))


def _trajectory_samples(message: Any, time: int, topic: str) -> Iterator[_Sample]:
    points = [point for point in message.points if len(point.positions) == len(message.joint_names)]
    knots = np.array([_nanoseconds(point.time_from_start) for point in points])
    between = np.arange(knots[0], knots[-1], 10**9 // _TRAJECTORY_RATE) if points else knots
    offsets = np.union1d(between, knots)
    columns = [np.interp(offsets, knots, column) for column in np.transpose([point.positions for point in points])]
    for offset, *values in zip(offsets.tolist(), *columns, strict=True):
        yield from _named(time + offset, message.joint_names, TARGETS[:1], (values,))


def _named(
    time: int, joints: list[str], quantities: tuple[Quantity, ...], arrays: tuple[Any, ...]
) -> Iterator[_Sample]:
    for quantity, values in zip(quantities, arrays, strict=True):
        yield from ((time, joint, quantity, float(value)) for joint, value in zip(joints, values, strict=False))


def _nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)

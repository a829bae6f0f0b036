"""Faults in a log of commands, found from the robot's limits and gains without a run."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..model.axis import Axis
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.control import AxisName
from ..model.paths import name_of
from . import tolerances
from .robot_model import Mechanism, RobotModel
from .run import tolerance_of
from .signals import jumps_in

_WHOLE_TURN = (1.5 * np.pi, 2.5 * np.pi)
_LEAST_RANGE = np.radians(20)  # narrower limits may themselves be in the wrong unit
_FAR = 3.0  # times a joint's tolerance
_BETTER_FIT = 0.2  # of the misfit as it is


class Flaw(Enum):
    DEGREES = auto()
    ORDER = auto()
    WRAPPED = auto()
    BEYOND_LIMIT = auto()
    BEYOND_SPEED_LIMIT = auto()
    HELD_BY_DRIVE = auto()


class CommandFault(NamedTuple):
    flaw: Flaw
    channels: tuple[Channel, ...]
    time: float
    value: float  # the command that shows it best
    corrected: Mapping[Channel, Array] = {}  # where the log itself says what was meant


def command_faults(model: RobotModel, log: CommandLog, starts: Mapping[AxisName, float]) -> Iterator[CommandFault]:
    """`starts` has each axis's position at the start."""
    for robot in model.mechanisms:
        axes = {axis.name: axis for joint in robot.joints for axis in joint.axes}
        own = {channel: axes[channel.axis] for channel in log.commands if channel.axis in axes}
        positions = {channel: axis for channel, axis in own.items() if channel.quantity is Quantity.TARGET_POSITION}
        whole = next(_degrees(log, positions, starts), None) or next(_order(robot, log, positions, starts), None)
        yield from [whole] if whole else ()
        for channel, axis in own.items():
            if not (whole and channel in whole.channels):
                yield from _channel_faults(log, channel, axis, tolerance_of(axis, robot))


def _channel_faults(log: CommandLog, channel: Channel, axis: Axis, tolerance: float) -> Iterator[CommandFault]:
    times, values = log.given(channel)

    def fault(flaw: Flaw, is_bad: Array, shown: Array, **more: Mapping[Channel, Array]) -> Iterator[CommandFault]:
        if is_bad.any():
            worst = shown[is_bad][np.abs(shown[is_bad]).argmax()]
            yield CommandFault(flaw, (channel,), float(times[is_bad.argmax()]), float(worst), **more)

    if channel.quantity is Quantity.TARGET_POSITION:
        steps = np.diff(values, prepend=values[0])
        is_turn = axis.is_angular & (np.abs(steps) > _WHOLE_TURN[0]) & (np.abs(steps) < _WHOLE_TURN[1])
        if is_turn.any():
            unwrapped = log.channels[channel].copy()
            unwrapped[~np.isnan(unwrapped)] = values - (is_turn * np.sign(steps) * 2 * np.pi).cumsum()
            yield from fault(Flaw.WRAPPED, is_turn, steps, corrected={channel: unwrapped})
        if axis.is_limited:
            excess = values - values.clip(*axis.limits)
            yield from fault(
                Flaw.BEYOND_LIMIT, excess * np.sign(excess[np.abs(excess).argmax()]) > tolerance / 2, values
            )
        # A step is no speed. What counts is how far a smooth path gets ahead of a joint that goes at its limit.
        speeds = steps / np.diff(times, prepend=-np.inf).clip(1e-9)
        is_fast = ~jumps_in(steps) & (np.abs(speeds) > axis.speed_limit) & (np.abs(steps) < np.pi)
        if (
            is_fast.any()
            and (np.abs(steps) * (1 - axis.speed_limit / np.abs(speeds).clip(1e-12)))[is_fast].sum() > tolerance
        ):
            yield from fault(Flaw.BEYOND_SPEED_LIMIT, is_fast, speeds)
    elif Channel(channel.axis, Quantity.TARGET_POSITION) in log.channels:
        return
    elif channel.quantity is Quantity.TARGET_VELOCITY:
        yield from fault(Flaw.BEYOND_SPEED_LIMIT, np.abs(values) > 1.2 * axis.speed_limit, values)
    elif channel.quantity is Quantity.APPLIED_EFFORT and Channel(channel.axis, Quantity.STIFFNESS) not in log.channels:
        holds = 0.0 if axis.is_acceleration_drive else min(axis.stiffness * _FAR * tolerance, axis.effort_limit)
        yield from fault(Flaw.HELD_BY_DRIVE, (values != 0) & (np.abs(values).max() < holds), values)


def _degrees(
    log: CommandLog, positions: Mapping[Channel, Axis], starts: Mapping[AxisName, float]
) -> Iterator[CommandFault]:
    """Angles that are far out of range as radians, and within it as degrees."""
    hinges = {channel: axis for channel, axis in positions.items() if axis.is_angular}
    largest = {channel: float(np.nanmax(np.abs(log.channels[channel]))) for channel in hinges}

    def fits(channel: Channel, factor: float) -> bool:
        axis, values = hinges[channel], log.given(channel)[1] * factor
        is_near_start = abs(values[0] - starts.get(channel.axis, 0)) < 2 * np.pi
        return bool(is_near_start and max(map(axis.beyond_limits, (values.min(), values.max()))) < tolerances.ANGLE)

    def is_plain(channel: Channel) -> bool:
        return bool(largest[channel] > 2 * np.pi and hinges[channel].span > _LEAST_RANGE and not fits(channel, 1))

    if plain := [channel for channel in hinges if is_plain(channel) and fits(channel, np.radians(1))]:
        # Where some columns are surely in degrees, so are the others, unless one of them fits only as radians.
        moving = [channel for channel in hinges if largest[channel]]
        is_whole = 2 * len(plain) >= len(moving) and all(fits(channel, np.radians(1)) for channel in moving)
        channels = tuple(dict.fromkeys([*plain, *(moving if is_whole else ())]))
        corrected = {channel: np.radians(log.channels[channel]) for channel in channels}
        times, values = log.given(plain[0])
        first = float(times[(np.abs(values) > min(2 * np.pi, np.abs(hinges[plain[0]].limits).max())).argmax()])
        yield CommandFault(Flaw.DEGREES, channels, first, float(values[np.abs(values).argmax()]), corrected)


def _order(
    robot: Mechanism, log: CommandLog, positions: Mapping[Channel, Axis], starts: Mapping[AxisName, float]
) -> Iterator[CommandFault]:
    """Columns that fit other joints' ranges and starting positions far better than their own."""
    channels, axes = list(positions), list(positions.values())
    if len(channels) < 2:
        return
    given = [log.given(channel)[1] for channel in channels]
    firsts, lows, highs = np.array([(values[0], values.min(), values.max()) for values in given]).T[:, :, None]
    limits, allowed = (
        np.array([axis.limits for axis in axes]).T,
        np.array([tolerance_of(axis, robot) for axis in axes]),
    )
    beyond = np.maximum(limits[0] - lows, 0) + np.maximum(highs - limits[1], 0)
    misfits = (beyond + np.abs(firsts - [starts.get(axis.name, 0) for axis in axes])) / allowed  # (column, joint)
    if (misfits.diagonal() > _FAR).sum() < 2:
        return
    every = np.arange(len(axes))
    orders = [*_usual_orders(robot, axes), _by_swaps(misfits)]
    owners = min(orders, key=lambda order: round(float(misfits[every, order].sum())))
    if misfits[every, owners].sum() < _BETTER_FIT * misfits.trace():
        corrected = {
            channels[owner]: log.channels[channels[column]] for column, owner in enumerate(owners) if column != owner
        }
        worst = channels[int(misfits.diagonal().argmax())]
        yield CommandFault(
            Flaw.ORDER, tuple(dict.fromkeys([worst, *corrected])), 0.0, float(log.given(worst)[1][0]), corrected
        )


def _usual_orders(robot: Mechanism, axes: list[Axis]) -> list[list[int]]:
    """Depth first, breadth first, and by name: the orders in which simulators list joints."""
    places = {axis.joint: place for place, axis in enumerate(axes)}
    chains = {
        joint.path: [places[above.path] for above in robot.carrying(body.path) if above.path in places][::-1]
        for joint, body in robot.children.items()
    }
    own, every = [chains.get(axis.joint, []) for axis in axes], range(len(axes))
    return [
        sorted(every, key=own.__getitem__),
        sorted(every, key=lambda place: (len(own[place]), own[place])),
        sorted(every, key=lambda place: name_of(axes[place].joint)),
    ]


def _by_swaps(misfits: Array) -> list[int]:
    owners = list(range(len(misfits)))

    def gain(pair: tuple[int, int]) -> float:
        first, second = pair
        now = misfits[first, owners[first]] + misfits[second, owners[second]]
        return float(now - misfits[first, owners[second]] - misfits[second, owners[first]])

    while gain(best := max(combinations(range(len(owners)), 2), key=gain)) > 1:
        owners[best[0]], owners[best[1]] = owners[best[1]], owners[best[0]]
    return owners

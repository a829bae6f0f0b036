"""A robot's commands over time, from any source. Values are in SI units and radians."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from .cells import Array
from .changeset import Quantity
from .control import COMMANDS, AxisName, Event
from .paths import name_of

QUANTITY_NAMES = {
    Quantity.TARGET_POSITION: "position_target",
    Quantity.TARGET_VELOCITY: "velocity_target",
    Quantity.APPLIED_EFFORT: "effort_target",
    Quantity.JOINT_POSITION: "position",
    Quantity.JOINT_VELOCITY: "velocity",
    Quantity.EFFORT: "effort",
}
# The end of the name of the column that authors each.
DRIVE_COLUMNS = {
    Quantity.STIFFNESS: "stiffness",
    Quantity.DAMPING: "damping",
    Quantity.MAX_FORCE: "maxForce",
    Quantity.TARGET_POSITION: "targetPosition",
    Quantity.TARGET_VELOCITY: "targetVelocity",
}
_BY_COLUMN = {ending: quantity for quantity, ending in DRIVE_COLUMNS.items()}


class Channel(NamedTuple):
    axis: AxisName
    quantity: Quantity


def channel_of(joint: str, column: str) -> Channel | None:
    """The command that a column of a drive authors."""
    parts = column.split(":")
    is_command = parts[0] == "drive" and parts[-1] in _BY_COLUMN
    return Channel(AxisName(joint, parts[1]), _BY_COLUMN[parts[-1]]) if is_command else None


@dataclass(frozen=True, eq=False)
class CommandLog:
    """A row's commands hold until the next row's. Its measurements are from before they act."""

    times: Array  # (T,), from 0
    seconds: float  # that it lasts
    channels: Mapping[Channel, Array]  # (T,) each. NaN where a row has no new value
    events: tuple[Event, ...] = ()  # in the engine's units
    dt: float | None = None  # of the steps that it was recorded with, if not the scene's own
    file: str | None = None
    headers: Mapping[Channel, str] = field(default_factory=dict)  # as the file has them

    @property
    def name(self) -> str:
        return PurePath(self.file).name if self.file else "the recorded commands"

    @property
    def commands(self) -> dict[Channel, Array]:
        return {channel: values for channel, values in self.channels.items() if channel.quantity in COMMANDS}

    def header(self, channel: Channel) -> str:
        joint = name_of(channel.axis.joint)
        return (
            self.headers.get(channel)
            or f"{joint}.{QUANTITY_NAMES.get(channel.quantity, channel.quantity.name.lower())}"
        )

    def given(self, channel: Channel) -> tuple[Array, Array]:
        """The times and the values of the rows that have one."""
        values = self.channels[channel]
        return self.times[~np.isnan(values)], values[~np.isnan(values)]

    def held(self, channel: Channel) -> Array:
        """The value that is in force at each row. NaN before the first, and for a channel that it lacks."""
        values = self.channels.get(channel, np.full(len(self.times), np.nan))
        return np.asarray(values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))])

    def since(self, start: Event) -> "CommandLog":
        """What is left at the event's time, counted from then. It begins with the event and the held commands."""
        row = max(int(self.times.searchsorted(start.time, "right")) - 1, 0)
        channels = {
            channel: np.concatenate([self.held(channel)[row : row + 1], values[row + 1 :]])
            for channel, values in self.commands.items()
        }
        earlier = [event for event in self.events if event.time < start.time]
        first = Event(0.0, start.orders._replace(pushes=earlier[-1].orders.pushes if earlier else ()))
        later = (event._replace(time=event.time - start.time) for event in self.events[len(earlier) :])
        times = (self.times[row:] - start.time).clip(min=0)
        return replace(self, times=times, seconds=self.seconds - start.time, channels=channels, events=(first, *later))

    def with_channels(self, changed: Mapping[Channel, Array]) -> "CommandLog":
        return replace(self, channels={**self.channels, **changed})


NO_COMMANDS = CommandLog(np.zeros(1), 0.0, {})

"""What a simulation has been sent since its reset, so that it can be replayed."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.command_log import Channel, CommandLog
from ..model.control import COMMANDS, JOINT_STATE, AxisName, Command, Event, Orders
from ..model.units import Units

MOST_SECONDS = 120.0
MOST_BYTES = 64 * 2**20
_BYTES_OF_AN_ENTRY = 400  # the overhead of its Python objects


class _Part(NamedTuple):
    start: float
    entries: list[tuple[float, Orders]]
    edits: dict[Channel, Command]  # the last value of each drive attribute that was edited in this part


class History:
    """Two parts. When the later is full, the earlier is dropped and a new one starts from a snapshot."""

    def __init__(self, snapshot: Callable[[], Orders]) -> None:
        self.seconds = 0.0  # that have been stepped
        self.dt: float | None = None  # of the last step, if the caller chose it
        self.edited: dict[str, None] = {}  # the prims with an edit that is no command
        self._snapshot = snapshot
        self._parts = [_Part(0.0, [], {})]
        self._first_values: dict[Channel, Command] = {}  # of the edited drive attributes, at `start`
        self._bytes, self._is_pushing = 0, False

    @property
    def start(self) -> float:
        """The time of its oldest entry, in seconds since the reset."""
        return self._parts[0].start

    @property
    def is_begun(self) -> bool:
        return bool(self.seconds or self._parts[0].entries)

    @property
    def has_edited_drives(self) -> bool:
        return bool(self._first_values)

    def stepped(self, substeps: Sequence[int], dt: float, orders: Sequence[Orders]) -> None:
        for count, given in zip(substeps, orders, strict=False):
            self.add(given)
            self.seconds += count * dt
        if not orders:
            if self._is_pushing:
                self.add(Orders())
            self.seconds += sum(substeps) * dt
        if self._bytes > MOST_BYTES / 2 or self.seconds - self._parts[-1].start > MOST_SECONDS / 2:
            for dropped in self._parts[:-1]:
                self._first_values |= dropped.edits
            self._parts, self._bytes = [self._parts[-1], _Part(self.seconds, [], {})], 0
            self.add(self._snapshot())

    def add(self, orders: Orders) -> None:
        if self._is_pushing or any(orders):
            self._parts[-1].entries.append((self.seconds, orders))
            self._is_pushing = bool(orders.pushes)
            self._bytes += _BYTES_OF_AN_ENTRY * (1 + len(orders.pushes) + len(orders.roots) + len(orders.bodies))
            for command in orders.commands:
                self._bytes += command.values.nbytes

    def add_edit(self, channel: Channel, old: float, new: float) -> None:
        """A drive's value that was edited on the stage acts as a command."""
        (joint, instance), quantity = channel
        before, after = (Command(quantity, (joint,), np.array([value]), (instance,)) for value in (old, new))
        self._first_values.setdefault(channel, before)
        self._parts[-1].edits[channel] = after
        self.add(Orders([after]))

    def log(self, units: Units) -> CommandLog:
        entries = [(time - self.start, orders) for part in self._parts for time, orders in part.entries]
        first = Orders(list(self._first_values.values()))
        times, rows = np.unique([0.0, *(time for time, _ in entries)], return_inverse=True)
        commands = zip(rows, [first, *(orders for _, orders in entries)], strict=True)
        events, was_pushing = [], False
        for time, orders in entries:
            if orders.pushes or was_pushing or orders.writes_state:
                states = [command for command in orders.commands if command.quantity in JOINT_STATE]
                events.append(Event(time, orders._replace(commands=states)))
            was_pushing = bool(orders.pushes)
        channels = _channels(commands, len(times), units)
        return CommandLog(times, self.seconds - self.start, channels, tuple(events), self.dt)


def _channels(rows: Iterable[tuple[int, Orders]], count: int, units: Units) -> dict[Channel, Array]:
    """Where two commands of one row are for the same axis, the later holds."""
    places: dict[Channel, int] = {}
    columns: dict[tuple[object, ...], Array] = {}
    cells = []
    for row, orders in rows:
        for quantity, joints, values, instances in orders.commands:
            if quantity not in COMMANDS:
                continue
            if (key := (quantity, joints, instances)) not in columns:
                own = (Channel(axis, quantity) for axis in map(AxisName, joints, instances))
                columns[key] = np.array([places.setdefault(channel, len(places)) for channel in own], np.intp)
            is_given = ~np.isnan(values)
            cells.append((row, columns[key][is_given], values[is_given]))
    table = np.full((count, len(places)), np.nan)
    for row, at, values in cells:
        table[row, at] = values
    return {
        channel: table[:, at] * units.si_factor(channel.quantity, channel.axis.is_angular)
        for channel, at in places.items()
        if not np.isnan(table[:, at]).all()
    }

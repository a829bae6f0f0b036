"""The joints' current commands. They are state of the simulation, and never of the stage."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from ..model import names
from ..model.cells import Array, Origin
from ..model.changeset import ChangeSet, Quantity
from ..model.command_log import Channel, channel_of
from ..model.control import COMMANDS, Axes, AxisName, Command, Orders, Push
from ..model.edits import Edit, EditKind
from ..model.rows import Rows

_ORDER = {quantity: place for place, quantity in enumerate(COMMANDS)}

_Key = tuple[Quantity, Axes, tuple[str, ...]]  # with the instance of each axis


class Commands:
    """Commands wait for the next step, and are written again after each edit, which may have undone them."""

    def __init__(self) -> None:
        self._pushes: list[Push] = []
        self._waiting: set[str] = set()  # the bodies whose pushes are from a call that had no substep
        self._held: dict[_Key, Array] = {}  # the latest last. NaN where one has ended
        self._unsent: dict[_Key, None] = {}
        self._states: list[Orders] = []  # that are written once, before the next step
        self.pinned: Collection[Channel] = ()  # there the stage's value holds against any command

    def set_some(self, quantity: Quantity, axes: Axes, instances: tuple[str, ...], values: Array) -> None:
        """As `set`, but an axis whose value is NaN keeps its command."""
        earlier = self._held.get((quantity, axes, instances), values)
        self.set(quantity, axes, instances, np.where(np.isnan(values), earlier, values))

    def set(self, quantity: Quantity, axes: Axes, instances: tuple[str, ...], values: Array) -> None:
        key = (quantity, axes, instances)
        if self.pinned:
            values = np.where(
                [(axis, quantity) in self.pinned for axis in zip(axes, instances, strict=True)], np.nan, values
            )
        self._held.pop(key, None)
        self._held[key] = values
        self._unsent.pop(key, None)
        self._unsent[key] = None

    def push(self, push: Push) -> None:
        """Adds to the body's pushes, or replaces those that wait: a loop that pushes in each frame means one force."""
        if push.body in self._waiting:
            self._waiting.remove(push.body)
            self._pushes = [earlier for earlier in self._pushes if earlier.body != push.body]
        self._pushes.append(push)

    def give(self, event: Orders) -> None:
        """Takes the forces and the states of an event."""
        self._pushes, self._waiting = list(event.pushes), set()
        self._states += [event] if event.writes_state else []

    def end_pushes(self, *, have_acted: bool) -> None:
        """Call after some steps. Below 60 Hz a step may have no substep, and then its pushes wait for the next."""
        self._pushes = [] if have_acted else self._pushes
        self._waiting = {push.body for push in self._pushes}

    def has(self, quantity: Quantity) -> bool:
        return any(key[0] is quantity for key in self._held)

    def take_unsent(self) -> list[Command]:
        keys, self._unsent = sorted(self._unsent, key=lambda key: _ORDER[key[0]]), {}
        return [Command(key[0], key[1], self._held[key], key[2]) for key in keys]

    def take_orders(self) -> Orders | None:
        """What the next request for steps takes along."""
        if not self._states:
            return Orders(self.take_unsent(), self._pushes) if self._unsent or self._pushes else None
        states, self._states = self._states, []
        commands = [*(command for state in states for command in state.commands), *self.take_unsent()]
        roots = [root for state in states for root in state.roots]
        return Orders(commands, self._pushes, roots, [body for state in states for body in state.bodies])

    def held(self) -> list[Command]:
        return [Command(key[0], key[1], values, key[2]) for key, values in self._held.items()]

    def channels(self) -> frozenset[Channel]:
        return frozenset(
            Channel(AxisName(joint, instance), quantity)
            for (quantity, joints, instances), values in self._held.items()
            for joint, instance, value in zip(joints, instances, values.tolist(), strict=True)
            if not np.isnan(value)
        )

    def follow(self, changeset: ChangeSet) -> None:
        """Takes in a change to the engine."""
        if changeset.restart:
            self._held, self._pushes, self._states = {}, [], []
        if renamed := {old: new for new, old in changeset.carry.renamed.items()}:
            self._rename(renamed)
        if changeset.carry.afresh:
            self.end(set(changeset.carry.afresh))
        self._unsent = dict.fromkeys(self._held)

    def give_way(self, edits: Iterable[Edit], rows: Rows) -> None:
        """Ends the commands for what has just been authored, and for joints that are gone or of another type.

        A column also changes when its API is applied or its opinion is cleared. Neither says what the value is to be.
        """
        for edit in (edit for edit in edits if edit.took_effect) if self._held else ():
            if edit.change is EditKind.REMOVED or names.PRIM_TYPE in edit.columns or edit.path not in rows:
                self.end({edit.path})
                continue
            for column in edit.columns:
                cell, channel = rows[edit.path].cell(column), channel_of(edit.path, column)
                if channel and cell and cell.origin is Origin.AUTHORED:
                    self.end({edit.path}, channel.quantity, channel.axis.instance)

    def end(self, joints: Collection[str], quantity: Quantity | None = None, instance: str | None = None) -> None:
        for key, values in list(self._held.items()):
            if quantity in (None, key[0]):
                is_meant = [joint in joints and instance in (None, own) for joint, own in zip(*key[1:], strict=True)]
                self._held[key] = values = np.where(is_meant, np.nan, values)
                if np.isnan(values).all():
                    del self._held[key]
                    self._unsent.pop(key, None)

    def _rename(self, renamed: Mapping[str, str]) -> None:
        self._held = {
            (quantity, tuple(renamed.get(joint, joint) for joint in axes), instances): values
            for (quantity, axes, instances), values in self._held.items()
        }
        self._pushes = [push._replace(body=renamed.get(push.body, push.body)) for push in self._pushes]

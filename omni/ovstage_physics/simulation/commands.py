"""What a user has told the joints to do. It is state of the simulation, and never of the stage."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from ..model import names
from ..model.cells import Array
from ..model.changeset import ChangeSet, Quantity
from ..model.control import Axes, Command, Orders, Push
from ..model.edits import Edit, EditKind

# The end of the name of the column that authors each. A gain comes before its cap, since it may bring a drive.
DRIVE_COLUMNS = {
    Quantity.STIFFNESS: "stiffness",
    Quantity.DAMPING: "damping",
    Quantity.MAX_FORCE: "maxForce",
    Quantity.TARGET_POSITION: "targetPosition",
    Quantity.TARGET_VELOCITY: "targetVelocity",
}
_ORDER = {quantity: place for place, quantity in enumerate((*DRIVE_COLUMNS, Quantity.APPLIED_EFFORT))}
_BY_COLUMN = {ending: quantity for quantity, ending in DRIVE_COLUMNS.items()}

_Key = tuple[Quantity, Axes, tuple[str, ...]]  # with the instance of each axis


class Commands:
    """Commands wait for the next step, and are written again after each edit, which may have undone them."""

    def __init__(self) -> None:
        self.pushes: list[Push] = []
        self._held: dict[_Key, Array] = {}  # the latest last. NaN where one has ended
        self._unsent: dict[_Key, None] = {}

    def set_some(self, quantity: Quantity, axes: Axes, instances: tuple[str, ...], values: Array) -> None:
        """As `set`, but an axis whose value is NaN keeps its command."""
        earlier = self._held.get((quantity, axes, instances), values)
        self.set(quantity, axes, instances, np.where(np.isnan(values), earlier, values))

    def set(self, quantity: Quantity, axes: Axes, instances: tuple[str, ...], values: Array) -> None:
        key = (quantity, axes, instances)
        self._held.pop(key, None)
        self._held[key] = values
        self._unsent.pop(key, None)
        self._unsent[key] = None

    def has(self, quantity: Quantity) -> bool:
        return any(key[0] is quantity for key in self._held)

    def take_unsent(self) -> list[Command]:
        keys, self._unsent = sorted(self._unsent, key=lambda key: _ORDER[key[0]]), {}
        return [Command(key[0], key[1], self._held[key]) for key in keys]

    def take_orders(self) -> Orders | None:
        """What the next request for steps takes along."""
        return Orders(self.take_unsent(), self.pushes) if self._unsent or self.pushes else None

    def follow(self, changeset: ChangeSet) -> None:
        """Takes in a change to the engine."""
        if changeset.restart:
            self._held, self.pushes = {}, []
        if renamed := {old: new for new, old in changeset.carry.renamed.items()}:
            self._rename(renamed)
        if changeset.carry.afresh:
            self.end(set(changeset.carry.afresh))
        self._unsent = dict.fromkeys(self._held)

    def give_way(self, edits: Iterable[Edit]) -> None:
        """Ends the commands for what has just been authored, and for joints that are gone or of another type."""
        for edit in edits if self._held else ():
            if edit.took_effect and (edit.change is EditKind.REMOVED or names.PRIM_TYPE in edit.columns):
                self.end({edit.path})
            for api, instance, *_, ending in (column.split(":") for column in edit.columns if column.count(":") == 3):
                if edit.took_effect and api == "drive" and ending in _BY_COLUMN:
                    self.end({edit.path}, _BY_COLUMN[ending], instance)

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
        self.pushes = [push._replace(body=renamed.get(push.body, push.body)) for push in self.pushes]

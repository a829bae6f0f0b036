"""Reading and commanding the axes of articulations' joints, in the caller's order."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import FLT_MAX, Array
from ...model.changeset import Quantity
from ...model.control import Axes, Command
from .attributes import ATTRIBUTES
from .channel import Group
from .objects import Objects

_JOINT = SimObjectType.ARTICULATION_JOINT
_FORCE_DRIVE = 1


class Joints:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._places: dict[int, tuple[Sequence[str], Array]] = {}  # by the id of a kept group's paths

    def forget(self) -> None:
        self._places.clear()

    def read(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        """Each quantity's value for each axis. NaN for an axis that the engine does not have."""
        attributes = tuple([ATTRIBUTES[quantity] for quantity in quantities])
        # The last row takes the axes of those joints that nobody asked for.
        values = np.full((len(attributes), len(axes) + 1, 2 if Quantity.LIMITS in quantities else 1), np.nan)
        for group in self._objects.groups(_JOINT, attributes, axes) if axes else ():
            values[attributes.index(self._objects.name_of(group.attribute)), self._places_of(group, axes)] = (
                group.values
            )
        return [
            rows[:-1] if quantity is Quantity.LIMITS else rows[:-1, 0]
            for quantity, rows in zip(quantities, values, strict=True)
        ]

    def write(self, command: Command) -> None:
        if command.quantity in (Quantity.STIFFNESS, Quantity.DAMPING):
            self._give_drives(command.axes, ~np.isnan(command.values))
        self._objects.fill(_JOINT, ATTRIBUTES[command.quantity], command.axes, partial(self._filling, command))

    def _filling(self, command: Command, group: Group) -> Array:
        values: Array = np.append(command.values, np.nan)[self._places_of(group, command.axes)]
        if np.isnan(values).any():  # a write has no mask
            whole = _axes_of(group)
            values = np.where(np.isnan(values), self.read(whole, (command.quantity,))[0], values)
        return values

    def _give_drives(self, axes: Axes, is_meant: Array) -> None:
        """Without a drive, ovphysx takes gains and does nothing with them."""
        kind, most = self.read(axes, (Quantity.DRIVE_TYPE, Quantity.MAX_FORCE))
        if (is_new := is_meant & (kind == 0)).any():
            self.write(Command(Quantity.DRIVE_TYPE, axes, np.where(is_new, _FORCE_DRIVE, kind)))
            self.write(Command(Quantity.MAX_FORCE, axes, np.where(is_new & (most == 0), FLT_MAX, most)))

    def _places_of(self, group: Group, axes: Axes) -> Array:
        """For each of a group's rows, its index among the axes, or -1."""
        known = self._places.get(id(group.paths))
        if known is None:
            indices = {axis: index for index, axis in enumerate(_numbered(axes))}
            places = np.array([indices.get(axis, -1) for axis in _numbered(_axes_of(group))], np.intp)
            known = self._places[id(group.paths)] = (
                group.paths,
                places,
            )  # the paths are held, so their id stays theirs
        return known[1]


def _axes_of(group: Group) -> Axes:
    sizes = [len(group.values)] if group.sizes is None else group.sizes.tolist()
    return tuple(path for path, size in zip(group.paths, sizes, strict=True) for _ in range(size))


def _numbered(axes: Axes) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    numbered = []
    for joint in axes:
        numbered.append((joint, seen[joint]))
        seen[joint] += 1
    return numbered

"""Reading and commanding the axes of articulations' joints, in the caller's order."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import FLT_MAX, Array
from ...model.changeset import Quantity
from ...model.control import GAINS, TARGETS, Axes, Command, numbered
from .attributes import ATTRIBUTES
from .bindings import AxisBinding, Bindings
from .channel import Group
from .objects import Objects

_JOINT = SimObjectType.ARTICULATION_JOINT
_FORCE_DRIVE = 1


class _Order(NamedTuple):
    """How a group's rows and the caller's axes map to each other. -1 is for one that the other side lacks."""

    paths: Sequence[str]  # the group's. They are held, so that their id stays theirs
    axis_of_row: Array
    row_of_axis: Array
    is_whole: bool


class Joints:
    def __init__(self, objects: Objects, bindings: Bindings) -> None:
        self._objects, self._bindings = objects, bindings
        self._orders: dict[int, _Order] = {}  # by the id of a kept group's paths

    def forget(self) -> None:
        self._orders.clear()

    def read(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        """Each quantity's value for each axis. NaN for an axis that the engine does not have."""
        bound = [self._binding(axes, quantity) for quantity in quantities]
        if all(bound):
            with np.errstate(over="ignore"):  # a robot may blow up
                return [binding.read() for binding in bound if binding]
        return self._read_by_channel(axes, quantities)

    def write(self, command: Command) -> None:
        """An axis whose value is NaN keeps the one that it has."""
        binding = command.quantity in TARGETS and self._binding(command.axes, command.quantity)
        if binding and np.abs(command.values).max() < FLT_MAX:
            binding.write(command.values)
            return
        if command.quantity in (Quantity.STIFFNESS, Quantity.DAMPING):
            self._give_drives(command.axes, ~np.isnan(command.values))
        self._objects.fill(_JOINT, ATTRIBUTES[command.quantity], command.axes, partial(self._filling, command))
        if command.quantity in GAINS:  # a sleeping robot ignores a new gain, and writing a target wakes it
            (targets,) = self.read(command.axes, (Quantity.TARGET_POSITION,))
            self.write(Command(Quantity.TARGET_POSITION, command.axes, targets))

    def _binding(self, axes: Axes, quantity: Quantity) -> AxisBinding | None:
        return self._bindings.of_axes(axes, quantity, lambda: self._read_by_channel(axes, (quantity,))[0])

    def _read_by_channel(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        attributes = _attributes(quantities)
        found: dict[str, Array] = {}
        for group in self._objects.groups(_JOINT, attributes, axes) if axes else ():
            order, name = self._order_of(group, axes), self._objects.name_of(group.attribute)
            values = (
                group.values[order.row_of_axis, 0] if group.values.shape[1] == 1 else group.values[order.row_of_axis]
            )
            if not order.is_whole:  # joints in several scenes come in several groups
                values = np.where(order.row_of_axis < 0, found.get(name, values * np.nan).T, values.T).T
            found[name] = values
        return [found[name] if name in found else np.full(len(axes), np.nan) for name in attributes]

    def _filling(self, command: Command, group: Group) -> Array:
        order = self._order_of(group, command.axes)
        values: Array = command.values[order.axis_of_row]
        if order.is_whole and not np.count_nonzero(np.isnan(values)):
            return values
        now = self.read(_axes_of(group), (command.quantity,))[0]  # a write has no mask
        return np.where(np.isnan(values) | (order.axis_of_row < 0), now, values)

    def _give_drives(self, axes: Axes, is_meant: Array) -> None:
        """Without a drive, ovphysx takes gains and does nothing with them."""
        kind, most = self.read(axes, (Quantity.DRIVE_TYPE, Quantity.MAX_FORCE))
        if (is_new := is_meant & (kind == 0)).any():
            self.write(Command(Quantity.DRIVE_TYPE, axes, np.where(is_new, _FORCE_DRIVE, kind)))
            self.write(Command(Quantity.MAX_FORCE, axes, np.where(is_new & (most == 0), FLT_MAX, most)))

    def _order_of(self, group: Group, axes: Axes) -> _Order:
        order = self._orders.get(id(group.paths))
        if order is None:
            rows, wanted = numbered(_axes_of(group)), numbered(axes)
            order = _Order(group.paths, _places(rows, wanted), _places(wanted, rows), {*rows} == {*wanted})
            self._orders[id(group.paths)] = order
        return order


@cache
def _attributes(quantities: tuple[Quantity, ...]) -> tuple[str, ...]:
    return tuple(ATTRIBUTES[quantity] for quantity in quantities)


def _places(items: list[tuple[str, int]], among: list[tuple[str, int]]) -> Array:
    indices = {item: index for index, item in enumerate(among)}
    return np.array([indices.get(item, -1) for item in items], np.intp)


def _axes_of(group: Group) -> Axes:
    sizes = [len(group.values)] if group.sizes is None else group.sizes
    return tuple(path for path, size in zip(group.paths, sizes, strict=True) for _ in range(size))

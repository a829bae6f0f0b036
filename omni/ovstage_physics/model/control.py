"""Robots as the engine has them, and what it is told to do with them. All is in USD's units, with degrees."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from .cells import Array
from .changeset import Quantity

# The joint of each axis. A joint with several is named once for each, and they are meant in the engine's order.
Axes: TypeAlias = tuple[str, ...]


class BuiltRobot(NamedTuple):
    """One articulation."""

    key: str  # the path of its root API. Where that gives several articulations, "#" and its root link follow
    is_fixed: bool
    links: tuple[str, ...]  # depth first, from the root link
    axes: Axes  # in the order of its dynamics


class Dynamics(Enum):
    """What the engine works out for a whole robot. A floating base has the first six rows and columns, in radians."""

    GRAVITY = auto()
    MASS_MATRIX = auto()
    JACOBIAN = auto()  # of each link's centre of mass, breadth first. A fixed base has no rows
    ROOT_POSE = auto()


class Command(NamedTuple):
    """One value for each axis. NaN leaves an axis as it is."""

    quantity: Quantity
    axes: Axes
    values: Array


class RootState(NamedTuple):
    key: str
    position: Array
    orientation: Array
    linear_velocity: Array
    angular_velocity: Array  # radians a second


class Push(NamedTuple):
    """A force and a torque on a body, in world space."""

    body: str
    force: Array
    torque: Array
    point: Array | None  # in the body's frame. None for its centre of mass


class Orders(NamedTuple):
    """What goes with a request for steps. Commands are written before the first, and pushes act in each."""

    commands: Sequence[Command] = ()
    pushes: Sequence[Push] = ()

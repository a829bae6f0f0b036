"""Robots as the engine has built them, and their commands. All is in USD's units, with degrees."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from .cells import Array
from .changeset import Quantity

# The joint of each axis. A joint with several is named once for each, and they are meant in the engine's order.
Axes: TypeAlias = tuple[str, ...]

JOINT_STATE = (Quantity.JOINT_POSITION, Quantity.JOINT_VELOCITY)
GAINS = (Quantity.STIFFNESS, Quantity.DAMPING, Quantity.MAX_FORCE)
TARGETS = (Quantity.TARGET_POSITION, Quantity.TARGET_VELOCITY, Quantity.APPLIED_EFFORT)
# In the order in which they are written. A gain may bring a drive, and so precedes its effort limit.
COMMANDS = (*GAINS, *TARGETS)


class AxisName(NamedTuple):
    joint: str
    instance: str  # as in the names of its columns: "angular", "linear", or one such as "rotX"

    @property
    def is_angular(self) -> bool:
        return self.instance != "linear"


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
    ROOT_VELOCITY = auto()


class Command(NamedTuple):
    """One value for each axis. NaN leaves an axis as it is."""

    quantity: Quantity
    axes: Axes
    values: Array
    instances: tuple[str, ...] = ()  # of each axis. The engine goes by the order alone


class BodyState(NamedTuple):
    """The pose and the velocity of a body, or of an articulation's root link."""

    key: str  # the body's path, or the articulation's key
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
    """The commands for some substeps. States and then commands are written before the first, and pushes act in each."""

    commands: Sequence[Command] = ()
    pushes: Sequence[Push] = ()
    roots: Sequence[BodyState] = ()
    bodies: Sequence[BodyState] = ()

    @property
    def writes_state(self) -> bool:
        return bool(self.roots or self.bodies) or any(command.quantity in JOINT_STATE for command in self.commands)


class Event(NamedTuple):
    """Forces and writes of state. The forces act until the next event."""

    time: float
    orders: Orders


def numbered(axes: Axes) -> list[tuple[str, int]]:
    """Each axis as its joint, and its place among that joint's axes."""
    seen: Counter[str] = Counter()
    found = []
    for joint in axes:
        found.append((joint, seen[joint]))
        seen[joint] += 1
    return found

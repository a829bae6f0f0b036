"""What comes back from the engine."""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, NamedTuple

from .cells import Array
from .finding import Severity
from .options import Device


class InstancerPoses(NamedTuple):
    """One entry for each slot of a point instancer, in its own frame. A slot without a body is all zeros."""

    positions: Array
    orientations: Array


@dataclass(frozen=True, slots=True)
class Poses:
    """The poses of rigid bodies and articulation links, in world space and stage units."""

    paths: tuple[str, ...]
    positions: Array  # (n, 3)
    orientations: Array  # (n, 4), as (x, y, z, w)
    instancers: dict[str, InstancerPoses] = field(default_factory=dict)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each body's position and orientation by its path."""
        poses = zip(self.paths, self.positions.tolist(), self.orientations.tolist(), strict=True)
        return {
            path: {"position": position, "orientation": orientation}
            for path, position, orientation in sorted(poses, key=lambda pose: pose[0])
        }


class BodyArrays(NamedTuple):
    """The motion of rigid bodies and articulation links, one row each, in world space. Every array speaks DLPack."""

    paths: tuple[str, ...]
    positions: Any
    orientations: Any  # (x, y, z, w)
    linear_velocities: Any
    angular_velocities: Any  # radians a second


@dataclass(frozen=True, slots=True)
class Built:
    """How many objects of each kind PhysX holds."""

    bodies: int
    shapes: int
    joints: int
    articulations: int


class MassProperties(NamedTuple):
    """Those of one body, along its own axes."""

    mass: float
    centre: Array
    inertia: Array  # (3, 3), about the centre


class LogLine(NamedTuple):
    """A line of the engine's log."""

    severity: Severity  # a warning or an error
    text: str


class DeviceState(NamedTuple):
    """Where an engine runs, and what has gone wrong there."""

    device: Device  # CPU or GPU
    direct: bool  # the state stays in device memory
    fallback: str  # why it is the CPU, though there is a GPU
    shortfalls: dict[str, int]  # for the column of each GPU buffer that has overflowed, the size needed, or 0
    threads: int = 0  # that PhysX steps on, besides the caller's


class BuiltKind(Flag):
    """The kinds of object that the engine can build for a prim."""

    NOTHING = 0
    BODY = auto()  # dynamic or kinematic, outside an articulation
    LINK = auto()
    SHAPE = auto()
    JOINT = auto()  # outside an articulation
    LINK_JOINT = auto()
    ARTICULATION = auto()
    FIXED_TENDON = auto()
    SPATIAL_TENDON = auto()


class BuiltObject(NamedTuple):
    """What the engine built for one prim."""

    kind: BuiltKind = BuiltKind.NOTHING
    mass: float | None = None
    shape_count: int = 0


Inventory = dict[str, BuiltObject]  # a prim for which nothing was built is not in it

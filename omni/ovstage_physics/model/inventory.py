"""What PhysX built, prim by prim."""

from enum import Flag, auto
from typing import NamedTuple


class Made(Flag):
    NOTHING = 0
    BODY = auto()  # dynamic or kinematic, outside an articulation
    LINK = auto()
    SHAPE = auto()
    JOINT = auto()  # outside an articulation
    LINK_JOINT = auto()
    ARTICULATION = auto()
    FIXED_TENDON = auto()
    SPATIAL_TENDON = auto()


class Holding(NamedTuple):
    made: Made = Made.NOTHING
    mass: float | None = None
    shape_count: int = 0


Inventory = dict[str, Holding]  # a prim for which nothing was built is not in it

"""One axis of a joint, with all that the engine is given for it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from .changeset import Quantity
from .control import AxisName
from .units import Units


class Mimic(NamedTuple):
    """The axis is held at `ratio` times its leader's position, plus `offset`."""

    leader: AxisName
    ratio: float
    offset: float
    column: str  # that authors the ratio


@dataclass(frozen=True, slots=True)
class Axis:
    """It is read in USD's units, with degrees. A RobotModel has it in SI units, with radians."""

    joint: str
    instance: str = "angular"  # as in the names of its columns: "angular", "linear", or one such as "rotX"
    direction: int = 0  # the joint frame's X, Y or Z
    limits: tuple[float, float] = (-math.inf, math.inf)
    has_drive: bool = False
    is_acceleration_drive: bool = False  # its gains are then for each unit of inertia
    stiffness: float = 0.0
    damping: float = 0.0
    effort_limit: float = math.inf
    target: float = 0.0
    target_velocity: float = 0.0
    speed_limit: float = math.inf
    friction: float = 0.0
    viscous_friction: float = 0.0
    armature: float = 0.0
    mimic: Mimic | None = None

    @property
    def name(self) -> AxisName:
        return AxisName(self.joint, self.instance)

    @property
    def is_angular(self) -> bool:
        return self.instance != "linear"

    @property
    def span(self) -> float:
        return self.limits[1] - self.limits[0]

    @property
    def is_limited(self) -> bool:
        return 0 <= self.span < math.inf

    def beyond_limits(self, position: float) -> float:
        return max(self.limits[0] - position, position - self.limits[1], 0.0) if self.is_limited else 0.0

    def drive_column(self, name: str) -> str:
        return f"drive:{self.instance}:physics:{name}"

    def limit_column(self, is_upper: bool) -> str:
        if self.instance in ("angular", "linear"):
            return f"physics:{'upper' if is_upper else 'lower'}Limit"
        return f"limit:{self.instance}:physics:{'high' if is_upper else 'low'}"

    def in_si(self, units: Units) -> "Axis":
        of_each = (Quantity.JOINT_POSITION, Quantity.EFFORT, Quantity.STIFFNESS, Quantity.ARMATURE)
        position, effort, gain, inertia = (units.si_factor(quantity, self.is_angular) for quantity in of_each)
        mimic = self.mimic
        if mimic:
            ratio = mimic.ratio * position / units.si_factor(Quantity.JOINT_POSITION, mimic.leader.is_angular)
            mimic = mimic._replace(ratio=ratio, offset=mimic.offset * position)
        return replace(
            self,
            limits=(self.limits[0] * position, self.limits[1] * position),
            stiffness=self.stiffness * gain,
            damping=self.damping * gain,
            effort_limit=self.effort_limit * effort,
            target=self.target * position,
            target_velocity=self.target_velocity * position,
            speed_limit=self.speed_limit * position,
            friction=self.friction * effort,
            viscous_friction=self.viscous_friction * gain,
            armature=self.armature * inertia,
            mimic=mimic,
        )

"""The units of a stage."""

import math
from dataclasses import dataclass

from . import names
from .cells import DOUBLE, TOKEN, Cell, Origin
from .changeset import Quantity
from .rows import Row

EARTH_GRAVITY = 9.81  # m/s^2
_LENGTHS = {1.0: "m", 0.01: "cm", 0.001: "mm", 0.0254: "in", 0.3048: "ft"}
_MASSES = {1.0: "kg", 0.001: "g"}


@dataclass(frozen=True, slots=True)
class Units:
    """The units of a stage. The defaults are what ovphysx assumes when the root row is missing."""

    meters_per_unit: float = 1.0
    kilograms_per_unit: float = 1.0
    up_axis: str = "Z"

    @property
    def down(self) -> tuple[float, float, float]:
        """The direction of minus the up axis."""
        return (0.0, -1.0, 0.0) if self.up_axis == "Y" else (0.0, 0.0, -1.0)

    @property
    def length_name(self) -> str:
        """The unit of length in words: "cm", or "(0.5 m)" for one that has no name."""
        return _LENGTHS.get(round(self.meters_per_unit, 6), f"({self.meters_per_unit:g} m)")

    @property
    def mass_name(self) -> str:
        """The unit of mass in words."""
        return _MASSES.get(round(self.kilograms_per_unit, 6), f"({self.kilograms_per_unit:g} kg)")

    def si_factor(self, quantity: Quantity, is_angular: bool, angle: float = math.radians(1)) -> float:
        """What takes a quantity of a joint's axis to SI. `angle` is the radians in its unit of angle."""
        position = angle if is_angular else self.meters_per_unit
        inertia = self.kilograms_per_unit * (self.meters_per_unit**2 if is_angular else 1)
        effort = inertia * (1 if is_angular else self.meters_per_unit)
        if quantity in (Quantity.STIFFNESS, Quantity.DAMPING):
            return effort / position
        if quantity in (Quantity.EFFORT, Quantity.APPLIED_EFFORT, Quantity.MAX_FORCE):
            return effort
        return inertia if quantity is Quantity.ARMATURE else position

    def named(self, dimensions: str) -> str:
        """A column's dimensions in these units: "mass/length^3" becomes "kg/m^3"."""
        length, mass = self.length_name, self.mass_name
        if (length, mass) == ("m", "kg"):
            dimensions = dimensions.replace("torque", "N*m").replace("force", "N")
        return dimensions.replace("length", length).replace("mass", mass)

    def spelled(self, dimensions: str) -> str:
        """As `named`, but a force and a torque are spelled out where they are not in newtons."""
        named = self.named(dimensions)
        return self.named(named.replace("torque", "mass*length^2/s^2").replace("force", "mass*length/s^2"))

    def to_row(self, authored: set[str]) -> Row:
        """The root row. `authored` has the names of the columns whose metadata the stage sets."""
        cells = {
            names.METERS_PER_UNIT: (DOUBLE, self.meters_per_unit),
            names.KILOGRAMS_PER_UNIT: (DOUBLE, self.kilograms_per_unit),
            names.UP_AXIS: (TOKEN, self.up_axis),
        }
        return Row.of(
            {
                name: Cell.of(column_type, value, Origin.AUTHORED if name in authored else Origin.FALLBACK)
                for name, (column_type, value) in cells.items()
            }
        )

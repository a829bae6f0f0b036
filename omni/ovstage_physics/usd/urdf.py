"""What the URDF converter leaves on a prim, and no engine reads."""

from pxr import Usd

from ..model.units import Units


def urdf_effort(joint: Usd.Prim, units: Units, *, is_torque: bool) -> float | None:
    """The joint's effort limit, in the stage's units. A URDF has it in newtons and metres."""
    attribute = joint.GetAttribute("urdf:limit:effort") if joint else None
    effort = attribute.Get() if attribute else None
    if not isinstance(effort, int | float) or not effort > 0:
        return None
    return effort / (units.kilograms_per_unit * units.meters_per_unit ** (2 if is_torque else 1))

"""Listing what PhysX built, to hold against what the stage asks for."""

from collections.abc import Collection
from typing import Any

from ovphysx.types import SimObjectType

from ...model.readback import Holding, Inventory, Made
from .objects import Objects

# Bodies and tendons have no pointer to read, so another attribute shows that they exist.
_BODIES = {SimObjectType.RIGID_BODY: Made.BODY, SimObjectType.ARTICULATION_LINK: Made.LINK}
_PROBES: tuple[tuple[Any, str, Made], ...] = (
    (SimObjectType.SHAPE, "physxPointer", Made.SHAPE),
    (SimObjectType.COMPOUND_SHAPE, "physxPointer", Made.SHAPE),
    (SimObjectType.JOINT, "physxPointer", Made.JOINT),
    (SimObjectType.CUSTOM_JOINT, "physxPointer", Made.JOINT),
    (SimObjectType.ARTICULATION_JOINT, "physxPointer", Made.LINK_JOINT),
    (SimObjectType.ARTICULATION, "physxPointer", Made.ARTICULATION),
    (SimObjectType.FIXED_TENDON, "tendonStiffness", Made.FIXED_TENDON),
    (SimObjectType.SPATIAL_TENDON, "tendonStiffness", Made.SPATIAL_TENDON),
)


def read_inventory(objects: Objects, paths: Collection[str] | None = None) -> Inventory:
    """Of the given prims, or of all."""
    found: Inventory = {}
    for kind, made in _BODIES.items():
        values = objects.read(kind, ["mass", "shapeCount"], paths)
        for path, mass in values["mass"].items():
            count = values["shapeCount"].get(path)
            found[path] = Holding(made, float(mass.flat[0]), 0 if count is None else int(count.flat[0]))
    for kind, probe, made in _PROBES:
        for path in objects.read(kind, [probe], paths)[probe]:
            holding = found.get(path, Holding())
            found[path] = holding._replace(made=holding.made | made)
    return found

"""Listing what PhysX built, to hold against what the stage asks for."""

from collections.abc import Collection
from functools import cache

from ovphysx.types import SimObjectType

from ...model.readback import BuiltKind, BuiltObject, Inventory
from .objects import Objects, prim_of

# Bodies and tendons have no pointer to read, so another attribute shows that they exist.
_BODIES = {SimObjectType.RIGID_BODY: BuiltKind.BODY, SimObjectType.ARTICULATION_LINK: BuiltKind.LINK}
_PROBES: tuple[tuple[SimObjectType, str, BuiltKind], ...] = (
    (SimObjectType.SHAPE, "physxPointer", BuiltKind.SHAPE),
    (SimObjectType.COMPOUND_SHAPE, "physxPointer", BuiltKind.SHAPE),
    (SimObjectType.JOINT, "physxPointer", BuiltKind.JOINT),
    (SimObjectType.CUSTOM_JOINT, "physxPointer", BuiltKind.JOINT),
    (SimObjectType.ARTICULATION_JOINT, "physxPointer", BuiltKind.LINK_JOINT),
    (SimObjectType.ARTICULATION, "physxPointer", BuiltKind.ARTICULATION),
    (SimObjectType.FIXED_TENDON, "tendonStiffness", BuiltKind.FIXED_TENDON),
    (SimObjectType.SPATIAL_TENDON, "tendonStiffness", BuiltKind.SPATIAL_TENDON),
)
_NOTHING = BuiltObject()
_both = cache(BuiltKind.__or__)  # which is slow


def read_inventory(objects: Objects, paths: Collection[str] | None = None) -> Inventory:
    """What was built for the given prims, or for all."""
    found: Inventory = {}
    for kind, built_as in _BODIES.items():
        values = objects.read(kind, ["mass", "shapeCount"], paths)
        for path, mass in values["mass"].items():
            count = values["shapeCount"].get(path)
            found[path] = BuiltObject(built_as, float(mass.item(0)), 0 if count is None else int(count.item(0)))
    for kind, probe, built_as in _PROBES:
        for path in map(prim_of, objects.read(kind, [probe], paths)[probe]):
            built = found.get(path, _NOTHING)
            found[path] = BuiltObject(_both(built.kind, built_as), built.mass, built.shape_count)
    return found

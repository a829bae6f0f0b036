"""Reading back whether an edit has arrived."""

import numpy as np
from ovphysx.types import SimObjectType

from ...model.changeset import Expectation, Quantity
from .attributes import ATTRIBUTES, PER_SHAPE
from .inventory import read_inventory
from .objects import BODY_KINDS, Objects

STATE = (Quantity.POSITION, Quantity.KINEMATIC_TARGET, Quantity.LINEAR_VELOCITY)


def holds(objects: Objects, expected: Expectation) -> bool:
    if expected.quantity is Quantity.BUILT:
        return (expected.path in read_inventory(objects, [expected.path])) == bool(expected.value[0])
    name = ATTRIBUTES[expected.quantity]
    kinds = (SimObjectType.ARTICULATION_JOINT,) if name.startswith("joint") else BODY_KINDS
    for kind in kinds:
        value = objects.read(kind, [name], [expected.path])[name].get(expected.path)
        if value is not None and (expected.quantity in PER_SHAPE or value.size == len(expected.value)):
            matches = np.isclose(value.reshape(-1), expected.value, rtol=1e-4, atol=1e-5)
            return bool(matches.any() if expected.quantity in PER_SHAPE else matches.all())
    return False

"""Edits that read-back can confirm. On the GPU, where the routes were not measured, only these stay in place."""

from fnmatch import fnmatchcase

from ..model import names
from ..model.changeset import Expectation, Quantity
from ..model.row_diff import RowDiff
from .topology import Topology

_READ_BACK_AS = {
    "drive:*:physics:targetPosition": Quantity.TARGET_POSITION,
    "drive:*:physics:targetVelocity": Quantity.TARGET_VELOCITY,
    "drive:*:physics:stiffness": Quantity.STIFFNESS,
    "drive:*:physics:damping": Quantity.DAMPING,
    "drive:*:physics:maxForce": Quantity.MAX_FORCE,
    "physics:velocity": Quantity.LINEAR_VELOCITY,
}


def expectations(change: RowDiff, topology: Topology) -> list[Expectation] | None:
    """What must read back. None unless every column of the change can be confirmed."""
    expected = []
    for column in change.columns:
        quantity = next((quantity for pattern, quantity in _READ_BACK_AS.items() if fnmatchcase(column, pattern)), None)
        if quantity:
            expected.append(Expectation(change.path, quantity, change.written[column].numbers().tolist()))
        elif column == names.XFORM and topology.bodies_under(change.path) == [change.path]:
            position = topology.world(change.path)[3, :3].tolist()
            quantity = Quantity.KINEMATIC_TARGET if topology.is_kinematic(change.path) else Quantity.POSITION
            expected.append(Expectation(change.path, quantity, position))
        else:
            return None
    return expected or None

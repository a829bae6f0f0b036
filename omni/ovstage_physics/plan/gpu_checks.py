"""Edits that read-back can confirm. On the GPU, where the remedies were not measured, only these stay in place."""

from fnmatch import fnmatchcase

from ..model import names
from ..model.changeset import Expectation
from ..model.row_diff import Change
from .topology import Topology

_READ_BACK_AS = {
    "drive:*:physics:targetPosition": "jointPositionTarget",
    "drive:*:physics:targetVelocity": "jointVelocityTarget",
    "drive:*:physics:stiffness": "jointStiffness",
    "drive:*:physics:damping": "jointDamping",
    "drive:*:physics:maxForce": "jointMaxForce",
    "physics:velocity": "linearVelocity",
}


def expectations(change: Change, topology: Topology) -> list[Expectation] | None:
    """None unless every column of the change can be confirmed."""
    expected = []
    for column in change.columns:
        name = next((name for pattern, name in _READ_BACK_AS.items() if fnmatchcase(column, pattern)), None)
        if name:
            expected.append(Expectation(change.path, name, change.written[column].numbers().tolist()))
        elif column == names.XFORM and topology.bodies_under(change.path) == [change.path]:
            position = topology.world(change.path)[3, :3].tolist()
            name = "kinematicTargetPosition" if topology.is_kinematic(change.path) else "position"
            expected.append(Expectation(change.path, name, position))
        else:
            return None
    return expected or None

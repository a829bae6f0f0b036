"""Which sleeping bodies an edit may affect. PhysX leaves them asleep."""

from ..model.row_diff import RowDiff
from .routes import Action
from .topology import Topology


def woken_by(change: RowDiff, action: Action, topology: Topology) -> list[str] | None:
    """The bodies to wake, or None for all.

    Waking a body wakes those that touch it. What a floor or a material touches, only PhysX knows.
    """
    if topology.is_joint(change.path):
        return topology.bodies_of(change.path)
    body = topology.body_of(change.path)
    if change.old is None and body in (None, change.path):
        return []
    return [body] if body and action < Action.REBUILD else None

"""What must read back after an edit on a GPU, where the routes were not measured."""

from enum import Enum, auto
from fnmatch import fnmatchcase

from ..model import names
from ..model.changeset import Expectation, Quantity
from ..model.paths import in_prototype
from ..model.row_diff import RowDiff
from ..model.rows import Row
from .topology import Topology


class Caution(Enum):
    """How far the routes are trusted."""

    NONE = auto()
    GPU = auto()  # an update that cannot be read back is done as a rebuild, and that must read back as built
    DIRECT_GPU = auto()  # ovphysx documents few edits as safe. All others re-attach


_OF_DRIVES = {
    "drive:*:physics:targetPosition": Quantity.TARGET_POSITION,
    "drive:*:physics:targetVelocity": Quantity.TARGET_VELOCITY,
    "drive:*:physics:stiffness": Quantity.STIFFNESS,
    "drive:*:physics:damping": Quantity.DAMPING,
    "drive:*:physics:maxForce": Quantity.MAX_FORCE,
}
_OF_BODIES = {"physics:mass": Quantity.MASS, "physxRigidBody:disableGravity": Quantity.GRAVITY_DISABLED}
_OF_SHAPES = {
    "physics:staticFriction": Quantity.STATIC_FRICTION,
    "physics:dynamicFriction": Quantity.DYNAMIC_FRICTION,
    "physics:restitution": Quantity.RESTITUTION,
    "physxCollision:contactOffset": Quantity.CONTACT_OFFSET,
    "physxCollision:restOffset": Quantity.REST_OFFSET,
}
_LIMITS = ("physics:lowerLimit", "physics:upperLimit")


def of_update(change: RowDiff, topology: Topology, caution: Caution) -> list[Expectation] | None:
    """What confirms an update in place. None unless every column of the change can be confirmed."""
    expected = []
    for column in change.columns:
        found = _state_expectation(change, column, topology)
        if found is None and caution is Caution.GPU:
            found = _property_expectation(change, column, topology)
        if found is None:
            return None
        expected.append(found)
    return expected or None


def of_rebuild(path: str, topology: Topology) -> list[Expectation]:
    """That a prim is built again, or is gone. Nothing for one that has no object of its own."""
    row = topology.rows.get(path)
    if row is None or (_is_always_built(row) and not in_prototype(path)):
        return [Expectation(path, Quantity.BUILT, [float(row is not None)])]
    return []


def _state_expectation(change: RowDiff, column: str, topology: Topology) -> Expectation | None:
    path = change.path
    if column == names.XFORM and topology.bodies_under(path) == [path]:
        quantity = Quantity.KINEMATIC_TARGET if topology.is_kinematic(path) else Quantity.POSITION
        return Expectation(path, quantity, topology.world(path)[3, :3].tolist())
    if column == "physics:velocity":
        return Expectation(path, Quantity.LINEAR_VELOCITY, _value(change, column))
    drive = next((quantity for pattern, quantity in _OF_DRIVES.items() if fnmatchcase(column, pattern)), None)
    return Expectation(path, drive, _value(change, column)) if drive and topology.is_articulated(path) else None


def _property_expectation(change: RowDiff, column: str, topology: Topology) -> Expectation | None:
    path = change.path
    if column in _LIMITS and topology.is_articulated(path):
        return Expectation(path, Quantity.LIMITS, [change.row.number(end, 0) for end in _LIMITS])
    if column in _OF_BODIES and topology.body_of(path) == path:
        is_computed = column == "physics:mass" and not change.row.number(column, 0)
        return None if is_computed else Expectation(path, _OF_BODIES[column], _value(change, column))
    if column in _OF_SHAPES:
        users = (path, *(user for user, _ in topology.rows.referrers(path)))
        body = next(filter(None, map(topology.body_of, users)), None)
        return Expectation(body, _OF_SHAPES[column], _value(change, column)) if body else None
    return None


def _value(change: RowDiff, column: str) -> list[float]:
    return [*change.written[column].numbers().tolist()]


def _is_always_built(row: Row) -> bool:
    """A joint is not: one that fixes an articulation's base has no object."""
    if names.RIGID_BODY in row.schemas:
        return bool(row.get("physics:rigidBodyEnabled", True))
    return names.COLLIDER in row.schemas and row.type_name in names.SHAPE_TYPES

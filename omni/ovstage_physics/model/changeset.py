"""Instructions for the engine, as plain data that can cross to a worker process."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from .cells import Array, ColumnType
from .joint_axis import JointAxis


class Quantity(IntEnum):
    """A value of a body or a joint in the running engine. The backend has its own name for each."""

    POSITION = auto()
    ORIENTATION = auto()
    LINEAR_VELOCITY = auto()
    ANGULAR_VELOCITY = auto()
    KINEMATIC_TARGET = auto()  # the position that a kinematic body is on its way to
    JOINT_POSITION = auto()
    JOINT_VELOCITY = auto()
    TARGET_POSITION = auto()
    TARGET_VELOCITY = auto()
    STIFFNESS = auto()
    DAMPING = auto()
    MAX_FORCE = auto()
    DRIVE_TYPE = auto()  # 0 for no drive
    APPLIED_EFFORT = auto()  # what a user adds to the drive's
    EFFORT = auto()  # all that acts along the axis, as measured
    LIMITS = auto()
    ARMATURE = auto()  # the mass matrix lacks it
    MASS = auto()
    GRAVITY_DISABLED = auto()
    STATIC_FRICTION = auto()
    DYNAMIC_FRICTION = auto()
    RESTITUTION = auto()
    CONTACT_OFFSET = auto()
    REST_OFFSET = auto()
    BUILT = auto()  # 1 if the engine has an object for the prim, and else 0


@dataclass(frozen=True, slots=True)
class Write:
    """One column's values for the paths of a `WriteGroup`.

    `values` is flat. Tokens and paths are indices into `strings`, since ids belong to the
    engine's dictionary. A ragged column has `offsets`: where each prim's elements start, and the end.
    Large arrays, such as meshes, are not copied into `values`: each prim's is one of the `pieces`.
    """

    name: str
    type: ColumnType
    values: Array
    offsets: Array | None = None
    strings: Sequence[str] = ()
    pieces: Sequence[Array] = ()


@dataclass(frozen=True, slots=True)
class WriteGroup:
    """Writes to the same prims, which share one path list in the engine."""

    paths: Sequence[str]
    writes: Sequence[Write]


@dataclass(frozen=True, slots=True)
class Ordinal:
    """Changes that are sealed together: first the deletes, then the writes.

    A row that loses a column is deleted and written again. ovphysx ignores a deleted column, and
    ovstage cannot delete a transform.
    """

    deleted_rows: Sequence[str] = ()
    groups: Sequence[WriteGroup] = ()


@dataclass(frozen=True, slots=True)
class Carry:
    """The running state to read before a change and to write back after it."""

    paths: Collection[str] | None = ()  # bodies and joints; None for all of them
    # What the user has just set, which the old state must not overwrite.
    user_set: Collection[tuple[str, Quantity]] = ()
    # How the frame that a body stands in was moved, turned and scaled, in world space.
    shifts: Mapping[str, Array] = field(default_factory=dict)
    placed: Mapping[str, Array] = field(default_factory=dict)  # bodies to put at a pose, in world space
    renamed: Mapping[str, str] = field(default_factory=dict)  # new path: old path
    afresh: Collection[str] = ()  # new bodies and their joints, at paths where others were
    kinematic: Collection[str] = ()  # these have a pose, but take no velocity
    instancer_slots: Mapping[str, Array] = field(default_factory=dict)  # of an edited instancer, those left alone
    # A joint that becomes part of an articulation has no state of its own yet, only that of its bodies.
    joint_axes: Mapping[str, JointAxis] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Expectation:
    """A value that must read back from the engine. If it does not, the engine re-attaches."""

    path: str
    quantity: Quantity
    value: Sequence[float]


@dataclass(frozen=True, slots=True)
class ChangeSet:
    ordinals: Sequence[Ordinal] = ()
    reattach: bool = False  # parse the whole store again, where otherwise only the changes are drained
    restart: bool = False  # back to the authored state, as before the first step
    carry: Carry = Carry()
    # For each joint whose static anchor has moved, the write that makes ovphysx look at the anchor again.
    # It is only for plain joints. The joint that fixes an articulation's base would become a plain one as well.
    anchor_writes: Mapping[str, WriteGroup] = field(default_factory=dict)
    rebuilds_joints: bool = False
    rebuilds_articulation: bool = False
    wake: Collection[str] | None = ()  # None for every body
    expectations: Sequence[Expectation] = ()
    needs_threads: bool | None = None  # from the next attach on. None leaves that as it is


@dataclass(frozen=True, slots=True)
class Outcome:
    """What only the engine can know about a ChangeSet that it has applied."""

    unconfirmed: bool = False  # an expectation failed, so it re-attached
    followers: tuple[str, ...] = ()  # links that the user moved or pushed, but whose state follows from their joints
    ordinal: int = 0  # the last that was sealed
    displaced: tuple[str, ...] = ()  # links that their joints have put somewhere else than where they were

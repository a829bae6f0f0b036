"""One run as plain arrays."""

from dataclasses import dataclass
from typing import NamedTuple

from .cells import Array

MOST_BYTES = 256 * 2**20


class Sampling(NamedTuple):
    """How an engine is to record a run."""

    axes: tuple[str, ...]  # the joint of each
    interval: float  # seconds
    origin: float = 0.0  # where the first interval starts. The engine may be that far behind the frames
    most_bytes: int = MOST_BYTES
    halts_at_nan: bool = False  # the steps after a NaN do nothing, since PhysX can crash in them


class ContactPair(NamedTuple):
    """Two colliders that touched, and whose they are."""

    body: str
    other: str
    collider: str
    other_collider: str


@dataclass(frozen=True, slots=True, eq=False)
class ContactTrace:
    """One entry for each pair that touches in each sample. Forces are those on the pair's `body`."""

    pairs: tuple[ContactPair, ...]
    samples: Array  # (entries,), indices into the trace's times
    pair_indices: Array  # (entries,)
    normal_forces: Array  # (entries, 3)
    friction_forces: Array  # (entries, 3)
    separations: Array  # (entries,)
    slip_speeds: Array  # (entries,)
    centres: Array  # (entries, 3), the mean of the points


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """Samples of a run, from its start. Lengths are in stage units, and angles in radians.

    What does not exist at a sample is NaN there.
    """

    times: Array  # (T,), in seconds
    bodies: tuple[str, ...]
    positions: Array  # (T, bodies, 3)
    orientations: Array  # (T, bodies, 4), as (x, y, z, w)
    linear_velocities: Array  # (T, bodies, 3), of the centre of mass
    angular_velocities: Array  # (T, bodies, 3)
    joints: tuple[str, ...]  # the joint of each axis of every articulation
    axes: tuple[str, ...]  # which of its axes that is: "angular", "linear", or one such as "rotX"
    joint_positions: Array  # (T, axes)
    joint_velocities: Array
    joint_efforts: Array
    position_targets: Array
    contacts: ContactTrace | None  # None unless the simulation has contacts on

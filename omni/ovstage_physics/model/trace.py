"""One run as plain arrays."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .cells import Array
from .changeset import Quantity
from .control import AxisName, Event, Orders, Push
from .units import Units

MOST_BYTES = 256 * 2**20
JOINT_FIELDS = {
    Quantity.JOINT_POSITION: "joint_positions",
    Quantity.JOINT_VELOCITY: "joint_velocities",
    Quantity.EFFORT: "joint_efforts",
    Quantity.TARGET_POSITION: "position_targets",
    Quantity.TARGET_VELOCITY: "velocity_targets",
    Quantity.APPLIED_EFFORT: "effort_targets",
    Quantity.STIFFNESS: "stiffnesses",
    Quantity.DAMPING: "dampings",
    Quantity.MAX_FORCE: "effort_limits",
}
BODY_FIELDS = ("positions", "orientations", "linear_velocities", "angular_velocities")


class Sampling(NamedTuple):
    """How an engine is to record a run."""

    axes: tuple[str, ...]  # the joint of each
    interval: float  # seconds
    origin: float = 0.0  # where the first interval starts. The engine may be that far behind the frames
    most_bytes: int = MOST_BYTES
    is_rollout: bool = False  # only the trace is read, and the steps after a NaN do nothing: PhysX can crash in them
    with_contacts: bool = True  # where the engine keeps track of them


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
    torques: Array  # (entries, 3), of both forces about the centre
    points: Array  # (entries, 3), the point that bears the most


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """Samples of a run, from its start. Lengths are in stage units, and angles in radians.

    A sample has the commands that acted in the step before it. What does not exist at a sample is NaN there.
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
    velocity_targets: Array
    effort_targets: Array
    stiffnesses: Array
    dampings: Array
    effort_limits: Array
    events: tuple[Event, ...] = ()  # the forces on bodies, and the writes of state

    @property
    def axis_names(self) -> list[AxisName]:
        return list(map(AxisName, self.joints, self.axes))

    def of_joints(self, quantity: Quantity) -> Array:
        values: Array = getattr(self, JOINT_FIELDS[quantity])
        return values

    def scaled(self, units: Units, angle: float = 1.0) -> "Trace":
        """The trace in SI, if it is in those units and its unit of angle has so many radians."""
        length, force = units.meters_per_unit, units.meters_per_unit * units.kilograms_per_unit
        is_angular = np.array([axis.is_angular for axis in self.axis_names], bool)
        changed = {"positions": self.positions * length, "linear_velocities": self.linear_velocities * length}
        for quantity, name in JOINT_FIELDS.items():
            factors = np.where(is_angular, *(units.si_factor(quantity, turns, angle) for turns in (True, False)))
            with np.errstate(over="ignore"):  # no effort limit is the largest float
                changed[name] = self.of_joints(quantity) * factors.astype(np.float32)
        contacts = self.contacts
        if contacts:
            of_contacts = dict.fromkeys(("separations", "slip_speeds", "centres", "points"), length)
            of_contacts |= {"normal_forces": force, "friction_forces": force, "torques": force * length}
            contacts = replace(contacts, **{name: getattr(contacts, name) * by for name, by in of_contacts.items()})
        events = tuple(event._replace(orders=_in_si(event.orders, length, force)) for event in self.events)
        return replace(self, contacts=contacts, events=events, **changed)  # type: ignore[arg-type]

    def between(self, first: int, end: int) -> "Trace":
        """The samples from `first` up to, and without, `end`."""
        changed = {name: getattr(self, name)[first:end] for name in ("times", *BODY_FIELDS, *JOINT_FIELDS.values())}
        if contacts := self.contacts:
            entries = slice(*np.searchsorted(contacts.samples, [first, end]))
            arrays = {name: getattr(contacts, name)[entries] for name in ContactTrace.__slots__[1:]}
            changed["contacts"] = ContactTrace(contacts.pairs, **arrays | {"samples": arrays["samples"] - first})
        return replace(self, **changed)


def _in_si(orders: Orders, length: float, force: float) -> Orders:
    """Only the pushes are scaled. Of a write of state, an analysis needs just the time."""
    pushes = [
        Push(body, push * force, torque * force * length, None if point is None else point * length)
        for body, push, torque, point in orders.pushes
    ]
    return orders._replace(pushes=pushes)

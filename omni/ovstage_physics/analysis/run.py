"""A Trace with its RobotModel, and the signals derived from them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import numpy as np

from ..model.axis import Axis
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.control import COMMANDS
from ..model.trace import Trace
from ..model.transforms import compose
from . import tolerances
from .geometry import Shape, placed, within
from .robot_model import Body, Joint, Mechanism, RobotModel
from .signals import Excursion
from .symptom import Kind, Symptom

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")
_NEAR = 0.03  # of a mechanism's size


class ContactHistory(NamedTuple):
    """One pair of colliders through a run, with the forces on `body`.

    Arrays have an entry for each sample in contact.
    """

    body: str
    other: str
    collider: str
    other_collider: str
    samples: Array
    forces: Array  # along the normal, on `body`
    frictions: Array
    torques: Array
    separations: Array
    slip_speeds: Array
    centres: Array
    points: Array

    @property
    def loads(self) -> Array:
        loads: Array = np.linalg.norm(self.forces, axis=1)
        return loads

    def during(self, first: int, last: int) -> Array:
        return (self.samples >= first) & (self.samples <= last)


@dataclass(frozen=True, eq=False)
class AxisSignals:
    """One axis's commands and state, as (samples,) arrays in SI units and radians."""

    axis: Axis
    joint: Joint
    mechanism: Mechanism
    positions: Array  # counting whole turns
    speeds: Array  # between the samples, since the solver's own ones flicker at a stop
    efforts: Array | None  # only an articulation measures them
    stiffnesses: Array  # those of an acceleration drive are given as a force drive's that acts alike
    dampings: Array
    effort_limits: Array
    targets: Array
    target_speeds: Array
    applied: Array
    commanded: frozenset[Quantity]  # what differs from the stage's own values at some time
    is_follower: bool  # it goes where a mimic coupling takes it

    @property
    def subtree(self) -> list[Body]:
        return self.mechanism.subtree(self.joint)

    @cached_property
    def tolerance(self) -> float:
        return tolerance_of(self.axis, self.mechanism)

    @property
    def is_commanded(self) -> bool:
        return not self.commanded.isdisjoint(COMMANDS[3:])

    @cached_property
    def is_driven(self) -> bool:
        return bool(self.stiffnesses.any() or self.target_speeds.any() or self.is_commanded)

    @cached_property
    def is_servo(self) -> bool:
        """Whether it is under position control."""
        if self.is_follower or Quantity.TARGET_POSITION in self.commanded:
            return not self.is_follower
        return bool(
            self.stiffnesses.any() and not (self.target_speeds.any() or self.applied.any() or self.joint.is_spring)
        )

    @cached_property
    def is_velocity_drive(self) -> bool:
        """Whether it is under velocity control."""
        if self.is_servo or self.is_follower or not self.target_speeds.any():
            return False
        is_free_to_go = not self.stiffnesses.any() or not self.axis.is_limited
        return Quantity.TARGET_VELOCITY in self.commanded or bool(is_free_to_go and self.dampings.any())

    @cached_property
    def demand(self) -> Array:
        """The commanded effort before its limit: stiffness * position error + damping * velocity error + applied."""
        demand: Array = self.stiffnesses * (self.targets - self.positions)
        return np.asarray(demand + self.dampings * (self.target_speeds - self.speeds) + self.applied)

    @cached_property
    def is_saturated(self) -> Array:
        return np.asarray((np.abs(self.demand) >= 0.95 * self.effort_limits) & (self.demand != 0))


def tolerance_of(axis: Axis, mechanism: Mechanism) -> float:
    usual = tolerances.ANGLE if axis.is_angular else tolerances.SLIDE_SHARE * mechanism.size
    return min(usual, tolerances.RANGE_SHARE * abs(axis.span) or usual)


def cached_per_run(function: Callable[["Run", *Arguments], Value]) -> Callable[["Run", *Arguments], Value]:
    """Keeps a function's results for as long as the run, which is its first argument."""

    @wraps(function)
    def cached(run: "Run", *arguments: *Arguments) -> Value:
        if (key := (function, *arguments)) not in run.cache:
            run.cache[key] = function(run, *arguments)
        value: Value = run.cache[key]
        return value

    return cached


class Run:
    """One episode of a trace, in SI units: no state is written between its samples."""

    def __init__(self, model: RobotModel, trace: Trace) -> None:
        self.model, self.trace, self.times, self.count = model, trace, trace.times, len(trace.times)
        self.seconds = float(trace.times[-1] - trace.times[0])
        self.dt = self.seconds / (self.count - 1) if self.seconds else 1.0
        self.g, self.up = model.g, model.up
        self.cache: dict[object, Any] = {}  # of the functions that are `cached_per_run`
        self._columns = {path: index for index, path in enumerate(trace.bodies)}
        self._axis_columns = {name: index for index, name in enumerate(trace.axis_names)}
        self._axes: dict[Mechanism, list[AxisSignals]] = {}
        self._poses: dict[str, Array] = {}

    def samples(self, seconds: float) -> int:
        return max(1, round(seconds / self.dt))

    def sample_at(self, seconds: float) -> int:
        return min(int(np.searchsorted(self.times, seconds - 1e-6)), self.count - 1)

    def symptom(
        self,
        kind: Kind,
        at: Mechanism | AxisSignals,
        found: Excursion,
        *,
        prim: str = "",
        part: str = "",
        may_be_meant: bool = False,
        **values: Any,
    ) -> Symptom:
        mechanism = at.mechanism.name if isinstance(at, AxisSignals) else at.name
        prim, part = at.axis.name if isinstance(at, AxisSignals) else (prim or mechanism, part)
        onset, evident = (float(self.times[min(sample, self.count - 1)]) for sample in found[1:])
        values = {name: float(value) for name, value in values.items()}
        return Symptom(kind, mechanism, prim, float(found.size), onset, evident, values, part, bool(may_be_meant))

    def column(self, body: str) -> int:
        """A body's index in the trace's arrays."""
        return self._columns[body]

    def poses(self, body: str) -> Array:
        """(samples, 4, 4). The identity for the world, and for anything that is not in the trace."""
        if body not in self._poses:
            poses = np.broadcast_to(np.eye(4), (self.count, 4, 4))
            if (column := self._columns.get(body)) is not None:
                poses = compose(np.ones(3), self.trace.orientations[:, column], self.trace.positions[:, column])
            self._poses[body] = poses
        return self._poses[body]

    def velocities(self, body: str) -> tuple[Array, Array]:
        """The linear velocity of the centre of mass, and the angular velocity. Each is (samples, 3)."""
        if (column := self._columns.get(body)) is None:
            return np.zeros((self.count, 3)), np.zeros((self.count, 3))
        return self.trace.linear_velocities[:, column], self.trace.angular_velocities[:, column]

    def speeds(self, bodies: Iterable[Body]) -> Array:
        """(samples,): the speed of the fastest of the bodies."""
        columns = [self._columns[body.path] for body in bodies]
        speeds: Array = np.linalg.norm(self.trace.linear_velocities[:, columns], axis=2).max(axis=1)
        return speeds

    @cached_per_run
    def middle(self, mechanism: Mechanism) -> Array:
        """(samples, 3): the mechanism's centre of mass, or for a single body the centre of its first shape."""
        if not mechanism.joints and (base := mechanism.base).outline:
            return placed(base.outline[0].centre, self.poses(base.path))
        tracks = [placed(body.centre, self.poses(body.path)) for body in mechanism.bodies]
        return np.asarray(np.average(tracks, axis=0, weights=[body.mass or 1 for body in mechanism.bodies]))

    def tilts(self, body: str) -> Array:
        """(samples,): the body's tilt from its initial orientation, in radians."""
        turns = self.poses(body)[:, :3, :3]
        tilts: Array = np.arccos(((turns[0] @ self.up) @ turns @ self.up).clip(-1, 1))
        return tilts

    def joint_frames(self, joint: Joint) -> tuple[Array, Array]:
        return joint.frames[0] @ self.poses(joint.ends[0]), joint.frames[1] @ self.poses(joint.ends[1])

    def line(self, signals: AxisSignals) -> tuple[Array, Array]:
        """A point on the axis, and the direction in which the subtree moves as the position grows.

        Each is (samples, 3).
        """
        joint, sign = signals.joint, signals.mechanism.sign(signals.joint)
        frames = joint.frames[int(sign > 0)] @ self.poses(joint.ends[sign > 0])
        return frames[:, 3, :3], sign * frames[:, signals.axis.direction, :3]

    def inertia(self, signals: AxisSignals) -> float:
        """The inertia about the axis at the start, with the other joints locked."""
        return inertia_about(signals.axis, signals.joint, signals.mechanism)

    def axes(self, mechanism: Mechanism) -> list[AxisSignals]:
        if mechanism not in self._axes:
            found = (self._signals(mechanism, joint, axis) for joint in mechanism.joints for axis in joint.axes)
            own = {signals.axis.name: signals for signals in found if signals}
            for name, signals in own.items():
                # A coupling acts both ways, and importers often put it on the joint that has the motor.
                leader = own.get(signals.axis.mimic.leader) if signals.axis.mimic else None
                if leader and signals.is_driven and not (leader.is_driven or leader.axis.mimic):
                    own[name] = replace(signals, is_follower=False)
            self._axes[mechanism] = list(own.values())
        return self._axes[mechanism]

    def axis(self, name: tuple[str, str]) -> AxisSignals | None:
        mechanism = self.model.mechanism_of.get(name[0])
        return (
            next((signals for signals in self.axes(mechanism) if signals.axis.name == name), None)
            if mechanism
            else None
        )

    def followers(self, signals: AxisSignals) -> dict[AxisSignals, float]:
        """The axes that it moves through mimic joints, each with its ratio."""
        axes = self.axes(signals.mechanism)
        found = {
            other: other.axis.mimic.ratio
            for other in axes
            if other.is_follower and other.axis.mimic and other.axis.mimic.leader == signals.axis.name
        }
        mimic = None if signals.is_follower else signals.axis.mimic
        if mimic and mimic.ratio and (leader := self.axis(mimic.leader)):
            found |= {
                follower: ratio / mimic.ratio for follower, ratio in {leader: 1.0, **self.followers(leader)}.items()
            }
        return found

    def mimic_targets(self, signals: AxisSignals) -> Array | None:
        """Where its coupling would hold an axis. None if it mimics no axis of the run."""
        if (mimic := signals.axis.mimic) and (leader := self.axis(mimic.leader)):
            return np.asarray(mimic.ratio * leader.positions + mimic.offset)
        return None

    def is_commanded(self, mechanism: Mechanism) -> bool:
        return any(signals.is_commanded for signals in self.axes(mechanism))

    def is_pushed(self, mechanism: Mechanism) -> bool:
        return not self._pushed.isdisjoint(mechanism.body_at)

    def contacts(self, bodies: Iterable[Body]) -> list[ContactHistory]:
        return [contact for body in bodies for contact in self._contacts.get(body.path, ())]

    def outer_contacts(self, mechanism: Mechanism) -> list[ContactHistory]:
        """The mechanism's contacts, without self-contacts."""
        return [contact for contact in self.contacts(mechanism.bodies) if contact.other not in mechanism.body_at]

    def lasts(self, contact: ContactHistory) -> bool:
        """Whether the contact exists at the end of the run."""
        return bool(contact.samples[-1] >= self.count - self.samples(tolerances.SHORTEST_RUN))

    def is_static(self, path: str) -> bool:
        """Whether the body or collider never moves."""
        column = self._columns.get(path)
        return path not in self.model.mechanism_of and (column is None or not np.ptp(self.poses(path), axis=0).any())

    def first_hit(self, starts: Array, ends: Array, sample: int = 0) -> Shape | None:
        """The first static or kinematic collider whose bounding box any of the segments enters."""
        for shape in (shape for shape in self.model.fixed_shapes if shape.is_solid):
            pose = self.poses(shape.body)[sample]
            if np.isfinite(shape.entries(within(starts, pose), within(ends, pose))).any():
                return shape
        return None

    def floor_under(self, mechanism: Mechanism) -> Shape | None:
        """The collider that the mechanism stands on at the start."""
        reach = _NEAR * mechanism.size * self.up
        corners = np.vstack([placed(body.corners, self.poses(body.path)[0]) for body in mechanism.bodies])
        return self.first_hit(corners + reach, corners - reach)

    @cached_property
    def _pushed(self) -> set[str]:
        return {push.body for event in self.trace.events for push in event.orders.pushes}

    @cached_property
    def _contacts(self) -> dict[str, list[ContactHistory]]:
        found: dict[str, list[ContactHistory]] = {}
        if (contacts := self.trace.contacts) is None:
            return found
        order = np.argsort(contacts.pair_indices, kind="stable")
        ends = np.searchsorted(contacts.pair_indices[order], np.arange(len(contacts.pairs) + 1))
        loads = (contacts.normal_forces, np.nan_to_num(contacts.friction_forces), contacts.torques)
        others = (contacts.separations, contacts.slip_speeds, contacts.centres, contacts.points)
        for index in sorted(np.flatnonzero(np.diff(ends)).tolist(), key=contacts.pairs.__getitem__):
            own, (body, other, collider, other_collider) = order[ends[index] : ends[index + 1]], contacts.pairs[index]
            samples, wrench, rest = (
                contacts.samples[own],
                [values[own] for values in loads],
                [values[own] for values in others],
            )
            found.setdefault(body, []).append(
                ContactHistory(body, other, collider, other_collider, samples, *wrench, *rest)
            )
            opposite = ContactHistory(
                other, body, other_collider, collider, samples, *(-values for values in wrench), *rest
            )
            found.setdefault(other, []).append(opposite)
        return found

    def _signals(self, mechanism: Mechanism, joint: Joint, axis: Axis) -> AxisSignals | None:
        effort_limit = axis.effort_limit if axis.has_drive else 0.0
        authored = (axis.stiffness, axis.damping, effort_limit, axis.target, axis.target_velocity, 0.0)
        if (column := self._axis_columns.get(axis.name)) is not None:
            positions, efforts = (
                self.trace.joint_positions[:, column].astype(float),
                self.trace.joint_efforts[:, column],
            )
            commands = [self.trace.of_joints(quantity)[:, column].astype(float) for quantity in COMMANDS]
        elif joint.is_built and not joint.is_articulated and axis.instance in ("angular", "linear"):
            positions, efforts = self._plain_positions(joint, axis), None
            commands = [np.full(self.count, value) for value in authored]
            for place, name in ((3, "targetPosition"), (4, "targetVelocity")):
                if (animation := joint.animation.get((axis.instance, name))) is not None:
                    commands[place] = np.interp(self.times, *animation)
        else:
            return None
        commands[2] = np.where(commands[2] > 1e25, np.inf, commands[2])
        differs = (not np.allclose(values, value, 1e-4, 1e-7) for values, value in zip(commands, authored, strict=True))
        commanded = frozenset(quantity for quantity, is_new in zip(COMMANDS, differs, strict=True) if is_new)
        if not axis.has_drive:
            commands[2] = np.where(commands[2] > 0, commands[2], np.inf)
        if axis.instance == "angular" and not (axis.is_limited and joint.is_articulated):
            positions = self._unwound(joint, axis, positions)
            # PhysX counts an endless hinge within two turns, and its drive takes the shorter way round those.
            period = 4 * np.pi if joint.is_articulated else 2 * np.pi
            if not axis.is_limited:
                commands[3] = np.unwrap(np.concatenate([positions[:1], commands[3]]), period=period)[1:]
        if axis.is_acceleration_drive:
            commands[:2] = (gain * inertia_about(axis, joint, mechanism) for gain in commands[:2])
        speeds = np.concatenate([[0], np.diff(positions) / np.diff(self.times)])
        return AxisSignals(axis, joint, mechanism, positions, speeds, efforts, *commands, commanded, bool(axis.mimic))  # type: ignore[call-arg, arg-type]

    def _plain_positions(self, joint: Joint, axis: Axis) -> Array:
        (first, second), own = self.joint_frames(joint), axis.direction
        if not axis.is_angular:
            return np.array(np.einsum("ti,ti->t", first[:, own, :3], second[:, 3, :3] - first[:, 3, :3]))
        across = np.einsum("tij,tj->ti", first[:, :3, :3], second[:, (own + 1) % 3, :3])
        return np.array(np.arctan2(across[:, (own + 2) % 3], across[:, (own + 1) % 3]))

    def _unwound(self, joint: Joint, axis: Axis, angles: Array) -> Array:
        """Unwraps angles by the angular velocity, since a rotor can make over half a turn in one sample."""
        spin = self.velocities(joint.ends[1])[1] - self.velocities(joint.ends[0])[1]
        directions = self.joint_frames(joint)[0][:, axis.direction, :3]
        expected = np.einsum("ti,ti->t", spin, directions)[1:] * np.diff(self.times)
        steps = expected + (np.diff(angles) - expected + np.pi) % (2 * np.pi) - np.pi
        return np.array(angles[0] + np.concatenate([[0], steps.cumsum()]))


def line_at_start(axis: Axis, joint: Joint, mechanism: Mechanism) -> tuple[Array, Array]:
    sign = mechanism.sign(joint)
    body = mechanism.body_at.get(joint.ends[sign > 0])
    frame = joint.frames[int(sign > 0)] @ (body.pose if body else np.eye(4))
    return frame[3, :3], sign * frame[axis.direction, :3]


def inertia_about(axis: Axis, joint: Joint, mechanism: Mechanism) -> float:
    """The inertia about an axis at the start, with its armature, and with the other joints locked."""
    point, direction = line_at_start(axis, joint, mechanism)
    total = axis.armature
    for body in mechanism.subtree(joint):
        own, lever = body.pose[:3, :3] @ direction, np.cross(direction, placed(body.centre, body.pose) - point)
        total += float(own @ body.inertia @ own + body.mass * lever @ lever) if axis.is_angular else body.mass
    return total


def episodes(model: RobotModel, trace: Trace) -> Iterator[Run]:
    """Splits a trace at each write of state."""
    writes = [event.time for event in trace.events if event.orders.writes_state]
    starts = np.unique([0, *np.searchsorted(trace.times, np.add(writes, 1e-6)), len(trace.times)]).tolist()
    for first, end in pairwise(starts):
        yield Run(model, trace.between(first, end) if writes else trace)

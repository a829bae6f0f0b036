"""The effort budget of an axis: what moves it and what holds it, over time.

For the bodies that the axis carries, between two samples:

    actuator + friction + limit + speed_cap + mimic + gravity + inertia + contact + damping + unexplained = 0

Each term is the effort that it exerts along the axis. `inertia` is minus mass times acceleration. The engine
measures the sum of the first five, and the joint's state says which of them can be at work. The budget is exact only
for a trace with a sample at every substep.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from .geometry import placed
from .robot_model import Body, Mechanism
from .run import AxisSignals, ContactHistory, Run, cached_per_run
from .signals import prefixed

_AT_LIMIT = 0.02  # of the joint's tolerance
_AT_VELOCITY_LIMIT = 0.95
_MID_STEP = 0.5  # the TGS solver's drive sees the joint about half way through a step


class Term(StrEnum):
    ACTUATOR = "actuator"  # the drive, and any effort that was sent
    GRAVITY = "gravity"
    INERTIA = "inertia"  # the armature's too
    CONTACT = "contact"  # and forces that were applied to bodies
    FRICTION = "friction"  # in the joint
    DAMPING = "damping"  # of the bodies
    LIMIT = "limit"
    SPEED_CAP = "speed_cap"
    MIMIC = "mimic"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True, eq=False)
class Budget:
    """Efforts along one axis, in N m or N.

    Each array is (samples,), for the step before each sample, and starts at 0.
    """

    terms: dict[Term, Array]
    weights: dict[Body, Array]  # the shares of gravity
    inertias: dict[Body, Array]
    contacts: list[tuple[ContactHistory, Array]]

    def mean(self, first: int = 1, last: int | None = None) -> dict[Term, float]:
        then = slice(max(first, 1), None if last is None else last + 1)
        return {term: float(values[then].mean()) if len(values[then]) else 0.0 for term, values in self.terms.items()}


class _Motion(NamedTuple):
    """A body's centre of mass in world space: its state as each step starts, and its acceleration in that step."""

    centres: Array
    turns: Array
    linear: Array
    angular: Array
    acceleration: Array
    angular_acceleration: Array


@cached_per_run
@np.errstate(all="ignore")
def budget_of(run: Run, signals: AxisSignals) -> Budget:
    points, directions = map(_before, run.line(signals))

    def along(forces: Array, at: Array, torques: Array | float = 0.0, samples: Array | slice = slice(None)) -> Array:
        levers = at - points[samples]
        wrenches = np.cross(levers, forces) + torques if signals.axis.is_angular else forces
        efforts = (wrenches * directions[samples]).sum(axis=1)
        return np.asarray(efforts)

    weights, inertias, damping, zeros = {}, {}, np.zeros(run.count), np.zeros(run.count)
    for body in signals.subtree:
        motion = _motions(run, signals.mechanism)[body.path]
        spin = _times_inertia(body, motion.turns, motion.angular)
        torques = _times_inertia(body, motion.turns, motion.angular_acceleration) + np.cross(motion.angular, spin)
        weight = np.tile(body.mass * body.has_gravity * run.model.gravity, (run.count, 1))
        weights[body] = along(weight, motion.centres)
        inertias[body] = -along(body.mass * motion.acceleration, motion.centres, torques)
        damping -= along(body.dampings[0] * body.mass * motion.linear, motion.centres, body.dampings[1] * spin)
    carried, contacts = {body.path: body for body in signals.subtree}, []
    for contact in (contact for contact in run.contacts(signals.subtree) if contact.other not in carried):
        efforts = zeros.copy()
        efforts[contact.samples] = along(
            contact.forces + contact.frictions, contact.centres, contact.torques, contact.samples
        )
        contacts.append((contact, efforts))
    pushed, events = zeros.copy(), run.trace.events
    for event, until in zip(events, [*(later.time for later in events[1:]), np.inf], strict=False):
        then = (
            np.flatnonzero((run.times > event.time + 1e-6) & (run.times <= until + 1e-6)) if event.orders.pushes else ()
        )
        for push in (push for push in event.orders.pushes if push.body in carried):
            at = placed(
                carried[push.body].centre if push.point is None else push.point, _before(run.poses(push.body))[then]
            )
            pushed[then] += along(np.tile(push.force, (len(then), 1)), at, push.torque, np.asarray(then))
    terms = {
        Term.GRAVITY: sum(weights.values(), zeros),
        Term.INERTIA: sum(inertias.values(), zeros),
        Term.CONTACT: sum((efforts for _, efforts in contacts), pushed),
        Term.DAMPING: damping,
    }
    # Outside an articulation nothing is measured, so the joint is taken to give what the bodies need.
    measured = -sum(terms.values(), zeros) if signals.efforts is None else signals.efforts.astype(float)
    rotor = -signals.axis.armature * _rates(run, _solver_speeds(run, signals))
    terms |= _within_the_joint(run, signals, measured - rotor)
    terms[Term.INERTIA] = terms[Term.INERTIA] + rotor
    terms[Term.UNEXPLAINED] = -sum(terms.values(), zeros)
    return Budget({term: prefixed(terms[term][1:]) for term in Term}, weights, inertias, contacts)


@cached_per_run
def _motions(run: Run, mechanism: Mechanism) -> dict[str, _Motion]:
    found = {link.path: _free_motion(run, link) for link in mechanism.bodies}
    for joint, child in mechanism.children.items():
        if joint.is_articulated and (parent := joint.ends[joint.ends[0] == child.path]) in found:
            axes = [signals for signals in run.axes(mechanism) if signals.joint is joint]
            found[child.path] = _carried_motion(run, axes, found[child.path], found[parent])
    return found


def _free_motion(run: Run, body: Body) -> _Motion:
    poses, velocities = run.poses(body.path), run.velocities(body.path)
    at_the_start = map(_before, (placed(body.centre, poses), poses[:, :3, :3], *velocities))
    return _Motion(*at_the_start, *(_rates(run, velocity) for velocity in velocities))


def _carried_motion(run: Run, axes: list[AxisSignals], own: _Motion, above: _Motion) -> _Motion:
    """A link's motion from its parent's and the joint velocities, with Coriolis terms at the start of the step."""
    slide, turn, slide_rate, turn_rate = np.zeros((4, run.count, 3))
    for signals in axes:
        (points, directions), speeds = map(_before, run.line(signals)), _solver_speeds(run, signals)
        levers = np.cross(directions, own.centres - points) if signals.axis.is_angular else directions
        for total, way, values in (
            (slide, levers, _before(speeds)),
            (slide_rate, levers, _rates(run, speeds)),
            (turn, directions * signals.axis.is_angular, _before(speeds)),
            (turn_rate, directions * signals.axis.is_angular, _rates(run, speeds)),
        ):
            total += way * values[:, None]
    offset, spin = own.centres - above.centres, above.angular
    transport = np.cross(above.angular_acceleration, offset) + np.cross(spin, np.cross(spin, offset))
    return own._replace(
        linear=above.linear + np.cross(spin, offset) + slide,
        angular=spin + turn,
        acceleration=above.acceleration + transport + np.cross(2 * spin + turn, slide) + slide_rate,
        angular_acceleration=above.angular_acceleration + np.cross(spin, turn) + turn_rate,
    )


def _times_inertia(body: Body, turns: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("ti,ij,tjk->tk", np.einsum("tij,tj->ti", turns, vectors), body.inertia, turns))


def _within_the_joint(run: Run, signals: AxisSignals, total: Array) -> dict[Term, Array]:
    """Splits the measured joint effort into actuator, friction, limit, velocity limit and mimic terms."""
    axis, positions, speeds = signals.axis, signals.positions, signals.speeds
    middle = _before(positions) + _MID_STEP * (positions - _before(positions))
    by_law = signals.stiffnesses * (signals.targets - middle) + signals.dampings * (signals.target_speeds - speeds)
    has_gains, most = (signals.stiffnesses > 0) | (signals.dampings > 0), signals.effort_limits
    rest = total - (by_law + signals.applied).clip(-most, most)
    near = _AT_LIMIT * signals.tolerance
    is_at_limit = ((positions < axis.limits[0] + near) & (rest > 0)) | (
        (positions > axis.limits[1] - near) & (rest < 0)
    )
    is_at_velocity_limit = (np.abs(speeds) > _AT_VELOCITY_LIMIT * axis.speed_limit) & (rest * speeds < 0) & ~is_at_limit
    follows = axis.mimic or any(
        other.axis.mimic and other.axis.mimic.leader == axis.name for other in run.axes(signals.mechanism)
    )
    is_free = ~is_at_limit & ~is_at_velocity_limit
    # The solver does not reach a very high friction, which can be no more than all that it works against.
    bound = np.minimum(axis.friction + axis.viscous_friction * np.abs(speeds), np.abs(total - rest) + np.abs(total))
    is_moving = np.abs(speeds) > signals.tolerance / 10
    friction = np.where(is_moving, -np.sign(speeds) * bound, rest.clip(-bound, bound) * is_free)
    terms = {
        Term.FRICTION: friction,
        Term.LIMIT: (rest - friction) * is_at_limit,
        Term.SPEED_CAP: (rest - friction) * is_at_velocity_limit,
        Term.MIMIC: (rest - friction) * is_free * bool(follows),
    }
    actuator = np.where(has_gains, total - sum(terms.values()), signals.applied)
    return terms | {Term.ACTUATOR: actuator.clip(-most, most)}


def _solver_speeds(run: Run, signals: AxisSignals) -> Array:
    if signals.efforts is None:
        return signals.speeds
    return np.asarray(run.trace.joint_velocities[:, run.trace.axis_names.index(signals.axis.name)], float)


def _before(values: Array) -> Array:
    """The values at the start of each sample's step."""
    return np.concatenate([values[:1], values[:-1]])


def _rates(run: Run, values: Array) -> Array:
    steps = np.diff(run.times, prepend=run.times[0] - run.dt)
    return np.asarray(((values - _before(values)).T / steps).T)

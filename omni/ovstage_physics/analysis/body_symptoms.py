"""Detectors for the motion of whole bodies: NaN, ejection, tipping, sliding and jitter."""

from collections.abc import Iterator

import numpy as np

from . import tolerances
from .geometry import placed, within
from .grasps import grasps_of
from .robot_model import Mechanism
from .run import Run
from .signals import Excursion, excursion, prefixed, reversals
from .symptom import Kind, Symptom
from .wheels import wheels_of

_FOOT = 0.02  # of its size: how near to its lowest point a link reaches, to count as one
_ROUND = ("Sphere", "Capsule")


def body_symptoms(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    yield from _frozen(run, mechanism)
    if not mechanism.mounts and mechanism.colliders and run.g and not run.is_pushed(mechanism):
        for detector in (_launch, _suspended, tipping, _sliding, _rattle):
            yield from detector(run, mechanism)


def blow_up(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """A pose or a velocity is NaN or infinite at the last sample."""
    if not all(
        np.isfinite(values[-1]).all()
        for body in mechanism.bodies
        for values in (run.poses(body.path), *run.velocities(body.path))
    ):
        yield run.symptom(Kind.BLOW_UP, mechanism, Excursion(2.0, run.count - 1, run.count - 1))


def fling(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """A gain in speed or height that the initial velocity, the drives and the contacts cannot account for."""
    speeds, axes, g = run.speeds(mechanism.bodies), run.axes(mechanism), run.g or 9.81
    launch = float(speeds[0])
    tracks = run.trace.positions[:, [run.column(body.path) for body in mechanism.bodies]]
    seen = prefixed(np.linalg.norm(np.diff(tracks, axis=0), axis=2).max(axis=1) / run.dt)
    explosion = excursion(seen / (tolerances.EXPLOSION_SPEED + 2 * (launch + g * (run.times - run.times[0]))), 2)
    if explosion.size >= 1:
        first = int((seen >= tolerances.EXPLOSION_SPEED).argmax())
        found = Excursion(max(explosion.size, 2), first, first + 1)
        yield run.symptom(Kind.FLING, mechanism, found, speed=np.nanmax(seen[: first + 2]), is_explosion=True)
        return
    if run.is_pushed(mechanism) or run.is_commanded(mechanism) or run.trace.contacts is None:
        return
    heights = (run.middle(mechanism) - run.middle(mechanism)[0]) @ run.up
    movers = {contact.other for contact in run.outer_contacts(mechanism) if not run.is_static(contact.other)}
    if movers and not mechanism.joints:
        # What a robot or a kinematic body throws cannot be far faster than that is.
        if all(path not in run.model.mechanism_of or run.model.mechanism_of[path].joints for path in movers):
            thrown = max(_fastest_point(run, path) for path in movers) + np.sqrt(2 * g * mechanism.size)
            fall = np.sqrt(2 * g * (np.maximum.accumulate(heights) - heights))
            found = excursion((speeds - fall - launch) / (tolerances.EXCESS_SPEED / 2 * thrown), 2)
            yield run.symptom(Kind.FLING, mechanism, found, speed=speeds.max())
    elif movers or any(signals.is_velocity_drive for signals in axes):
        return
    elif not mechanism.mounts and run.g:
        found = excursion(heights / (tolerances.LEAP * mechanism.size + launch**2 / g))
        yield run.symptom(Kind.FLING, mechanism, found, rise=heights.max())
    elif not any(signals.is_driven for signals in axes):
        allowed = tolerances.EXCESS_SPEED * (launch + np.sqrt(2 * g * (mechanism.size - heights.min())))
        yield run.symptom(Kind.FLING, mechanism, excursion(speeds / allowed), speed=speeds.max())


def tipping(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The base stands on something, and tilts by more than the tolerance."""
    base, contacts, axes = mechanism.base, run.outer_contacts(mechanism), run.axes(mechanism)
    is_driven, is_commanded = any(signals.is_driven for signals in axes), run.is_commanded(mechanism)
    tilts, landed = run.tilts(base.path), run.samples(tolerances.LANDING)
    if is_driven:  # a robot is often dropped onto its feet
        landed += int(min((contact.samples[0] for contact in contacts), default=0))
    stands_on = {
        contact.body for contact in contacts if contact.samples[0] <= landed and contact.forces.sum(axis=0) @ run.up > 0
    }
    is_level = np.abs(run.poses(base.path)[0, :3, :3] @ run.up).max() > 0.999
    if not stands_on or not (is_level or is_driven) or (run.speeds([base])[0] and not is_commanded):
        return
    if not mechanism.joints and any(collider.kind in _ROUND for collider in mechanism.colliders):
        return
    if not is_driven:  # whatever touches it may be meant to topple it
        touched = (int(contact.samples[0]) for contact in contacts if not run.is_static(contact.other))
        tilts = tilts[: min(touched, default=run.count) + 1]
    found = excursion(tilts / tolerances.TILT)
    # A biped needs a controller, a rag doll falls, and a lone body may have been set on an edge.
    lows = [
        (placed(body.corners, run.poses(body.path)[0]) @ run.up).min() for body in mechanism.bodies if body.colliders
    ]
    feet = sum(low < min(lows) + _FOOT * mechanism.size for low in lows)
    supports = max(feet if is_commanded else len(stands_on), len(wheels_of(run, mechanism)))
    balances = is_driven and base.path not in stands_on and supports <= 2
    rights_itself = is_commanded and tilts[-1] < tolerances.TILT  # as a robot does that bows, or takes a ramp
    may_be_meant = not is_driven or (balances and not is_commanded) or rights_itself
    yield run.symptom(Kind.TIPPING, mechanism, found, may_be_meant=may_be_meant, tilt=tilts.max(), balances=balances)


def _fastest_point(run: Run, path: str) -> float:
    mechanism = run.model.mechanism_of.get(path)
    reach = np.linalg.norm(mechanism.body_at[path].corners, axis=1).max(initial=0) if mechanism else 1.0
    linear, angular = (np.linalg.norm(values, axis=1) for values in run.velocities(path))
    return float((linear + reach * angular).max())


def _frozen(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism falls asleep while it moves. A body that lands or brakes is not exactly still a step later."""
    moving = np.flatnonzero(run.speeds(mechanism.bodies))
    if len(moving) < 3 or (last := int(moving[-1])) + 1 == run.count:
        return
    # Not the solver's speeds, which a part that is held fast can keep.
    tracks = [
        placed(body.corners[0], run.poses(body.path)[last - 2 : last + 1]) for body in mechanism.bodies if body.outline
    ]
    before, speed = np.linalg.norm(np.diff(tracks, axis=1), axis=2).max(axis=0) / run.dt if tracks else (0, 0)
    if speed > 0.8 * before:
        found = Excursion(speed / (0.1 * mechanism.size), last + 1, run.count - 1)
        yield run.symptom(Kind.FROZEN, mechanism, found, may_be_meant=True, speed=speed)


def _launch(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism stands on something, and has an initial velocity."""
    velocity, spin = (values[0] for values in run.velocities(mechanism.base.path))
    if (
        velocity.any()
        and not run.times[0]
        and not run.is_commanded(mechanism)
        and (floor := run.floor_under(mechanism))
    ):
        distances = np.linalg.norm(run.middle(mechanism) - run.middle(mechanism)[0], axis=1)
        # A stage that was saved in mid-run has all six components. A throw that was typed hardly ever does.
        is_left_over = velocity.all() and spin.all()
        found = excursion(distances / mechanism.size)._replace(onset=0)
        yield run.symptom(
            Kind.LAUNCH, mechanism, found, part=floor.path, may_be_meant=not is_left_over, distance=distances.max()
        )


def _suspended(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """Nothing supports the mechanism, and it falls far less than in free fall."""
    last = run.samples(tolerances.FREE_FALL)
    first_touch = min((int(contact.samples[0]) for contact in run.outer_contacts(mechanism)), default=run.count)
    if first_touch <= last or run.speeds(mechanism.bodies)[0] or run.floor_under(mechanism):
        return
    track = run.middle(mechanism)
    fall, free = float((track[0] - track[last]) @ run.up), run.g * (last * run.dt) ** 2 / 2
    found = Excursion((1 - fall / free) / (1 - tolerances.LEAST_FALL), 0, last)
    yield run.symptom(Kind.SUSPENDED, mechanism, found, fall=fall, free_fall=free)


def _sliding(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism slides on its support, with nothing pushing it."""
    contacts = run.outer_contacts(mechanism)
    if run.speeds(mechanism.bodies)[0] or any(
        signals.is_velocity_drive or signals.is_commanded for signals in run.axes(mechanism)
    ):
        return
    landed = run.samples(tolerances.LANDING)
    resting = [
        contact
        for contact in contacts
        if contact.samples[0] <= landed and contact.forces.sum(axis=0) @ run.up > 0.7 * contact.loads.sum()
    ]
    if not resting:
        return
    support = resting[0].other
    carrier = run.model.mechanism_of.get(support)
    if carrier and (not carrier.joints or any(grasp.part in mechanism.body_at for grasp in grasps_of(run, carrier))):
        return
    pushed = (
        int(contact.samples[0]) for contact in contacts if contact.other != support and not run.is_static(contact.other)
    )
    end = min(pushed, default=run.count)
    track = within(run.middle(mechanism), run.poses(support))[:end]
    slid = np.linalg.norm(track - track[:1], axis=1)
    if not carrier:  # what rolls does not slide
        slid = np.minimum(slid, min(float(contact.slip_speeds.sum()) for contact in resting) * run.dt)
    if len(slid):
        found = excursion(slid / mechanism.size)
        is_carried = (
            carrier and run.is_commanded(carrier) and run.tilts(support)[: found.evident + 1].max() < tolerances.TILT
        )
        rolls = any(collider.kind in _ROUND for collider in mechanism.colliders)
        part = resting[0].other_collider
        yield run.symptom(
            Kind.SLIDING, mechanism, found, part=part, may_be_meant=not is_carried or rolls, distance=slid.max()
        )


def _rattle(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism stays in place, and its height keeps oscillating."""
    if any(signals.is_velocity_drive or signals.is_commanded for signals in run.axes(mechanism)) or run.seconds < 2:
        return
    second = run.samples(1.0)
    heights = run.middle(mechanism)[-second:] @ run.up
    shake = float(np.ptp(heights[second // 2 :]))
    if len(reversals(heights, shake / 20)) > 20 and shake > 0.5 * np.ptp(heights[: second // 2]):
        found = Excursion(shake / (tolerances.SHAKE * mechanism.size), run.count - second, run.count - 1)
        yield run.symptom(Kind.JITTER, mechanism, found, shake=shake)

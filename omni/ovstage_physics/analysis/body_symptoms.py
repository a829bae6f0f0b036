"""Bodies that go where they should not, or stay where they should not."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..lint.bounds import bounds_in, corners_of, is_drawn
from ..lint.subject import Subject
from ..lint.wording import number
from ..mechanics.fixtures import FLOOR
from ..mechanics.mechanism import Mechanism, mass_of
from ..mechanics.obstacle import Obstacle
from ..model.cells import Array
from ..model.paths import parent_of
from .axis import END
from .grips import slip
from .joint_symptoms import wheels_of
from .observation import Observation
from .symptom import Kind, Symptom

_MOST_DEPTH = 0.1  # of the thickness of the thinner of two colliders
_LEAST_MOVE = 0.03  # of a mechanism's size
_MOST_TILT = 25.0
_MOST_SPEED = 4.0  # times what falling, the authored velocities and the drives account for
_LEAST_FALL = 0.3  # of a free fall
_START = 12  # the samples in which what stands comes to rest
_SLEEP_THRESHOLDS = ("physxRigidBody:sleepThreshold", "physxArticulation:sleepThreshold")
_ROUND = ("Sphere", "Capsule")


def body_symptoms(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    yield from _of_contacts(run, mechanism)
    yield from _fling(run, mechanism)
    yield from _frozen(run, mechanism)
    if not mechanism.mounts and len(mechanism.corners) and run.g:
        for detector in (_launch, _fall_through, _adrift, _suspended, _hovering, _tipping, slip, _sliding, _rattle):
            yield from detector(run, mechanism)


def thickness_of(collider: Subject) -> float:
    box = None if collider.type_name == "Plane" or not collider.usd else bounds_in(collider, [collider])
    if box is None:
        return math.inf
    sides = np.sort(box[1] - box[0])
    return float(max(sides[0], 0.1 * sides[1]))  # a sheet has none of its own


def _of(
    mechanism: Mechanism,
    kind: Kind,
    size: float,
    account: str,
    relief: str,
    *,
    part: str = "",
    may_be_meant: bool = False,
    **measured: float,
) -> Symptom:
    return Symptom(kind, mechanism.name, mechanism.name, float(size), account, relief, measured, part, may_be_meant)


def _of_contacts(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    for pressing in run.pressings(mechanism.bodies):
        if not run.is_static(pressing.other) and pressing.other < pressing.body:
            continue
        first = -float(pressing.separations[0]) if pressing.samples[0] == 1 else 0.0
        last = (
            -float(np.median(pressing.separations[END])) if run.lasts(pressing) and len(pressing.samples) > 15 else 0.0
        )
        if max(first, abs(last)) < 1e-3 * mechanism.size:
            continue
        allowed = _MOST_DEPTH * min(*(thickness_of(run.stage.prim(path)) for path in pressing[2:4]), mechanism.size)
        symptom = partial(Symptom, mechanism=mechanism.name, prim=pressing.collider, part=pressing.other_collider)
        account = f"{pressing.collider} starts {run.length(first)} inside {pressing.other_collider}."
        yield symptom(
            Kind.OVERLAP, size=first / allowed, account=account, relief="nothing overlaps", measured={"depth": first}
        )
        account = f"{pressing.collider} sinks {run.length(last)} into {_named(pressing.other_collider)}."
        if first < allowed:
            yield symptom(
                Kind.SINKING,
                size=last / allowed / 2,
                account=account,
                relief="it stays on the surface",
                measured={"depth": last},
            )


def _fling(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """Energy from nowhere: a rise or a speed that neither the start nor anything it touched accounts for."""
    speeds, middle = run.speeds(mechanism.bodies), run.middle(mechanism)
    touched = [run.stage.prim(one.other) for one in run.outer_pressings(mechanism)]
    if any(not run.is_static(other.path) or other.body for other in touched):
        return
    heights, launch = (middle - middle[0]) @ run.up, float(speeds[0].max())
    g = run.g or 9.81 / run.stage.units.meters_per_unit
    if not mechanism.mounts and run.g and not any(axis.is_motor for axis in run.axes(mechanism)):
        rise = float(heights.max())
        allowed = 0.6 * mechanism.size + launch**2 / g
        yield _of(
            mechanism,
            Kind.FLING,
            rise / allowed,
            f"It leaps {run.length(rise)} into the air.",
            "it stays down",
            rise=rise,
        )
    elif not any(axis.is_motor or axis.is_servo for axis in run.axes(mechanism)):
        speed = float(speeds.max())
        allowed = _MOST_SPEED * (launch + math.sqrt(2 * g * (mechanism.size - heights.min())))
        yield _of(
            mechanism,
            Kind.FLING,
            speed / allowed,
            f"It thrashes about at up to {run.length(speed)}/s.",
            "it stays calm",
            speed=speed,
        )


def _frozen(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """It falls asleep while it moves. What lands, or is braked, is not exactly still in the next step."""
    sleepers = (prim for prim in map(run.stage.prim, mechanism.paths) if prim.has_row)
    if not any(prim.is_authored(column) for prim in sleepers for column in _SLEEP_THRESHOLDS):
        return
    moving = np.flatnonzero(run.speeds(mechanism.bodies).max(axis=1))
    if len(moving) < 3 or (last := int(moving[-1])) + 1 == len(run.trace.times):
        return
    # Not the solver's speeds, which a part that is held fast can keep.
    points = ((body, corners_of(body.colliders)) for body in mechanism.bodies)
    tracks = [run.track(body, corners[0])[last - 2 : last + 1] for body, corners in points if len(corners)]
    earlier, speed = np.linalg.norm(np.diff(tracks, axis=1), axis=2).max(axis=0) / run.dt if tracks else (0, 0)
    if speed > 0.8 * earlier:
        account = f"It stops dead at step {last + 1}, while it moves at {run.length(speed)}/s."
        yield _of(
            mechanism,
            Kind.FROZEN,
            speed / (0.1 * mechanism.size),
            account,
            "it moves on",
            may_be_meant=True,
            speed=speed,
        )


def _launch(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    velocity, spin = (np.array(mechanism.base.parsed(f"physics:{name}")) for name in ("velocity", "angularVelocity"))
    if velocity.any() and (floor := run.floor_under(mechanism)):
        middle = run.middle(mechanism)
        distance = float(np.linalg.norm(middle - middle[0], axis=1).max())
        # Nobody types all six lanes to five digits.
        is_typed = not all(abs(float(f"{lane:.4g}") - lane) > 1e-6 * abs(lane) for lane in (*velocity, *spin))
        account = f"It stands on {floor.collider.path}, and at once sets off for {run.length(distance)}."
        yield _of(
            mechanism,
            Kind.LAUNCH,
            distance / mechanism.size,
            account,
            "it stays where it is",
            may_be_meant=is_typed,
            distance=distance,
        )


def _fall_through(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    track = run.middle(mechanism)
    if np.ptp(track, axis=0).max() < _LEAST_MOVE * mechanism.size:
        return
    level_phantoms = (one for one in run.phantoms if abs(one.normal @ run.up) > 0.9)
    for obstacle in (one for one in (*run.obstacles, *level_phantoms) if one.fills_its_box):
        entries = np.flatnonzero(np.isfinite(obstacle.entries(track[:-1], track[1:])))
        if not len(entries) or (
            obstacle.collider.body and np.ptp(run.moves(obstacle.collider.body.path), axis=0).any()
        ):
            continue
        step = int(entries[0])
        way = track[step + 1] - track[step]
        beyond = float((track[step + 1 :] - track[step])[-1] @ way / np.linalg.norm(way))
        if beyond > 0.25 * mechanism.size and not _rests_on(run, mechanism, obstacle):
            speed = float(np.linalg.norm(way)) / run.dt
            account = f"It passes through {_named(obstacle.collider.path)} at step {step + 1}."
            yield _of(
                mechanism,
                Kind.FALL_THROUGH,
                2,
                account,
                "",
                part=obstacle.collider.path,
                speed=speed,
            )


def _adrift(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """It falls along a floor, or away from it."""
    track = run.middle(mechanism)
    fall = float((track[0] - track[-1]) @ run.up)
    if fall < 0.25 * run.g * run.seconds**2 / 2 or not run.obstacles or run.first_hit(track[:1], track[-1:]):
        return
    widest = max(run.obstacles, key=lambda one: np.sort(one.high - one.low)[1])
    sides, offset = np.sort(widest.high - widest.low), widest.local(track[0])
    across = int((widest.high - widest.low).argmin())
    is_over_it = np.delete((offset > widest.low) & (offset < widest.high), across).all()
    outwards = widest.normal * (1 if offset[across] > widest.low[across] else -1)
    is_floor = widest.collider.type_name == "Plane" or sides[0] < 0.2 * sides[1]
    if is_floor and is_over_it and outwards @ run.up < 0.1 and not any(map(run.lasts, run.outer_pressings(mechanism))):
        account = (
            f"It falls {'along' if outwards @ run.up > -0.5 else 'away from'} {widest.collider.path}, and never lands."
        )
        yield _of(mechanism, Kind.ADRIFT, 2, account, "", part=widest.collider.path, fall=fall)


def _suspended(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """Nothing holds it up, and yet it does not fall as things do."""
    first_touch = min((int(one.samples[0]) for one in run.outer_pressings(mechanism)), default=math.inf)
    if first_touch <= 30 or run.speeds(mechanism.bodies)[0].any() or run.floor_under(mechanism):
        return
    track = run.middle(mechanism)
    fall, free = float((track[0] - track[30]) @ run.up), run.g * (30 * run.dt) ** 2 / 2
    fallen = f"{run.length(round(fall, 6))} instead of {run.length(free)}"
    account = f"Nothing holds it up, and in half a second it falls {fallen}."
    yield _of(mechanism, Kind.SUSPENDED, (1 - fall / free) / (1 - _LEAST_FALL), account, "it falls freely", fall=fall)


def _hovering(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """It rests on a collider that stands for nothing that is drawn, or rests short of one that does."""
    supports = [one for one in run.outer_pressings(mechanism) if run.lasts(one) and run.is_static(one.other)]
    if not supports:
        return
    support, point = run.stage.prim(supports[0].other_collider), supports[0].centres[-1]
    if (gap := float(supports[0].separations[END].min())) > 0:
        account = f"It comes to rest {run.length(gap)} above {_named(support.path)}."
        yield _of(
            mechanism, Kind.HOVERING, gap / (0.15 * mechanism.size), account, "it touches", part=support.path, gap=gap
        )
    elif support.usd and not is_drawn(support) and not _is_drawn_near(support, point, 0.2 * mechanism.size):
        far = 1e3 * mechanism.size
        drawn = [one for one in run.obstacles if is_drawn(one.collider)]
        if gaps := [gap for one in drawn if (gap := far * float(one.entries(point, point - far * run.up))) > 0]:
            account = f"It comes to rest in the air, {run.length(min(gaps))} above what can be seen."
            yield _of(
                mechanism,
                Kind.HOVERING,
                min(gaps) / (0.2 * mechanism.size),
                account,
                "it lands",
                part=support.path,
                gap=min(gaps),
            )


def _tipping(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    base, contacts = mechanism.base, run.outer_pressings(mechanism)
    stands_on = {one.body for one in contacts if one.samples[0] <= _START and one.forces.sum(axis=0) @ run.up > 0}
    is_level = np.abs(base.world[:3, :3] @ run.up / np.linalg.norm(base.world[:3, :3], axis=1)).max() > 0.999
    is_left_alone = all(run.is_static(one.other) and not run.stage.prim(one.other).body for one in contacts)
    if not (stands_on and is_level and is_left_alone) or run.speeds([base])[0].any():
        return
    if not mechanism.joints and any(collider.type_name in _ROUND for collider in mechanism.colliders):
        return
    tilt = float(run.tilts(base).max())
    is_driven = any(axis.is_servo or axis.is_motor for axis in run.axes(mechanism))
    # A biped needs a controller, a rag doll falls, and a lone body may have been set on an edge.
    should_stand = is_driven and (base.path in stands_on or max(len(stands_on), len(wheels_of(run, mechanism))) > 2)
    account, relief = f"It tips over by {number(tilt)} degrees.", f"it stands within {tilt:.1f} degrees"
    yield _of(mechanism, Kind.TIPPING, tilt / _MOST_TILT, account, relief, may_be_meant=not should_stand, tilt=tilt)


def _sliding(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    contacts = run.outer_pressings(mechanism)
    resting = [one for one in contacts if one.samples[0] <= _START]
    if not resting or any(run.stage.prim(one.other).body for one in contacts) or run.speeds(mechanism.bodies)[0].any():
        return
    if any(axis.is_motor for axis in run.axes(mechanism)):
        return
    slid, track = min(float(one.slip_speeds.sum()) for one in resting) * run.dt, run.middle(mechanism)
    slid = min(slid, float(np.linalg.norm(track[-1] - track[0])))
    account = f"It slides {run.length(slid)} on {resting[0].other_collider}."
    yield _of(
        mechanism,
        Kind.SLIDING,
        slid / mechanism.size,
        account,
        "it stays where it is",
        may_be_meant=True,
        distance=slid,
    )


def _rattle(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    """It stays in one place, and never stops shaking."""
    if any(axis.is_motor for axis in run.axes(mechanism)) or run.seconds < 2:
        return
    heights = run.middle(mechanism)[-60:] @ run.up
    steps, shake = np.diff(heights), float(np.ptp(heights[-30:]))
    if (steps[1:] * steps[:-1] < 0).sum() > 20 and shake > 0.5 * np.ptp(heights[:30]):
        account = f"It never comes to rest, and shakes by {run.length(shake)}."
        yield _of(mechanism, Kind.JITTER, shake / (0.01 * mechanism.size), account, "it comes to rest", shake=shake)


def _named(collider: str) -> str:
    return "the floor" if collider == FLOOR else collider


def _rests_on(run: Observation, mechanism: Mechanism, obstacle: Obstacle) -> bool:
    """Whether it carries the mechanism at the end. The middle of a ring or of a robot need not be solid."""
    contacts = (one for one in run.outer_pressings(mechanism) if one.other_collider == obstacle.collider.path)
    carried = sum(float(one.forces[-1] @ run.up) for one in contacts if run.lasts(one))
    return carried > 0.9 * run.g * sum(map(mass_of, mechanism.bodies))


def _is_drawn_near(collider: Subject, point: Array, reach: float) -> bool:
    """Whether something that can be seen, beside the collider in the hierarchy, comes that near to a point."""
    parent = collider.stage.prim(parent_of(parent_of(collider.path)))
    for gprim in filter(is_drawn, parent.geometry_below):
        corners = corners_of([gprim])
        if len(corners) and math.dist(point, point.clip(corners.min(axis=0), corners.max(axis=0))) < reach:
            return True
    return False

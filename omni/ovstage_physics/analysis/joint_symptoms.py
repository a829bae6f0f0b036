"""Joints that do not do as they are told, and wheels that do not carry their robot."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..contract.joint_columns import D6, DISTANCE, GEAR, PRISMATIC, RACK
from ..lint.bounds import corners_of, solid_parts
from ..lint.wording import number
from ..mechanics.mechanism import Mechanism
from ..model.cells import Array
from ..model.readback import BuiltKind
from . import loads
from .axis import END, AxisMotion
from .grips import holds_a_part
from .observation import Observation
from .symptom import Kind, Symptom

_LATE = slice(-80, None)
_MOST_LAG = 0.3  # of a target speed
_FIRST_STEPS, _MOST_STUCK = 15, 0.85  # the share of a free fall that may be missing after them
_LIMP = 3  # times the tolerance
_BUZZ, _BUZZING_TURNS = 0.1, 12  # of the tolerance, and turns in the late samples
_MOST_GAP = 0.03  # of the mechanism's size
_MOST_BUMP = 0.025  # of a wheel's radius
_LEAST_HEADWAY = 0.3  # of what the wheels roll


def joint_symptoms(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    for axis in run.axes(mechanism):
        if axis.is_servo:
            yield from _of_servo(run, axis)
        elif axis.is_motor:
            yield from _off_speed(run, axis)
        elif axis.has_drive and axis.is_steady and not axis.drive("stiffness"):
            yield from _limp(run, axis)
        elif not axis.has_drive and axis.is_steady:
            yield from _stuck(run, axis)
        yield _past_limit(axis)
    yield from _stretch(run, mechanism)
    yield from _of_wheels(run, mechanism)


def wheels_of(run: Observation, mechanism: Mechanism) -> list[AxisMotion]:
    """The level hinges without limits whose one body is centred on them, and is at the ground."""
    wheels = []
    for axis in run.axes(mechanism):
        carried = mechanism.beyond(axis.joint)
        if axis.instance != "angular" or np.isfinite(axis.limits).any() or len(carried) != 1:
            continue
        offsets = _off_axis(axis)
        if abs(axis.line[1] @ run.up) > 0.5 or not len(offsets):
            continue
        hub, radius = run.track(carried[0], axis.line[0])[[0, -1]], radius_of(axis)
        if np.linalg.norm(offsets.mean(axis=0)) < 0.3 * radius and run.first_hit(hub, hub - 1.6 * radius * run.up):
            wheels.append(axis)
    return wheels


def radius_of(wheel: AxisMotion) -> float:
    """Half the width of its colliders, across the axle."""
    return float(np.ptp(_off_axis(wheel), axis=0).max() / 2)


def _of_axis(axis: AxisMotion, kind: Kind, size: float, account: str, relief: str, **measured: float) -> Symptom:
    return Symptom(kind, axis.mechanism.name, axis.joint.path, size, account, relief, measured, axis.instance)


def _of_servo(run: Observation, axis: AxisMotion) -> Iterator[Symptom]:
    late, least = axis.errors[_LATE], _BUZZ * axis.tolerance
    turns, is_moving = _turns(late, least / 2), np.ptp(late[-30:]) > least
    swing = float(np.ptp(late)) if turns >= 2 and is_moving else 0.0
    error = float(np.abs(late if swing else late[END]).min())
    settled = f"it settles within {axis.shown(np.abs(late[END]).max())} of its target"
    after, target = f"after {number(run.seconds)} s", f"its target of {axis.shown(axis.drive('targetPosition'))}"
    if turns >= _BUZZING_TURNS:
        account = f"The joint shakes by {axis.shown(swing)}, {number(turns / 2 / (len(late) * run.dt))} times a second."
        yield _of_axis(axis, Kind.JITTER, swing / (2 * least), account, settled, swing=swing)
    elif error < axis.tolerance:  # or it swings about the wrong place, which is the fault
        account = f"The joint does not settle: {after} it still swings through {axis.shown(swing)}."
        yield _of_axis(axis, Kind.SWING, swing / axis.tolerance, account, settled, swing=swing)
    if error > axis.tolerance / 2 and holds_a_part(run, axis):
        return
    distance = abs(float(late.mean() if swing else late[-1]))
    if distance > abs(axis.errors[0]) + axis.tolerance / 2:
        most = float(np.abs(axis.errors).max())
        how = f"falls as far as {axis.shown(most)}" if most > 2 * distance else f"ends {axis.shown(distance)}"
        account = f"The joint gives way, and {how} from {target}."
    elif abs(late[-30]) - abs(late[-1]) > least / 10 and not swing:
        account = f"The joint is slow: {after} it is still {axis.shown(distance)} from {target}."
    else:
        account = f"The joint stops {axis.shown(distance)} short of {target}."
    yield _of_axis(axis, Kind.OFF_TARGET, error / axis.tolerance, account, settled, error=distance)


def _off_speed(run: Observation, axis: AxisMotion) -> Iterator[Symptom]:
    target = axis.drive("targetVelocity")
    to_the_stop = abs(axis.limits[target > 0] - axis.positions[-1])
    if to_the_stop > axis.tolerance / 2 and not holds_a_part(run, axis):
        speed = float(axis.speeds[-30:].mean())
        account = f"The joint moves {axis.shown(speed)} a second, and is told {number(target)}."
        relief = f"it moves {axis.shown(speed)} a second"
        yield _of_axis(axis, Kind.OFF_SPEED, (1 - speed / target) / _MOST_LAG, account, relief, speed=speed)


def _limp(run: Observation, axis: AxisMotion) -> Iterator[Symptom]:
    """A drive with no stiffness among servos. Where most have none, a controller is to give the efforts."""
    axes = run.axes(axis.mechanism)
    driven = [other for other in axes if other.has_drive and np.isfinite(other.limits).all()]
    if axis in driven and 2 * sum(other.is_servo for other in driven) >= len(driven):
        drift = float(np.abs(axis.errors).max())
        account = f"The joint hangs limp, and falls {axis.shown(drift)} from its target."
        yield _of_axis(axis, Kind.LIMP, drift / (_LIMP * axis.tolerance), account, "it holds", error=drift)


def _stuck(run: Observation, axis: AxisMotion) -> Iterator[Symptom]:
    """The last joint of a mounted mechanism has no drive and touches nothing, and yet gravity hardly moves it."""
    mechanism, carried = axis.mechanism, axis.mechanism.beyond(axis.joint)
    is_last = all(other is axis or other.joint not in carried[0].joints for other in run.axes(mechanism))
    if not (mechanism.mounts and is_last and len(carried) == 1) or mechanism.loop_joints or run.pressings(carried):
        return
    if any(schema.startswith("PhysxTendon") for schema in axis.joint.schemas) or not (inertia := loads.inertia(axis)):
        return
    fall = -loads.gravity_load(axis, run.gravity) / inertia * (_FIRST_STEPS * run.dt) ** 2 / 2
    free = min(abs(np.degrees(fall) if axis.is_angular else fall), abs(axis.limits[fall > 0] - axis.positions[0]))
    if free > axis.tolerance:
        moved = float(np.ptp(axis.positions[: _FIRST_STEPS + 1]))
        account = (
            f"The joint has no drive, and gravity moves it {axis.shown(moved)} where it should {axis.shown(free)}."
        )
        symptom = _of_axis(
            axis, Kind.SUSPENDED, (1 - moved / free) / _MOST_STUCK, account, "it falls freely", moved=moved
        )
        yield replace(symptom, may_be_meant=True)


def _past_limit(axis: AxisMotion) -> Symptom:
    low, high = axis.limits
    excess = float(np.maximum(low - axis.positions[END], axis.positions[END] - high).min()) if low <= high else 0.0
    account = f"The joint is forced {axis.shown(max(excess, 0))} past its limit."
    return _of_axis(axis, Kind.STRETCH, excess / axis.tolerance, account, "the limit holds", excess=excess)


def _stretch(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    gaps = {}
    for joint in mechanism.joints:
        if joint.is_built_as(BuiltKind.JOINT) and joint.type_name not in (D6, DISTANCE, GEAR, RACK):
            first, second = run.joint_frames(joint)
            apart = np.einsum("tij,tj->ti", first[:, :3, :3], second[:, 3, :3] - first[:, 3, :3])
            if joint.type_name == PRISMATIC:
                apart[:, "XYZ".index(joint.parsed("physics:axis"))] = 0
            gaps[joint.path] = float(np.linalg.norm(apart[-30:], axis=1).mean())
    if gaps:
        worst, total = max(gaps, key=gaps.__getitem__), sum(gaps.values())
        account = f"The joints come apart by {run.length(total)} in all, and most at {worst}."
        relief = f"they hold within {run.length(total)}"
        size = total / (_MOST_GAP * mechanism.size)
        yield Symptom(Kind.STRETCH, mechanism.name, mechanism.name, size, account, relief, {"gap": total})


def _of_wheels(run: Observation, mechanism: Mechanism) -> Iterator[Symptom]:
    wheels = wheels_of(run, mechanism)
    if not (driven := [wheel for wheel in wheels if wheel.is_motor]):
        return
    symptom = partial(Symptom, mechanism=mechanism.name, prim=mechanism.name)
    radius, track = radius_of(driven[0]), run.track(mechanism.base, mechanism.base.world[3, :3])
    # Each wheel's own way forward. Wheels that are told to turn the robot on the spot cancel out.
    ways = [np.radians(wheel.drive("targetVelocity")) * forward_of(run, wheel) * radius_of(wheel) for wheel in driven]
    asked = float(np.linalg.norm(np.mean(ways, axis=0)))
    rolled = float(np.mean([np.radians(np.ptp(wheel.positions)) * radius_of(wheel) for wheel in driven]))
    if rolled < radius:
        return
    is_told_alike = len(driven) > 1 and len({wheel.drive("targetVelocity") for wheel in driven}) == 1
    are_parallel = all(abs(wheel.line[1] @ driven[0].line[1]) > 0.99 for wheel in driven)
    if asked > 0.5 * np.linalg.norm(ways, axis=1).mean() or (is_told_alike and are_parallel):
        headway = float(np.linalg.norm(track - track[0], axis=1).max())
        account = (
            f"The wheels spin: they roll {run.length(rolled)}, and the robot moves {run.length(round(headway, 4))}."
        )
        size = _LEAST_HEADWAY * rolled / max(headway, 1e-3 * rolled)
        measured = {"rolled": rolled, "moved": headway}
        yield symptom(
            Kind.WHEELSPIN, size=size, account=account, relief=f"it drives {run.length(headway)}", measured=measured
        )
    grounds = {one.other_collider for one in run.outer_pressings(mechanism) if one.samples[-1] > 20}
    heights = track[_LATE] @ run.up
    if len(grounds) == 1 and run.stage.prim(grounds.pop()).type_name in ("Plane", "Cube"):
        level = np.polyval(np.polyfit(np.arange(len(heights)), heights, 2), np.arange(len(heights)))
        bump = float(np.ptp(heights - level))
        account = f"The robot bumps up and down by {run.length(bump)} on flat ground."
        size = bump / (_MOST_BUMP * radius) if _turns(heights - level, bump / 4) >= 2 else 0.0
        yield symptom(
            Kind.BUMPING,
            size=size,
            account=account,
            relief=f"it rolls level within {run.length(bump)}",
            measured={"bump": bump},
        )


def forward_of(run: Observation, wheel: AxisMotion) -> Array:
    """Where a wheel rolls when its angle grows."""
    return np.array(np.cross(wheel.line[1], run.up) * wheel.sign)


def _off_axis(wheel: AxisMotion) -> Array:
    point, direction = wheel.line
    offsets = corners_of(solid_parts(wheel.mechanism.beyond(wheel.joint)[0])) - point
    return np.array(offsets - np.outer(offsets @ direction, direction))


def _turns(values: Array, least: float) -> int:
    """How often they change direction and come back by at least that much."""
    turns, direction, extreme = -1, 0, float(values[0])
    for value in values.tolist():
        if (value - extreme) * direction > 0:
            extreme = value
        elif abs(value - extreme) > least:
            turns, direction, extreme = turns + 1, 1 if value > extreme else -1, value
    return max(turns, 0)

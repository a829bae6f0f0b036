"""The four tests of a robot: hold, step, range and floor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis import tolerances
from ..analysis.budget import Term, budget_of
from ..analysis.geometry import placed
from ..analysis.run import AxisSignals, Run
from ..lint import accounts
from ..lint.wording import listed, number, quantity
from ..mechanics import fixtures
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.data_sheet import JointSheet, StepResponse, TestResult, Verdict
from ..model.progress import reported
from ..model.units import Units
from ..simulation.pipeline import FRAME
from .rig import Episode, Rig

_FRAMES = 120  # of each episode. The second half is judged
_LATE = slice(_FRAMES // 2, None)
_STEP_DEGREES, _STEP_METRES, _STEP_SHARE = 10.0, 0.02, 0.1  # a step is the least of these; the share is of the range
_MOST_DRIFT = 0.3  # of a step
_MOST_STEP_ERROR, _SETTLED = 0.2, 0.05  # of a step
_MOST_SHORTFALL = 0.05  # of the range
_RAMP_PIECES = 12
_MOST_SINKING, _MOST_RISE = 0.25, 0.05  # of the robot's height
_BLOWN_UP = TestResult(Verdict.FAIL, "The robot blows up: its state is no longer finite.", {})


class Step(NamedTuple):
    response: StepResponse
    progress: Array  # the share of the step that has been made, at each frame


@reported("Running the hold test")
def hold(rig: Rig, joints: Sequence[JointSheet]) -> tuple[TestResult, Array]:
    """Whether the robot stays in its pose, and where its axes end up."""
    runs = rig.run([_held(rig.start, rig.start)], with_contacts=True)
    if not joints or not runs:
        return (_skipped("No joint moves.") if runs else _BLOWN_UP), rig.start
    run, late = runs[0], slice(runs[0].count // 2, None)
    positions = np.column_stack([rig.signals(run, index).positions for index in range(len(joints))]) / rig.to_si
    drifts, links = (
        np.abs(positions[late] - rig.start).max(axis=0),
        [run.column(link) for link in rig.robot.built.links],
    )
    moves = run.trace.positions[late, links] - run.trace.positions[0, links]
    moved = float(np.linalg.norm(moves, axis=2).max()) / rig.units.meters_per_unit
    shares = drifts / [_step_size(joint, rig.units) for joint in joints]
    worst = joints[index := int(shares.argmax())]
    measured = {"link_drift": moved, "joint_drift": float(drifts[index])}
    distance, rest = (
        quantity(moved, "length", rig.units),
        run.trace.joint_positions[-1, [run.trace.axis_names.index(axis) for axis in rig.robot.axes]] / rig.to_si,
    )
    if shares[index] <= _MOST_DRIFT:
        return TestResult(Verdict.PASS, f"The links' origins stay within {distance} of the pose.", measured), rest
    failing = tuple(joint.label for joint, share in zip(joints, shares, strict=True) if share > _MOST_DRIFT)
    others = f" In all, {len(failing)} axes are off." if len(failing) > 1 else ""
    drift, loads = _shown(drifts[index], worst, rig.units), _loads(run, rig.signals(run, index), rig.units)
    account = f"{worst.label} is {drift} off. {loads}{others} The links' origins move up to {distance}."
    return TestResult(Verdict.FAIL, account, measured, failing), rest


@reported("Running the step test")
def step(rig: Rig, joints: Sequence[JointSheet], rest: Array) -> tuple[TestResult, dict[str, Step]]:
    """Steps the target of each servo in turn, towards the side that has more room."""
    sizes = {
        index: _step_size(joint, rig.units) * (-1 if joint.start > sum(np.nan_to_num(joint.limits) / 2) else 1)
        for index, joint in enumerate(joints)
        if joint.is_servo and joint.span
    }
    if not sizes:
        return _skipped("No joint has a stiffness."), {}
    if not (
        runs := rig.run(
            [_held(rest, _with(rig.start, index, rig.start[index] + size)) for index, size in sizes.items()]
        )
    ):
        return _BLOWN_UP, {}
    responses: dict[str, Step] = {}
    faults: dict[str, str] = {}
    for place, ((index, size), run) in enumerate(zip(sizes.items(), runs, strict=True)):
        joint, signals, times = joints[index], rig.signals(run, index), run.times - place * _FRAMES * FRAME
        positions = np.interp(
            np.arange(_FRAMES + 1) * FRAME, [0, *times], [rest[index], *(signals.positions / rig.to_si[index])]
        )
        progress = (positions - rest[index]) / size
        responses[joint.label] = Step(_response(joint, size, progress, positions[-1], _is_saturated(signals)), progress)
        if (swing := np.ptp(progress[_LATE])) > 2 * _MOST_STEP_ERROR:
            faults[joint.label] = f"still moves by {swing:.0%} of its step after a second"
        elif abs(progress[-1] - 1) > _MOST_STEP_ERROR:
            faults[joint.label] = (
                f"goes {progress[-1]:z.0%} of the way{', at its effort limit' * bool(signals.is_saturated[-1])}"
            )
    overshoot = max(taken.response.overshoot for taken in responses.values())
    success = f"Every drive follows a step. The largest overshoot is {overshoot:.0%}."
    return _judged(faults, success, {"overshoot": overshoot}), responses


@reported("Running the range test")
def range_of_motion(rig: Rig, joints: Sequence[JointSheet], rest: Array) -> TestResult:
    """Drives each servo to both its limits. Being stopped by self-contact is no fault."""
    goals = [
        (index, limit)
        for index, joint in enumerate(joints)
        if joint.is_servo and joint.is_limited and joint.span
        for limit in joint.limits
    ]
    if not goals:
        return _skipped("No joint has both a stiffness and limits.")
    ramp = (np.arange(_FRAMES) * 2 * _RAMP_PIECES // _FRAMES + 1).clip(max=_RAMP_PIECES)[:, None] / _RAMP_PIECES
    episodes = [
        Episode(rest, rig.start + ramp * (_with(rig.start, index, limit) - rig.start)) for index, limit in goals
    ]
    if not (runs := rig.run(episodes, interval=_FRAMES * FRAME / 8, with_contacts=True)):
        return _BLOWN_UP
    faults, blocked, ends = dict[str, str](), [], []
    for (index, limit), run in zip(goals, runs, strict=True):
        joint, signals = joints[index], rig.signals(run, index)
        ends.append(end := float(signals.positions[-1] / rig.to_si[index]))
        if abs(end - limit) <= _MOST_SHORTFALL * joint.span:
            continue
        against = {
            term: -value * np.sign(limit - end) for term, value in budget_of(run, signals).mean(run.count - 2).items()
        }
        if against[Term.CONTACT] > 0.25 * max(against.values()) > 0:
            blocked.append(joint.label)
        else:
            saturation = ", at its effort limit" * bool(signals.is_saturated[-1])
            faults[joint.label] = f"stops at {number(end)} of {_shown(limit, joint, rig.units)}{saturation}"
    shares = np.diff(ends)[::2] / [joints[index].span for index, _ in goals[::2]]
    but = f", but for {listed(dict.fromkeys(blocked))}, where the robot touches itself" if blocked else ""
    return _judged(faults, f"Every drive reaches both its limits{but}.", {"least_share": float(shares.min())})


@reported("Running the floor test")
def floor(rig: Rig) -> TestResult:
    """Sets a floating robot on a floor, as it is posed."""
    root, up, metres = rig.robot.built.links[0], np.negative(rig.units.down), rig.units.meters_per_unit
    if not (runs := rig.run([Episode(rig.start, rig.start[None])])):
        return _BLOWN_UP
    built, bodies = rig.pipeline.engine.inventory(), runs[0].model.mechanism_of[root].bodies
    shapes = [(body.path, shape) for body in bodies if built[body.path].shape_count for shape in body.colliders]
    if not shapes:
        return TestResult(Verdict.FAIL, "The engine built no shape for it, so it falls through any floor.", {})
    heights = np.vstack([placed(shape.corners, runs[0].poses(body)[0]) for body, shape in shapes]) @ up / metres
    if not (runs := rig.run([_held(rig.start, rig.start)], fixture=fixtures.floor(up, float(heights.min())))):
        return _BLOWN_UP
    track, tilt = runs[0].poses(root)[:, 3, :3], float(runs[0].tilts(root).max())
    rises = (track - track[0]) @ up / metres
    sinking, rise, height = max(0.0, -float(rises[-1])), float(rises.max()), np.ptp(heights)
    sunk, risen = (quantity(value, "length", rig.units) for value in (sinking, rise))
    faults = [
        *([f"jumps {risen}"] if rise > _MOST_RISE * height else []),
        *([f"tips by {math.degrees(tilt):.0f} deg"] if tilt > tolerances.TILT else []),
        *([f"sinks {sunk}"] if sinking > _MOST_SINKING * height else []),
    ]
    measured = {"tilt": math.degrees(tilt), "sinking": sinking, "rise": rise}
    if faults:
        return TestResult(Verdict.FAIL, f"The base {listed(faults)}.", measured)
    return TestResult(
        Verdict.PASS, f"It stands. The base sinks {sunk}, and tilts {math.degrees(tilt):.1f} deg.", measured
    )


def _held(start: Array, targets: Array) -> Episode:
    return Episode(start, np.tile(targets, (_FRAMES, 1)))


def _loads(run: Run, signals: AxisSignals, units: Units) -> str:
    """The effort budget of an axis while it gives way."""
    if not signals.stiffnesses.any():
        return "It follows another joint." if signals.axis.mimic else "Nothing drives it to a position."
    errors, is_angular = signals.targets - signals.positions, signals.axis.is_angular
    then = int((np.abs(errors) >= 0.5 * np.abs(errors).max()).argmax())
    terms = (
        budget_of(run, signals).mean(1, then)
        if signals.is_saturated[then]
        else budget_of(run, signals).mean(run.count // 2)
    )
    factor = units.si_factor(Quantity.EFFORT, is_angular)
    terms = {term: value / factor for term, value in terms.items()}
    limit = signals.effort_limits[then] / factor if signals.is_saturated[then] else None
    return accounts.loads(terms, np.sign(errors[then]), is_angular, units, limit)


def _response(joint: JointSheet, size: float, progress: Array, end: float, is_saturated: bool) -> StepResponse:
    begun, risen = (np.flatnonzero(progress >= share).tolist() for share in (0.1, 0.9))
    last_away = int(np.flatnonzero(np.abs(progress - 1) > _SETTLED).max(initial=-1))
    return StepResponse(
        size,
        rise_time=_time_at(0.9, progress, risen[0]) - _time_at(0.1, progress, begun[0]) if len(risen) else None,
        overshoot=max(0.0, float(progress.max()) - 1),
        settling_time=(last_away + 1) * FRAME if last_away + 1 < len(progress) else None,
        error=float(end - joint.start - size),
        saturated=is_saturated,
    )


def _time_at(share: float, progress: Array, first_past: int) -> float:
    samples = [max(first_past - 1, 0), first_past]
    return float(np.interp(share, progress[samples], samples)) * FRAME


def _step_size(joint: JointSheet, units: Units) -> float:
    usual = _STEP_DEGREES if joint.is_angular else _STEP_METRES / units.meters_per_unit
    return min(usual, _STEP_SHARE * joint.span or usual)


def _is_saturated(signals: AxisSignals) -> bool:
    return signals.efforts is not None and bool((np.abs(signals.efforts) >= 0.98 * signals.effort_limits).any())


def _with(values: Array, index: int, value: float) -> Array:
    return np.where(np.arange(len(values)) == index, value, values)


def _shown(value: float, joint: JointSheet, units: Units) -> str:
    return accounts.position(value, joint.is_angular, units)


def _skipped(reason: str) -> TestResult:
    return TestResult(Verdict.SKIPPED, reason, {})


def _judged(faults: dict[str, str], success: str, measured: dict[str, float]) -> TestResult:
    if not faults:
        return TestResult(Verdict.PASS, success, measured)
    more = f", and {len(faults) - 3} more" if len(faults) > 3 else ""
    named = [f"{name} {fault}" for name, fault in faults.items()]
    return TestResult(Verdict.FAIL, f"{'; '.join(named[:3])}{more}.", measured, tuple(faults))

"""The four tests of a robot: hold, step, range and floor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..lint.wording import listed, number, quantity
from ..model.cells import Array
from ..model.data_sheet import JointSheet, StepResponse, TestResult, Verdict
from ..model.transforms import rotation_matrices
from ..model.units import Units
from ..simulation.pipeline import FRAME
from .rig import Rig, Run

_SECONDS = 2.0  # of each run. The second half is judged
_LATE = slice(round(_SECONDS / 2 / FRAME), None)
_STEP_DEGREES, _STEP_METRES, _STEP_SHARE = 10.0, 0.02, 0.1  # a step is the least of these; the share is of the range
_MOST_DRIFT = 0.3  # of a step
_MOST_STEP_ERROR, _SETTLED = 0.2, 0.05  # of a step
_MOST_SHORTFALL = 0.05  # of the range
_RAMP_PIECES = 12
_MOST_TILT, _MOST_SINKING, _MOST_RISE = 20.0, 0.25, 0.05  # degrees, and shares of the robot's height
_AT_THE_CAP = 0.98
_BLOWN_UP = TestResult(Verdict.FAIL, "The robot blows up: its state is no longer finite.", {})


class Step(NamedTuple):
    response: StepResponse
    progress: Array  # the share of the step that has been made, at each frame


def hold(rig: Rig, joints: Sequence[JointSheet]) -> tuple[TestResult, Array]:
    """Whether the robot stays in its pose, and where its axes end up."""
    rig.place(rig.start)
    run = rig.run(_SECONDS)
    if not joints or not _is_finite(run):
        return (_BLOWN_UP if joints else _skipped("No joint moves.")), rig.start
    drifts = np.abs(run.axes[_LATE] - rig.start).max(axis=0)
    moved = float(np.linalg.norm(run.positions[_LATE] - run.positions[0], axis=2).max())
    shares = drifts / [_step_size(joint, rig.units) for joint in joints]
    worst = joints[index := int(shares.argmax())]
    measured = {"link_drift": moved, "joint_drift": float(drifts[index])}
    drift, distance = _shown(drifts[index], worst, rig.units), quantity(moved, "length", rig.units)
    if shares[index] <= _MOST_DRIFT:
        return TestResult(Verdict.PASS, f"The links' origins stay within {distance} of the pose.", measured), run.axes[
            -1
        ]
    count = int((shares > _MOST_DRIFT).sum())
    others = f" In all, {count} axes are off." if count > 1 else ""
    account = (
        f"{worst.name} is {drift} off: {_why_not_held(rig, worst, drifts[index])}."
        f"{others} The links' origins move up to {distance}."
    )
    failing = tuple(joint.name for joint, share in zip(joints, shares, strict=True) if share > _MOST_DRIFT)
    return TestResult(Verdict.FAIL, account, measured, failing), run.axes[-1]


def step(rig: Rig, joints: Sequence[JointSheet], rest: Array) -> tuple[TestResult, dict[str, Step]]:
    """Steps the target of each servo in turn, towards the side that has more room."""
    responses: dict[str, Step] = {}
    faults: dict[str, str] = {}
    for index, joint in enumerate(joints):
        if not joint.is_servo or joint.limits[0] == joint.limits[1]:
            continue
        size = _step_size(joint, rig.units) * (-1 if joint.start > sum(np.nan_to_num(joint.limits) / 2) else 1)
        rig.place(rest)
        rig.aim(_with(rig.start, index, joint.start + size))
        run = rig.run(_SECONDS)
        if not _is_finite(run):
            return _BLOWN_UP, responses
        progress = (run.axes[:, index] - rest[index]) / size
        response = _response(joint, size, progress, run.axes[-1, index], run.efforts[:, index])
        responses[joint.name] = Step(response, progress)
        if (swing := np.ptp(progress[_LATE])) > 2 * _MOST_STEP_ERROR:
            faults[joint.name] = f"still moves by {swing:.0%} of its step after a second"
        elif abs(progress[-1] - 1) > _MOST_STEP_ERROR:
            cap = ", at its effort limit" if _is_saturated(joint, run.efforts[-1:, index]) else ""
            faults[joint.name] = f"goes {progress[-1]:z.0%} of the way{cap}"
    if not responses:
        return _skipped("No joint has a stiffness."), responses
    overshoot = max(taken.response.overshoot for taken in responses.values())
    success = f"Every drive follows a step. The largest overshoot is {overshoot:.0%}."
    return _judged(faults, success, {"overshoot": overshoot}), responses


def range_of_motion(rig: Rig, joints: Sequence[JointSheet], rest: Array) -> TestResult:
    """Leads each servo to both its limits. It is no fault that the robot's own parts are in the way."""
    faults, blocked, shares = dict[str, str](), [], []
    for index, joint in enumerate(joints):
        if not joint.is_servo or not 0 < (width := joint.limits[1] - joint.limits[0]) < math.inf:
            continue
        ends = []
        for limit in joint.limits:
            rig.place(rest)
            for target in np.linspace(joint.start, limit, _RAMP_PIECES + 1)[1:]:
                rig.aim(_with(rig.start, index, target))
                rig.pipeline.step(round(_SECONDS / 2 / _RAMP_PIECES / FRAME))
            rig.pipeline.step(round(_SECONDS / 2 / FRAME))
            if not _is_finite(run := rig.run(FRAME)):
                return _BLOWN_UP
            ends.append(end := float(run.axes[-1, index]))
            if abs(end - limit) <= _MOST_SHORTFALL * width:
                continue
            if rig.contacts():
                blocked.append(joint.name)
            else:
                cap = ", at its effort limit" if _is_saturated(joint, run.efforts[-1:, index]) else ""
                faults[joint.name] = f"stops at {number(end)} of {_shown(limit, joint, rig.units)}{cap}"
        shares.append((ends[1] - ends[0]) / width)
    if not shares:
        return _skipped("No joint has both a stiffness and limits.")
    but = f", but for {listed(dict.fromkeys(blocked))}, where the robot touches itself" if blocked else ""
    return _judged(faults, f"Every drive reaches both its limits{but}.", {"least_share": min(shares)})


def floor(rig: Rig) -> TestResult:
    """Sets a floating robot on a floor, as it is posed."""
    rig.place(rig.start)
    if not len(heights := rig.heights()):
        return TestResult(Verdict.FAIL, "The engine built no shape for it, so it falls through any floor.", {})
    rig.add_floor(float(heights.min()))
    rig.place(rig.start)
    if not _is_finite(run := rig.run(_SECONDS)):
        return _BLOWN_UP
    up = np.negative(rig.units.down)
    rises, turns = (run.positions[:, 0] - run.positions[0, 0]) @ up, rotation_matrices(run.orientations[:, 0])
    tilt = math.degrees(math.acos(np.clip((turns[0] @ up) @ turns @ up, -1, 1).min()))
    sinking, rise, height = max(0.0, -float(rises[-1])), float(rises.max()), np.ptp(heights)
    sunk, risen = (quantity(value, "length", rig.units) for value in (sinking, rise))
    faults = [
        *([f"jumps {risen}"] if rise > _MOST_RISE * height else []),
        *([f"tips by {tilt:.0f} degrees"] if tilt > _MOST_TILT else []),
        *([f"sinks {sunk}"] if sinking > _MOST_SINKING * height else []),
    ]
    measured = {"tilt": tilt, "sinking": sinking, "rise": rise}
    if faults:
        return TestResult(Verdict.FAIL, f"The base {listed(faults)}.", measured)
    return TestResult(Verdict.PASS, f"It stands. The base sinks {sunk}, and tilts {tilt:.1f} degrees.", measured)


def _why_not_held(rig: Rig, joint: JointSheet, drift: float) -> str:
    load = abs(joint.gravity_effort)
    if joint.follows:
        return "it follows another joint"
    if not joint.stiffness:
        return "its drive has no stiffness" if joint.max_effort else "nothing drives it"
    if load > joint.max_effort:
        return f"gravity needs an effort of {number(load)} there, and maxForce allows {number(joint.max_effort)}"
    if (sag := load / joint.stiffness) > drift / 3:
        return f"its stiffness carries the load of gravity only at an error of {_shown(sag, joint, rig.units)}"
    if contacts := rig.contacts():
        return f"{contacts[0].collider} presses on {contacts[0].other_collider}"
    return "the load of gravity in this pose does not account for it"


def _response(joint: JointSheet, size: float, progress: Array, end: float, efforts: Array) -> StepResponse:
    begun, risen = (np.flatnonzero(progress >= share).tolist() for share in (0.1, 0.9))
    last_away = int(np.flatnonzero(np.abs(progress - 1) > _SETTLED).max(initial=-1))
    return StepResponse(
        size,
        rise_time=_time_at(0.9, progress, risen[0]) - _time_at(0.1, progress, begun[0]) if len(risen) else None,
        overshoot=max(0.0, float(progress.max()) - 1),
        settling_time=(last_away + 1) * FRAME if last_away + 1 < len(progress) else None,
        error=float(end - joint.start - size),
        saturated=_is_saturated(joint, efforts),
    )


def _time_at(share: float, progress: Array, first_past: int) -> float:
    samples = [max(first_past - 1, 0), first_past]
    return float(np.interp(share, progress[samples], samples)) * FRAME


def _step_size(joint: JointSheet, units: Units) -> float:
    usual = _STEP_DEGREES if joint.is_angular else _STEP_METRES / units.meters_per_unit
    return min(usual, _STEP_SHARE * (joint.limits[1] - joint.limits[0]) or usual)


def _is_saturated(joint: JointSheet, efforts: Array) -> bool:
    return bool(np.abs(efforts).max() >= _AT_THE_CAP * joint.max_effort)


def _is_finite(run: Run) -> bool:
    return bool(np.isfinite(run.axes).all() and np.isfinite(run.positions).all())


def _with(values: Array, index: int, value: float) -> Array:
    return np.where(np.arange(len(values)) == index, value, values)


def _shown(value: float, joint: JointSheet, units: Units) -> str:
    return f"{number(value)} degrees" if joint.is_angular else quantity(value, "length", units)


def _skipped(reason: str) -> TestResult:
    return TestResult(Verdict.SKIPPED, reason, {})


def _judged(faults: dict[str, str], success: str, measured: dict[str, float]) -> TestResult:
    if not faults:
        return TestResult(Verdict.PASS, success, measured)
    more = f", and {len(faults) - 3} more" if len(faults) > 3 else ""
    named = [f"{name} {fault}" for name, fault in faults.items()]
    return TestResult(Verdict.FAIL, f"{'; '.join(named[:3])}{more}.", measured, tuple(faults))

"""Detectors for joints: velocity error, resisted efforts, mimic error, limit violation and separation."""

from collections.abc import Iterator

import numpy as np

from ..model.cells import Array
from . import tolerances
from .geometry import placed, within
from .grasps import gripping, is_finger
from .robot_model import WELD, Joint, Mechanism
from .run import AxisSignals, Run
from .signals import Excursion, earlier, excursion, prefixed, reversals, smoothed, trailing
from .symptom import Kind, Symptom
from .tracking import oscillation, tracking_symptoms

_HOLD_THEIR_ORIGIN = ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint", "PhysicsSphericalJoint", WELD)
_LEAST_TARGET = 0.1  # of the largest one in the run
_STUCK = 0.85  # of a free fall


def joint_symptoms(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    yield from tracking_symptoms(run, mechanism)
    for signals in run.axes(mechanism):
        yield from _mimic_error(run, signals)
        if not signals.is_follower:
            yield from _without_a_position_target(run, signals)
        if signals.axis.is_limited:
            yield _past_limit(run, signals)
    yield from _apart(run, mechanism)


def _without_a_position_target(run: Run, signals: AxisSignals) -> Iterator[Symptom]:
    if signals.is_velocity_drive:
        yield _off_speed(run, signals)
    elif signals.applied.any():
        yield from _under_effort(run, signals)
    elif not signals.is_driven:
        yield from (_limp if signals.axis.has_drive else _stuck)(run, signals)


def _mimic_error(run: Run, signals: AxisSignals) -> Iterator[Symptom]:
    if (targets := run.mimic_targets(signals)) is not None:
        errors = np.abs(signals.positions - targets)
        found = excursion(errors / (tolerances.MIMIC_ERROR * signals.tolerance), run.samples(tolerances.LASTING))
        yield run.symptom(Kind.MIMIC_ERROR, signals, found, error=errors.max())


def _off_speed(run: Run, signals: AxisSignals) -> Symptom:
    window, axis, targets = run.samples(tolerances.SPEED_WINDOW), signals.axis, signals.target_speeds
    speeds, recent = smoothed(signals.speeds, window // 2), trailing(prefixed(targets[1:]), window)
    errors = speeds.clip(recent.min(axis=-1), recent.max(axis=-1)) - speeds
    gain = (speeds - earlier(speeds, window)) * np.sign(errors) / tolerances.SPEED_WINDOW
    is_catching_up = np.abs(errors) < gain * tolerances.SETTLING
    is_judged = (np.abs(targets) > _LEAST_TARGET * np.abs(targets).max()) & ~is_catching_up & ~gripping(run, signals)
    is_at_stop = np.abs(np.where(targets > 0, *axis.limits[::-1]) - signals.positions) < signals.tolerance / 2
    if not signals.is_commanded or is_finger(run, signals):
        is_judged &= ~is_at_stop
    with np.errstate(all="ignore"):
        found = excursion(np.where(is_judged, np.abs(errors / targets) / tolerances.SPEED_SHORTFALL, 0), window)
    ends_its_travel = is_at_stop[found.evident] and not (
        axis.is_angular and len(signals.subtree) == 1 and not signals.mechanism.mounts
    )
    values = {"velocity": speeds[found.evident], "target_velocity": targets[found.evident]}
    values["saturation"] = signals.is_saturated[found.onset : found.evident + 1].mean()
    return run.symptom(Kind.OFF_SPEED, signals, found, may_be_meant=ends_its_travel, **values)


def _under_effort(run: Run, signals: AxisSignals) -> Iterator[Symptom]:
    """A commanded effort is cancelled within the joint, which hardly moves."""
    if signals.is_servo or signals.efforts is None:
        return
    window, positions = run.samples(tolerances.SPEED_WINDOW), signals.positions
    applied, net = smoothed(signals.applied, window // 4 + 1), smoothed(signals.efforts, window // 4 + 1)
    is_at_stop = np.abs(np.where(applied > 0, *signals.axis.limits[::-1]) - positions) < signals.tolerance / 2
    is_still = np.ptp(trailing(positions, window), axis=-1) < signals.tolerance
    is_judged = (np.abs(applied) > 0.5 * np.abs(applied).max()) & is_still & ~is_at_stop
    with np.errstate(all="ignore"):
        found = excursion(np.where(is_judged, (1 - net / applied).clip(0, 1) / tolerances.RESISTED_EFFORT, 0), window)
    moves = np.ptp(positions) > 3 * signals.tolerance  # then it may have come to where a controller wants it
    yield run.symptom(
        Kind.RESISTED, signals, found, may_be_meant=moves, effort=applied[found.evident], travel=np.ptp(positions)
    )
    buzz = positions - smoothed(positions, run.samples(0.15))
    turns = reversals(buzz, signals.tolerance / 20)
    for symptom in oscillation(run, signals, buzz, turns, np.zeros(run.count, bool), [turns[:0]]):
        if symptom.kind is Kind.JITTER:
            yield symptom


def _limp(run: Run, signals: AxisSignals) -> Iterator[Symptom]:
    """A drive has no stiffness, while most of the robot's others do. If most have none, it is under effort control."""
    driven = [other for other in run.axes(signals.mechanism) if other.axis.has_drive and other.axis.is_limited]
    is_passive = signals.joint.is_coupled or (
        run.is_commanded(signals.mechanism) and signals.joint in signals.mechanism.in_loops
    )
    if signals in driven and 2 * sum(other.is_servo for other in driven) >= len(driven) and not is_passive:
        errors = np.abs(signals.positions - signals.targets.clip(*signals.axis.limits))
        found = excursion(errors / (tolerances.LIMP_ERROR * signals.tolerance))
        yield run.symptom(
            Kind.LIMP, signals, found, may_be_meant=run.is_commanded(signals.mechanism), error=errors.max()
        )


def _stuck(run: Run, signals: AxisSignals) -> Iterator[Symptom]:
    """An undriven last joint with no contacts hardly moves under gravity."""
    mechanism, axis, (body, *others) = signals.mechanism, signals.axis, signals.subtree
    if not mechanism.mounts or others or len(signals.joint.axes) > 1 or mechanism.loop_joints or run.contacts([body]):
        return
    if signals.joint.is_coupled or run.is_commanded(mechanism) or not (inertia := run.inertia(signals) - axis.armature):
        return
    (point, direction), last = (values[0] for values in run.line(signals)), run.samples(tolerances.SHORTEST_RUN)
    pull = body.mass * run.model.gravity
    effort = direction @ (
        np.cross(placed(body.centre, run.poses(body.path)[0]) - point, pull) if axis.is_angular else pull
    )
    fall = float(effort) / inertia * (last * run.dt) ** 2 / 2
    if (free := min(abs(fall), abs(axis.limits[fall > 0] - signals.positions[0]))) > signals.tolerance:
        moved = float(np.ptp(signals.positions[: last + 1]))
        found = Excursion((1 - moved / free) / _STUCK, 0, last)
        yield run.symptom(Kind.SUSPENDED, signals, found, may_be_meant=True, travel=moved, free_travel=free)


def _past_limit(run: Run, signals: AxisSignals) -> Symptom:
    excess = np.abs(signals.positions - signals.positions.clip(*signals.axis.limits))
    found = excursion(excess / signals.tolerance, run.samples(tolerances.SHORTEST_RUN))
    return run.symptom(Kind.STRETCH, signals, found, excess=found.size * signals.tolerance)


def _apart(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """Joints outside an articulation separate under load, or break."""
    plain = [
        joint
        for joint in mechanism.joints
        if joint.is_built and not joint.is_articulated and joint.kind in _HOLD_THEIR_ORIGIN
    ]
    gaps, allowed = {joint: _gaps(run, joint) for joint in plain}, tolerances.JOINT_GAP * mechanism.size
    for joint in (joint for joint in plain if joint.is_breakable):
        sizes = np.maximum(gaps[joint] / allowed, _misalignments(run, joint) / tolerances.BROKEN_ANGLE)
        found = excursion(np.minimum.accumulate(sizes[::-1])[::-1])  # it never closes again
        yield run.symptom(Kind.BREAK, mechanism, found, prim=joint.path, gap=gaps[joint][-1])
        if found.size >= 1:
            del gaps[joint]
    if gaps:
        total = smoothed(np.sum(list(gaps.values()), axis=0), run.samples(tolerances.SPEED_WINDOW))
        total[: run.samples(tolerances.SPEED_WINDOW)] = 0
        found = excursion(total / allowed, run.samples(tolerances.LASTING))
        yield run.symptom(Kind.STRETCH, mechanism, found, gap=found.size * allowed)


def _gaps(run: Run, joint: Joint) -> Array:
    first, second = run.joint_frames(joint)
    apart = within(second[:, 3, :3], first)
    for axis in (axis for axis in joint.axes if not axis.is_angular):
        apart[:, axis.direction] = 0
    gaps: Array = np.linalg.norm(apart, axis=1)
    return gaps


def _misalignments(run: Run, joint: Joint) -> Array:
    first, second = run.joint_frames(joint)
    turning = [axis.direction for axis in joint.axes if axis.is_angular]
    kept = turning if len(turning) == 1 else [] if turning else [0, 1, 2]
    cosines = (first[:, kept, :3] * second[:, kept, :3]).sum(axis=2).min(axis=1, initial=1)
    angles: Array = np.arccos(cosines.clip(-1, 1))
    return angles

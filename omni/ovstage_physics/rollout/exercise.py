"""Commands for a robot that comes with none: each servo goes both ways, and then to where gravity loads it most."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.poses import gravity_loads
from ..analysis.robot_model import Mechanism
from ..analysis.run import AxisSignals, Run
from ..analysis.symptom import Kind, Symptom
from ..analysis.tracking import tracking_symptoms
from ..lint.contexts import StageContext
from ..lint.repairs import with_value
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.repair import Opinion, Verb
from ..model.scenario import Scenario
from ..simulation.pipeline import FRAME
from .setups import Setup, mounts_for

_MOVE, _HOLD = 1.25, 0.5  # seconds
_SWEEP, _REACH = 0.4, 0.9  # of the way to a limit
_MOST_SWEEP, _MOST_REACH = np.radians(30), np.radians(150)  # a slide goes as many tolerances
_TOP_SPEED = np.radians(60)
_LEAST_REAL_LIMIT = np.radians(10)  # a second. Above it, a speed limit is respected, and below it found out
_POSES, _ROUNDS = 64, 4
_WORTH_REACHING = 0.5  # of what the drive can hold
_PEAK = 1.875  # the top speed of a minimum-jerk move, over its mean


def exercise_of(stage: StageContext, run: Run, robots: Sequence[Mechanism]) -> Setup | None:
    """`run` is one of the stage at rest. Nothing collides: a pose that the user never asked for may be in the floor."""
    plans = {robot: plan for robot in robots if (plan := _waypoints(run, robot))}
    if not plans:
        return None
    waypoints = {signals: poses for plan in plans.values() for signals, poses in plan.items()}
    count = max(map(len, waypoints.values()))
    poses = np.array([np.pad(path, (0, count - len(path)), "edge") for path in waypoints.values()])
    speeds = np.array([_top_speed(signals) for signals in waypoints])
    rows = [poses[:, :1]]
    for start, end in zip(poses.T, poses.T[1:], strict=False):
        seconds = max(_MOVE, float((np.abs(end - start) / speeds).max()) * _PEAK)
        share = (np.arange(round((seconds + _HOLD) / FRAME)) * FRAME / seconds).clip(max=1)
        rows.append(start[:, None] + np.outer(end - start, share**3 * (10 - 15 * share + 6 * share**2)))
    targets = np.hstack(rows)
    channels = {
        Channel(signals.axis.name, Quantity.TARGET_POSITION): values
        for signals, values in zip(waypoints, targets, strict=True)
    }
    log = CommandLog(np.arange(targets.shape[1]) * FRAME, targets.shape[1] * FRAME, channels)
    links = (stage.prim(body.path) for robot in plans for body in robot.bodies)
    ghosts = (
        opinion
        for link in links
        for opinion in (
            Opinion(link.path, Verb.APPLY, "PhysxRigidBodyAPI"),  # even if it is now: that may be by another edit
            *with_value(link, "physxRigidBody:solveContact", False, "bool"),
        )
    )
    edits = (mounts_for(stage, [robot for robot in plans if not robot.mounts]), tuple(ghosts))
    remark = "There were no commands, so its servos were moved through their ranges."
    return Setup(
        Scenario(log.seconds, log, edits, remark, with_contacts=False),
        frozenset(robot.name for robot in plans),
        _judged,
        [tracking_symptoms],
    )


def _judged(run: Run, symptom: Symptom) -> Symptom | None:
    """A symptom of our own commands. A drive that is only soft or slow is a note."""
    signals = run.axis((symptom.prim, symptom.part))
    if symptom.kind is not Kind.OFF_TARGET or not signals or not signals.is_commanded:
        return None
    then = slice(run.sample_at(symptom.onset), run.sample_at(symptom.evident) + 1)
    is_at_velocity_limit = np.abs(signals.speeds[then]).max() > 0.9 * signals.axis.speed_limit
    is_far = abs(symptom.values["error"]) > 3 * signals.tolerance
    return replace(
        symptom,
        may_be_meant=not (
            is_far and (is_at_velocity_limit or signals.is_saturated[then].any() or signals.axis.is_limited)
        ),
    )


def _waypoints(run: Run, robot: Mechanism) -> dict[AxisSignals, Array]:
    ranges = dict(_ranges(run, robot))
    if not ranges:
        return {}
    starts = np.array([signals.targets[0] for signals in ranges])
    rooms = np.array(list(ranges.values())) - starts[:, None]
    scales = np.array([_scale(signals) for signals in ranges])[:, None]
    sweeps = (_SWEEP * rooms).clip(-_MOST_SWEEP * scales, _MOST_SWEEP * scales)
    reach = _hardest_pose(run, robot, list(ranges), (_REACH * rooms).clip(-_MOST_REACH * scales, _MOST_REACH * scales))
    moves = np.column_stack([0 * starts, sweeps, *([] if reach is None else [reach])])
    return dict(zip(ranges, starts[:, None] + moves, strict=True))


def _ranges(run: Run, robot: Mechanism) -> Iterator[tuple[AxisSignals, tuple[float, float]]]:
    """The servos that can move by themselves, each with the range that its followers allow."""
    axes = run.axes(robot)
    for signals in axes:
        axis, joint = signals.axis, signals.joint
        if (
            not (signals.is_servo and joint.is_articulated)
            or joint.is_coupled
            or joint in robot.in_loops
            or signals.is_commanded
        ):
            continue
        low, high = axis.limits if axis.instance in ("angular", "linear") else np.clip(axis.limits, -0.5, 0.5)
        for follower in (other.axis for other in axes if other.axis.mimic and other.axis.mimic.leader == axis.name):
            if follower.mimic and follower.mimic.ratio:
                ends = sorted((end - follower.mimic.offset) / follower.mimic.ratio for end in follower.limits)
                low, high = max(low, ends[0]), min(high, ends[1])
        if low <= signals.targets[0] <= high and low < high:
            yield signals, (low, high)


def _hardest_pose(run: Run, robot: Mechanism, servos: list[AxisSignals], rooms: Array) -> Array | None:
    """The move to the pose in which a drive is nearest to its effort limit, by a seeded search.

    None if none is near.
    """
    capacities = [min(servo.axis.effort_limit, servo.stiffnesses[0] * 3 * servo.tolerance) for servo in servos]
    offsets = np.array([servo.targets[0] - servo.positions[0] for servo in servos])[:, None]
    random, best, most = np.random.default_rng(0), np.zeros((len(servos), 1)), 0.0
    spans = np.ptp(rooms, axis=1, keepdims=True)
    for spread in 0.5 ** np.arange(1, _ROUNDS + 1):
        moves = (best + spread * spans * random.normal(size=(len(servos), _POSES))).clip(rooms[:, :1], rooms[:, 1:])
        moves[:, :1] = best
        loads = gravity_loads(
            robot, {servo.axis: move for servo, move in zip(servos, moves + offsets, strict=True)}, run.model.gravity
        )
        shares = np.max(
            [np.abs(loads[servo.axis]) / (held or np.inf) for servo, held in zip(servos, capacities, strict=True)],
            axis=0,
        )
        shares *= 1 - 0.02 * (np.abs(moves) / spans.clip(1e-9)).sum(axis=0)  # of two poses that load alike, the nearer
        best, most = moves[:, [shares.argmax()]], float(shares.max())
    return best[:, 0] if most > _WORTH_REACHING else None


def _scale(signals: AxisSignals) -> float:
    """What an angle of 1 stands for on the axis."""
    return 1.0 if signals.axis.is_angular else signals.tolerance / np.radians(6)


def _top_speed(signals: AxisSignals) -> float:
    usual, velocity_limit = _TOP_SPEED * _scale(signals), signals.axis.speed_limit
    return float(min(usual, 0.8 * velocity_limit) if velocity_limit > _LEAST_REAL_LIMIT * _scale(signals) else usual)

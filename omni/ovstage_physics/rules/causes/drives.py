"""Targets that an experiment finds at fault."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...analysis.run import AxisSignals
from ...analysis.symptom import Kind
from ...analysis.wheels import wheels_of
from ...lint.accounts import position
from ...lint.repairs import with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import number
from ...model.changeset import Quantity
from ...model.command_log import Channel
from ...model.finding import Severity
from ...model.repair import Repair
from ...model.scenario import Change
from ...model.transforms import quaternion_of, rotation_matrices
from .case import Case, Suspect


@rule(
    "grip-not-closed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SLIP],
    fix="Put the target well inside the part. The grip's force is the stiffness times the position error.",
)
def grip_not_closed(case: Case) -> Iterator[Suspect]:
    """A finger's target stops short of the part, or points away from it.

    A drive that has reached its target pushes with nothing.
    """
    assert case.grasp
    grasp, last = case.grasp, min(case.window[1], case.grasp.end)
    ways = {signals: way for signals, way in grasp.ways.items() if signals.is_servo and way}
    ends = {
        finger: finger.axis.limits[way > 0] if finger.axis.is_limited else way * 10 * finger.tolerance
        for finger, way in ways.items()
    }
    short = [
        finger for finger, way in ways.items() if (ends[finger] - finger.targets[last]) * way > finger.tolerance / 10
    ]
    opening = [
        finger
        for finger in short
        if (finger.targets[last] - finger.positions[grasp.start]) * ways[finger] < -finger.tolerance
    ]
    if not (axes := opening or short):
        return
    then = slice(grasp.start, last + 1)
    squeeze = max(
        float(
            ((finger.targets - finger.positions) * ways[finger])[then][-case.run.samples(0.5) :].max()
            / finger.tolerance
        )
        for finger in axes
    )
    message = f"The finger's target of {_shown(case, axes[0], axes[0].targets[last])} does not press it on the part."
    change = _aimed(case, axes, ends.__getitem__, slice(grasp.start, grasp.end + 1))
    is_idle = bool(opening) or (squeeze < 0.2 and not grasp.is_pinched)
    yield Suspect(_hit(case, axes, message), [change], share=1 - min(squeeze, 1), is_seen=is_idle)


@rule(
    "wheels-opposed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.OFF_SPEED],
    fix="Flip the joint's frames, or give this side's wheels the opposite target.",
)
def wheels_opposed(case: Case) -> Iterator[Suspect]:
    """Wheels with the same target velocity roll opposite ways, so the robot turns on the spot.

    One side was mirrored, and its axles with it.
    """
    wheels = [wheel for wheel in wheels_of(case.run, case.mechanism) if wheel.signals.is_velocity_drive]
    opposed = [wheel for wheel in wheels if wheel.forwards[0] @ wheels[0].forwards[0] < -0.9]
    if not opposed or (opposed[0].signals.target_speeds * wheels[0].signals.target_speeds).sum() <= 0:
        return
    rest = [wheel for wheel in wheels if all(wheel is not other for other in opposed)]
    odd = min(opposed, rest, key=lambda side: (len(side), case.run.line(side[0].signals)[1][0].sum()))
    repair: Repair = ()
    for wheel, side in ((wheel, side) for wheel in odd for side in "01"):
        prim, column = case.prim(wheel.signals.axis.joint), f"physics:localRot{side}"
        half_turn = np.diag(np.where(np.arange(3) == (wheel.signals.axis.direction + 1) % 3, 1, -1))
        repair += with_value(
            prim, column, quaternion_of(half_turn @ rotation_matrices(prim.parsed(column))).tolist(), "quatf"
        )
    hit = Hit(
        "This axle points the other way.", "physics:localRot0", prims=tuple(wheel.signals.axis.joint for wheel in odd)
    )
    yield Suspect(hit, [Change("its frames flipped", repair)], is_seen=True)


@rule(
    "drive-target-jolts",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FLING, Kind.BLOW_UP, Kind.TIPPING],
    fix="Start the joints at their targets, or move the targets there gradually.",
)
def drive_target_jolts(case: Case) -> Iterator[Suspect]:
    """Drives snap from the authored pose to their targets, and throw the robot.

    It is common where a robot was posed by its joint states, and the targets were left at zero.
    """
    jumps = {
        signals: abs(signals.targets[0] - signals.positions[0])
        for signals in case.axes
        if signals.is_servo and not signals.is_commanded
    }
    axes = sorted(
        (signals for signals in jumps if jumps[signals] > 2 * signals.tolerance),
        key=lambda signals: -jumps[signals] / signals.tolerance,
    )
    if axes:
        message = f"The joint starts {_shown(case, axes[0], jumps[axes[0]])} from its target."
        change = _aimed(case, axes, lambda signals: float(signals.positions[0]), slice(None))
        is_at_once = case.symptom.onset < 0.5
        yield Suspect(_hit(case, axes, message), [change], share=float(is_at_once), hides=case.kind is not Kind.FLING)


def _factor(case: Case, signals: AxisSignals) -> float:
    return case.stage.units.si_factor(Quantity.JOINT_POSITION, signals.axis.is_angular)


def _shown(case: Case, signals: AxisSignals, value: float) -> str:
    return position(value / _factor(case, signals), signals.axis.is_angular, case.stage.units)


def _hit(case: Case, axes: Sequence[AxisSignals], message: str) -> Hit:
    first = axes[0]
    is_logged = first.is_commanded and case.log
    column = (
        case.log.header(Channel(first.axis.name, Quantity.TARGET_POSITION))
        if is_logged and case.log
        else first.axis.drive_column("targetPosition")
    )
    return Hit(message, column, prims=tuple(dict.fromkeys(signals.axis.joint for signals in axes)))


def _aimed(case: Case, axes: Sequence[AxisSignals], target: Callable[[AxisSignals], float], samples: slice) -> Change:
    """A change of position targets: on the stage, or in the log for those samples."""
    repair: Repair = ()
    log = case.log if any(signals.is_commanded for signals in axes) else None
    for signals in axes:
        channel = Channel(signals.axis.name, Quantity.TARGET_POSITION)
        if log and channel in log.channels:
            start, end = case.run.times[samples][[0, -1]]
            log = log.with_channels(
                {channel: np.where((log.times >= start) & (log.times < end), target(signals), log.channels[channel])}
            )
        else:
            value = float(number(target(signals) / _factor(case, signals)))
            repair += with_value(case.prim(signals.axis.joint), signals.axis.drive_column("targetPosition"), value)
    more = f", and likewise on {len(axes) - 1} more" if len(axes) > 1 else ""
    return Change(f"the target at {_shown(case, axes[0], target(axes[0]))}{more}", repair, log)

"""Detectors for position control: tracking error beyond the lag of the gains, and oscillation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.changeset import Quantity
from . import tolerances
from .grasps import gripping, is_finger
from .robot_model import Mechanism
from .run import AxisSignals, Run
from .signals import Excursion, earlier, excursion, jumps_in, lagged, prefixed, reversals, smoothed, trailing
from .symptom import Kind, Symptom

_LEAST_LAG = 0.03  # seconds, for the sampling and the commands' own rate
_LAG_MARGIN = _STAIR_MARGIN = 1.5
_STALLED = 0.04  # of the error, which is all that it moves in the time of a stall
_EFFORT_WINDOW = 0.1  # seconds. The effort of a healthy joint alternates from step to step
_LEAST_SWING = 0.05  # of the tolerance
_WHOLE_TURN = (1.5 * np.pi, 2.5 * np.pi)


class Reference(NamedTuple):
    """The band of positions that a healthy drive with these gains would stay in. Each array is (samples,)."""

    low: Array
    high: Array
    nominal: Array
    jumps: Array  # in the target. The first is from the starting position


def tracking_symptoms(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    references = {signals: reference_for(run, signals) for signals in run.axes(mechanism) if signals.is_servo}
    if not references:
        return
    is_jolted = _jolted(run, references.values())
    window = run.samples(tolerances.SWING_WINDOW)
    is_steady = np.all(
        [np.ptp(trailing(signals.targets, window), axis=-1) < signals.tolerance / 10 for signals in references], axis=0
    )
    turns = [reversals(signals.targets, _LEAST_SWING * signals.tolerance) for signals in references]
    for signals, reference in references.items():
        yield from _off_target(run, signals, reference, is_jolted)
        yield from _swing(run, signals, reference, is_steady, turns)
        yield from _whip(run, signals, reference)


def judged_samples(run: Run, signals: AxisSignals) -> Array:
    """Where a servo's tracking error counts: not just after the start or a jump of a target, nor while it grips."""
    references = [reference_for(run, servo) for servo in run.axes(signals.mechanism) if servo.is_servo]
    return np.asarray(~gripping(run, signals) & ~_jolted(run, references))


def _jolted(run: Run, references: Iterable[Reference]) -> Array:
    jumped = np.any([reference.jumps != 0 for reference in references], axis=0)
    jumped[0] = True
    return np.asarray(trailing(jumped, run.samples(tolerances.JOLT)).any(axis=-1))


def reference_for(run: Run, signals: AxisSignals) -> Reference:
    axis = signals.axis
    targets = signals.targets.clip(*axis.limits) if axis.is_limited else signals.targets
    steps = np.diff(targets, prepend=signals.positions[0])
    is_jump = jumps_in(np.append(0, steps[1:]), run.samples(tolerances.COMMAND_PERIOD))
    jumps = steps * (is_jump & (np.abs(steps) > signals.tolerance / 2))
    jumps[0] = steps[0]
    stiffness, damping = signals.stiffnesses[-1], signals.dampings[-1] + axis.viscous_friction
    lag = min(damping / stiffness if stiffness else 0.0, tolerances.LONGEST_LAG / _LAG_MARGIN)
    smooth = targets - jumps.cumsum()
    slow = lagged(smooth, (_LAG_MARGIN * lag + _LEAST_LAG) / run.dt) + jumps.cumsum()
    nominal = targets if signals.target_speeds.any() else lagged(smooth, lag / run.dt) + jumps.cumsum()
    # After a jump it has the time of settling to get there, for as long as it keeps moving.
    ramp = np.linspace(1.05, 0, run.samples(tolerances.SETTLING)).clip(max=1)
    allowance = np.convolve(np.abs(jumps), ramp)[: run.count]
    stall = run.samples(tolerances.STALL)
    has_stalled = np.ptp(trailing(signals.positions, stall), axis=-1) < _STALLED * np.abs(targets - signals.positions)
    allowance[has_stalled & ~trailing(jumps != 0, stall).any(axis=-1)] = 0
    return Reference(np.minimum(targets, slow) - allowance, np.maximum(targets, slow) + allowance, nominal, jumps)


def _off_target(run: Run, signals: AxisSignals, reference: Reference, is_jolted: Array) -> Iterator[Symptom]:
    axis, mechanism, tolerance = signals.axis, signals.mechanism, signals.tolerance
    errors = signals.positions.clip(reference.low, reference.high) - signals.positions
    is_judged = ~gripping(run, signals) & ~is_jolted
    own, outer, passive = _pressed(run, signals)
    stands = trailing(outer, run.samples(tolerances.JOLT)).any(axis=-1) & (not mechanism.mounts)
    sizes = np.abs(errors) / (tolerance * np.where(stands, tolerances.STANCE_ERROR, 1))
    if signals.efforts is not None and signals.stiffnesses.any():
        load = smoothed(signals.efforts - signals.applied, run.samples(_EFFORT_WINDOW)) * np.sign(errors)
        with np.errstate(all="ignore"):
            unexplained = np.abs(errors) - np.maximum(load, 0) / signals.stiffnesses
        sizes = np.fmax(sizes, unexplained / (tolerance * np.where(stands, 1, tolerances.UNEXPLAINED_ERROR)))
    if Quantity.TARGET_POSITION in signals.commanded and axis.is_limited and not is_finger(run, signals):
        beyond = signals.targets - signals.targets.clip(*axis.limits)
        is_at_limit = np.abs(signals.positions - signals.targets.clip(*axis.limits)) < tolerance
        sizes = np.maximum(sizes, is_at_limit * np.abs(beyond) / tolerance)
        errors += is_at_limit * beyond
    lasting = run.samples(tolerances.LASTING)
    found = _in_one_direction(sizes * is_judged, errors, lasting)
    if not run.is_commanded(mechanism):  # the start may throw a joint off for a while. What counts is where it ends up
        late = slice(-run.samples(1.0), None)
        found = found._replace(
            size=min(found.size, _in_one_direction((sizes * is_judged)[late], errors[late], lasting).size)
        )
    shown = np.abs((signals.targets if signals.is_commanded else reference.nominal) - signals.positions)
    if found.size >= 1:  # it may have begun while it was not yet judged
        growing = np.flatnonzero(np.abs(reference.nominal - signals.positions)[: found.onset + 1] < tolerance / 6)
        found = found._replace(
            onset=int(growing.max(initial=-1)) + 1 if is_jolted[max(found.onset - 1, 0)] else found.onset
        )
    then = slice(max(found.evident - lasting, 0), found.evident + 1)
    gives_way = not signals.is_commanded and (
        passive[then].any() or ((outer | own)[then].any() and run.is_commanded(mechanism))
    )
    since = found.onset if found.size >= 1 else 0  # "tracks within" is a claim about the whole run
    values = {
        "error": shown[since:][is_judged[since:]].max(initial=0),
        "final_error": shown[-1],
        "target": signals.targets[-1],
        "saturation": signals.is_saturated[then].mean(),
    }
    may_be_meant = (gives_way and not values["saturation"] and not stands[then].any()) or _clasps(run, signals, then)
    yield run.symptom(Kind.OFF_TARGET, signals, found, may_be_meant=may_be_meant, **values)
    if signals.is_commanded and mechanism.mounts and found.size < 1:
        blocked = (
            np.abs(errors) * (is_judged & _is_against_something(run, signals)) / (tolerances.BLOCKED_ERROR * tolerance)
        )
        yield run.symptom(
            Kind.BLOCKED, signals, _in_one_direction(blocked, errors, lasting), may_be_meant=True, **values
        )


def _in_one_direction(sizes: Array, errors: Array, samples: int) -> Excursion:
    both = [excursion(sizes * (errors * sign > 0), samples) for sign in (1, -1)]
    first = min(both, key=lambda found: (found.size < 1, found.onset if found.size >= 1 else -found.size))
    return first._replace(size=max(found.size for found in both))


def _pressed(run: Run, signals: AxisSignals) -> tuple[Array, Array, Array]:
    """Masks of the samples in which the subtree touches its own mechanism, anything else, and a commanded robot."""
    masks, carried = np.zeros((3, run.count), bool), {body.path for body in signals.subtree}
    for contact in (contact for contact in run.contacts(signals.subtree) if contact.other not in carried):
        other = run.model.mechanism_of.get(contact.other)
        masks[int(other is not signals.mechanism), contact.samples] = True
        if other and other is not signals.mechanism and run.is_commanded(other):
            masks[2, contact.samples] = True
    return masks[0], masks[1], masks[2]


def _is_against_something(run: Run, signals: AxisSignals) -> Array:
    """A mask of the samples in which the subtree presses on a fixed obstacle, directly or through a loose part."""
    mask, carried = np.zeros(run.count, bool), {body.path for body in signals.subtree}
    for contact in (contact for contact in run.contacts(signals.subtree) if contact.other not in carried):
        part = run.model.mechanism_of.get(contact.other)
        if not part or part.mounts:
            mask[contact.samples] = True
            continue
        for further in (other for other in run.outer_contacts(part) if other.other not in signals.mechanism.body_at):
            mask[np.intersect1d(contact.samples, further.samples)] = True
    return mask


def _clasps(run: Run, signals: AxisSignals, then: slice) -> bool:
    """Whether the axis moves a finger that closes on another finger."""
    mechanism, carried = signals.mechanism, {body.path for body in signals.subtree}
    above = {end for joint in mechanism.carrying(signals.subtree[0].path) for end in joint.ends}
    contacts = (contact for contact in run.contacts(signals.subtree) if contact.during(then.start, then.stop).any())
    others = {contact.other for contact in contacts if contact.other in mechanism.body_at} - carried - above
    return any(len(list(mechanism.carrying(other))) and _moves_by_itself(run, signals, other) for other in others)


def _moves_by_itself(run: Run, signals: AxisSignals, body: str) -> bool:
    own = set(signals.mechanism.carrying(signals.subtree[0].path))
    joints = set(signals.mechanism.carrying(body)) - own
    return any(other.joint in joints and (other.is_driven or other.axis.mimic) for other in run.axes(signals.mechanism))


def _swing(
    run: Run, signals: AxisSignals, reference: Reference, is_steady: Array, target_reversals: list[Array]
) -> Iterator[Symptom]:
    """Oscillation about the reference, at a higher frequency than any of the robot's targets."""
    deviations, window = signals.positions - reference.nominal, run.samples(tolerances.SWING_WINDOW)
    settles = trailing(np.abs(reference.jumps) > signals.tolerance / 2, window).any(axis=-1)
    settles[: run.samples(tolerances.JOLT)] = True
    turns = reversals(deviations, _LEAST_SWING * signals.tolerance)
    # Targets that come in stairs make a saw of any error.
    stairs = trailing(np.abs(signals.targets - earlier(signals.targets, 1)), run.samples(2 * tolerances.COMMAND_PERIOD))
    swings, heights = np.diff(deviations[turns], prepend=0), stairs.max(axis=-1)[turns]
    is_its_own = abs(swings) > _STAIR_MARGIN * heights
    turns = turns[is_its_own & ~(settles | gripping(run, signals))[turns]]
    yield from oscillation(run, signals, deviations, turns, is_steady, target_reversals)


def oscillation(
    run: Run, signals: AxisSignals, deviations: Array, turns: Array, is_steady: Array, target_reversals: list[Array]
) -> Iterator[Symptom]:
    window = run.samples(tolerances.SWING_WINDOW)
    sizes, counts, swings = np.zeros(run.count), np.zeros(run.count, int), abs(np.diff(deviations[turns]))
    firsts = np.searchsorted(turns, turns - window)
    travels = prefixed(swings.cumsum())[: len(turns)]
    ordered = np.max(
        [
            np.searchsorted(commanded, turns, "right") - np.searchsorted(commanded, turns - window)
            for commanded in target_reversals
        ],
        axis=0,
    )
    counts[turns] = np.arange(len(turns)) - firsts + 1
    is_its_own = counts[turns] >= np.where(is_steady[turns], 2, np.maximum(5, 4 * ordered))
    # A blow rings out. What counts is the travel of swings as small as the latest.
    latest = prefixed(swings)[: len(turns)] * (counts[turns] - 1) * 2
    allowed = tolerances.SWING_TRAVEL * signals.tolerance
    if not signals.mechanism.mounts and run.outer_contacts(signals.mechanism):
        allowed *= tolerances.STANCE_ERROR  # legs chatter on the ground
    # Assigned to a slice in one expression, this takes mypy minutes.
    travelled = travels - travels[firsts]
    counted = np.minimum(travelled, latest)
    shares = is_its_own * counted / allowed
    sizes[turns] = shares
    found = excursion(sizes)
    within = turns[(turns >= found.evident - window) & (turns <= found.evident)]
    if len(within) < 2:
        yield run.symptom(Kind.SWING, signals, found, swing=0.0, frequency=0.0)
        return
    kind = Kind.JITTER if counts[found.evident] >= tolerances.BUZZ_TURNS else Kind.SWING
    frequency = (len(within) - 1) / 2 / (np.ptp(within) * run.dt)
    yield run.symptom(
        kind, signals, found._replace(onset=int(within[0])), swing=np.ptp(deviations[within]), frequency=frequency
    )


def _whip(run: Run, signals: AxisSignals, reference: Reference) -> Iterator[Symptom]:
    """The target jumps by a whole turn, and the joint makes that turn."""
    if not signals.axis.is_angular or not signals.is_commanded:
        return
    sizes, jumps = np.zeros(run.count), np.abs(reference.jumps)
    travel = np.abs(signals.positions - earlier(signals.positions, 1))
    for sample in np.flatnonzero((jumps > _WHOLE_TURN[0]) & (jumps < _WHOLE_TURN[1])).tolist():
        after = slice(sample, sample + run.samples(tolerances.SETTLING))
        sizes[after] = (travel[after] * (signals.speeds[after] * reference.jumps[sample] > 0)).cumsum() / (np.pi / 4)
    yield run.symptom(Kind.WHIP, signals, excursion(sizes), travel=sizes.max() * np.pi / 4)

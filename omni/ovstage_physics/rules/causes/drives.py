"""Drives that an experiment finds at fault."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...analysis.axis import END, AxisMotion
from ...analysis.case import Case, Change, Suspect
from ...analysis.grips import grips_on, way_in
from ...analysis.joint_symptoms import forward_of
from ...analysis.symptom import Kind
from ...lint.bounds import corners_of
from ...lint.repairs import with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import effort, number
from ...model.finding import Severity

_OF_LOAD = (Kind.OFF_TARGET, Kind.OFF_SPEED, Kind.SLIP, Kind.TIPPING, Kind.SWING)
_MARGIN = 1.5  # over the load
_PER_RADIAN = math.degrees(1)


@rule("drive-too-weak", Severity.WARNING, reads=Reads.SYMPTOM, on=_OF_LOAD, fix="Raise maxForce, or lighten the load.")
def drive_too_weak(case: Case) -> Iterator[Suspect]:
    """A drive's maxForce is less than its load needs.

    No stiffness helps then: the drive gives all it may, and the joint sags, lags or lets go.
    """
    axes = [axis for axis in case.axes if axis.has_drive and _reaches_its_cap(case, axis)]
    if not axes or case.axis not in (None, axes[0]):
        return
    first, needs = axes[0], {axis: _need(case, axis) for axis in axes}
    cap, load = first.drive("maxForce"), abs(case.gravity_load(first) or 0)
    measured = {"max_force": cap}
    message = f"The drive is at its maxForce of {first.shown_effort(cap)}."
    if case.kind is Kind.SLIP:
        measured["weight"] = weight = case.mechanism.mass * case.run.g
        shown = effort(weight, first.joint.units, is_torque=False)
        message = f"It weighs {shown}, and maxForce lets the grip close with only {first.shown_effort(cap)}."
    elif load > cap:
        measured["gravity_effort"] = load
        message = f"Gravity needs {first.shown_effort(load)} here, and maxForce allows {number(cap)}."
    changes = [_set(axes, maxForce=lambda axis, by=factor: by * needs[axis]) for factor in (_MARGIN, 3, 10, 50, 1e3)]
    if np.abs(first.asked).max() > 1e3 * needs[first]:  # or a cap that is far too low would seem to be ruled out
        changes.append(_set(axes, maxForce=lambda axis: float(np.abs(axis.asked).max())))
    is_plain = load > cap or case.kind is Kind.SLIP or (first.is_at_its_cap and case.kind is not Kind.SWING)
    weight = 0.8 if is_plain else 0.55
    yield Suspect(_hit(axes, "maxForce", message), changes, weight=weight, measured=measured)


@rule(
    "drive-too-soft",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=(*_OF_LOAD, Kind.LIMP),
    fix="Raise the gains. A hinge's are per degree, so one that was converted twice is 57 times too small.",
)
def drive_too_soft(case: Case) -> Iterator[Suspect]:
    """A drive's gains are too low for its load.

    A drive is a spring, and rests where stiffness times error equals the load. One that keeps a speed has only its
    damping to push with.
    """
    if case.kind is Kind.LIMP and (axis := case.axis):
        yield _without_stiffness(case, axis)
        return
    axes = [axis for axis in case.axes if axis.is_servo or axis.is_motor]
    if not axes:
        return
    first, gain = axes[0], "stiffness" if axes[0].is_servo else "damping"
    axes = [axis for axis in axes if axis.is_servo == first.is_servo]
    measured, message = {gain: first.drive(gain)}, f"A {gain} of {number(first.drive(gain))} is too low for the load."
    load = abs(case.gravity_load(first) or 0)
    if first.is_servo and first.is_force_drive and (sag := load / first.drive(gain)) > first.tolerance:
        measured["gravity_effort"] = load
        message = (
            f"Gravity needs {first.shown_effort(load)} here, which a stiffness of {number(first.drive(gain))} gives "
            f"only at an error of {first.shown(sag)}."
        )
    factors = (4, 15, 60, 1e3, 1e5)
    changes = [
        _scaled(axes, stiffness=by, damping=math.sqrt(by)) if first.is_servo else _scaled(axes, damping=by)
        for by in factors
    ]
    weight = 0.2 if case.kind is Kind.SWING else 0.5
    yield Suspect(_hit(axes, gain, message), changes, weight=weight, measured=measured)


@rule(
    "drive-underdamped",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SWING, Kind.OFF_TARGET, Kind.JITTER, Kind.TIPPING, Kind.FLING],
    fix="Raise the damping, or run `ovstage-physics tune`.",
)
def drive_underdamped(case: Case) -> Iterator[Suspect]:
    """A drive has stiffness and too little damping, so the joint swings about its target.

    A damping ratio of 1 is the least at which it does not overshoot.
    """
    axes = [axis for axis in case.axes if axis.is_servo and _ratio(case, axis) < 0.3]
    if axes:
        ratio = _ratio(case, axes[0])
        message = f"Its damping of {number(axes[0].drive('damping'))} gives a damping ratio of {number(ratio)}."
        changes = [_set(axes, damping=lambda axis: _critical(case, axis))]
        weight = 0.7 if case.kind in (Kind.SWING, Kind.JITTER) else 0.15
        yield Suspect(_hit(axes, "damping", message), changes, weight=weight, measured={"damping_ratio": ratio})


@rule(
    "drive-overdamped",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.OFF_TARGET],
    fix="Lower the damping, or run `ovstage-physics tune`.",
)
def drive_overdamped(case: Case) -> Iterator[Suspect]:
    """A drive's damping is so far above its stiffness that the joint only creeps.

    It closes two thirds of its error in damping / stiffness seconds.
    """
    axes = [
        axis for axis in case.axes if axis.drive("damping") > 0.5 * axis.drive("stiffness") and _ratio(case, axis) > 2
    ]
    if axes:
        seconds = axes[0].drive("damping") / axes[0].drive("stiffness")
        message = f"Its damping of {number(axes[0].drive('damping'))} gives a time constant of {number(seconds)} s."
        changes = [_set(axes, damping=lambda axis: _critical(case, axis))]
        yield Suspect(_hit(axes, "damping", message), changes, weight=0.85, measured={"time_constant": seconds})


@rule(
    "drive-too-stiff",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.JITTER, Kind.SWING, Kind.FLING, Kind.BLOW_UP, Kind.STRETCH, Kind.SINKING, Kind.SLIP],
    fix="Lower the gains, give the drive a maxForce, or raise physxScene:timeStepsPerSecond.",
)
def drive_too_stiff(case: Case) -> Iterator[Suspect]:
    """A drive is stiffer than the solver can follow.

    Its natural frequency is far above the rate of the steps, so contacts and other joints lose against it.
    """
    every = dict.fromkeys([*case.axes, *case.run.axes(case.mechanism)])  # one that shakes, shakes them all
    axes = [axis for axis in every if axis.is_servo and _frequency(case, axis) * case.run.dt > 2]
    if axes:
        hertz = _frequency(case, axes[0])
        message = (
            f"A stiffness of {number(axes[0].drive('stiffness'))} gives a natural frequency of {number(hertz)} Hz."
        )
        changes = [
            _set(
                axes,
                stiffness=lambda axis, to=to: axis.drive("stiffness") * (to / _frequency(case, axis)) ** 2,
                damping=lambda axis, to=to: _critical(case, axis) * to / _frequency(case, axis),
            )
            for to in (30, 8)
        ]
        weight = 0.75 if case.kind in (Kind.JITTER, Kind.SWING) else 0.25
        yield Suspect(_hit(axes, "stiffness", message), changes, weight=weight, measured={"natural_frequency": hertz})


@rule(
    "drive-too-strong",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SINKING, Kind.SLIP, Kind.TIPPING, Kind.JITTER, Kind.FALL_THROUGH],
    fix="Give the drive the maxForce of the real motor.",
)
def drive_too_strong(case: Case) -> Iterator[Suspect]:
    """A drive pushes so hard that it crushes its part, or throws its own robot over.

    A drive with no maxForce gives whatever its gains ask for, and contacts give way first.
    """
    lightest = min(case.mechanisms, key=lambda mechanism: mechanism.mass)

    def of_weight(axis: AxisMotion, times: float) -> float:
        """The effort that puts so many times the weight on what the axis carries."""
        reach = (
            np.ptp(corners, axis=0).max()
            if len(corners := corners_of(axis.mechanism.beyond(axis.joint)[0].colliders))
            else 0
        )
        return float(times * lightest.mass * case.run.g * (reach if axis.is_angular else 1))

    ladder = (0.02,) if case.kind is Kind.TIPPING else (100, 10)
    axes = [axis for axis in case.axes if axis.is_motor or case.kind is not Kind.TIPPING]
    axes = [
        axis
        for axis in axes
        if 0 < 3 * of_weight(axis, ladder[0]) < min(axis.drive("maxForce"), np.abs(axis.asked).max())
    ]
    if axes:
        most = min(axes[0].drive("maxForce"), float(np.abs(axes[0].asked).max()))
        changes = [_set(axes, maxForce=lambda axis, times=times: of_weight(axis, times)) for times in ladder]
        hit = _hit(axes, "maxForce", f"The drive pushes with up to {axes[0].shown_effort(most)}.")
        yield Suspect(hit, changes, weight=0.4 if case.kind is Kind.TIPPING else 0.7, measured={"effort": most})


@rule(
    "grip-not-closed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SLIP],
    fix="Put the target well inside the part. The grip's force is the stiffness times the way that is left.",
)
def grip_not_closed(case: Case) -> Iterator[Suspect]:
    """A finger's target stops short of the part, or points away from it.

    A drive that has reached its target pushes with nothing.
    """
    run, part = case.run, case.mechanism
    ways = {axis: way_in(run, axis, part) for axis in case.axes if axis.is_servo}
    ends = {
        axis: axis.limits[way > 0] if np.isfinite(axis.limits[way > 0]) else way * 10 * axis.tolerance
        for axis, way in ways.items()
    }
    short = [
        axis for axis, way in ways.items() if (ends[axis] - axis.drive("targetPosition")) * way > axis.tolerance / 10
    ]
    opening = [axis for axis in short if axis.errors[0] * ways[axis] > 0]
    if axes := opening or short:
        message = (
            f"The finger's target of {axes[0].shown(axes[0].drive('targetPosition'))} does not press it on the part."
        )
        is_idle = opening or (
            all(np.abs(axis.errors[5:15]).min() < axis.tolerance / 5 for axis in axes) and not grips_on(run, part)
        )
        yield Suspect(
            _hit(axes, "targetPosition", message),
            [_set(axes, targetPosition=ends.__getitem__)],
            weight=0.86 if is_idle else 0.45,
        )


@rule(
    "drives-fight",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.OFF_TARGET, Kind.OFF_SPEED],
    fix="Drive only one of the joints that move together, and set the others' gains to 0.",
)
def drives_fight(case: Case) -> Iterator[Suspect]:
    """A joint that must follow another has a drive of its own, which holds both back.

    Importers give every joint a drive, also the followers of mimic joints and gears, and those of a closed linkage.
    """
    if not (own := case.axis):
        return
    rows, joints = case.run.stage.rows, case.mechanism.joints
    couplings = [path for path, _ in rows.referrers(own.joint.path)]
    coupled = {*couplings, *(target for path in couplings for target, _ in rows[path].relationships())}
    coupled |= {joint.path for joint in joints} if case.mechanism.loop_joints else set()
    axes = (
        axis for mechanism in case.run.mechanisms for axis in case.run.axes(mechanism) if axis.joint.path in coupled
    )
    # The one that is told to go somewhere is the one that is meant to lead.
    idle = [axis for axis in axes if not axis.drive("targetPosition") and not axis.drive("targetVelocity")]
    if holding := [axis for axis in idle if axis is not own and (axis.drive("stiffness") or axis.drive("damping"))]:
        message = f"{holding[0].joint.path} moves with it, and has a drive that holds still."
        changes = [_set(holding, stiffness=lambda _: 0.0, damping=lambda _: 0.0)]
        yield Suspect(_hit(holding, "stiffness", message), changes, weight=0.88)


@rule(
    "wheels-opposed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.WHEELSPIN],
    fix="Turn the joint's frames round, or give this side's wheels the opposite target.",
)
def wheels_opposed(case: Case) -> Iterator[Suspect]:
    """Wheels that are told the same speed roll opposite ways, so the robot turns on the spot.

    One side was mirrored, and its axles with it.
    """
    wheels = [wheel for wheel in case.axes if wheel.is_motor]
    if opposed := [wheel for wheel in wheels if forward_of(case.run, wheel) @ forward_of(case.run, wheels[0]) < -0.9]:
        rest = [wheel for wheel in wheels if wheel not in opposed]
        odd = min(opposed, rest, key=lambda side: (len(side), side[0].line[1].sum()))
        changes = [_set(odd, targetVelocity=lambda wheel: -wheel.drive("targetVelocity"))]
        yield Suspect(_hit(odd, "targetVelocity", "This axle points the other way."), changes, weight=0.96)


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
    axes = [axis for axis in case.axes if axis.is_servo and abs(axis.errors[0]) > 2 * axis.tolerance]
    if axes:
        axes.sort(key=lambda axis: -abs(axis.errors[0]) / axis.tolerance)
        message = f"The joint starts {axes[0].shown(abs(axes[0].errors[0]))} from its target."
        changes = [_set(axes, targetPosition=lambda axis: float(axis.positions[0]))]
        yield Suspect(_hit(axes, "targetPosition", message), changes, weight=0.6 if case.kind is Kind.FLING else 0.35)


def _without_stiffness(case: Case, axis: AxisMotion) -> Suspect:
    per_unit = _PER_RADIAN if axis.is_angular else 1
    inertia = case.inertia(axis) if axis.is_force_drive else 1.0
    changes = [
        _set(
            [axis],
            stiffness=lambda _, rate=math.tau * hertz: inertia * rate**2 / per_unit,
            damping=lambda _, rate=math.tau * hertz: 2 * inertia * rate / per_unit,
        )
        for hertz in (5, 20)
    ]
    return Suspect(_hit([axis], "stiffness", "Its drive has no stiffness."), changes, weight=0.5)


def _reaches_its_cap(case: Case, axis: AxisMotion) -> bool:
    """A grip that has lost its part is no longer at its cap, so all of the run counts."""
    cap = axis.drive("maxForce")
    if axis.is_force_drive:
        return bool(np.abs(axis.asked).max() > cap)
    return axis.efforts is None or bool(np.abs(axis.efforts).max() > 0.9 * cap)


def _need(case: Case, axis: AxisMotion) -> float:
    known = max(axis.drive("maxForce"), abs(case.gravity_load(axis) or 0))
    return known or float(np.abs(axis.asked[END]).max()) / 50


def _frequency(case: Case, axis: AxisMotion) -> float:
    if not axis.is_force_drive:
        return math.sqrt(axis.drive("stiffness") * (_PER_RADIAN if axis.is_angular else 1)) / math.tau
    spring = axis.drive("stiffness") * (_PER_RADIAN if axis.is_angular else 1)
    return math.sqrt(spring / inertia) / math.tau if (inertia := case.inertia(axis)) > 0 else 0.0


def _critical(case: Case, axis: AxisMotion) -> float:
    rate = math.tau * _frequency(case, axis)
    return 2 * axis.drive("stiffness") / rate if rate else 0.0


def _ratio(case: Case, axis: AxisMotion) -> float:
    return axis.drive("damping") / critical if (critical := _critical(case, axis)) else 1.0


def _hit(axes: Sequence[AxisMotion], name: str, message: str) -> Hit:
    return Hit(message, axes[0].column(name), prims=tuple(dict.fromkeys(axis.joint.path for axis in axes)))


def _scaled(axes: Sequence[AxisMotion], **factors: float) -> Change:
    return _set(axes, **{name: lambda axis, name=name: axis.drive(name) * factors[name] for name in factors})


def _set(axes: Sequence[AxisMotion], **values: Callable[..., float]) -> Change:
    repair = tuple(
        opinion
        for axis in axes
        for name, value in values.items()
        for opinion in with_value(axis.joint, axis.column(name), float(number(value(axis))))
    )
    text = " and ".join(f"{name} at {number(value(axes[0]))}" for name, value in values.items())
    return Change(text + (f", and likewise on {len(axes) - 1} more" if len(axes) > 1 else ""), repair)

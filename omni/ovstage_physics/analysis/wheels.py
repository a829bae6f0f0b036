"""Detectors for wheeled robots: wheel slip, heading error and bumping."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from . import tolerances
from .geometry import placed, unit
from .robot_model import WELD, Mechanism
from .run import AxisSignals, Run, cached_per_run
from .signals import Excursion, earlier, excursion, reversals, trailing
from .symptom import Kind, Symptom

_LEAST_TURN = np.radians(20)  # that the wheels must roll within the window


class Wheel(NamedTuple):
    signals: AxisSignals
    radius: float
    hubs: Array  # (samples, 3)
    forwards: Array  # where it rolls as its angle grows
    is_steered: bool


@cached_per_run
def wheels_of(run: Run, mechanism: Mechanism) -> list[Wheel]:
    """The continuous horizontal hinges whose bodies are centred on them, and are at the ground."""
    hinges = (signals for signals in run.axes(mechanism) if signals.axis.instance == "angular")
    endless = (hinge for hinge in hinges if hinge.is_velocity_drive or hinge.axis.span > 4 * np.pi)
    return [wheel for hinge in endless if (wheel := _wheel(run, hinge))]


def wheel_symptoms(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    wheels = wheels_of(run, mechanism)
    driven = [wheel for wheel in wheels if wheel.signals.is_velocity_drive or wheel.signals.is_commanded]
    if not driven or max(np.ptp(wheel.signals.positions) for wheel in driven) < 1:
        return
    window, radius = run.samples(tolerances.ROLLING_WINDOW), driven[0].radius
    forwards = np.array([wheel.forwards for wheel in driven])
    signs = np.where(np.einsum("wi,i->w", forwards[:, 0], forwards[0, 0]) < 0, -1, 1)
    forwards *= signs[:, None, None]
    rolls = (
        np.array(
            [np.diff(wheel.signals.positions, prepend=wheel.signals.positions[0]) * wheel.radius for wheel in driven]
        )
        * signs[:, None]
    )
    hubs = np.array([wheel.hubs for wheel in driven])
    moves = (np.diff(hubs, axis=1, prepend=hubs[:, :1]) * forwards).sum(axis=2)

    # A wheel in the air says nothing of the ground, unless all are.
    is_down = np.zeros(rolls.shape, bool)
    for place, wheel in enumerate(driven):
        for contact in (
            contact for contact in run.contacts(wheel.signals.subtree) if contact.other not in mechanism.body_at
        ):
            is_down[place, contact.samples[contact.loads > 0]] = True
    counts = is_down | ~is_down.any(axis=0)

    def mean(values: Array) -> Array:
        return np.asarray((values * counts).sum(axis=0) / counts.sum(axis=0))

    def in_window(steps: Array) -> Array:
        return np.asarray(steps.cumsum() - earlier(steps.cumsum(), window))

    # Wheels that turn the robot on the spot cancel out. Where all have the same target velocity, that is not meant.
    has_equal_targets = len(set(signs)) > 1 and all(
        np.array_equal(wheel.signals.target_speeds, driven[0].signals.target_speeds) for wheel in driven
    )
    is_mirrored = (
        has_equal_targets and driven[0].signals.is_velocity_drive and abs(forwards[:, 0] @ forwards[0, 0]).min() > 0.99
    )
    ahead = mean(np.abs(rolls) if is_mirrored else rolls)
    rolled, moved = in_window(np.abs(ahead)), in_window(mean(moves) * np.sign(ahead))
    is_judged = (
        (rolled > radius) & (rolled > 0.5 * in_window(mean(np.abs(rolls)))) & (np.arange(run.count) >= window // 2)
    )
    sizes = is_judged * tolerances.HEADWAY * rolled / np.maximum(moved, 0.01 * rolled + 1e-12)
    found = excursion(sizes, run.samples(tolerances.SPEED_WINDOW))
    yield run.symptom(
        Kind.WHEELSPIN,
        mechanism,
        _with_earlier_onset(found, window),
        rolled=rolled[found.evident],
        moved=abs(moved[found.evident]),
    )

    sideways = np.einsum("wi,i->w", hubs[:, 0] - hubs[:, 0].mean(axis=0), np.cross(run.up, forwards[0, 0]))
    if not any(wheel.is_steered for wheel in wheels) and np.abs(sideways).max() > radius / 4 and not is_mirrored:
        commanded, turned = (in_window(-sideways @ steps / (sideways @ sideways)) for steps in (rolls, moves))
        too_little = (
            (np.abs(commanded) > _LEAST_TURN)
            * tolerances.TURN
            * np.abs(commanded)
            / np.maximum(turned * np.sign(commanded), 0.01 * np.abs(commanded) + 1e-12)
        )
        too_much = (
            np.abs(turned) - 1.5 * np.abs(in_window(np.abs(-sideways @ rolls / (sideways @ sideways))))
        ) / tolerances.VEER
        found = excursion(np.maximum(too_little, too_much), run.samples(tolerances.SPEED_WINDOW))
        if found.size < 1 and _has_one_axle(wheels, forwards[0, 0]):
            sent = np.array([wheel.signals.target_speeds * wheel.radius * run.dt for wheel in driven]) * signs[:, None]
            turns = (-sideways @ steps / (sideways @ sideways) for steps in (sent, moves))
            found, commanded, turned = max(
                (found, commanded, turned), _heading_error(run, *turns), key=lambda result: result[0].size
            )
        values = {"rolled_turn": abs(commanded[found.evident]), "turn": abs(turned[found.evident])}
        yield run.symptom(Kind.OFF_COURSE, mechanism, _with_earlier_onset(found, window), **values)
    yield from _bumping(run, mechanism, driven[0])


def _has_one_axle(wheels: list[Wheel], forward: Array) -> bool:
    """Whether it is a differential drive, which can turn without skidding, and so should follow its commands."""
    driven = [wheel for wheel in wheels if wheel.signals.is_driven]
    is_in_line = np.ptp([wheel.hubs[0] @ forward for wheel in driven]) < driven[0].radius / 2
    return bool(is_in_line) and all(wheel.signals.is_velocity_drive for wheel in driven)


def _heading_error(run: Run, commanded: Array, turned: Array) -> tuple[Excursion, Array, Array]:
    """The heading error, and the commanded and actual turns within a window, from the turns in each sample."""
    window, delay = run.samples(tolerances.HEADING_WINDOW), run.samples(tolerances.SPEED_WINDOW)
    commanded, turned, total_turn = (
        turns.cumsum() - earlier(turns.cumsum(), window) for turns in (commanded, turned, np.abs(commanded))
    )
    recent = trailing(commanded, delay)
    errors = np.abs(turned - turned.clip(recent.min(axis=-1), recent.max(axis=-1)))
    return (
        excursion(errors / np.maximum(tolerances.VEER, tolerances.HEADING_SHARE * total_turn), delay),
        commanded,
        turned,
    )


def _with_earlier_onset(found: Excursion, window: int) -> Excursion:
    """Moves the onset back by half the window in which it was measured."""
    return found._replace(onset=max(found.onset - window // 2, 0))


def _bumping(run: Run, mechanism: Mechanism, wheel: Wheel) -> Iterator[Symptom]:
    landed = run.samples(2 * tolerances.LANDING)
    grounds = {contact.other_collider for contact in run.outer_contacts(mechanism) if contact.samples[-1] > landed}
    shapes = [run.model.shape_at.get(path) for path in grounds]
    if len(shapes) != 1 or not shapes[0] or not shapes[0].fills_its_box or run.seconds < tolerances.ROLLING_WINDOW:
        return
    heights, radius = run.poses(mechanism.base.path)[:, 3, :3] @ run.up, wheel.radius
    two_turns = 4 * np.pi / (np.abs(wheel.signals.speeds).mean() or 1)
    window = min(run.samples(max(tolerances.ROLLING_WINDOW, two_turns)), run.count - landed)
    found, most = Excursion(0.0, 0, run.count - 1), 0.0
    for end in range(run.count, landed + window - 1, -window):
        steps, piece = np.arange(window), heights[end - window : end]
        bumps = piece - np.polyval(np.polyfit(steps, piece, 2), steps)
        is_level = np.ptp(piece) < 4 * np.ptp(bumps)
        if len(reversals(bumps, np.ptp(bumps) / 3)) >= 2 and is_level and np.ptp(bumps) > most:
            most = float(np.ptp(bumps))
            found = Excursion(most / (tolerances.BUMP * radius), end - window, end - 1)
    yield run.symptom(Kind.BUMPING, mechanism, found, bump=most)


def _wheel(run: Run, signals: AxisSignals) -> Wheel | None:
    mechanism, carried = signals.mechanism, signals.subtree
    if any(joint.kind != WELD for joint, child in mechanism.children.items() if child in carried[1:]):
        return None
    points, directions = run.line(signals)
    corners = [placed(shape.corners, run.poses(body.path)[0]) for body in carried for shape in body.colliders]
    if not corners or abs(directions[0] @ run.up) > 0.5 or signals.joint in mechanism.loop_joints:
        return None
    offsets = np.vstack(corners) - points[0]
    along = offsets @ directions[0]
    offsets -= np.outer(along, directions[0])
    radius = float(np.linalg.norm(offsets, axis=1).max() / np.sqrt(2))
    hubs = points + along.mean() * directions
    is_grounded = any(
        contact.other not in mechanism.body_at and run.is_static(contact.other) for contact in run.contacts(carried)
    )
    if np.linalg.norm(offsets.mean(axis=0)) > 0.3 * radius:
        return None
    if not is_grounded and not run.first_hit(hubs[[0, -1]], hubs[[0, -1]] - 1.6 * radius * run.up):
        return None
    above = set(mechanism.carrying(carried[0].path)) - {signals.joint}
    is_steered = any(
        other.joint in above and other.axis.is_angular and other.is_driven for other in run.axes(mechanism)
    )
    return Wheel(signals, radius, hubs, unit(np.cross(directions, run.up)), is_steered)

"""Detecting grasps, and parts that slip or twist in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from ..model.cells import Array
from . import tolerances
from .geometry import Shape, placed, unit, within
from .robot_model import Body, Mechanism
from .run import AxisSignals, ContactHistory, Run, cached_per_run
from .signals import excursion, stretches
from .symptom import Kind, Symptom

_PINCH, _BETWEEN = -0.4, -0.8  # cosines between two fingers' forces, and between their ways to a part
_LEAST_PINCH = 0.05  # seconds
_CLOSING = 1.0  # seconds before a pinch, in which a finger may lag
_MOST_FINGER_BODIES = 8
_NEAR_MISS = 0.25  # of the part's width
_FINGER_SHARE = 0.25  # of a finger's length, over which any part may move in the grip


@dataclass(frozen=True, eq=False)
class Grasp:
    """One grip on one part, from the sample at which the fingers close to that at which they are commanded to open."""

    robot: Mechanism
    part: str  # a body, or a static collider
    shape: Shape | None  # that is gripped
    point: Array  # where, in the part's frame
    fingers: tuple[Body, ...]
    ways: dict[AxisSignals, int]  # the driven axes between them, and the sign in which each closes
    across: Array  # the direction from finger to finger at the start
    start: int
    end: int
    is_pinched: bool
    is_meant: bool = True

    @property
    def palm(self) -> str:
        """The last body that carries all the fingers."""
        chains = [list(self.robot.carrying(finger.path)) for finger in self.fingers]
        shared = next((joint for joint in chains[0] if all(joint in chain for chain in chains)), None)
        return self.robot.children[shared].path if shared else self.robot.base.path


@cached_per_run
def grasps_of(run: Run, robot: Mechanism) -> list[Grasp]:
    if not any(signals.is_driven for signals in run.axes(robot)):
        return []
    found = list(_pinches(run, robot))
    for grasp in _closings(run, robot):
        if not any(known.part == grasp.part and known.start < grasp.end and grasp.start < known.end for known in found):
            found.append(_on_one_finger(run, grasp))
    return sorted(found, key=lambda grasp: grasp.start)


@cached_per_run
def gripping(run: Run, signals: AxisSignals) -> Array:
    """A mask of the samples in which the axis should stall on a part, and not reach its target."""
    mask = np.zeros(run.count, bool)
    for grasp in grasps_of(run, signals.mechanism):
        if grasp.is_pinched and signals in _between(run, grasp.robot, grasp.fingers):
            mask[max(grasp.start - run.samples(_CLOSING), 0) : grasp.end + run.samples(_CLOSING)] = True
    return mask | _presses_a_part(run, signals)


def is_finger(run: Run, signals: AxisSignals) -> bool:
    """Whether the axis closes a gripper, whose target is often past its limit on purpose."""
    axes = run.axes(signals.mechanism)
    if any(signals in grasp.ways for grasp in grasps_of(run, signals.mechanism)):
        return True
    if len(signals.subtree) > _MOST_FINGER_BODIES:
        return False
    slides = [other for other in axes if not other.axis.is_angular and other.joint.ends[0] == signals.joint.ends[0]]
    return bool(run.followers(signals)) or (signals in slides and len(slides) > 1)


def grasp_symptoms(run: Run, robot: Mechanism) -> Iterator[Symptom]:
    for grasp in grasps_of(run, robot):
        during, palm = slice(grasp.start, grasp.end + 1), run.poses(grasp.palm)
        poses = run.poses(grasp.part)
        slips = np.zeros(run.count)
        slips[during] = slips_of(run, grasp)
        reach = min(
            float(np.ptp(finger.corners, axis=0).max(initial=0)) if finger.outline else 0 for finger in grasp.fingers
        )
        allowed = max(tolerances.SLIP * (grasp.shape.sides[1] if grasp.shape else 0), _FINGER_SHARE * reach)
        if grasp.shape and grasp.is_pinched and reach:
            allowed = min(allowed, reach)
        touches = any(contact.during(grasp.end - 2, grasp.end).any() for contact in contacts_with(run, grasp))
        is_dexterous = sum(signals.is_commanded for signals in grasp.ways) > 3 and touches
        part = run.model.mechanism_of.get(grasp.part, robot)
        named: dict[str, Any] = {"prim": grasp.part, "part": robot.name}
        values: dict[str, Any] = {"slip": slips.max(), "is_pinched": grasp.is_pinched, "is_lost": not touches}
        found = excursion(slips / (allowed or robot.size))
        yield run.symptom(Kind.SLIP, part, found, **named, may_be_meant=is_dexterous or not grasp.is_meant, **values)
        if grasp.is_pinched and touches and not part.joints and not is_dexterous:
            turns = poses[during, :3, :3] @ palm[during, :3, :3].transpose(0, 2, 1)
            angles = np.zeros(run.count)
            angles[during] = np.arccos(
                ((np.einsum("tij,ij->t", turns, turns[min(run.samples(0.3), len(turns) - 1)]) - 1) / 2).clip(-1, 1)
            )
            angles[: grasp.start + run.samples(0.3)] = 0  # the fingers square it up as they close
            found = excursion(angles / tolerances.TWIST, run.samples(tolerances.LASTING))
            yield run.symptom(Kind.TWIST, part, found, **named, may_be_meant=True, tilt=angles.max())


def slips_of(run: Run, grasp: Grasp) -> Array:
    """How far the gripped point has moved along the fingers' faces, in metres, at each sample of the grasp."""
    during, palm = slice(grasp.start, grasp.end + 1), run.poses(grasp.palm)
    moves = within(placed(grasp.point, run.poses(grasp.part)[during]), palm[during])
    return np.asarray(np.linalg.norm(np.cross(moves - moves[0], palm[grasp.start, :3, :3] @ grasp.across), axis=1))


def contacts_with(run: Run, grasp: Grasp) -> list[ContactHistory]:
    """The fingers' contacts with the part, with the forces on the fingers."""
    return [contact for contact in run.contacts(grasp.fingers) if contact.other == grasp.part]


def _pinches(run: Run, robot: Mechanism) -> Iterator[Grasp]:
    """Grasps in which two links press on one part from opposite sides."""
    by_part: dict[str, dict[str, list[ContactHistory]]] = {}
    for contact in run.outer_contacts(robot):
        by_part.setdefault(contact.other, {}).setdefault(contact.body, []).append(contact)
    for part, by_link in (item for item in by_part.items() if len(item[1]) > 1):
        pushes = {link: np.zeros((run.count, 3)) for link in by_link}
        for link, contact in ((link, contact) for link, contacts in by_link.items() for contact in contacts):
            pushes[link][contact.samples] -= contact.forces
        ways = {link: unit(push) for link, push in pushes.items()}
        pinching = {pair: (ways[pair[0]] * ways[pair[1]]).sum(axis=1) < _PINCH for pair in combinations(ways, 2)}
        free_from = 0
        for start, end in stretches(np.any(list(pinching.values()), axis=0)):
            if start < free_from or (end - start) * run.dt < _LEAST_PINCH:
                continue
            pair = max(pinching, key=lambda pair: (pinching[pair][start], pinching[pair][start:end].sum()))
            links = {link for pair, is_on in pinching.items() if is_on[start:end].any() for link in pair}
            fingers = tuple(robot.body_at[link] for link in sorted(links))
            touching = [contact for link in pair for contact in by_link[link] if start in contact.samples]
            point = np.mean([contact.centres[contact.samples == start][0] for contact in touching], axis=0)
            then = slice(start, min(end, start + run.samples(tolerances.LASTING)))
            closing = {}
            for signals in _between(run, robot, fingers):
                direction = int(np.sign(signals.demand[then].mean()))
                own = next((link for link in pair if robot.body_at[link] in signals.subtree), None)
                if direction and (
                    not own
                    or signals.joint in robot.in_loops
                    or _lever(run, signals, start, point, ways[own][start]) * direction > 0
                ):
                    closing[signals] = direction
            if closing:
                free_from = _release(run, closing, start)
                shape, at = run.model.shape_at.get(touching[0].other_collider), within(point, run.poses(part)[start])
                across = unit(ways[pair[0]][start] - ways[pair[1]][start])
                yield Grasp(robot, part, shape, at, fingers, closing, across, start, free_from, is_pinched=True)


def _closings(run: Run, robot: Mechanism) -> Iterator[Grasp]:
    """Grasps in which a finger is commanded to close on a part, whether or not it then touches it."""
    axes = [
        signals
        for signals in run.axes(robot)
        if signals.is_driven and not signals.is_follower and len(signals.subtree) <= _MOST_FINGER_BODIES
    ]
    strokes = [(signals, *stroke) for signals in axes for stroke in _strokes(run, signals)]
    if not strokes:
        return
    parts, columns, radii = _graspable(run)
    for signals, start, travel in strokes:
        for finger in (body for body in signals.subtree if body.outline):
            distances = np.linalg.norm(
                run.trace.positions[start, columns] - run.poses(finger.path)[start, 3, :3], axis=1
            )
            near = np.flatnonzero(distances < radii + 2 * np.linalg.norm(finger.corners, axis=1).max())
            shapes = (
                shape for index in near if parts[index].path not in robot.body_at for shape in parts[index].outline
            )
            yield from filter(None, (_closing_on(run, signals, finger, shape, start, travel) for shape in shapes))


@cached_per_run
def _graspable(run: Run) -> tuple[list[Body], Array, Array]:
    """The bodies that have a shape, their columns in the trace, and their radii. All the robots of a run share them."""
    parts = [body for mechanism in run.model.mechanisms for body in mechanism.bodies if body.outline]
    columns = np.array([run.column(body.path) for body in parts], np.intp)
    return parts, columns, np.array([np.linalg.norm(body.corners, axis=1).max() for body in parts])


def _on_one_finger(run: Run, grasp: Grasp) -> Grasp:
    """Counts it as pinched if a part that cannot move sideways, such as a drawer's knob, bears on one finger."""
    pressed = [
        contact.samples[contact.during(grasp.start, grasp.end) & (contact.loads > 0)]
        for contact in contacts_with(run, grasp)
    ]
    samples = max(pressed, key=len, default=np.empty(0, int))
    if not run.model.mechanism_of[grasp.part].mounts or len(samples) * run.dt < tolerances.LASTING:
        return grasp
    start, point = int(samples[0]), placed(grasp.point, run.poses(grasp.part)[samples[0]])
    gaps = [np.linalg.norm(point - _nearest(run, finger, point, start)) for finger in grasp.fingers]
    return replace(grasp, start=start, is_pinched=True) if np.ptp(gaps) < _NEAR_MISS * max(gaps) else grasp


def _strokes(run: Run, signals: AxisSignals) -> Iterator[tuple[int, float]]:
    """The first sample and the signed travel of each commanded move, starting with the initial error."""
    if not signals.is_servo:
        direction = np.sign(signals.target_speeds + signals.applied)
        yield from ((start, sign * np.inf) for sign in (1, -1) for start, _ in stretches(direction == sign))
        return
    yield 0, float(signals.targets[0] - signals.positions[0])
    steps = np.diff(signals.targets)
    moving = np.flatnonzero(steps)
    is_new = (np.diff(np.sign(steps[moving])) != 0) | (np.diff(moving) * run.dt > tolerances.STALL)
    for stroke in np.split(moving, np.flatnonzero(is_new) + 1):
        if abs(steps[stroke].sum()) > signals.tolerance:
            yield int(stroke[0]), float(signals.targets[stroke[-1] + 1] - signals.positions[stroke[0]])


def _closing_on(run: Run, signals: AxisSignals, finger: Body, shape: Shape, start: int, travel: float) -> Grasp | None:
    robot, part_frame = signals.mechanism, shape.frame @ run.poses(shape.body)[start]
    middle, half = (shape.low + shape.high) / 2, (shape.high - shape.low) / 2
    own_centre = placed(finger.corners.mean(axis=0), run.poses(finger.path)[start])
    length = float(np.ptp(finger.corners, axis=0).max())
    # On the part's long axis, beside the finger.
    point = placed(
        within(own_centre, part_frame).clip(middle - half + half.min(), middle + half - half.min()), part_frame
    )
    if np.linalg.norm(own_centre - point) > length + half.min() or 2 * half.min() > 2 * length:
        return None
    way = point - _nearest(run, finger, point, start)
    lever = _lever(run, signals, start, point - way, unit(way))
    is_holding = abs(travel) <= signals.tolerance
    if abs(lever) < 0.5 * (np.linalg.norm(point - way - run.line(signals)[0][start]) if signals.axis.is_angular else 1):
        return None
    if (lever * travel < 0 and not is_holding) or not way.any():
        return None
    part = run.model.mechanism_of[shape.body]
    if is_holding and (
        part.mounts
        or run.floor_under(part)
        or any(contact.samples[0] <= 2 for contact in run.outer_contacts(part) if contact.other not in robot.body_at)
    ):
        return None
    others = (body for body in robot.bodies if body.outline and body not in signals.subtree)
    for other, other_way in ((body, point - _nearest(run, body, point, start)) for body in others):
        if unit(way) @ unit(other_way) < _BETWEEN and np.linalg.norm(other_way) < length + half.min():
            width = 2 * float(np.abs(part_frame[:3, :3] @ unit(way)) @ half)
            gap = np.linalg.norm(way) - width / 2 - (0 if is_holding else abs(travel * lever))
            ways = {signals: int(np.sign(lever))}
            for opposite in (
                candidate for candidate in _between(run, robot, (finger, other)) if other in candidate.subtree
            ):
                ways[opposite] = int(np.sign(_lever(run, opposite, start, point - other_way, unit(other_way))))
            end, at = _release(run, {signals: ways[signals]}, start + 1), within(point, run.poses(shape.body)[start])
            is_meant = bool(gap < _NEAR_MISS * width)
            return Grasp(robot, shape.body, shape, at, (finger, other), ways, unit(way), start, end, False, is_meant)
    return None


def _nearest(run: Run, body: Body, point: Array, sample: int) -> Array:
    own = within(point, pose := run.poses(body.path)[sample])
    return placed(
        min((shape.nearest(own) for shape in body.outline), key=lambda near: float(np.linalg.norm(near - own))), pose
    )


def _lever(run: Run, signals: AxisSignals, sample: int, point: Array, direction: Array) -> float:
    """The Jacobian of a point of the subtree along a direction, for this axis."""
    origin, along = (values[sample] for values in run.line(signals))
    return float((np.cross(along, point - origin) if signals.axis.is_angular else along) @ direction)


def _between(run: Run, robot: Mechanism, fingers: tuple[Body, ...]) -> list[AxisSignals]:
    """The driven axes that move some of the fingers against the others, directly or through a coupling."""
    chains = [set(robot.carrying(finger.path)) for finger in fingers]
    joints = set.union(*chains) - set.intersection(*chains)
    joints |= robot.in_loops if not joints.isdisjoint(robot.in_loops) else set()
    driven = (signals for signals in run.axes(robot) if signals.is_driven and not signals.is_follower)
    return [signals for signals in driven if any(moved.joint in joints for moved in (signals, *run.followers(signals)))]


def _release(run: Run, ways: dict[AxisSignals, int], start: int) -> int:
    """The last sample before any of the axes is commanded to open."""
    lets_go = np.zeros(run.count - min(start, run.count - 1), bool)
    for signals, way in ((signals, way) for signals, way in ways.items() if signals.is_commanded):
        if signals.is_servo:
            squeeze = (signals.targets[-len(lets_go) :] - signals.positions[-len(lets_go)]) * way
            most = np.maximum.accumulate(squeeze)
            lets_go |= most - squeeze > np.clip(most / 2, signals.tolerance / 10, signals.tolerance)
        else:
            lets_go |= (signals.target_speeds + signals.applied)[-len(lets_go) :] * way <= 0
    return run.count - len(lets_go) + (max(int(lets_go.argmax()) - 1, 0) if lets_go.any() else len(lets_go) - 1)


def _presses_a_part(run: Run, signals: AxisSignals) -> Array:
    """A mask of the samples in which a hand's joint presses a part against another link of its robot."""
    mask, robot, carried = np.zeros(run.count, bool), signals.mechanism, {body.path for body in signals.subtree}
    if len(carried) > _MOST_FINGER_BODIES:
        return mask
    own = [
        contact
        for contact in run.contacts(signals.subtree)
        if contact.other not in robot.body_at and not run.is_static(contact.other)
    ]
    opposing = [contact for contact in run.outer_contacts(robot) if contact.body not in carried] if own else []
    for first, second in product(own, opposing):
        if first.other == second.other:
            samples, here, there = np.intersect1d(first.samples, second.samples, return_indices=True)
            mask[samples[(unit(first.forces[here]) * unit(second.forces[there])).sum(axis=1) < 0.2]] = True
    return mask

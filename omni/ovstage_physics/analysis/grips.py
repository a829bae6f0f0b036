"""Fingers, and the parts that they hold or should."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..lint.subject import Subject
from ..mechanics.mechanism import Mechanism
from ..model.cells import Array
from .axis import AxisMotion
from .loads import box_of
from .observation import Observation, Pressing
from .symptom import Kind, Symptom

_MOST_SLIP = 0.5  # of the part's size
_LEAST_SQUEEZE = 0.2  # a cosine. The floor that merely carries a part is at right angles to what pushes it along


def grips_on(run: Observation, part: Mechanism) -> list[Pressing]:
    """The contacts by which links of a robot pinch it from opposite sides."""
    held = [one for one in run.outer_pressings(part) if _is_driven(run, one.other) and len(one.samples) > 1]
    pushes = [one.forces.sum(axis=0) / (np.linalg.norm(one.forces.sum(axis=0)) or 1) for one in held]
    return [
        one
        for one, push in zip(held, pushes, strict=True)
        if any(push @ other < -0.5 and by.other != one.other for by, other in zip(held, pushes, strict=True))
    ]


def fingers_of(run: Observation, part: Mechanism) -> list[Subject]:
    """The links that pinch it. If none does, the two that it starts between, in the air."""
    if grips := grips_on(run, part):
        return [run.stage.prim(path) for path in dict.fromkeys(grip.other for grip in grips)]
    if part.joints or run.floor_under(part) or run.speeds(part.bodies)[0].any():
        return []
    middle, reach = part.corners.mean(axis=0), 1.2 * part.size
    for robot in (one for one in run.mechanisms if one.joints and _is_driven(run, one.name)):
        nearest = {
            body: middle.clip(box_of(body).min(axis=0), box_of(body).max(axis=0)) - middle for body in robot.bodies
        }
        near = [(body, way / length) for body, way in nearest.items() if 0 < (length := np.linalg.norm(way)) < reach]
        for (first, way), (second, other_way) in combinations(near, 2):
            if way @ other_way < -0.95 and abs(way @ run.up) < 0.5 and _closing(run, [first, second]):
                return [first, second]
    return []


def closing_axes(run: Observation, part: Mechanism) -> list[AxisMotion]:
    """The drives that move some of its fingers against the others."""
    return _closing(run, fingers_of(run, part))


def way_in(run: Observation, axis: AxisMotion, part: Mechanism) -> int:
    """1 if the fingers that it carries near the part as the axis grows, and else -1."""
    carried = axis.mechanism.beyond(axis.joint)
    finger = box_of(next(body for body in fingers_of(run, part) if body in carried)).mean(axis=0)
    point, direction = axis.line
    motion = np.cross(direction, finger - point) if axis.is_angular else direction
    return axis.sign * (1 if motion @ (part.corners.mean(axis=0) - finger) > 0 else -1)


def slip(run: Observation, part: Mechanism) -> Iterator[Symptom]:
    if not (fingers := fingers_of(run, part)):
        return
    grips = grips_on(run, part)
    first = min((int(grip.samples[0]) for grip in grips), default=0)
    grip = np.mean([run.track(finger, box_of(finger).mean(axis=0)) for finger in fingers], axis=0)
    held = np.einsum("ti,tji->tj", run.middle(part) - grip, run.moves(fingers[0].path)[:, :3, :3])
    way = run.length(distance := float(np.linalg.norm(held[-1] - held[first])))
    account = f"{part.name} slips {way} in the grip." if grips else f"{part.name} drops {way} from between the fingers."
    steady = [axis for axis in _closing(run, fingers) if axis.is_steady]
    # Fingers that are animated, or that are all told to open, may be letting go.
    is_told_to_hold = any(_is_told_to_close(run, axis, part) for axis in steady)
    size, relief = distance / (_MOST_SLIP * part.size), f"it is held within {way}"
    yield Symptom(Kind.SLIP, part.name, part.name, size, account, relief, {"slip": distance}, "", not is_told_to_hold)


def holds_a_part(run: Observation, axis: AxisMotion) -> bool:
    """Whether what it carries presses a loose thing against something else, as a gripper does."""
    carried = axis.mechanism.beyond(axis.joint)
    own = {body.path for body in carried}
    for pressing in run.pressings(carried):
        part = run.mechanism_of.get(pressing.other)
        if part and part is not axis.mechanism and run.lasts(pressing):
            others = (one for one in run.outer_pressings(part) if one.other not in own and run.lasts(one))
            if any(_cosine(one.forces[-1], pressing.forces[-1]) > _LEAST_SQUEEZE for one in others):
                return True
    return False


def _cosine(first: Array, second: Array) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))


def _is_told_to_close(run: Observation, axis: AxisMotion, part: Mechanism) -> bool:
    wish = axis.drive("targetVelocity") or axis.drive("targetPosition") - axis.positions[0]
    return bool(wish * way_in(run, axis, part) >= 0)


def _closing(run: Observation, fingers: list[Subject]) -> list[AxisMotion]:
    if not fingers:
        return []
    robot = run.mechanism_of[fingers[0].path]
    counts = {axis: len({*robot.beyond(axis.joint)} & {*fingers}) for axis in run.axes(robot) if axis.has_drive}
    return [axis for axis, count in counts.items() if 0 < count < len(fingers)]


def _is_driven(run: Observation, body: str) -> bool:
    robot = run.mechanism_of.get(body)
    return bool(robot and any(axis.has_drive for axis in run.axes(robot)))

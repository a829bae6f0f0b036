"""Detectors for contacts: overlap, penetration, hovering and tunnelling."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..model.cells import Array
from . import tolerances
from .geometry import Shape, placed, unit, within
from .robot_model import Body, Mechanism
from .run import Run, cached_per_run
from .signals import Excursion, excursion
from .symptom import Kind, Symptom

_CAUGHT = 0.05  # of the speed at which it fell through
_LEAST_MOVE = 0.03  # of a mechanism's size


def contact_symptoms(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    yield from _depths(run, mechanism)
    if run.is_commanded(mechanism):
        yield from _pass_through(run, mechanism)
    if not mechanism.mounts and mechanism.colliders and run.g:
        yield from _adrift(run, mechanism)
        yield from _hovering(run, mechanism)


def fall_through(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism's centre crosses a static or kinematic collider, or falls through a level visual surface."""
    track = run.middle(mechanism)
    if mechanism.mounts or not np.ptp(track, axis=0).max() > _LEAST_MOVE * mechanism.size:
        return
    for shape in _near(run, track):
        own = within(track, run.poses(shape.body))
        looks_solid = shape.is_drawn and (shape.has_collider or shape.sides[1] > mechanism.size)
        crossing = shape.first_crossing(own) if shape.is_solid or looks_solid else None
        if crossing is None or (shape.kind != "Mesh" and not shape.fills_its_box):
            continue
        step, facing = crossing
        way = track[step + 1] - track[step]
        if not shape.is_solid and (
            unit(way) @ run.up > -0.5 or _has_collider_there(run, shape, track[step : step + 2])
        ):
            continue
        beyond = (track[step + 1 :] - track[step]) @ unit(way)
        if beyond[-1] > 0.25 * mechanism.size and (facing > 0 or not _rests_on(run, mechanism, shape)):
            found = Excursion(2.0, step + 1, step + 1 + int((beyond > 0.25 * mechanism.size).argmax()))
            values = {"speed": np.linalg.norm(way) / run.dt, "is_from_behind": facing > 0}
            values["final_speed"] = (track[-2] - track[-1]) @ run.up / run.dt
            is_hollow = not shape.fills_its_box and facing < 0  # a hull, or a collider beside it, may stand for it
            # A lid whose collider is switched off, over something that catches it.
            is_let_through = shape.has_collider and abs(values["final_speed"]) < _CAUGHT * values["speed"]
            yield run.symptom(
                Kind.FALL_THROUGH,
                mechanism,
                found,
                part=shape.path,
                may_be_meant=(is_hollow or is_let_through) and not shape.is_solid,
                **values,
            )


def _near(run: Run, track: Array) -> Iterator[Shape]:
    """The static and kinematic shapes whose bounds overlap those of a (samples, 3) path."""
    bounds = _fixed_bounds(run)
    is_near = ((bounds[:, 0] <= track.max(axis=0)) & (bounds[:, 1] >= track.min(axis=0))).all(axis=1)
    return (run.model.fixed_shapes[index] for index in np.flatnonzero(is_near))


@cached_per_run
def _fixed_bounds(run: Run) -> Array:
    """(shapes, 2, 3): the box that each static or kinematic shape stays within."""
    shapes = run.model.fixed_shapes
    boxes = (placed(shape.corners[:, None], run.poses(shape.body)[: None if shape.body else 1]) for shape in shapes)
    return np.reshape([(box.min(axis=(0, 1)), box.max(axis=(0, 1))) for box in boxes], (-1, 2, 3))


def _has_collider_there(run: Run, drawn: Shape, segment: Array) -> bool:
    """Whether the segment also crosses a collider, so that the visual surface is not at fault."""
    reach = unit(segment[1] - segment[0]) * min(drawn.thickness, 0.02)
    hit = run.first_hit(segment[:1] - reach, segment[1:] + reach)
    return bool(hit and hit.fills_its_box)


def _rests_on(run: Run, mechanism: Mechanism, shape: Shape) -> bool:
    """Whether the shape carries the mechanism's weight at the end. The centre of a ring or a robot may be hollow."""
    contacts = (contact for contact in run.outer_contacts(mechanism) if contact.other_collider == shape.path)
    carried = sum(float(contact.forces[-1] @ run.up) for contact in contacts if run.lasts(contact))
    return carried > 0.9 * run.g * mechanism.mass


def _depths(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    for contact in run.contacts(mechanism.bodies):
        if contact.other in run.model.mechanism_of and contact.other < contact.body:
            continue
        if np.abs(contact.separations).max() < 1e-3 * mechanism.size:
            continue
        shapes = filter(None, map(run.model.shape_at.get, (contact.collider, contact.other_collider)))
        allowed = tolerances.DEPTH * min(*(shape.thickness or math.inf for shape in shapes), mechanism.size, math.inf)
        first = -float(contact.separations[0]) if contact.samples[0] <= 1 else 0.0
        named: dict[str, Any] = {"prim": contact.collider, "part": contact.other_collider}
        yield run.symptom(Kind.OVERLAP, mechanism, Excursion(first / allowed, 0, 1), **named, depth=first)
        if first < allowed:
            depths = np.zeros(run.count)
            depths[contact.samples] = -contact.separations
            found = excursion(depths / allowed / 2, run.samples(tolerances.SHORTEST_RUN))
            yield run.symptom(Kind.SINKING, mechanism, found, **named, depth=found.size * allowed * 2)


def _pass_through(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """A link of a commanded robot enters another body or its surroundings, with no contact."""
    touched = {
        (contact.body, path)
        for contact in run.outer_contacts(mechanism)
        for path in (contact.other, contact.other_collider)
    }
    tracks = {body: _probes(run, body) for body in mechanism.bodies if body.outline}
    if not tracks:
        return
    everywhere = np.vstack([track.reshape(-1, 3) for track in tracks.values()])
    low, high = everywhere.min(axis=0), everywhere.max(axis=0)
    others = (body for other in run.model.mechanisms if other is not mechanism for body in other.bodies if body.outline)
    shapes = [shape for shape in _near(run, everywhere) if shape.has_collider and (shape.is_solid or shape.is_drawn)]
    for body in others:
        reach, origins = np.linalg.norm(body.corners, axis=1).max(), run.trace.positions[:, run.column(body.path)]
        shapes += body.outline if ((origins > low - reach) & (origins < high + reach)).all(axis=1).any() else []
    for shape, (body, track) in ((shape, item) for shape in shapes for item in tracks.items()):
        if (body.path, shape.body or shape.path) in touched:
            continue
        own = within(track, run.poses(shape.body))
        starts = within(own[:, 0], shape.frame)
        if ((starts > shape.low) & (starts < shape.high)).all(axis=1).any() and shape.fills_its_box:
            continue
        if steps := [crossing[0] for probe in own if (crossing := shape.first_crossing(probe))]:
            is_loose = shape.body in run.model.mechanism_of
            found = Excursion(2.0, min(steps) + 1, min(steps) + 1)
            may_be_meant = not body.colliders and not is_loose
            yield run.symptom(
                Kind.PASS_THROUGH, mechanism, found, prim=body.path, part=shape.path, may_be_meant=may_be_meant
            )


def _probes(run: Run, body: Body) -> Array:
    """(points, samples, 3): the paths of points along the long axes of a body's three largest shapes."""
    points: list[Array] = []
    for shape in sorted(body.outline, key=lambda shape: -shape.sides.prod())[:3]:
        longest = (shape.high - shape.low).argmax()
        reach = shape.frame[longest, :3] * (shape.sides[2] - shape.sides[0]) / 2 * (shape.kind != "Mesh")
        points += [shape.centre, shape.centre + reach, shape.centre - reach] if reach.any() else [shape.centre]
    return placed(np.array(points)[:, None], run.poses(body.path))


def _adrift(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism falls along a floor, or away from it."""
    track = run.middle(mechanism)
    fall = float((track[0] - track[-1]) @ run.up)
    if fall < 0.25 * run.g * run.seconds**2 / 2 or run.first_hit(track[:1], track[-1:]):
        return
    floor = floor_beside(run.model.fixed_shapes, track[0], run.up, mechanism.size)
    if floor and not any(map(run.lasts, run.outer_contacts(mechanism))):
        found = Excursion(2.0, 0, run.count - 1)
        yield run.symptom(Kind.ADRIFT, mechanism, found, part=floor.path, fall=fall)


def floor_beside(shapes: tuple[Shape, ...], point: Array, up: Array, size: float) -> Shape | None:
    """A ground that gravity does not point at. Unlike a wall, it faces along Y or Z from the origin's height."""
    for shape in (shape for shape in shapes if shape.is_solid and not shape.body and shape.sides[1] > 2 * size):
        offset, across = within(point, shape.frame), int((shape.high - shape.low).argmin())
        is_over_it = np.delete((offset > shape.low) & (offset < shape.high), across).all()
        outwards = shape.normal * (1 if offset[across] > shape.low[across] else -1)
        is_flat = shape.kind == "Plane" or shape.sides[0] < 0.2 * shape.sides[1]
        is_ground = outwards[1:].max() > 0.99 and abs((shape.corners @ outwards).max()) < 0.1 * size
        if is_flat and is_over_it and is_ground and outwards @ up < 0.1:
            return shape
    return None


def is_drawn_near(run: Run, point: Array, reach: float) -> bool:
    """Whether the bounding box of any visible static shape is within `reach` metres of the point."""
    drawn = (shape for shape in run.model.fixed_shapes if shape.is_drawn and not shape.body)
    return any(math.dist(own := within(point, shape.frame), own.clip(shape.low, shape.high)) < reach for shape in drawn)


def _hovering(run: Run, mechanism: Mechanism) -> Iterator[Symptom]:
    """The mechanism rests on an invisible collider, or with a gap above a visible one."""
    supports = [
        contact for contact in run.outer_contacts(mechanism) if run.lasts(contact) and run.is_static(contact.other)
    ]
    if not supports:
        return
    contact = max(supports, key=lambda contact: contact.loads[-1])
    support, point = run.model.shape_at.get(contact.other_collider), contact.centres[-1]
    gap = float(contact.separations[-run.samples(tolerances.SHORTEST_RUN) :].min())
    if gap <= 0 and support and not support.is_drawn:
        if is_drawn_near(run, point, 0.2 * mechanism.size):
            return
        drawn = [shape for shape in run.model.fixed_shapes if shape.is_drawn and not shape.body]
        far = 1e3 * mechanism.size
        below = (far * float(shape.entries(point, point - far * run.up)) for shape in drawn if shape.is_solid)
        gap = min((distance for distance in below if distance > 0), default=0.0)
    if gap > 0:
        found = Excursion(gap / (tolerances.HOVER_GAP * mechanism.size), int(contact.samples[0]), run.count - 1)
        yield run.symptom(Kind.HOVERING, mechanism, found, part=contact.other_collider, gap=gap)

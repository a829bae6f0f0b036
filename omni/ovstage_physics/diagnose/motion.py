"""Joints, drives and gravity that are built as written, and will not move as meant."""

import math
from collections.abc import Iterator

import numpy as np

from ..contract import joints
from ..contract.joint_columns import D6, DRIVE, PRISMATIC, REVOLUTE, SPHERICAL
from ..contract.scene import foreign_apis, simulated_scenes
from ..model import names
from ..model.cells import Array, Origin
from ..model.finding import Severity
from ..model.paths import ROOT
from ..model.readback import Made
from ..model.transforms import rotation_matrices
from .rule import Hit
from .subject import Subject, usd_rule
from .wording import number, quantity

_EARTH = 9.81
_DIRECTION, _MAGNITUDE = "physics:gravityDirection", "physics:gravityMagnitude"
_LARGEST_GAP, _LARGEST_TWIST = 0.005, 3.0  # metres and degrees that a joint may be out before it shows
_AXES = "XYZ"


@usd_rule("limit-in-radians", Severity.WARNING, on=[D6], remedy="Author angular limits in degrees.")
def limit_in_radians(prim: Subject) -> Iterator[Hit]:
    """An angular limit looks as if it were in radians.

    USD's angles are in degrees, and URDF's and MJCF's in radians. The sign of it is a range within 2 pi whose bounds
    are not round numbers. A small range with round bounds is only noted.
    """
    for limit in joints.limits(prim).values():
        low, high = limit.values
        is_range = prim.type_name == SPHERICAL or high - low > 0.25
        if limit.active and limit.is_angular and is_range and 0.25 < max(abs(low), abs(high)) < 2 * math.pi + 0.02:
            message = (
                f"The joint barely moves: its limits are {low:g} and {high:g} degrees. "
                f"If those are radians, write {math.degrees(low):.4g} and {math.degrees(high):.4g}."
            )
            yield Hit(message, limit.columns[0], None if low % 0.125 or high % 0.125 else Severity.INFO)


@usd_rule("drive-without-gain", Severity.WARNING, on=[DRIVE], remedy="Author the gain that the target needs.")
def drive_without_gain(prim: Subject) -> Iterator[Hit]:
    """A drive has a target, and nothing to pull towards it with.

    Its force is stiffness times the error in position, plus damping times the error in velocity, up to maxForce.
    """
    for axis in prim.instances(DRIVE):
        prefix = f"drive:{axis}:physics:"
        position, velocity, stiffness, damping, most = (
            prim.parsed(prefix + name)
            for name in ("targetPosition", "targetVelocity", "stiffness", "damping", "maxForce")
        )
        if position and not stiffness and not (velocity and damping):
            message = f"The joint never goes to its target position of {position:g}, because its stiffness is 0."
            yield Hit(message, f"{prefix}stiffness", fix=f"Author {prefix}stiffness.")
        elif velocity and not damping and not stiffness:
            message = f"The joint never reaches its target velocity of {velocity:g}, because its damping is 0."
            yield Hit(message, f"{prefix}damping", fix=f"Author {prefix}damping.")
        elif not most and (stiffness or velocity):
            message = "The drive does nothing, because its maxForce is 0."
            yield Hit(message, f"{prefix}maxForce", fix="Raise maxForce, or clear it for no limit.")


@usd_rule(
    "joint-snaps",
    Severity.WARNING,
    on=[D6],
    remedy="Set localPos0, localRot0, localPos1 and localRot1 so that the two frames meet, or move the bodies.",
)
def joint_snaps(prim: Subject) -> Iterator[Hit]:
    """A joint's two frames do not meet, so its bodies jump when the simulation starts.

    An articulation puts its links in place as it is built, and logs nothing. A plain joint pulls in the first step.
    """
    slides, turns = _constraints(prim)
    if not (slides or turns) or not prim.was_made(Made.JOINT | Made.LINK_JOINT) or prim.is_stencil:
        return
    ends = [prim.first_target(side) for side in names.JOINT_ENDS]
    if not all(end is None or end in prim.stage.rows for end in ends) or not prim.parsed("physics:jointEnabled"):
        return
    with np.errstate(all="ignore"):
        (start, first), (end, second) = (_frame(prim, index, path) for index, path in enumerate(ends))
        offset = first @ (end - start)
        gap = math.hypot(*(max(low - offset[axis], offset[axis] - high, 0) for axis, (low, high) in slides.items()))
        alignments = (first * second).sum(axis=1)
    twist = math.degrees(math.acos(max(-1.0, min(1.0, *alignments[turns])))) if turns else 0.0
    when = "as it is built (step 0)" if prim.was_made(Made.LINK_JOINT) else "from step 1"
    if gap * prim.units.meters_per_unit > _LARGEST_GAP:
        apart = quantity(gap, "length", prim.units)
        yield Hit(
            f"The joint snaps together {when}: its frames are {apart} further apart than it allows.",
            "physics:localPos0",
        )
    elif twist > _LARGEST_TWIST:
        yield Hit(f"The joint snaps round {when}: its frames are {twist:.0f} degrees out of line.", "physics:localRot0")


@usd_rule(
    "stage-units-unauthored",
    Severity.WARNING,
    on=[ROOT],
    remedy="Author metersPerUnit in the root layer: 1 for metres, 0.01 for centimetres.",
)
def stage_units_unauthored(prim: Subject) -> Iterator[Hit]:
    """The stage does not say what its unit of length is, so it counts as centimetres.

    Default gravity, density and tolerances follow the unit. USD reads it from the root layer only, and not from the
    layers that it brings in.
    """
    cell, rows = prim.cell(names.METERS_PER_UNIT), prim.stage.rows
    if (
        not cell
        or cell.origin is Origin.AUTHORED
        or not any(names.RIGID_BODY in each.layout.schemas for each in rows.tables())
    ):
        return
    scenes = [prim.stage.prim(path) for path in simulated_scenes(rows)]
    authored = [scene.parsed(_MAGNITUDE) for scene in scenes if scene.is_authored(_MAGNITUDE)]
    lead = "metersPerUnit is not authored, so the stage counts as centimetres"
    if not authored:
        message = f"{lead} and gravity is 981 units/s^2. If it is in metres, bodies fall 100 times too fast."
        yield Hit(message, names.METERS_PER_UNIT)
    elif any(_is_near(each, _EARTH) for each in authored):
        message = (
            f"{lead}, while its gravity is in metres. A mass that comes from density is a million times too small."
        )
        yield Hit(message, names.METERS_PER_UNIT)
    else:
        yield Hit(f"{lead}.", names.METERS_PER_UNIT, Severity.INFO)


@usd_rule(
    "gravity-off-scale",
    Severity.WARNING,
    on=[names.SCENE],
    remedy="Author a direction of length 1, and a magnitude in stage units a second squared.",
)
def gravity_off_scale(prim: Subject) -> Iterator[Hit]:
    """A scene's gravity is Earth's in other units than the stage's, or is scaled by its direction.

    The magnitude is in stage units, and ovphysx multiplies it by the direction as it stands.
    """
    if not prim.has_row or foreign_apis(prim.row):
        return
    magnitude, length = prim.parsed(_MAGNITUDE), math.hypot(*prim.parsed(_DIRECTION))
    earth, units = _EARTH / prim.units.meters_per_unit, prim.stage.prim(ROOT).is_authored(names.METERS_PER_UNIT)
    if magnitude > 0 and length and not _is_near(length, 1) and not _is_near(length * magnitude, earth):
        taken = number(length * magnitude)
        yield Hit(
            f"Gravity is {taken}, not {magnitude:g}, because its direction has length {number(length)}.", _DIRECTION
        )
    elif (
        units and not _is_near(magnitude, earth) and any(_is_near(magnitude, _EARTH * each) for each in (1, 100, 1000))
    ):
        pace = "slow motion" if magnitude < earth else "a rush"
        message = f"Bodies fall in {pace}: gravityMagnitude is {magnitude:g}, and Earth's is {earth:g} in these units."
        yield Hit(message, _MAGNITUDE)


@usd_rule("scene-disabled", Severity.WARNING, on=["PhysxSceneAPI"], remedy="Set it to Synchronous, or remove it.")
def scene_disabled(prim: Subject) -> Iterator[Hit]:
    """A scene whose update type is Disabled is never stepped.

    In Kit, a script can step such a scene by itself. ovphysx steps all scenes together, and leaves this one out.
    """
    if prim.has_row and prim.parsed(column := "physxScene:updateType") == "Disabled":
        yield Hit("Nothing in this scene moves, because its updateType is Disabled.", column)


def _is_near(value: float, other: float) -> bool:
    return math.isclose(value, other, rel_tol=0.03)


def _constraints(joint: Subject) -> tuple[dict[int, tuple[float, float]], list[int]]:
    """How far apart the frames may be along each axis, and the axes that must point the same way."""
    every, limits = [0, 1, 2], joints.limits(joint)
    meeting = dict.fromkeys(every, (0.0, 0.0))
    if joint.type_name == D6:
        locked = {axis for axis, limit in limits.items() if limit.values[0] > limit.values[1]}
        names_of = {index: f"trans{_AXES[index]}" for index in every}
        slides = {
            index: (0, 0) if axis in locked else limits[axis].values
            for index, axis in names_of.items()
            if axis in limits
        }
        return slides, [
            index for index in every if all(f"rot{_AXES[other]}" in locked for other in every if other != index)
        ]
    if joint.type_name in (REVOLUTE, PRISMATIC):
        own = _AXES.index(joint.parsed("physics:axis"))
        return (meeting, [own]) if joint.type_name == REVOLUTE else (meeting | {own: _travel(limits["linear"])}, every)
    return {"PhysicsFixedJoint": (meeting, every), SPHERICAL: (meeting, [])}.get(joint.type_name, ({}, []))


def _travel(limit: joints.Limit) -> tuple[float, float]:
    """Limits in the wrong order have a finding of their own."""
    return limit.values if limit.values[0] <= limit.values[1] else (-math.inf, math.inf)


def _frame(joint: Subject, index: int, target: str | None) -> tuple[Array, Array]:
    """Its origin and its axes, in world space."""
    world = joint.stage.prim(target or ROOT).world
    linear, turn = world[:3, :3], joint.parsed(f"physics:localRot{index}")
    axes = linear / np.sqrt((linear * linear).sum(axis=1))[:, None]
    if np.linalg.det(axes) < 0:
        axes = -axes
    if any(turn[:3]):
        axes = rotation_matrices(np.divide(turn, math.hypot(*turn))) @ axes
    return joint.parsed(f"physics:localPos{index}") @ linear + world[3, :3], axes

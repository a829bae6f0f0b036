"""Inertias, centres of mass and offsets that do not fit a body's size."""

import math
from collections.abc import Iterator

import numpy as np

from ..contract.effective import effective
from ..lint.bounds import bounds_in
from ..lint.contexts import PrimContext
from ..lint.repairs import cleared
from ..lint.rule import Hit, Reads, alike, rule
from ..lint.wording import number, quantity, with_unit
from ..model import names
from ..model.finding import Severity
from ..model.readback import BuiltKind
from ..model.transforms import signed_scale

_INERTIA, _CENTRE, _REST_OFFSET = "physics:diagonalInertia", "physics:centerOfMass", "physxCollision:restOffset"
_ROUNDING = 1.05
_FAR_TOO_LITTLE, _FAR_TOO_MUCH = 1e-3, 1e2  # times the inertia of a solid box of the body's mass and size


@rule(
    "inertia-impossible",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.MASS],
    fix=f"Correct {_INERTIA}, or clear it, so that the engine computes it from the colliders.",
)
def inertia_impossible(prim: PrimContext) -> Iterator[Hit]:
    """No real body has this inertia.

    One moment cannot be more than the sum of the other two. The engine takes it as written, and the body tumbles as
    nothing real does. Less than twice the sum is only noted.
    """
    if (moments := _moments(prim)) and moments[2] > _ROUNDING * (others := moments[0] + moments[1]):
        yield Hit(
            f"No body has this inertia: its largest moment is {number(moments[2] / others)} times the sum of the rest.",
            _INERTIA,
            severity=Severity.INFO if moments[2] < 2 * others else None,
            proposal=cleared(prim, _INERTIA),
        )


@rule(
    "inertia-off-scale",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=lambda props: bool(_moments(props.first)),
    on=[names.MASS],
    explained_by=["inertia-impossible", "density-absurd"],
    fix=f"Check the units of {_INERTIA}, or clear it, so that the engine computes it from the colliders.",
)
def inertia_off_scale(prim: PrimContext) -> Iterator[Hit]:
    """A body's inertia does not fit its mass and size.

    With a thousandth of a solid box's, it spins too easily. With a hundred times as much, it hardly turns. Inertia is
    mass times length squared, so it is often left behind when units change. Too much on a link is only noted, since
    that is a way to steady a light one.
    """
    moments = _moments(prim)
    if not moments or not prim.built.mass or (box := bounds_in(prim, prim.geometry_below)) is None:
        return
    solid = prim.built.mass * np.square(np.sort(box[1] - box[0])[1:]).sum() / 12
    if solid and not _FAR_TOO_LITTLE < (ratio := moments[2] / solid) < _FAR_TOO_MUCH:
        result = "hardly turns" if ratio > 1 else "spins too easily"
        yield Hit(
            f"The body {result}: its largest moment of inertia is {with_unit(prim, _INERTIA, moments[2])}, "
            f"where a solid box of its mass and size has {with_unit(prim, _INERTIA, solid)}.",
            _INERTIA,
            severity=Severity.INFO if ratio > 1 and prim.joints else None,
            proposal=cleared(prim, _INERTIA),
            explained_at=[prim.path],
        )


@rule(
    "centre-of-mass-outside",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=lambda props: props.first.is_authored(_CENTRE),
    on=[names.MASS],
    explained_by=["principal-axes-not-unit"],
    fix=f"Correct {_CENTRE}, which is along the body's own axes and is scaled with it, or clear it.",
)
def centre_of_mass_outside(prim: PrimContext) -> Iterator[Hit]:
    """A body's centre of mass lies outside all its geometry.

    A free body then falls over by itself. A link may stand for parts that are not drawn, and is only noted.
    """
    if not _is_moving(prim) or not prim.is_authored(_CENTRE) or not np.isfinite(prim.written(_CENTRE)).all():
        return
    if (box := bounds_in(prim, prim.geometry_below)) is None:
        return
    centre = prim.written(_CENTRE) * signed_scale(prim.world)
    if (distance := math.dist(centre, centre.clip(*box))) > (_ROUNDING - 1) * math.dist(*box):
        yield Hit(
            f"The centre of mass lies {quantity(distance, 'length', prim.units)} outside the body's geometry.",
            _CENTRE,
            severity=Severity.INFO if prim.joints else None,
            proposal=cleared(prim, _CENTRE),
            explained_at=[prim.path],
        )


@rule(
    "rest-offset-off-scale",
    Severity.WARNING,
    reads=Reads.USD,
    on=["PhysxCollisionAPI"],
    fix=f"Clear {_REST_OFFSET}, or make it a small part of the collider's size.",
)
def rest_offset_off_scale(prim: PrimContext) -> Iterator[Hit]:
    """A collider's rest offset is over a quarter of its length, so it hovers.

    Two shapes come to rest with the sum of their offsets between them.
    """
    if not prim.has_row or not prim.is_authored(_REST_OFFSET) or not prim.is_built_as(BuiltKind.SHAPE):
        return
    if (offset := effective(prim, _REST_OFFSET)) <= 0 or prim.type_name == "Plane":
        return
    if (box := bounds_in(prim, prim.geometry_below)) is not None and offset > (length := max(box[1] - box[0])) / 4:
        gap, size = (quantity(value, "length", prim.units) for value in (offset, length))
        yield Hit(
            f"The collider hovers {gap} from what it rests on, and is only {size} long.",
            _REST_OFFSET,
            proposal=cleared(prim, _REST_OFFSET),
        )


def _is_moving(prim: PrimContext) -> bool:
    return prim.has_row and prim.is_dynamic and prim.is_built_as(BuiltKind.BODY | BuiltKind.LINK)


def _moments(body: PrimContext) -> list[float] | None:
    """The authored moments of inertia, from the smallest up. Those that are not positive are judged elsewhere."""
    moments = sorted(body.written(_INERTIA) or [0]) if _is_moving(body) else [0]
    return moments if all(0 < moment < math.inf for moment in moments) else None

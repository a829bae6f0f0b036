"""SimReady's rigid-body requirements, as in the edition asset-requirements."""

import math
from collections.abc import Iterator

import numpy as np

from ..lint import repairs
from ..lint.build_failures import is_intangible
from ..lint.contexts import Intent, PrimContext, StageContext
from ..lint.props import Props
from ..lint.rule import Hit, Reads, alike, rule
from ..lint.wording import number
from ..model import names
from ..model.cells import Array
from ..model.finding import Severity
from ..model.options import Edition
from ..model.paths import in_prototype
from ..model.repair import Opinion, Verb
from ..model.transforms import resets_stack

_MESH_COLLIDER = "PhysicsMeshCollisionAPI"
_ROUND = ("Sphere", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone", "Points")
_DETAILS = ("physics:density", "physics:centerOfMass", "physics:diagonalInertia")
_TOLERANCE = 1e-4  # relative; rotations that were stored in single precision stay well inside it


@rule(
    "RB.001",
    Severity.ERROR,
    reads=Reads.STAGE,
    is_verdict=True,
    only_in=Edition.FIRST,
    fix=f"Apply {names.RIGID_BODY} to each part that moves. If nothing should, check with --static.",
)
def assets_have_a_body(stage: StageContext) -> Iterator[Hit]:
    """An asset must contain a rigid body.

    Without one, nothing in it can move. `check --static` waives this.
    """
    if stage.intent is Intent.MOVING_ASSET and not _bodies(stage):
        yield Hit("The asset has no rigid body.")


@rule(
    "RB.003",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    on=[names.RIGID_BODY],
    fix="Make the prim an Xform, or move the API to one.",
)
def bodies_are_xformable(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body must be an Xformable.

    Any other prim has no transform for the motion to be written to.
    """
    if "Xformable" not in (kind := prim.authored.kind).traits:
        yield Hit(f"The rigid body is a {kind.type_name or 'typeless prim'}, which has no transform.", names.PRIM_TYPE)


@rule(
    "RB.005",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    on=[names.RIGID_BODY],
    fix="Put the body on the instance's root or above it, or set instanceable = false.",
)
def bodies_are_not_instanced(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body must not be inside an instance.

    All instances share the prims inside, so those cannot move apart. As in OpenUSD's validator, a body that is
    kinematic or disabled passes.
    """
    if prim.usd.IsInstanceProxy() and prim.is_dynamic:
        yield Hit("The rigid body is inside an instance.", names.SCHEMAS, repair=repairs.editable(prim))


@rule(
    "RB.006",
    Severity.INFO,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    only_in=Edition.FIRST,
    on=[names.RIGID_BODY],
    fix="For older tools, make the bodies siblings, or start the inner one's xformOpOrder with !resetXformStack!.",
)
def bodies_are_not_nested(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body should not be nested in another, unless it resets the transform stack.

    This is advice: OpenUSD has allowed nested bodies since 25.11.
    """
    inner = prim
    for outer in prim.ancestors():
        if resets_stack(inner.row):
            return
        if names.RIGID_BODY in outer.schemas and outer.parsed("physics:rigidBodyEnabled"):
            yield Hit(
                "The rigid body is nested in another, and does not reset the transform stack.", names.RESET_XFORM_STACK
            )
            return
        inner = outer


@rule(
    "RB.007",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    only_in=Edition.FIRST,
    on=[names.RIGID_BODY],
    fix=f"Apply {names.MASS}, and author physics:mass.",
)
def bodies_have_mass(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body, or its colliders, should specify a mass.

    A mass or a density counts, with PhysicsMassAPI on the body or on every collider, and so does a material's density.
    Otherwise the engine assumes water.
    """
    if prim.has_row and not _has_mass(prim) and not (prim.colliders and all(map(_has_mass, prim.colliders))):
        yield Hit("Neither the body nor all of its colliders specify a mass or a density.", "physics:mass")


@rule(
    "RB.008",
    Severity.INFO,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    only_in=Edition.FIRST,
    on=[names.RIGID_BODY],
    fix="If you know them, author physics:density, physics:centerOfMass or physics:diagonalInertia.",
)
def bodies_may_detail_mass(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body, or its colliders, may give a density, a centre of mass and an inertia.

    Without any of them, the engine spreads the mass evenly through the colliders.
    """
    parts = (part for part in (prim, *prim.colliders) if names.MASS in part.schemas)
    if prim.has_row and not any(part.is_authored(name) for part in parts for name in _DETAILS):
        yield Hit("The body gives no density, centre of mass or inertia, so they follow from its shapes.")


@rule(
    "RB.009",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=lambda props: props.skews > _TOLERANCE / 2,
    is_verdict=True,
    on=[names.RIGID_BODY],
    fix="Remove the shear, or the uneven scale above the rotation. Scale the geometry below the body instead.",
)
def bodies_are_not_skewed(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body's world transform must have no skew.

    A pose is a rotation and a translation, with a scale along the body's own axes. An uneven scale above a rotation
    is a skew too.
    """
    if (skew := prim.distortion.skew) > _TOLERANCE:
        degrees = number(math.degrees(math.asin(min(skew, 1))))
        yield Hit(f"The body's world transform is skewed: its axes are {degrees} deg off square.", names.XFORM)


@rule(
    "RB.COL.001",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    is_verdict=True,
    only_in=Edition.FIRST,
    on=[names.COLLIDER, names.RIGID_BODY, _MESH_COLLIDER, "PhysxCollisionAPI"],
    fix=f"Apply {names.COLLIDER} to each Gprim that should collide.",
)
def colliders_are_gprims(prim: PrimContext) -> Iterator[Hit]:
    """Geometry that collides must have the collision API itself.

    It fails where the API is on a prim that is no Gprim, where a Gprim has collision settings without the API, and
    where a free body has geometry and no collider.
    """
    traits = prim.authored.kind.traits
    if names.COLLIDER in traits:
        if "Gprim" not in traits:
            yield Hit(f"{names.COLLIDER} is on a prim that is not a Gprim.", names.SCHEMAS)
    elif "Gprim" in traits and not traits.isdisjoint((_MESH_COLLIDER, "PhysxCollisionAPI")):
        yield Hit(f"The Gprim has collision settings, but no {names.COLLIDER}.", names.SCHEMAS)
    elif names.RIGID_BODY in traits and is_intangible(prim):
        yield Hit(f"No Gprim of this body has {names.COLLIDER}.", names.SCHEMAS)


@rule(
    "RB.COL.002",
    Severity.ERROR,
    reads=Reads.STAGE,
    is_verdict=True,
    only_in=Edition.FIRST,
    fix=f"Remove {names.RIGID_BODY}, and keep the colliders.",
)
def static_assets_have_no_body(stage: StageContext) -> Iterator[Hit]:
    """An asset that is meant not to move must have colliders only.

    A rigid body would let it move. Only `check --static` asks for this.
    """
    if stage.intent is Intent.STATIC_ASSET and (bodies := _bodies(stage)):
        yield Hit("The asset is meant to be static, but this prim is a rigid body.", names.SCHEMAS, prims=bodies)


@rule(
    "RB.COL.003",
    Severity.ERROR,
    reads=Reads.USD,
    is_verdict=True,
    on=[_MESH_COLLIDER],
    fix=f"Remove {_MESH_COLLIDER}, or move it to a Mesh.",
)
def mesh_colliders_are_meshes(prim: PrimContext) -> Iterator[Hit]:
    """The mesh collision API belongs on a Mesh only.

    Other shapes are built exactly, and have nothing to approximate. On them it changes nothing, and is only noted.
    """
    if "Mesh" not in (kind := prim.authored.kind).traits:
        is_shape = kind.type_name in names.SHAPE_TYPES
        yield Hit(
            f"{_MESH_COLLIDER} is on a prim of type {kind.type_name or '(none)'}, not on a Mesh.",
            names.SCHEMAS,
            severity=Severity.INFO if is_shape else None,
            repair=repairs.editable(prim, Opinion(prim.path, Verb.REMOVE, _MESH_COLLIDER)) if is_shape else (),
        )


def _may_be_uneven(props: Props) -> Array:
    return np.asarray(np.maximum(np.ptp(props.scales, axis=1) / props.scales.max(axis=1), props.skews) > _TOLERANCE / 2)


@rule(
    "RB.COL.004",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=_may_be_uneven,
    is_verdict=True,
    on=_ROUND,
    fix="Scale it evenly, here and above, and set its radius and height instead. For an ellipsoid, use a Mesh.",
)
def round_colliders_scale_evenly(prim: PrimContext) -> Iterator[Hit]:
    """A Sphere, Capsule, Cylinder, Cone or Points collider must have a uniform world scale.

    The engine keeps such a shape round, so it would differ from what is drawn.
    """
    if names.COLLIDER in prim.schemas:
        scale, skew, _ = prim.distortion
        if max(scale) - min(scale) > _TOLERANCE * max(scale) or skew > _TOLERANCE:
            factors = ", ".join(map(number, scale)) + (" and a skew" if skew > _TOLERANCE else "")
            yield Hit(f"The {prim.authored.kind.type_name} is scaled unevenly in the world, by {factors}.", names.XFORM)


def _has_mass(prim: PrimContext) -> bool:
    if names.MASS in prim.schemas and max(prim.parsed("physics:mass"), prim.parsed("physics:density")) > 0:
        return True
    material = prim.first_target(names.PHYSICS_BINDING)
    return material is not None and (prim.stage.prim(material).number("physics:density") or 0) > 0


def _bodies(stage: StageContext) -> tuple[str, ...]:
    """The rigid bodies that the stage authors, whether or not they are held back."""
    return tuple(sorted(path for path in stage.wanted_rows.with_schema(names.RIGID_BODY) if not in_prototype(path)))

"""SimReady's rigid-body requirements, where the edition 2026.10 adds a code or gives one another meaning."""

import math
from collections.abc import Iterator
from functools import partial

from pxr import UsdGeom

from ..lint.contexts import Intent, PrimContext, StageContext
from ..lint.rule import Hit, Reads, rule
from ..lint.wording import number
from ..model import names
from ..model.finding import Severity
from ..model.options import Edition
from ..model.transforms import resets_stack

_MESH_COLLIDER, _MERGED = "PhysicsMeshCollisionAPI", "PhysxMeshMergeCollisionAPI"
_AXES_SLACK = 1e-4

verdict = partial(rule, reads=Reads.USD, is_verdict=True, only_in=Edition.OF_2026)


@verdict("RB.001-2026", Severity.ERROR, reads=Reads.STAGE, fix="Set the default prim to the one above the bodies.")
def default_prim_has_a_body(stage: StageContext) -> Iterator[Hit]:
    """An asset must have a default prim, with a rigid body at or below it.

    A reference to the asset brings in nothing else. `check --static` waives this.
    """
    if stage.intent is not Intent.MOVING_ASSET:
        return
    if not (top := stage.usd.GetDefaultPrim()):
        yield Hit("The asset has no default prim.")
    elif not any(
        stage.wanted_rows.has_schema(path, names.RIGID_BODY) for path in stage.paths_under(str(top.GetPath()))
    ):
        yield Hit("There is no rigid body at or below the default prim.")


@verdict(
    "RB.006-2026",
    Severity.ERROR,
    on=[names.RIGID_BODY],
    fix="Make the bodies siblings, or start the inner one's xformOpOrder with !resetXformStack!.",
)
def bodies_are_never_nested(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body must not be nested in a dynamic one, unless it resets the transform stack.

    ovphysx simulates such bodies all the same.
    """
    if prim.has_row and prim.parsed("physics:rigidBodyEnabled") and not resets_stack(prim.row):
        outer = next((above for above in prim.ancestors() if above.is_dynamic or resets_stack(above.row)), None)
        if outer and outer.is_dynamic:
            yield Hit("The rigid body is nested in a dynamic one.", names.RESET_XFORM_STACK)


@verdict("RB.007-2026", Severity.ERROR, on=[names.RIGID_BODY], fix=f"Apply {names.MASS}, and author physics:mass.")
def masses_are_authored(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body, or else each of its colliders, must author physics:mass.

    A density does not count.
    """
    if not _authors_mass(prim) and not all(map(_authors_mass, prim.colliders)):
        yield Hit("Neither the body nor all of its colliders author physics:mass.", "physics:mass")


@verdict("RB.008-2026", Severity.ERROR, on=[names.MASS], fix="Take the inertia and its axes from CAD again.")
def inertia_is_possible(prim: PrimContext) -> Iterator[Hit]:
    """No moment of inertia may exceed the sum of the other two, and the principal axes must be a unit quaternion.

    No body has any other.
    """
    least, middle, most = sorted(prim.written("physics:diagonalInertia") or (0, 0, 0))
    if least + middle < most * (1 - 1e-7):
        yield Hit("One moment of inertia exceeds the sum of the other two.", "physics:diagonalInertia")
    length = math.hypot(*(prim.written("physics:principalAxes") or ()))
    if length > _AXES_SLACK and abs(length - 1) > _AXES_SLACK:
        yield Hit(f"The principal axes have the length {length:.5g}.", "physics:principalAxes")


@verdict("RB.010", Severity.WARNING, on=[names.COLLIDER], fix='Set purpose = "guide" on it.')
def hidden_colliders_are_guides(prim: PrimContext) -> Iterator[Hit]:
    """A collider that is invisible should have the purpose guide.

    Otherwise it is rendered as soon as someone makes the asset visible.
    """
    imageable = UsdGeom.Imageable(prim.usd)
    if imageable and imageable.ComputeVisibility() == "invisible" and imageable.ComputePurpose() != "guide":
        yield Hit("The collider is invisible, and its purpose is not guide.")


@verdict("RB.011", Severity.ERROR, on=[names.RIGID_BODY], fix=f"Apply {names.MASS}, and author a mass above zero.")
def masses_are_positive(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body, or one of its colliders, must have a mass above zero, and none may have one below.

    The colliders of bodies that are nested in it do not count.
    """
    masses = [part.number("physics:mass") or 0 for part in (prim, *prim.colliders) if names.MASS in part.schemas]
    if min(masses, default=0) < 0:
        yield Hit(f"A mass of {number(min(masses))} is below zero.", "physics:mass")
    elif not any(masses):
        yield Hit("Neither the body nor any of its colliders has a mass above zero.", "physics:mass")


@verdict("RB.012", Severity.ERROR, on=[names.RIGID_BODY], fix="Join it to the body above it, or make them siblings.")
def nested_bodies_are_joined(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body that is nested in another must have a joint to it.

    Without one they move apart, whatever the hierarchy suggests.
    """
    outer = next((above for above in prim.ancestors() if names.RIGID_BODY in above.schemas), None)
    if outer and not any(outer in joint.joined_bodies for joint in prim.joints):
        yield Hit("No joint ties the body to the one that it is nested in.")


@verdict("RB.013", Severity.ERROR, on=[names.RIGID_BODY], fix=f"Apply {names.COLLIDER} to its geometry.")
def bodies_have_a_collider(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body must have a collider at or below it.

    One that belongs to a nested body counts too.
    """
    rows = prim.stage.rows
    is_solid = any(rows.has_schema(path, names.COLLIDER) for path in rows.tree.under(prim.path))
    if prim.has_row and prim.parsed("physics:rigidBodyEnabled") and not is_solid:
        yield Hit("There is no collider at or below the body.")


@verdict("RB.COL.001-2026", Severity.ERROR, on=[names.COLLIDER], fix=f"Apply {names.COLLIDER} to each Gprim instead.")
def only_gprims_collide(prim: PrimContext) -> Iterator[Hit]:
    """The collision API belongs on a Gprim only.

    PHYSX.COL.001 allows it on a prim that merges meshes, as ovphysx does. That is only noted.
    """
    if "Gprim" not in prim.authored.kind.traits:
        yield Hit(f"{names.COLLIDER} is on a prim that is not a Gprim.", names.SCHEMAS, severity=_unless_merged(prim))


@verdict("RB.COL.002-2026", Severity.ERROR, on=[_MESH_COLLIDER], fix=f"Keep {_MESH_COLLIDER} to Meshes that collide.")
def mesh_colliders_are_colliding_meshes(prim: PrimContext) -> Iterator[Hit]:
    """The mesh collision API belongs only on a Mesh that has the collision API too.

    PHYSX.COL.002 allows it on a prim that merges meshes, as ovphysx does. That is only noted.
    """
    traits = prim.authored.kind.traits
    if names.COLLIDER not in traits:
        yield Hit(f"{_MESH_COLLIDER} is on a prim without {names.COLLIDER}.", names.SCHEMAS)
    elif "Mesh" not in traits:
        yield Hit(f"{_MESH_COLLIDER} is on a prim that is not a Mesh.", names.SCHEMAS, severity=_unless_merged(prim))


def _authors_mass(prim: PrimContext) -> bool:
    return bool(prim.usd and (mass := prim.usd.GetAttribute("physics:mass")) and mass.HasAuthoredValue())


def _unless_merged(prim: PrimContext) -> Severity | None:
    return Severity.INFO if _MERGED in prim.authored.kind.traits else None

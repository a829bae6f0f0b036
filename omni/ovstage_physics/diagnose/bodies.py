"""Bodies and shapes that are built, and are not what their author had in mind."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..contract.effective import gives_shape, override
from ..model import names
from ..model.finding import Severity
from ..model.paths import parent_of
from ..model.readback import Made
from . import repairs
from .rule import Hit
from .subject import Subject, survey_of, usd_rule
from .wording import number, quantity

MASS = "PhysicsMassAPI"
_MOVING = Made.BODY | Made.LINK
_DEEP, _MUCH = 0.1, 0.1  # a hollow counts if it is this share of the mesh's size, under this share of its area
_SAMPLES = 400


@usd_rule(
    "body-default-mass",
    Severity.WARNING,
    on=[names.RIGID_BODY],
    remedy=f"Apply {MASS} with a mass and an inertia, or add a collider. A mere frame need not be a body.",
)
def body_default_mass(prim: Subject) -> Iterator[Hit]:
    """A body with neither a mass nor a collider weighs one unit of mass.

    The engine has nothing to work a mass out from. An empty tool or sensor frame then loads the joints that carry it.
    """
    if not prim.was_made(_MOVING) or prim.holding.shape_count or not prim.is_dynamic or prim.colliders:
        return
    if not prim.number("physics:mass"):  # one that is authored in vain has a finding of its own
        mass = quantity(prim.holding.mass or 0, "mass", prim.units)
        yield Hit(f"The engine gives this body {mass}, because it has neither a mass nor a collider.", "physics:mass")


@usd_rule(
    "body-without-collider",
    Severity.WARNING,
    on=[names.RIGID_BODY],
    remedy=f"Apply {names.COLLIDER} to the geometry that should collide.",
)
def body_without_collider(prim: Subject) -> Iterator[Hit]:
    """A free body has geometry and no collider, so it falls through everything.

    A link that joints hold may well have none, and is not reported.
    """
    if is_intangible(prim) and prim.parsed("physics:mass") > 0:  # otherwise, body-default-mass
        yield Hit("The body falls through everything, because none of its geometry is a collider.", names.SCHEMAS)


@usd_rule(
    "nested-body-loose",
    Severity.WARNING,
    on=[names.RIGID_BODY],
    remedy=f"Join the two with a fixed joint, or remove {names.RIGID_BODY} from the inner one to make them one body.",
)
def nested_body_loose(prim: Subject) -> Iterator[Hit]:
    """A body inside another has no joint, and falls away from it.

    The hierarchy only places a body at the start. It does not attach it.
    """
    outer = next((each for each in prim.ancestors() if names.RIGID_BODY in each.schemas), None)
    if outer and prim.is_dynamic and outer.was_made(_MOVING) and prim.was_made(_MOVING) and not prim.joints:
        yield Hit(f"The body falls away from {outer.path}: it is a body of its own, and no joint holds it.")


@usd_rule(
    "concave-mesh-as-hull",
    Severity.WARNING,
    on=["Mesh"],
    remedy="Apply PhysicsMeshCollisionAPI, and set physics:approximation to convexDecomposition or sdf. "
    "If the hull will do, set it to convexHull.",
)
def concave_mesh_as_hull(prim: Subject) -> Iterator[Hit]:
    """A concave mesh on a dynamic body collides as its convex hull.

    A dynamic body cannot have a triangle mesh. Without an approximation that it can have, ovphysx wraps the mesh in
    one hull, and logs nothing.
    """
    column = "physics:approximation"
    holder = prim if names.COLLIDER in prim.schemas else prim.stage.prim(parent_of(prim.path))
    if not prim.has_row or not gives_shape(prim) or not override(prim, column) or not holder.was_made(Made.SHAPE):
        return
    is_asked_for = any(each.written(column) not in (None, "none", "meshSimplification") for each in (prim, holder))
    if is_asked_for or not holder.parsed("physics:collisionEnabled"):
        return  # an approximation that is misspelt, or lacks its API, has a finding of its own
    cells = [prim.cell(name) for name in ("points", "faceVertexCounts", "faceVertexIndices")]
    if _is_hollow(*(cell.value if cell else b"" for cell in cells)):
        message = "Things rest on thin air over this mesh's hollows: on a dynamic body it collides as one convex hull."
        yield Hit(message, column)


@usd_rule(
    "material-inside-instance",
    Severity.WARNING,
    on=[names.COLLIDER],
    blames_engine=True,
    remedy="If the stage must also run on stock ovphysx, set instanceable = false on the instance.",
)
def material_inside_instance(prim: Subject) -> Iterator[Hit]:
    """A physics material that is bound inside an instance is lost by NVIDIA's own population.

    The USD is valid, and this project simulates it as authored. A program that loads the file with stock ovphysx gets
    the default material.
    """
    material = prim.first_target(names.PHYSICS_BINDING)
    if not material or not prim.usd.IsInstanceProxy() or not prim.stage.rows.has_schema(material, names.MATERIAL):
        return
    inside = (each.usd for each in (prim, *prim.ancestors()) if each.usd.IsInstanceProxy())
    if any(name.startswith("material:binding") for usd in inside for name in usd.GetAuthoredPropertyNames()):
        friction = prim.stage.prim(material).parsed("physics:dynamicFriction")
        message = (
            f"Its friction is {friction:g} here, as authored, but stock ovphysx ignores a material that is bound "
            "inside an instance, and uses 0.5 with no bounce."
        )
        yield Hit(message, names.PHYSICS_BINDING, repair=repairs.editable(prim))


@usd_rule("principal-axes-not-unit", Severity.WARNING, on=[MASS], remedy="Scale the quaternion to length 1.")
def principal_axes_not_unit(prim: Subject) -> Iterator[Hit]:
    """A body's principal axes are not a unit quaternion, so its centre of mass is lost too.

    ovphysx does not normalise them. PhysX refuses the whole mass frame, with an error that names no prim.
    """
    axes = prim.written(column := "physics:principalAxes")
    if (
        axes
        and names.RIGID_BODY in prim.schemas
        and 1e-3 < abs((length := math.hypot(*axes)) - 1) < math.inf
        and length
    ):
        unit = repairs.assigned(prim.path, column, [lane / length for lane in axes], "quatf")
        message = (
            f"The engine drops the centre of mass and the axes, because principalAxes has length {number(length)}."
        )
        yield Hit(message, column, repair=repairs.editable(prim, unit))


def is_intangible(body: Subject) -> bool:
    """A free, dynamic body that can be seen and cannot be touched."""
    if not body.has_row or body.holding.shape_count or not body.is_dynamic or body.colliders or body.joints:
        return False
    geometry = body.geometry_below()
    return bool(geometry) and not any(names.COLLIDER in survey_of(each.usd).meant.schemas for each in geometry)


@lru_cache(maxsize=64)
def _is_hollow(points: bytes, counts: bytes, indices: bytes) -> bool:
    """A convex mesh lies wholly behind each of its faces. A large mesh is sampled."""
    corners = np.frombuffer(points, np.float32).reshape(-1, 3).astype(float)
    sizes, order = np.frombuffer(counts, np.int32), np.frombuffer(indices, np.int32)
    if not order.size or sizes.sum() != order.size or sizes.min() < 0 or order.max() >= len(corners) or order.min() < 0:
        return False
    corners -= corners.mean(axis=0)
    starts, places = np.repeat(np.cumsum(sizes) - sizes, sizes), np.arange(len(order))
    starts, places = starts[places - starts >= 2], places[places - starts >= 2]  # a fan of triangles for each face
    first, second, third = (corners[order[each]] for each in (starts, places - 1, places))
    normals = np.cross(second - first, third - first)
    normals *= np.sign((first * normals).sum()) or 1  # outwards, whichever way the faces wind
    areas, depth = np.linalg.norm(normals, axis=1), _DEEP * np.linalg.norm(np.ptp(corners, axis=0))
    opening = normals.sum(axis=0)  # zero for a closed surface
    if (width := np.linalg.norm(opening)) > _MUCH * areas.sum() and np.ptp(corners @ opening) > depth * width:
        return True
    first, normals, areas = (each[:: 1 + len(areas) // _SAMPLES] for each in (first, normals, areas))
    heights = corners[:: 1 + len(corners) // (4 * _SAMPLES)] @ normals.T - (first * normals).sum(axis=1)
    return bool(areas[heights.max(axis=0) > depth * areas].sum() > _MUCH * areas.sum())

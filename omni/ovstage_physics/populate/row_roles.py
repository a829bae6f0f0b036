"""Which prims earn a row by what they are, as opposed to by what points at them or lies below them."""

from pxr import Sdf, Usd

from ..model import names
from ..usd.relationships import targets_of
from .kinds import Kind, kind_of
from .prototypes import is_live
from .reader import is_physics_material
from .recipes import Role


def own_role(prim: Usd.Prim, kind: Kind) -> Role:
    role = Role.PHYSICS if kind.is_physics else Role.NONE
    if kind.type_name == "GeomSubset":
        if names.COLLIDER in kind_of(prim.GetParent()).schemas:
            role |= Role.SUBSET
    elif kind.type_name == names.POINT_INSTANCER:
        if _reaches_physics(prim, set()):
            role |= Role.INSTANCER
    elif kind.type_name in names.SHAPE_TYPES and names.COLLIDER not in kind.schemas:
        role |= Role.CARRIER if borrowed_shape(prim.GetParent()) is not None else Role.NONE
    if not kind.is_physics and any(
        is_physics_material(prim.GetStage(), material) for material in bound_materials(prim)
    ):
        role |= Role.BINDER
    return role


def borrowed_shape(collider: Usd.Prim) -> Usd.Prim | None:
    """The child that a collider without geometry takes its shape from, or None.

    The parser looks one level down. Given several shapes it would build any one and drop the rest.
    """
    kind = kind_of(collider)
    if names.COLLIDER not in kind.schemas or "Gprim" in kind.traits:
        return None
    children = collider.GetFilteredChildren(Usd.TraverseInstanceProxies())
    shapes = [child for child in children if child.GetTypeName() in names.SHAPE_TYPES]
    return shapes[0] if len(shapes) == 1 else None


def bound_materials(prim: Usd.Prim) -> list[Sdf.Path]:
    if not Usd.Prim.HasRelationship(prim, names.PHYSICS_BINDING):
        return []
    return [target.GetPrimPath() for target in targets_of(prim.GetRelationship(names.PHYSICS_BINDING))]


def _reaches_physics(instancer: Usd.Prim, seen: set[Sdf.Path]) -> bool:
    seen.add(instancer.GetPath())
    if not instancer.HasRelationship("prototypes"):
        return False
    for target in targets_of(instancer.GetRelationship("prototypes")):
        prototype = instancer.GetStage().GetPrimAtPath(target.GetPrimPath())
        if not is_live(prototype):
            continue
        for prim in Usd.PrimRange(prototype, Usd.TraverseInstanceProxies()):
            kind = kind_of(prim)
            is_new_instancer = kind.type_name == names.POINT_INSTANCER and prim.GetPath() not in seen
            if kind.is_physics or (is_new_instancer and _reaches_physics(prim, seen)):
                return True
    return False

"""The building blocks of repairs."""

from collections.abc import Iterator
from typing import Any

from pxr import Usd

from ..contract.effective import override
from ..contract.view import PrimView
from ..model import names
from ..model.repair import Opinion, Repair, Verb
from .contexts import PrimContext

_OUTRANKING_NEWTON = {
    names.PHYSX_SCENE: [("physxScene:timeStepsPerSecond", "uint")],
    "PhysxArticulationAPI": [("physxArticulation:enabledSelfCollisions", "bool")],
    "PhysxConvexHullCollisionAPI": [("physxConvexHullCollision:hullVertexLimit", "int")],
    "PhysxConvexDecompositionCollisionAPI": [("physxConvexDecompositionCollision:hullVertexLimit", "int")],
}


def editable(prim: PrimContext, *opinions: Opinion) -> Repair:
    """The opinions, after those that make the prim's instances editable. USD discards opinions inside an instance."""
    return (*uninstanced(prim.usd), *opinions)


def uninstanced(prim: Usd.Prim) -> Repair:
    above = map(prim.GetStage().GetPrimAtPath, prim.GetPath().GetPrefixes()[:-1]) if prim.IsInstanceProxy() else ()
    return tuple(Opinion(str(ancestor.GetPath()), Verb.UNINSTANCE) for ancestor in above if ancestor.IsInstance())


def assigned(path: str, name: str, value: Any, usd_type: str) -> Opinion:
    return Opinion(path, Verb.SET, name, tuple(value) if isinstance(value, list) else value, usd_type)


def with_value(prim: PrimContext, name: str, value: Any, usd_type: str = "float", api: str = "") -> Repair:
    """Sets a property, and applies the API that it needs."""
    return editable(prim, *(applied(prim, api, name) if api else ()), assigned(prim.path, name, value, usd_type))


def applied(prim: PrimView, api: str, *to_be_set: str) -> Repair:
    """Applies an API, and writes out the values that Newton's attributes gave, which its fallbacks would replace."""
    if api in prim.schemas:
        return ()
    columns = (
        column
        for column in _OUTRANKING_NEWTON.get(api, ())
        if column[0] not in to_be_set and not prim.is_authored(column[0])
    )
    kept = ((name, found.value, usd_type) for name, usd_type in columns if (found := override(prim, name)))
    return (Opinion(prim.path, Verb.APPLY, api), *(assigned(prim.path, *setting) for setting in kept))


def copied(source: PrimContext, name: str, path: str, new_name: str | None = None) -> Repair:
    found = source.authoring.opinion(name)
    return (assigned(path, new_name or name, found.value, found.usd_type),) if found else ()


def blocked(prim: PrimContext, name: str) -> Repair:
    found = prim.authoring.opinion(name) if prim.usd.HasProperty(name) else None
    return (assigned(prim.path, name, None, found.usd_type),) if found else ()


def cleared(prim: PrimContext, name: str) -> Repair:
    """Puts a property back at its default."""
    return editable(prim, *blocked(prim, name)) if prim.usd.HasAttribute(name) else ()


def renamed(prim: PrimContext, name: str, new_name: str) -> Repair:
    return (*copied(prim, name, prim.path, new_name), *blocked(prim, name))


def root_moved(root: Usd.Prim, new: str) -> Iterator[Opinion]:
    """Moves the articulation root and its settings to another prim."""
    if (old := str(root.GetPath())) == new:
        return
    yield from uninstanced(root)
    for api in (api for api in root.GetPrimTypeInfo().GetAppliedAPISchemas() if api in names.ROOT_APIS):
        yield from (Opinion(old, Verb.REMOVE, api), Opinion(new, Verb.APPLY, api))
    for attribute in root.GetAuthoredAttributes():
        if (name := attribute.GetName()).startswith(names.ROOT_SETTINGS) and attribute.HasAuthoredValue():
            usd_type = str(attribute.GetTypeName())
            yield from (assigned(new, name, attribute.Get(), usd_type), assigned(old, name, None, usd_type))


def is_movable(prim: PrimContext, *properties: str) -> bool:
    """Whether a repair may move the properties.

    A repair holds one value for each property, so it would flatten an animation.
    """
    attributes = filter(None, map(prim.usd.GetAttribute, properties))
    return not any(attribute.ValueMightBeTimeVarying() for attribute in attributes)

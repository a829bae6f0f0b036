"""The pieces that repairs are made of."""

from typing import Any

from ..model.repair import Opinion, Repair, Verb
from .subject import Subject


def editable(prim: Subject, *opinions: Opinion) -> Repair:
    """The opinions, and what it takes for USD to heed them: it discards those inside an instance."""
    instances = (
        [ancestor for ancestor in prim.ancestors() if ancestor.usd.IsInstance()] if prim.usd.IsInstanceProxy() else []
    )
    return (*(Opinion(instance.path, Verb.UNINSTANCE) for instance in instances), *opinions)


def assigned(path: str, name: str, value: Any, usd_type: str) -> Opinion:
    return Opinion(path, Verb.SET, name, tuple(value) if isinstance(value, list) else value, usd_type)


def with_value(prim: Subject, name: str, value: Any, usd_type: str = "float", api: str = "") -> Repair:
    """Sets a property, and applies the API that it needs."""
    applied = (Opinion(prim.path, Verb.APPLY, api),) if api and api not in prim.schemas else ()
    return editable(prim, *applied, assigned(prim.path, name, value, usd_type))


def copied(source: Subject, name: str, path: str, new_name: str | None = None) -> Repair:
    found = source.authoring.opinion(name)
    return (assigned(path, new_name or name, found.value, found.usd_type),) if found else ()


def blocked(prim: Subject, name: str) -> Repair:
    found = prim.authoring.opinion(name)
    return (assigned(prim.path, name, None, found.usd_type),) if found else ()


def cleared(prim: Subject, name: str) -> Repair:
    """Puts a property back at its default."""
    return editable(prim, *blocked(prim, name)) if prim.usd.HasAttribute(name) else ()


def renamed(prim: Subject, name: str, new_name: str) -> Repair:
    return (*copied(prim, name, prim.path, new_name), *blocked(prim, name))


def is_movable(prim: Subject, *properties: str) -> bool:
    """Whether a repair may move the properties.

    A repair holds one value for each property, so it would flatten an animation.
    """
    attributes = filter(None, map(prim.usd.GetAttribute, properties))
    return not any(attribute.ValueMightBeTimeVarying() for attribute in attributes)

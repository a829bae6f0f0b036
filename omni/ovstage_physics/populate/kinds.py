"""What follows from a prim's type and applied APIs alone, worked out once for each combination."""

from dataclasses import dataclass
from functools import lru_cache

from pxr import Usd

from . import producer_quirks
from .schemas import Property, catalog, instantiate


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    type_name: str
    applied: tuple[str, ...]  # known APIs, built-in ones too, with their instance names
    schemas: frozenset[str]  # as published: `applied`, and the bare name of each multiple-apply API
    traits: frozenset[str]  # `schemas`, the type and its base types
    properties: dict[str, Property]
    is_physics: bool  # whether that alone earns the prim a row
    is_core: bool  # whether the type is OpenUSD's own, and so known to every host


def kind_of(prim: Usd.Prim) -> Kind:
    # The type info lists the APIs as authored, whether or not the host has them registered.
    info = Usd.Prim.GetPrimTypeInfo(prim)
    return kind_for(info.GetTypeName(), tuple(info.GetAppliedAPISchemas()))


@lru_cache(maxsize=4096)
def kind_for(type_name: str, authored_apis: tuple[str, ...]) -> Kind:
    known = catalog()
    prim_type = known.prim_type(type_name)
    types = known.ancestry(prim_type) if prim_type else []
    applied = known.expand([*(prim_type.built_in_apis if prim_type else ()), *authored_apis])
    properties = dict(prim_type.properties) if prim_type else {}
    for applied_name, api in applied.items():
        for name, declared in api.properties.items():
            properties.setdefault(instantiate(name, applied_name), declared)
    schemas = frozenset(applied) | {api.name for api in applied.values()}
    return Kind(
        type_name,
        tuple(applied),
        schemas,
        schemas | {schema.name for schema in types},
        properties,
        any(
            schema.is_physics and schema.name not in producer_quirks.MODIFIERS for schema in (*types, *applied.values())
        ),
        prim_type is not None and not prim_type.is_physics,
    )

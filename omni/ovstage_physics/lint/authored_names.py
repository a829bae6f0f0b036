"""A prim's type, APIs and property names, classified as known, misspelt or foreign. Clones share the result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from ..contract.components import READ_BY_NAME, slot
from ..model import names
from ..model.names import is_physics_property, is_physics_schema
from ..populate.kinds import Kind, kind_for
from ..populate.schemas import catalog

OTHER_ENGINES = {"mjc": "MuJoCo", "mujoco": "MuJoCo", "drake": "Drake", "bullet": "Bullet", "gazebo": "Gazebo"}
ISAAC_JOINT_API, ISAAC_JOINT = "PhysxJointAPI", "physxJoint:"
_OTHER_SCHEMA = re.compile(rf"(?i)({'|'.join(OTHER_ENGINES)})")


@dataclass(frozen=True, eq=False)
class AuthoredNames:
    kind: Kind
    meant: Kind  # with the misspelt type and APIs put right
    unknown_type: bool
    unknown_apis: dict[str, str | None]  # each with the name that was probably meant
    declared: tuple[str, ...]  # authored, and part of the prim's physics schemas
    strays: dict[str, tuple[str, ...]]  # authored without their schema, by the first that declares them
    unknown: dict[str, str | None]  # authored and part of no schema, each with the name that was probably meant
    isaac_only: tuple[str, ...]
    foreign: tuple[str, ...]  # another engine's type, APIs and attributes

    @cached_property
    def relationships(self) -> tuple[str, ...]:
        """The declared relationships whose targets must exist."""
        types = {name: declared.usd_type for name, declared in self.kind.properties.items()}
        return tuple(
            name for name in self.declared if types.get(name, "rel") == "rel" and not name.endswith(":excludes")
        )

    @cached_property
    def is_about_physics(self) -> bool:
        oddities = (self.unknown_type, self.unknown_apis, self.strays, self.unknown, self.isaac_only, self.foreign)
        return self.kind.is_physics or any(oddities) or any(map(_is_physics_api, self.kind.applied))


@lru_cache(maxsize=8192)
def sort_names(type_name: str, apis: tuple[str, ...], authored: tuple[str, ...]) -> AuthoredNames:
    known, kind = catalog(), kind_for(type_name, apis)
    foreign = [name for name in (type_name, *apis) if other_engine(name)]
    guesses = {name: _meant_api(name, type_name) for name in apis if not known.api(name) and name not in foreign}
    unknown_apis = {name: guess for name, guess in guesses.items() if guess or is_physics_schema(name)}
    unknown_apis.pop(ISAAC_JOINT_API, None)
    is_strange = bool(type_name) and not known.prim_type(type_name) and type_name not in foreign
    meant_type = _meant_type(type_name, kind, authored) if is_strange else None
    unknown_type = is_strange and bool(meant_type or names.BODY1 in authored or type_name.startswith("Phys"))
    meant = kind_for(meant_type or type_name, (*apis, *filter(None, unknown_apis.values())))
    declared, isaac_only = [], []
    strays: dict[str, tuple[str, ...]] = {}
    unknown: dict[str, str | None] = {}
    for name in authored:
        declaring = known.declaring(name)
        if name in meant.properties:
            declared += [name] if name in kind.properties and (declaring or slot(name, type_name, kind.schemas)) else []
        elif name.startswith(ISAAC_JOINT):
            isaac_only.append(name)
        elif name.partition(":")[0] in OTHER_ENGINES:
            foreign.append(name)
        elif name == names.PHYSICS_BINDING:
            declared.append(name)
        elif not is_physics_property(name):
            if meant.is_physics and not name.startswith("xformOp") and (near := _meant_property(name, meant, 0.9)):
                unknown[name] = near
        elif not declaring:
            unknown[name] = _meant_property(name, meant, 0.85)
        elif not _is_read_regardless(name, kind):
            owner = _likeliest(declaring, meant)
            strays[owner] = (*strays.get(owner, ()), name)
    if unknown_type and not meant_type:  # its attributes are beside the point
        strays, unknown = {}, {}
    return AuthoredNames(
        kind, meant, unknown_type, unknown_apis, tuple(declared), strays, unknown, tuple(isaac_only), tuple(foreign)
    )


def other_engine(name: str) -> str | None:
    """The engine that a type, an API or an attribute is for."""
    match = _OTHER_SCHEMA.match(name)
    return OTHER_ENGINES[match[1].lower()] if match else None


def nearest(name: str, choices: Iterable[str], cutoff: float) -> str | None:
    """The choice that was probably meant. Case and the order of words do not count."""
    by_lower = {choice.lower(): choice for choice in sorted(choices)}
    reordered = (choice for choice in by_lower.values() if _words(choice) == _words(name))
    close = get_close_matches(name.lower(), by_lower, 1, cutoff)
    return by_lower.get(name.lower()) or next(reordered, None) or (by_lower[close[0]] if close else None)


def _words(name: str) -> list[str]:
    """Less the namespace physics, which is the word most often left out."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return sorted(word.lower() for word in words if word.lower() != "physics")


def _is_physics_api(name: str) -> bool:
    api = catalog().api(name)
    return api is not None and api.is_physics


def _meant_type(type_name: str, kind: Kind, authored: tuple[str, ...]) -> str | None:
    schemas = catalog().schemas.values()
    if names.COLLIDER in kind.schemas and (shape := nearest(type_name, names.SHAPE_TYPES, 0.75)):
        return shape
    if "phys" not in type_name.lower() and not any(map(is_physics_property, authored)):
        return None
    return nearest(type_name, (schema.name for schema in schemas if schema.is_physics and not schema.is_applied), 0.88)


def _meant_api(applied: str, type_name: str) -> str | None:
    name, _, instance = applied.partition(":")
    apis = {schema.name: schema for schema in catalog().schemas.values() if schema.is_physics and schema.is_applied}
    near = nearest(name, apis, 0.92) or nearest(f"{name}API", apis, 0.99)
    if near and near.startswith("Omni") != name.startswith("Omni"):
        return None  # another family of schemas, and no slip
    if near is None or not apis[near].is_multiple_apply:
        return near
    instance = instance or {"PhysicsRevoluteJoint": "angular", "PhysicsPrismaticJoint": "linear"}.get(type_name, "")
    return f"{near}:{instance}" if instance else None


def _meant_property(name: str, kind: Kind, cutoff: float) -> str | None:
    own = [
        column
        for column in kind.properties
        if is_physics_property(column) or slot(column, kind.type_name, kind.schemas)
    ]
    common = ("physics:mass", "physics:density") if {names.RIGID_BODY, names.COLLIDER} & kind.schemas else ()
    namespace = name.partition(":")[0].lower()
    schemas = (schema for schema in catalog().schemas.values() if schema.is_physics and namespace.startswith("physx"))
    siblings = (
        column for schema in schemas for column in schema.properties if column.lower().startswith(f"{namespace}:")
    )
    return nearest(name, {*own, *common, *siblings}, cutoff)


def _is_read_regardless(name: str, kind: Kind) -> bool:
    found = slot(name, kind.type_name, kind.schemas)
    return name in READ_BY_NAME or (found is not None and not found.column.gated)


def _likeliest(declaring: list[str], kind: Kind) -> str:
    """The schema that was probably meant. Several schemas declare names such as physics:density."""
    preferred = names.MATERIAL if kind.type_name == "Material" else "PhysicsMassAPI"
    return preferred if preferred in declaring else min(declaring, key=lambda name: ("Root" in name, len(name)))

"""Every prim type and API of the contract, and which of their columns a prim of one kind has."""

from functools import lru_cache
from typing import NamedTuple

from ..model import names
from . import body_columns, joint_columns, scene_columns, shape_columns
from .column import ANY_INSTANCE, Column, Component
from .joint_columns import ANGULAR_INSTANCES, INSTANCES_READ, PER_AXIS

COMPONENTS = {
    component.name: component
    for table in (shape_columns, body_columns, joint_columns, scene_columns)
    for component in table.COMPONENTS
}
_BY_COLUMN: dict[str, list[tuple[Component, Column]]] = {}
for _component in (*COMPONENTS.values(), scene_columns.PRIM):
    for _column in _component.columns:
        _BY_COLUMN.setdefault(_column.name, []).append((_component, _column))

# Declared by a schema, or written by population, and of no use to the parser.
NEVER_READ = frozenset(
    {
        *("physics:invertFilteredGroups", "physics:mergeGroup", "physxScene:frictionType"),
        *("physxLimit:<inst>:contactDistance", "physxSplinesSurfaceVelocity:surfaceVelocityForceBased"),
        *("physxMaterial:improvePatchFriction", "physxJoint:maxJointVelocity"),
    }
)
# Newton's attributes that the parser looks up by name, whether or not their API is applied.
READ_BY_NAME = frozenset(
    {
        *("newton:gravityEnabled", "newton:timeStepsPerSecond", "newton:maxHullVertices"),
        *("newton:selfCollisionEnabled", "newton:armature", "newton:friction", "newton:damping"),
        *("newton:velocityLimit", "newton:contactGap", "newton:contactMargin"),
    }
)
_READ_WITH_ITS_API = "newton:mimic"  # the start of their names. The parser reads no other attribute of Newton's


class Slot(NamedTuple):
    """A column of the contract, on one kind of prim."""

    component: Component
    column: Column
    instance: str = ""
    inert: str | None = None  # why no prim of this kind has it read

    @property
    def group(self) -> str:
        return f"{self.component.name}:{self.instance}" if self.instance else self.component.name

    @property
    def units(self) -> str:
        angular, _, linear = self.column.units.partition(" | ")
        return linear if linear and self.instance not in ANGULAR_INSTANCES else angular


def template(name: str) -> tuple[str, str]:
    """A column's name as the tables have it, and the instance in it."""
    parts = name.split(":")
    generic = ":".join([parts[0], ANY_INSTANCE, *parts[2:]])
    return (generic, parts[1]) if generic in _BY_COLUMN or generic in NEVER_READ else (name, "")


def is_never_read(name: str) -> bool:
    is_only_newton_s = name.startswith("newton:") and name not in READ_BY_NAME
    return template(name)[0] in NEVER_READ or (is_only_newton_s and not name.startswith(_READ_WITH_ITS_API))


@lru_cache(maxsize=4096)
def slots(type_name: str, schemas: frozenset[str]) -> dict[str, Slot]:
    """The columns of the type and of the applied APIs, by name."""
    own = COMPONENTS.get(type_name)
    chain = [own, COMPONENTS.get(own.extends)] if own and not own.is_api else []
    members = [(component, "") for component in chain if component]
    for name, component in COMPONENTS.items():
        if name in PER_AXIS:
            members += [(component, instance) for instance in instances(schemas, name)]
        elif component.is_api and name in schemas:
            members.append((component, ""))
    found: dict[str, Slot] = {}
    for component, instance in members:
        inert = _unmet(component, instance, type_name, schemas)
        for column in component.columns:
            found.setdefault(column.name.replace(ANY_INSTANCE, instance), Slot(component, column, instance, inert))
    return found


@lru_cache(maxsize=65536)
def slot(name: str, type_name: str, schemas: frozenset[str]) -> Slot | None:
    """A column's slot, also for one whose type or API the prim lacks. None if the contract does not have it."""
    if found := slots(type_name, schemas).get(name):
        return found
    generic, instance = template(name)
    if generic not in _BY_COLUMN:
        return None
    component, column = _BY_COLUMN[generic][0]
    found = Slot(component, column, instance)
    if component is scene_columns.PRIM:
        return found
    if not component.is_api:  # types outside the contract reuse the names of geometry
        is_known = type_name in COMPONENTS
        return found._replace(inert=f"a {type_name} has no such column") if is_known else None
    if column.gated:
        return found._replace(inert=f"{found.group} is not applied")
    return found._replace(inert=_unmet(component, instance, type_name, schemas))


def instances(schemas: frozenset[str], api: str) -> list[str]:
    return sorted(name.partition(":")[2] for name in schemas if name.startswith(f"{api}:"))


def _unmet(component: Component, instance: str, type_name: str, schemas: frozenset[str]) -> str | None:
    if instance:
        read = INSTANCES_READ.get(type_name, {}).get(component.name, ())
        if instance not in read:
            which = f"only the instance {', '.join(read)}" if read else "no instance"
            return f"a {type_name or 'prim without a type'} reads {which} of {component.name}"
    required = component.requires.replace(ANY_INSTANCE, instance)
    if required and required != type_name and required not in schemas:
        return f"{component.name} is read only together with {required}"
    if (component.approximations or component.name == "PhysicsMeshCollisionAPI") and type_name in names.SHAPE_TYPES:
        return None if type_name == "Mesh" else f"a {type_name} is built exactly, and only a Mesh is approximated"
    return None


def id_namespace(name: str) -> str | None:
    """Whether the column holds the ids of tokens or of paths, if either."""
    owners = _BY_COLUMN.get(template(name)[0])
    if owners:
        return owners[0][1].type.ids
    return "token" if name == names.UP_AXIS else None

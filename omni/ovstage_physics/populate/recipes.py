"""Which columns a prim publishes, decided once for all the prims that are alike."""

from collections.abc import Iterable, Iterator
from enum import IntFlag, auto
from typing import Any, NamedTuple

from ..model import names
from ..model.cells import BOOL, MATRIX, NAME, NAME_LIST, TOKEN, Cell, ColumnType, Origin
from ..model.options import Mode
from ..model.rows import Field, Layout
from ..model.units import Units
from . import producer_quirks
from .kinds import Kind
from .schemas import INSTANCE_PLACEHOLDER, Property, catalog, instantiate


class Role(IntFlag):
    """A prim's reasons for having a row. With none, it has one only as an ancestor."""

    NONE = 0
    PHYSICS = auto()  # a physics type or API
    SUBSET = auto()  # a GeomSubset of a collider
    BINDER = auto()  # binds a physics material
    INSTANCER = auto()  # a PointInstancer of something physical
    INSTANCE = auto()  # an instance of a prototype that has physics in it
    TARGET = auto()  # a Boundable that a physics relationship points at
    CARRIER = auto()  # geometry that another row's collider takes its shape from
    ANCHOR = auto()  # a joint's end. Without a row, ovphysx would take it for the nearest ancestor that has one


class Place(IntFlag):
    """Where a prim stands in native instancing."""

    PLAIN = 0
    INSTANCE_ROOT = auto()
    IN_PROTOTYPE = auto()
    PROXY = auto()


class Settings(NamedTuple):
    units: Units
    mode: Mode
    force_gpu: bool


class Read(NamedTuple):
    """One authored property. Most are declared and hold one value, and then their field is known beforehand."""

    name: str
    declared: Property | None
    field: Field | None = None
    encode: Any = None


class Recipe:
    """What to read from a prim, and the cells that need no reading."""

    def __init__(self, kind: Kind, role: Role, place: Place, authored: Iterable[str], settings: Settings) -> None:
        self.kind = kind
        self.has_data = bool(role & (Role.PHYSICS | Role.SUBSET | Role.TARGET))
        self.is_xformable = "Xformable" in kind.traits
        self.is_instancer = bool(role & Role.INSTANCER)
        self.links_prototype = bool(role & Role.INSTANCE) and not place & Place.PROXY
        self.names_targets = bool(role & Role.PHYSICS)
        self.resolves_material = bool(role & Role.SUBSET) or (
            self.has_data and not producer_quirks.MATERIAL_CONSUMERS.isdisjoint(kind.schemas)
        )
        self.collections = [
            name
            for name in producer_quirks.EXPANDED_COLLECTIONS
            if self.has_data and f"CollectionAPI:{name}" in kind.schemas
        ]
        has_shape = bool(role & Role.CARRIER) or (
            self.has_data and not producer_quirks.SHAPE_CONSUMERS.isdisjoint(kind.schemas)
        )
        self.shares_geometry = has_shape and bool(place & Place.PROXY)
        self._listed = frozenset().union(
            *(
                listed
                for applies, listed in (
                    (has_shape and not self.shares_geometry, producer_quirks.SHAPE_GEOMETRY),
                    (role & Role.TARGET and not self.shares_geometry, producer_quirks.TARGET_GEOMETRY),
                    (role & Role.SUBSET, producer_quirks.SUBSET_PROPERTIES),
                    (role & Role.INSTANCER, producer_quirks.INSTANCER_PROPERTIES),
                    (role & Role.BINDER, {names.PHYSICS_BINDING}),
                )
                if applies
            )
        )
        authored = frozenset(authored)
        self.has_xform_ops = "xformOpOrder" in authored
        self.bindings = [name for name in authored if name.startswith("material:binding")]
        self.binds_directly = self.bindings == [names.PHYSICS_BINDING]

        forced = self._gpu_settings() if settings.force_gpu else {}
        self._fallbacks: dict[str, Cell] = {}
        self._constants = _structure(kind, place) | forced
        if settings.mode is Mode.RESOLVED:
            self._fallbacks = {
                name: declared.fallback
                for name, declared in kind.properties.items()
                if declared.fallback and self._publishes(name)
            }
            self._constants = dict(self._supplied(authored, settings.units)) | self._constants
        self._layouts: dict[tuple[Field | str, ...], Layout] = {}
        self._fields: dict[tuple[str, int, Origin], Field] = {}
        self.reads = [self._read(name) for name in sorted(authored - forced.keys()) if self._publishes(name)]
        origin = Origin.AUTHORED if self.has_xform_ops else Origin.FALLBACK
        self.transform_fields = {
            names.XFORM: self.field(names.XFORM, MATRIX, origin),
            names.RESET_XFORM_STACK: self.field(names.RESET_XFORM_STACK, BOOL, origin),
        }

    def field(self, name: str, column_type: ColumnType, origin: Origin) -> Field:
        key = (name, id(column_type), origin)  # the Field keeps the type alive, and hashing one is slow
        return self._fields.get(key) or self._fields.setdefault(key, Field(name, column_type, origin))

    def layout(self, found: tuple[Field | str, ...]) -> Layout:
        """The layout of a row.

        `found` has the fields that were read, and the names of attributes that must stay absent.
        """
        layout = self._layouts.get(found)
        if layout is None:
            fallbacks = {name: cell for name, cell in self._fallbacks.items() if name not in found}
            fields = [field for field in found if isinstance(field, Field)]
            layout = self._layouts[found] = Layout(fallbacks | self._constants, fields)
        return layout

    def _read(self, name: str) -> Read:
        declared = self.kind.properties.get(name)
        if declared and declared.codec and not declared.codec.type.is_array:
            return Read(name, declared, self.field(name, declared.codec.type, Origin.AUTHORED), declared.codec.encode)
        return Read(name, declared)

    def _publishes(self, name: str) -> bool:
        if name in self._listed:
            return True
        return self.has_data and (name.startswith("material:binding") or bool(catalog().declaring(name)))

    def _supplied(self, authored: frozenset[str], units: Units) -> Iterator[tuple[str, Cell]]:
        if not self.has_data:
            return
        for supplied in producer_quirks.SUPPLIED:
            if not self.kind.traits.issuperset(supplied.needs) or (
                supplied.lost_when_authored and supplied.column in authored
            ):
                continue
            cell = Cell.of(supplied.type, supplied.value(units), Origin.PRODUCER)
            if INSTANCE_PLACEHOLDER in supplied.column:
                instances = (api for api in self.kind.applied if api.startswith(f"{supplied.needs[0]}:"))
                yield from ((instantiate(supplied.column, api), cell) for api in instances)
            else:
                yield supplied.column, cell

    def _gpu_settings(self) -> dict[str, Cell]:
        if names.PHYSX_SCENE not in self.kind.schemas:  # without it the engine asks for the GPU by itself
            return {}
        return {
            name: Cell.of(TOKEN if isinstance(value, str) else BOOL, value, Origin.PRODUCER)
            for name, value in producer_quirks.GPU_SCENE.items()
        }


def _structure(kind: Kind, place: Place) -> dict[str, Cell]:
    type_name, schemas, origin = kind.type_name, set(kind.schemas), Origin.AUTHORED
    cells = {}
    if place & Place.INSTANCE_ROOT:
        if type_name:
            cells[names.AUTHORED_TYPE] = Cell(TOKEN, type_name, origin)
        type_name, origin = "ScopeInstance" if type_name == "Scope" else "XformInstance", Origin.PRODUCER
        schemas |= {"GeomInstanceAPI"} if place & Place.IN_PROTOTYPE else {"GeomInstanceAPI", "GeomInstanceRootAPI"}
    if type_name:
        cells[names.PRIM_TYPE] = Cell(NAME, type_name, origin)
    cells[names.SCHEMAS] = Cell(NAME_LIST, tuple(sorted(schemas)), origin)
    return cells

"""One prim to one row."""

from collections.abc import Hashable
from operator import length_hint

from pxr import Sdf, Tf, Usd, UsdGeom

from ..model import names
from ..model.cells import BOOL, MATRIX, NAME_LIST, PATH, PATH_LIST, Cell, ColumnType, Origin, Value
from ..model.paths import PROTOTYPE_PREFIX, ROOT, in_prototype, parent_of
from ..model.rows import Field, Row
from ..model.stage_limits import StageLimits
from ..model.transforms import IDENTITY
from ..usd.relationships import membership, targets_of
from . import producer_quirks
from .codecs import codec_for
from .dependencies import NO_LINKS, Links
from .kinds import Kind, kind_of
from .material_bindings import BindingResolver
from .prototypes import Prototypes
from .recipes import Place, Recipe, Role, Settings
from .schemas import Property

PROTOTYPE_ROOT = Row.of({names.SCHEMAS: Cell(NAME_LIST, ("PrototypeRootAPI",), Origin.PRODUCER)})
_INT64_LIST = ColumnType("int64", is_array=True)
_IDENTITY: Value = IDENTITY.tobytes()
_NOT_A_TRANSFORM = MATRIX.pack([float("nan")] * 16)
FLAGS = (b"\0", b"\1")
_JOINT_END = Role.TARGET | Role.ANCHOR
# Calls go through the classes: on an instance, pxr first checks that it is valid, which can cost more than the call.
_Prim, _Attribute, _Xformable = Usd.Prim, Usd.Attribute, UsdGeom.Xformable
_source_of, _FROM_DEFAULT = Usd.ResolveInfo.GetSource, Usd.ResolveInfoSourceDefault


class _Draft:
    """A row in the making."""

    __slots__ = ("animated", "found", "needs", "path", "recipe", "values", "watches")

    def __init__(self, recipe: Recipe, path: str) -> None:
        self.recipe, self.path = recipe, path
        self.found: dict[str, Field | str] = {}
        self.values: dict[str, Value] = {}
        self.needs: list[tuple[str, Role]] = []
        self.watches: list[str] = []
        self.animated = False

    def put(self, name: str, column_type: ColumnType, value: Value, origin: Origin = Origin.AUTHORED) -> None:
        if name not in self.values:
            self.found.pop(name, None)  # it may have been left out, and the two must stay in one order
        self.found[name] = self.recipe.field(name, column_type, origin)
        self.values[name] = value

    def leave_out(self, name: str) -> None:
        self.found[name] = name

    def row(self) -> Row:
        return Row(self.recipe.layout(tuple(self.found.values())), tuple(self.values.values()))

    def links(self) -> Links:
        is_linked = self.needs or self.watches or self.animated
        return Links(tuple(self.needs), tuple(self.watches), self.animated) if is_linked else NO_LINKS


class Reader:
    """Reads rows during one pass over a stage."""

    def __init__(
        self,
        stage: Usd.Stage,
        time: Usd.TimeCode,
        prototypes: Prototypes,
        settings: Settings,
        recipes: dict[Hashable, Recipe],
        limits: StageLimits,
    ) -> None:
        self._stage = stage
        self._time = time
        self._prototypes = prototypes
        self._settings = settings
        self._recipes = recipes
        self._limits = limits
        self._bindings = BindingResolver(stage)
        self._transforms = UsdGeom.XformCache(time)
        self._physical_materials: dict[str, bool] = {}
        self._binders: dict[str, bool] = {}
        self._in_instancer = {ROOT: False}

    def read(self, prim: Usd.Prim, path: str, kind: Kind, role: Role) -> tuple[Row, Links]:
        if path.startswith(PROTOTYPE_PREFIX) and _Prim.IsPrototype(prim):
            return PROTOTYPE_ROOT, NO_LINKS
        recipe = self.recipe(prim, path, kind, role)
        draft = _Draft(recipe, path)
        for name, declared, field, encode in recipe.reads:
            usd_property = _Prim.GetProperty(prim, name)
            if type(usd_property) is not _Attribute:
                self._relationship(draft, usd_property, name)
            elif (
                field
                and _source_of(_Attribute.GetResolveInfo(usd_property)) is _FROM_DEFAULT
                and (value := encode(_Attribute.Get(usd_property, self._time))) is not None
            ):  # nearly every attribute: one value for all time, which fits its column
                draft.found[name], draft.values[name] = field, value
            else:
                self._attribute(draft, usd_property, name, declared)
        if recipe.is_xformable:
            self._transform(draft, prim)
        if recipe.resolves_material:
            self._material(draft, prim)
        if recipe.collections:
            self._collections(draft, prim)
        if recipe.has_data and _Prim.HasAuthoredCustomData(prim):
            self._custom_data(draft, prim)
        if recipe.is_instancer:
            self._instancer(draft, prim)
        if recipe.links_prototype:
            self._prototype(draft, prim)
        if recipe.shares_geometry:
            self._shared_geometry(draft, prim)
        return draft.row(), draft.links()

    def recipe(self, prim: Usd.Prim, path: str, kind: Kind, role: Role) -> Recipe:
        key = (kind, role, self._place(prim, path), tuple(_Prim.GetAuthoredPropertyNames(prim)))
        return self._recipes.get(key) or self._recipes.setdefault(key, Recipe(*key, self._settings))

    def is_swayed_by(self, parent: str) -> bool:
        """Whether the rows of a prim's children depend on it, or on what is above it."""
        return self._inherits_bindings(parent) or self._is_in_point_instancer(parent)

    def _place(self, prim: Usd.Prim, path: str) -> Place:
        if _Prim.IsInstanceProxy(prim):
            return Place.PROXY
        if not _Prim.IsInstance(prim) or self._is_in_point_instancer(parent_of(path)):
            return Place.PLAIN
        return Place.INSTANCE_ROOT | Place.IN_PROTOTYPE if in_prototype(path) else Place.INSTANCE_ROOT

    def _is_in_point_instancer(self, path: str) -> bool:
        if path not in self._in_instancer:
            is_instancer = (
                self._stage.GetPrimAtPath(self._prototypes.usd_path(path)).GetTypeName() == names.POINT_INSTANCER
            )
            self._in_instancer[path] = is_instancer or self._is_in_point_instancer(parent_of(path))
        return self._in_instancer[path]

    def _attribute(self, draft: _Draft, attribute: Usd.Attribute, name: str, declared: Property | None) -> None:
        if not _Attribute.HasAuthoredValue(attribute):
            if attribute.GetResolveInfo().ValueIsBlocked():
                draft.leave_out(name)
            return
        codec = declared.codec if declared else codec_for(str(attribute.GetTypeName()))
        usd_value = _Attribute.Get(attribute, self._time)
        if codec and codec.type.is_array and length_hint(usd_value) * codec.type.lanes > self._limits.mesh:
            self._limits.refuse("mesh", f"{name} on {draft.path} in {self._stage.GetRootLayer().GetDisplayName()}")
        value = codec.encode(usd_value) if codec and usd_value is not None else None
        if codec and value is not None:
            draft.put(name, codec.type, value)
        else:
            draft.leave_out(name)
        draft.animated |= _Attribute.ValueMightBeTimeVarying(attribute)

    def _relationship(self, draft: _Draft, relationship: Usd.Relationship, name: str) -> None:
        targets = targets_of(relationship)
        if targets or relationship.HasAuthoredTargets():
            paths = tuple(map(self._prototypes.row_path, map(str, targets)))
            draft.put(name, PATH_LIST, paths)
            if draft.recipe.names_targets and name != "prototypes" and not name.startswith("material:"):
                role = _JOINT_END if name in names.JOINT_ENDS else Role.TARGET
                draft.needs += [(path.partition(".")[0], role) for path in paths]

    def _transform(self, draft: _Draft, prim: Usd.Prim) -> None:
        matrix, reset = _IDENTITY, False
        if draft.recipe.has_xform_ops:
            try:
                matrix, reset = self._local_transform(draft, prim)
            except Tf.ErrorException:  # an op of the wrong type. Validation reports a transform that is no number
                matrix = _NOT_A_TRANSFORM
        draft.found |= draft.recipe.transform_fields
        draft.values[names.XFORM], draft.values[names.RESET_XFORM_STACK] = matrix, FLAGS[reset]

    def _local_transform(self, draft: _Draft, prim: Usd.Prim) -> tuple[bytes, bool]:
        xformable = _Xformable(prim)
        if draft.recipe.kind.is_core:
            self._transforms.Clear()  # it is quick, but would keep a query for every prim
            local, reset = self._transforms.GetLocalTransformation(prim)
        else:  # the cache goes by the host's registry, which may not know the type
            local, reset = xformable.GetLocalTransformation(self._time), xformable.GetResetXformStack()
        draft.animated |= _Xformable.TransformMightBeTimeVarying(xformable)
        return memoryview(local).tobytes(), reset

    def _material(self, draft: _Draft, prim: Usd.Prim) -> None:
        recipe, prototypes = draft.recipe, self._prototypes
        direct = draft.values.get(names.PHYSICS_BINDING, ())
        is_simple = recipe.binds_directly and len(direct) == 1 and "." not in direct[0]  # type: ignore[operator]
        if (is_simple or not recipe.bindings) and not self._inherits_bindings(parent_of(draft.path)):
            draft.watches += direct  # type: ignore[arg-type]
            return  # as for nearly every prim: what it says itself stands
        material, consulted = self._bindings.resolve(prim, prototypes.usd_path(draft.path) or "")
        draft.watches += map(prototypes.row_path, consulted)
        if material is None:
            return
        path = prototypes.row_path(material)
        draft.watches.append(path)
        if material not in self._physical_materials:
            self._physical_materials[material] = is_physics_material(self._stage, material)
        if self._physical_materials[material] and direct != (path,):
            draft.put(names.PHYSICS_BINDING, PATH_LIST, (path,), Origin.PRODUCER)

    def _inherits_bindings(self, parent: str) -> bool:
        if parent not in self._binders:
            self._binders[parent] = bool(self._bindings.inherited_by_path(self._prototypes.usd_path(parent) or ROOT))
        return self._binders[parent]

    def _collections(self, draft: _Draft, prim: Usd.Prim) -> None:
        for name in draft.recipe.collections:
            if (query := membership(prim, name)) is None:
                continue
            members = Usd.CollectionAPI.ComputeIncludedObjects(query, self._stage)
            schema = producer_quirks.EXPANDED_COLLECTIONS[name]
            chosen = (
                member for member in members if isinstance(member, Usd.Prim) and schema in kind_of(member).schemas
            )
            paths = tuple(sorted(self._row_path(member.GetPath()) for member in chosen))
            draft.put(f"collection:{name}", PATH_LIST, paths, Origin.PRODUCER)
            draft.watches += [self._row_path(included.GetPrimPath()) for included in query.GetIncludedCollections()]

    def _custom_data(self, draft: _Draft, prim: Usd.Prim) -> None:
        value = prim.GetCustomDataByKey(producer_quirks.LOCAL_VELOCITIES)
        if isinstance(value, bool):
            draft.put(f"usd-metadata:customData:{producer_quirks.LOCAL_VELOCITIES}", BOOL, FLAGS[value])

    def _instancer(self, draft: _Draft, prim: Usd.Prim) -> None:
        draft.put("prototypes:usd-targets", PATH_LIST, draft.values.get("prototypes", ()), Origin.PRODUCER)
        if inactive := prim.GetMetadata("inactiveIds"):
            draft.put("usd-metadata:inactiveIds", _INT64_LIST, _INT64_LIST.pack(inactive.ApplyOperations([]) or []))

    def _prototype(self, draft: _Draft, prim: Usd.Prim) -> None:
        prototype = self._prototypes.name_for(prim, draft.path)
        draft.put(names.PROTO_PATH, PATH, prototype, Origin.PRODUCER)
        draft.watches.append(prototype)

    def _shared_geometry(self, draft: _Draft, prim: Usd.Prim) -> None:
        source = self._row_path(prim.GetPrimInPrototype().GetPath())
        draft.put(names.PROTO_PATH, PATH, source, Origin.PRODUCER)
        draft.needs.append((source, Role.CARRIER))
        draft.watches.append(source)

    def _row_path(self, usd_path: Sdf.Path) -> str:
        return self._prototypes.row_path(str(usd_path))


def is_physics_material(stage: Usd.Stage, path: Sdf.Path) -> bool:
    prim = stage.GetPrimAtPath(path)
    return bool(prim) and not producer_quirks.PHYSICS_MATERIALS.isdisjoint(kind_of(prim).schemas)

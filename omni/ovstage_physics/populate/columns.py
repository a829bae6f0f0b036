"""Many alike prims to rows, a column at a time.

The Reader reads one of them, which gives the layout. It also gets every prim about which anything is unusual.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any, NamedTuple

from pxr import Sdf, Tf, Usd, UsdGeom

from ..model import names
from ..model.cells import Value
from ..model.paths import in_prototype, parent_of
from ..model.rows import Layout
from .clones import Clips
from .dependencies import Links
from .kinds import Kind, kind_for
from .prototypes import Prototypes
from .reader import FLAGS, Reader
from .recipes import Recipe, Role

FEWEST = 16  # alike prims that are worth a look at their columns
_MOST = 256  # in one go, so that a host can draw frames
_Prim, _Attribute = Usd.Prim, Usd.Attribute  # see reader.py
_PLAIN_OPS = (
    "translate",
    "orient",
    "scale",
    "transform",
    *(f"rotate{axes}" for axes in "XYZ XZY YXZ YZX ZXY ZYX".split()),
)
_READ_TOGETHER = (names.XFORM, names.RESET_XFORM_STACK, names.PHYSICS_BINDING, names.PROTO_PATH)

_Likeness = tuple[str, tuple[str, ...], tuple[str, ...], bool, bool]


class Alike(NamedTuple):
    """Prims with one kind and the same authored names, in the order of the walk."""

    kind: Kind
    authored: tuple[str, ...]
    is_instance: bool
    paths: list[str]
    prims: list[Usd.Prim]


class Filled(NamedTuple):
    layout: Layout
    paths: list[str]
    columns: list[Sequence[Value]]
    links: list[Links]


class ColumnReader:
    def __init__(self, stage: Usd.Stage, time: Usd.TimeCode, reader: Reader, prototypes: Prototypes) -> None:
        self._stage, self._time, self._reader, self._prototypes = stage, time, reader, prototypes
        self._clips = Clips(stage)

    def sort(self, prims: Mapping[str, Usd.Prim]) -> Iterator[Alike | None]:
        """The groups whose rows follow from each prim alone. None is a pause."""
        groups: dict[_Likeness, list[str]] = {}
        every = list(prims)
        for start in range(0, len(every) if len(every) >= FEWEST else 0, _MOST):
            paths = every[start : start + _MOST]
            for path, key in zip(paths, _likenesses([prims[path] for path in paths]), strict=True):
                groups.setdefault(key, []).append(path)
            yield None
        for key, paths in groups.items():
            type_name, apis, authored, is_instance, is_unusual = key
            if len(paths) >= FEWEST and not is_unusual and _stands_alone(kind := kind_for(type_name, apis)):
                plain = self._in_plain_places(paths)
                for start in range(0, len(plain), _MOST):
                    some = plain[start : start + _MOST]
                    yield Alike(kind, authored, is_instance, some, [prims[path] for path in some])

    def fill(self, alike: Alike) -> Filled | None:
        """The rows of those that turn out to be regular."""
        first, role = alike.prims[0], Role.PHYSICS | Role.INSTANCE if alike.is_instance else Role.PHYSICS
        recipe = self._reader.recipe(first, alike.paths[0], alike.kind, role)
        sample, links = self._reader.read(first, alike.paths[0], alike.kind, role)
        if links.animated or not _is_plain(recipe, sample.layout):
            return None
        try:
            columns = dict(self._columns(alike, recipe))
        except Tf.ErrorException:  # such as an op of the wrong type
            return None
        is_regular = [None not in values for values in zip(alike.paths, *columns.values(), strict=True)]
        paths = alike.paths
        if not all(is_regular):
            paths = _only(paths, is_regular)
            columns = {name: _only(values, is_regular) for name, values in columns.items()}
        watched = columns.get(names.PHYSICS_BINDING) or [()] * len(paths)
        if alike.is_instance:
            watched = [(*materials, name) for materials, name in zip(watched, columns[names.PROTO_PATH], strict=True)]
        shared = {watches: Links((), watches) for watches in set(watched)}
        ordered: list[Sequence[Value]] = [columns[field.name] for field in sample.layout.fields]
        return Filled(sample.layout, paths, ordered, [shared[watches] for watches in watched])

    def _in_plain_places(self, paths: list[str]) -> list[str]:
        parents = list(map(parent_of, paths))
        is_plain = {
            parent: not (in_prototype(parent) or self._clips.at(parent) or self._reader.is_swayed_by(parent))
            for parent in set(parents)
        }
        return _only(paths, map(is_plain.__getitem__, parents))

    def _columns(self, alike: Alike, recipe: Recipe) -> Iterator[tuple[str, list[Any]]]:
        """None stands for a value that only the Reader can judge."""
        for name, _, _, encode in recipe.reads:
            yield (
                name,
                self._materials(alike.prims)
                if name == names.PHYSICS_BINDING
                else self._values(alike.prims, name, encode),
            )
        if recipe.is_xformable:
            placements = list(map(UsdGeom.XformCache(self._time).GetLocalTransformation, alike.prims))
            matrices = zip(placements, self._may_move(alike), strict=True)
            yield names.XFORM, [None if moves else memoryview(matrix).tobytes() for (matrix, _), moves in matrices]
            yield names.RESET_XFORM_STACK, [FLAGS[resets] for _, resets in placements]
        if alike.is_instance:
            prototypes = list(map(self._prototypes.name_for, alike.prims, alike.paths))
            yield names.PROTO_PATH, [name if self._prototypes.has_physics(name) else None for name in prototypes]

    def _values(self, prims: list[Usd.Prim], name: str, encode: Callable[[Any], Value | None]) -> list[Value | None]:
        attributes = list(map(_Prim.GetProperty, prims, repeat(name)))
        if set(map(type, attributes)) != {_Attribute}:
            return [None] * len(prims)
        from_default = Usd.ResolveInfoSourceDefault  # and so the same at any time
        sources = map(Usd.ResolveInfo.GetSource, map(_Attribute.GetResolveInfo, attributes))
        values = zip(sources, map(_Attribute.Get, attributes), strict=True)
        return [encode(value) if source is from_default else None for source, value in values]

    def _materials(self, prims: list[Usd.Prim]) -> list[tuple[str] | None]:
        bindings = list(map(_Prim.GetProperty, prims, repeat(names.PHYSICS_BINDING)))
        if set(map(type, bindings)) != {Usd.Relationship}:
            return [None] * len(prims)
        lone = [targets[0] if len(targets) == 1 else None for targets in map(Usd.Relationship.GetTargets, bindings)]
        named = {path: (str(path),) for path in set(lone) if path and Sdf.Path.IsPrimPath(path)}
        return list(map(named.get, lone))

    def _may_move(self, alike: Alike) -> Iterable[bool]:
        """Asking each prim costs as much as its transform, so the layers are asked where that settles it."""
        ops = (name.split(":")[1] for name in alike.authored if name.startswith("xformOp:"))
        if all(op in _PLAIN_OPS for op in ops) and not self._has_time_samples:  # any other op can hold a spline
            return map(_Prim.HasAuthoredMetadata, alike.prims, repeat("clips"))
        return map(UsdGeom.Xformable.TransformMightBeTimeVarying, map(UsdGeom.Xformable, alike.prims))

    @cached_property
    def _has_time_samples(self) -> bool:
        return any(layer.ListAllTimeSamples() for layer in self._stage.GetUsedLayers())


def _likenesses(prims: list[Usd.Prim]) -> Iterator[_Likeness]:
    apis = map(Usd.PrimTypeInfo.GetAppliedAPISchemas, map(_Prim.GetPrimTypeInfo, prims))
    is_unusual = map(max, map(_Prim.IsInstanceProxy, prims), map(_Prim.HasAuthoredCustomData, prims))
    authored = map(tuple, map(_Prim.GetAuthoredPropertyNames, prims))
    return zip(
        map(_Prim.GetTypeName, prims), map(tuple, apis), authored, map(_Prim.IsInstance, prims), is_unusual, strict=True
    )


def _stands_alone(kind: Kind) -> bool:
    """Whether such a prim has its row for being physical, whatever is around it or points at it."""
    may_lend_its_shape = kind.type_name in names.SHAPE_TYPES and names.COLLIDER not in kind.schemas
    has_own_roles = kind.type_name in ("GeomSubset", names.POINT_INSTANCER)
    return kind.is_physics and kind.is_core and not may_lend_its_shape and not has_own_roles


def _is_plain(recipe: Recipe, layout: Layout) -> bool:
    """Whether the row has just one value for each authored name, a transform and a prototype."""
    wanted = [read.name for read in recipe.reads]
    is_bound_plainly = not recipe.bindings or (recipe.binds_directly and recipe.resolves_material)
    are_single = all(read.field or read.name == names.PHYSICS_BINDING for read in recipe.reads)
    found = [field for field in layout.fields if field.name in wanted]
    is_as_authored = len(found) == len(wanted) and all(field.origin == "authored" for field in found)
    has_no_more = all(field.name in (*wanted, *_READ_TOGETHER) for field in layout.fields)
    is_typed = all(read.field in layout.fields for read in recipe.reads if read.field)
    return is_bound_plainly and are_single and is_as_authored and has_no_more and is_typed and not recipe.collections


def _only(items: Iterable[Any], is_kept: Iterable[bool]) -> list[Any]:
    return list(compress(items, is_kept))

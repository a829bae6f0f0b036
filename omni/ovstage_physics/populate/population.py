"""The rows of a stage. The first population is an edit that dirties everything."""

from collections.abc import Iterator
from typing import Any

from pxr import Usd, UsdGeom, UsdPhysics

from ..model import names
from ..model.options import Mode
from ..model.paths import ROOT, in_prototype, parent_of
from ..model.rows import Row, Rows
from ..model.units import Units
from .kinds import kind_of
from .links import LinkIndex
from .merit import borrowed_shape, bound_materials, merit
from .prototypes import Prototypes, is_live
from .reader import Links, Reader
from .recipes import Recipe, Role, Settings


class Population:
    def __init__(self, stage: Any, mode: Mode = Mode.RESOLVED, *, force_gpu: bool = False) -> None:
        self.stage = stage
        self.rows = Rows()
        self.time: float = stage.GetStartTimeCode()
        self._settings = Settings(_units(stage), mode, force_gpu)
        self._recipes: dict[Any, Recipe] = {}
        self._links = LinkIndex()
        self._ancestors: set[str] = set()  # rows that exist only for the rows below them
        self._before: dict[str, Row | None] = {}
        self._prototypes = Prototypes(stage, _has_merit)
        self._put(ROOT, _root_row(stage))
        roots = [ROOT, *self._prototypes.physical()]
        self._refresh({path: prim for root in roots for path, prim in self._walk(root)})
        self._before.clear()

    @property
    def units(self) -> Units:
        return self._settings.units

    def _walk(self, root: str) -> Iterator[tuple[str, Any]]:
        """The prims of a subtree, less the insides of instances that have nothing for physics."""
        start = self._prim(root)
        if not is_live(start):
            return
        # Inside a prototype, a nested instance is a link to its own prototype, and is not entered.
        flat = in_prototype(root)
        prims = iter(Usd.PrimRange(start, Usd.PrimDefaultPredicate if flat else Usd.TraverseInstanceProxies()))
        for prim in prims:
            if prim.IsInstance() and not flat and not self._is_entered(prim):
                prims.PruneChildren()
            path = prim.GetPath().pathString
            if path != ROOT:
                yield self._prototypes.row_path(path), prim

    def _is_entered(self, instance: Any) -> bool:
        return self._prototypes.has_physics(instance.GetPrototype()) or borrowed_shape(instance) is not None

    def _refresh(self, dirty: dict[str, Any]) -> None:
        """Brings the rows of the given prims up to date, then those that this gives or takes a reason."""
        reader = Reader(self.stage, Usd.TimeCode(self.time), self._prototypes, self._settings, self._recipes)
        idle: set[str] = set()  # no reason of their own, so a row only if something below has one
        while dirty:
            affected: dict[str, None] = {}
            for path, prim in dirty.items():
                affected.pop(path, None)
                row, links = self._read(reader, path, prim)
                affected.update(dict.fromkeys(self._links.set(path, links)))
                if row is None:
                    if path in self.rows:
                        idle.add(path)
                    continue
                idle.discard(path)
                self._ancestors.discard(path)
                if parent_of(path) not in self.rows:
                    idle.add(parent_of(path))
                self._put(path, row)
            prims = ((path, self._prim(path)) for path in affected)
            dirty = {path: prim for path, prim in prims if prim and "Boundable" in kind_of(prim).traits}
        self._settle_ancestors(reader, idle)

    def _read(self, reader: Reader, path: str, prim: Any) -> tuple[Row | None, Links | None]:
        if prim is None:
            return None, None
        kind = kind_of(prim)
        role = merit(prim, kind)
        if "Boundable" in kind.traits:
            needed = self._links.needed_as(path)
            role |= needed & ~Role.TARGET if role & (Role.PHYSICS | Role.INSTANCER) else needed
        if prim.IsInstance() and self._is_entered(prim):
            role |= Role.INSTANCE
        row, links = reader.read(prim, path, kind, role) if role else (None, None)
        if not kind.is_physics and (materials := bound_materials(prim)):
            links = links or Links()
            links.watches += [self._prototypes.row_path(material.pathString) for material in materials]
        return row, links

    def _settle_ancestors(self, reader: Reader, idle: set[str]) -> None:
        """Deepest first, since each decision may change whether the parent is needed."""
        by_depth: dict[int, set[str]] = {}
        for path in idle:
            by_depth.setdefault(path.count("/"), set()).add(path)
        for depth in range(max(by_depth, default=0), 0, -1):
            for path in sorted(by_depth.get(depth, ())):
                prim, parent = self._prim(path), parent_of(path)
                if prim and self.rows.tree.has_children(path):
                    row, links = reader.read(prim, path, kind_of(prim), Role.NONE)
                    links.watches += [self._prototypes.row_path(each.pathString) for each in bound_materials(prim)]
                    self._links.set(path, links)
                    self._put(path, row)
                    self._ancestors.add(path)
                    if parent not in self.rows:
                        by_depth.setdefault(depth - 1, set()).add(parent)
                elif path in self.rows:
                    self._remove(path)
                    if parent in self._ancestors:
                        by_depth.setdefault(depth - 1, set()).add(parent)

    def _prim(self, path: str) -> Any:
        """None unless the prim takes part in the stage."""
        prim = self.stage.GetPrimAtPath(self._prototypes.usd_path(path))
        return prim if is_live(prim) else None

    def _put(self, path: str, row: Row) -> None:
        old = self.rows.get(path)
        if old != row:
            self._before.setdefault(path, old)
            self.rows.put(path, row)

    def _remove(self, path: str) -> None:
        self._before.setdefault(path, self.rows[path])
        self._ancestors.discard(path)
        self.rows.remove(path)


def _has_merit(prim: Any) -> bool:
    return bool(merit(prim, kind_of(prim)))


def _units(stage: Any) -> Units:
    return Units(
        UsdGeom.GetStageMetersPerUnit(stage),
        UsdPhysics.GetStageKilogramsPerUnit(stage),
        UsdGeom.GetStageUpAxis(stage),
    )


def _root_row(stage: Any) -> Row:
    columns = (names.METERS_PER_UNIT, names.KILOGRAMS_PER_UNIT, names.UP_AXIS)
    return _units(stage).to_row({name for name in columns if stage.HasAuthoredMetadata(name.partition(":")[2])})

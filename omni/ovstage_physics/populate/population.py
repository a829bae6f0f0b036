"""The rows of a stage. The first population is an edit that dirties everything."""

from collections import deque
from collections.abc import Generator, Hashable, Iterable, Iterator
from itertools import chain

from pxr import Usd

from ..model import names
from ..model.cells import Cell
from ..model.collector import collector_paused
from ..model.options import Mode
from ..model.paths import ROOT, in_prototype, parent_of
from ..model.rows import Row, Rows
from ..model.stage_limits import StageLimits
from ..model.units import Units
from ..usd.relationships import membership
from ..usd.versions import lists_by_path
from . import producer_quirks
from .clones import Clones, Family, Template
from .columns import ColumnReader, Filled
from .dependencies import NO_LINKS, LinkIndex, Links
from .dirty_rows import dirt, touches_instancing
from .kinds import kind_for, kind_of
from .notices import Notices
from .prototypes import Prototypes, is_live
from .reader import Reader
from .recipes import Place, Recipe, Role, Settings
from .row_roles import borrowed_shape, bound_materials, own_role
from .stage_units import UNAUTHORED_UNITS, UNIT_COLUMNS, root_row, units_of, usable_units

_PRIMS_IN_A_SLICE = 16


class Population:
    def __init__(
        self, stage: Usd.Stage, mode: Mode = Mode.RESOLVED, *, force_gpu: bool = False, fill: bool = True
    ) -> None:
        self.stage = stage
        self.rows = Rows()
        self.time: float = stage.GetStartTimeCode()
        self.prototypes = Prototypes(stage, _earns_a_row)
        self._settings = Settings(usable_units(units_of(stage), UNAUTHORED_UNITS), mode, force_gpu)
        self._limits = StageLimits.current()
        self._name: str = stage.GetRootLayer().realPath or "The stage"
        self._recipes: dict[Hashable, Recipe] = {}
        self._links = LinkIndex()
        self._ancestors: set[str] = set()  # rows that exist only for the rows below them
        self._instancers: set[str] = set()  # with a row or without: what they instance decides that
        self._before: dict[str, Row | None] = {}
        self._is_first_walk = False  # there are no earlier rows to look up, or to take away
        self._clones: Clones | None = None  # while their insides may be skipped
        self._copies: list[tuple[Template, list[str]]] = []
        if fill:
            with collector_paused():
                _exhaust(self.fill())

    def fill(self) -> Iterator[None]:
        """The first population. It pauses every few prims, so that a host can draw frames meanwhile."""
        self._put(ROOT, root_row(self.stage))
        clones = Clones(self.stage)
        self._is_first_walk, self._clones = True, clones
        yield from self._refresh([ROOT, *sorted(self.prototypes.by_name)], [])
        self._is_first_walk, self._clones = False, None
        yield from self._fill_clones(clones)
        self._before = {}

    def anew(self, time: float) -> "Population":
        """A population of the same stage, as it is now, that takes nothing over from this one."""
        population = Population(self.stage, self._settings.mode, force_gpu=self._settings.force_gpu)
        population.update(Notices(), time)
        return population

    @property
    def units(self) -> Units:
        return self._settings.units

    @property
    def is_animated(self) -> bool:
        return bool(self._links.animated)

    @property
    def animated(self) -> list[str]:
        """The rows that may change with time."""
        return list(self._links.animated)

    @property
    def copies(self) -> list[tuple[Template, list[str]]]:
        """The clones whose insides are copies of a sample's. None once the stage has been edited."""
        return self._copies

    def prim(self, path: str) -> Usd.Prim | None:
        """The prim of a row path. None unless it takes part in the stage."""
        usd_path = self.prototypes.usd_path(path)
        prim = self.stage.GetPrimAtPath(usd_path) if usd_path else None
        if prim is None or not is_live(prim):
            return None
        return None if in_prototype(path) and prim.IsInstanceProxy() else prim

    def has_prim(self, path: str) -> bool:
        return self.prim(path) is not None

    def unauthored(self, row: Row, column: str) -> Cell | None:
        """The cell that the row would have in a column, had nobody authored it."""
        if column in UNIT_COLUMNS:
            return self.units.to_row(set()).cell(column)
        kind = kind_for(row.get(names.AUTHORED_TYPE, row.type_name), tuple(sorted(row.schemas)))
        key = (kind, Role.PHYSICS, Place.PLAIN, ())
        recipe = self._recipes.get(key) or self._recipes.setdefault(key, Recipe(*key, self._settings))
        return recipe.layout(()).constants.get(column)

    def update(self, notices: Notices, time: float) -> dict[str, Row | None]:
        """Follows the edits and moves to the time code. Returns the earlier version of each row that changed."""
        self._link_copies()
        if ROOT in notices.edited or ROOT in notices.resynced:
            self._put(ROOT, root_row(self.stage))
            if (units := usable_units(units_of(self.stage), self.units)) != self.units:
                self._settings, self._recipes = self._settings._replace(units=units), {}
                notices.resynced.add(ROOT)
        earlier = self.prototypes
        if touches_instancing(notices, self.stage, self.rows):
            self.prototypes = Prototypes(self.stage, _earns_a_row)
        subtrees, prims = dirt(notices, self.rows, self._links, earlier, self.prototypes)
        if time != self.time:
            self.time = time
            prims += self._links.animated
        if subtrees or any("prototypes" in edited for edited in notices.edited.values()):
            prims += sorted(self._instancers)
        _exhaust(self._refresh(subtrees, prims))
        if stale := self._stale_collections():
            _exhaust(self._refresh([], stale))
        before, self._before = self._before, {}
        return before

    def _fill_clones(self, clones: Clones) -> Iterator[None]:
        """Copies the samples' rows to the clones that the walk skipped, or reads those that cannot be copied."""
        yield from self._refresh(clones.take_those_in_samples(), [])
        while True:
            templates = {family: self._template(family) for family in clones.families()}
            # A clone with rows inside it already is pointed into from outside, and so is a case of its own.
            irregular = clones.take(lambda family, path: not templates[family] or self.rows.tree.has_children(path))  # noqa: B023
            if not irregular:
                break
            yield from self._refresh(irregular, [])
        self._copies = [(template, family.skipped) for family, template in templates.items() if template]
        parents = {path for template, paths in self._copies if template.rows for path in paths}
        self._settle_ancestors(self._reader(), {path for path in parents if path not in self.rows}, parents)
        if (
            len(self.rows) + sum(len(template.rows) * len(paths) for template, paths in self._copies)
            > self._limits.prims
        ):
            self._limits.refuse("prims", self._name)
        for template, paths in self._copies:
            template.stamp(self.rows, paths)
            yield

    def _template(self, family: Family) -> Template | None:
        samples = []
        for root in family.samples:
            inside = [path for path, _ in self._walk(root) if path != root]
            if any(map(self._is_mere_target, inside)):
                return None  # whoever points at it may not point at its copies
            samples.append(Template.of(root, inside, self.rows, self._links, self._ancestors, self._instancers))
        return samples[0] if samples[0].predicts(samples[1]) else None

    def _is_mere_target(self, path: str) -> bool:
        if not (needed := self._links.needed_as(path)):
            return False
        kind = kind_of(self.prim(path))
        return not kind.is_physics and ("Boundable" in kind.traits or Role.ANCHOR in needed)

    def _link_copies(self) -> None:
        """Indexes how copied rows hang together, which only an edit needs to know."""
        for template, clones in self._copies:
            for clone in clones:
                for path, links in template.links_of(clone):
                    self._links.set(path, links)
                self._ancestors.update(clone + inside for inside in template.ancestors)
                self._instancers.update(clone + inside for inside in template.instancers)
        self._copies = []

    def _reader(self) -> Reader:
        return Reader(self.stage, Usd.TimeCode(self.time), self.prototypes, self._settings, self._recipes, self._limits)

    def _refresh(self, subtrees: list[str], prims: list[str]) -> Iterator[None]:
        """Reads the rows again, then those to which that gives or denies a reason."""
        dirty, (most_prims, most_levels, _) = {}, self._limits
        for path, prim in chain.from_iterable(map(self._walk, subtrees)):
            dirty[path] = prim
            if len(dirty) > most_prims:
                self._limits.refuse("prims", self._name)
            if len(path) > most_levels and path.count("/") > most_levels:
                self._limits.refuse("depth", f"{self._name}, below /{path.split('/')[1]},")
            if not len(dirty) % _PRIMS_IN_A_SLICE:
                yield
        is_first = self._is_first_walk
        below = () if is_first else subtrees
        known = [path for root in below for path in (*self.rows.tree.under(root), *self._links.touching(root))]
        dirty |= {path: self.prim(path) for path in (*known, *prims) if path not in dirty and path != ROOT}
        reader, put = self._reader(), self.rows.put if is_first else self._put
        reasonless: set[str] = set()  # these get a row only if something below has one
        by_column = (yield from self._by_column(reader, dirty)) if is_first else {}
        while dirty:
            affected: dict[str, None] = {}
            for done, (path, prim) in enumerate(dirty.items()):
                if filled := by_column.pop(path, None):
                    self.rows.extend(filled.layout, filled.paths, filled.columns)
                    self._links.add(filled.paths, filled.links)
                    reasonless.update(parent for parent in set(map(parent_of, filled.paths)) if parent not in self.rows)
                    reasonless.difference_update(filled.paths)
                    continue
                affected.pop(path, None)
                row, links = self._read(reader, path, prim)
                for target in self._links.set(path, links):
                    affected[target] = None
                if row is not None:
                    reasonless.discard(path)
                    self._ancestors.discard(path)
                    put(path, row)
                    if (parent := parent_of(path)) not in reasonless and parent not in self.rows:
                        reasonless.add(parent)
                elif path in self.rows:
                    reasonless.add(path)
                if not done % _PRIMS_IN_A_SLICE:
                    yield
            targets = ((path, self.prim(path)) for path in affected)
            dirty = {path: prim for path, prim in targets if prim and path != ROOT and _may_be_needed(prim)}
        self._settle_ancestors(reader, reasonless, reasonless if is_first else ())

    def _by_column(self, reader: Reader, dirty: dict[str, Usd.Prim]) -> Generator[None, None, dict[str, Filled]]:
        """The rows of the regular prims, by the first path of each group. The rest of a group leaves `dirty`."""
        columns, found = ColumnReader(self.stage, Usd.TimeCode(self.time), reader, self.prototypes), {}
        for alike in columns.sort(dirty):
            if alike and (filled := columns.fill(alike)) and filled.paths:
                found[filled.paths[0]] = filled
            yield
        for filled in found.values():
            for path in filled.paths[1:]:
                del dirty[path]
        return found

    def _walk(self, root: str) -> Iterator[tuple[str, Usd.Prim]]:
        """The prims of a subtree, less the insides of instances that have nothing for physics."""
        start = self.prim(root)
        if start is None:
            return
        # Inside a prototype, a nested instance is a link to its own prototype, and is not entered.
        flat = in_prototype(root)
        prims = iter(Usd.PrimRange(start, Usd.PrimDefaultPredicate if flat else Usd.TraverseInstanceProxies()))
        for prim in prims:
            path = Usd.Prim.GetPath(prim).pathString
            if flat:
                path = self.prototypes.row_path(path)
            elif path == ROOT:
                continue
            elif self._skips_insides(prim, path):
                prims.PruneChildren()
            yield path, prim

    def _skips_insides(self, prim: Usd.Prim, path: str) -> bool:
        prototype = self.prototypes.name_for(prim, path) if Usd.Prim.IsInstance(prim) else None
        if prototype and not self._is_entered(prim, prototype):
            return True
        return self._clones is not None and self._clones.can_skip_insides(prim, path, prototype)

    def _is_entered(self, instance: Usd.Prim, prototype: str) -> bool:
        return self.prototypes.has_physics(prototype) or borrowed_shape(instance) is not None

    def _read(self, reader: Reader, path: str, prim: Usd.Prim | None) -> tuple[Row | None, Links]:
        self._instancers.discard(path)
        if prim is None:
            return None, NO_LINKS
        kind = kind_of(prim)
        role = own_role(prim, kind)
        if "Boundable" in kind.traits and (needed := self._links.needed_as(path)):
            needed &= ~Role.ANCHOR  # as a target it has a row already
            role |= needed & ~Role.TARGET if role & (Role.PHYSICS | Role.INSTANCER) else needed
        elif not role:
            role = self._links.needed_as(path) & Role.ANCHOR
        if kind.type_name == names.POINT_INSTANCER:
            self._instancers.add(path)
        if Usd.Prim.IsInstance(prim) and self._is_entered(prim, self.prototypes.name_for(prim, path)):
            role |= Role.INSTANCE
        row, links = reader.read(prim, path, kind, role) if role else (None, NO_LINKS)
        return row, links if kind.is_physics else self._watching_materials(prim, links)

    def _watching_materials(self, prim: Usd.Prim, links: Links) -> Links:
        """The links, with the materials that the prim binds.

        If one becomes a physics material, the prim earns a row.
        """
        materials = [self.prototypes.row_path(material.pathString) for material in bound_materials(prim)]
        return links._replace(watches=(*links.watches, *materials)) if materials else links

    def _settle_ancestors(self, reader: Reader, reasonless: set[str], parents: Iterable[str]) -> None:
        """Gives or takes the rows of mere ancestors. `parents` are known to need one.

        It goes deepest first, since each decision may change whether the parent is needed.
        """
        parents = set(parents)
        by_depth: dict[int, set[str]] = {}
        for path in reasonless:
            by_depth.setdefault(path.count("/"), set()).add(path)
        for depth in range(max(by_depth, default=0), 0, -1):
            for path in sorted(by_depth.get(depth, ())):
                prim, parent = self.prim(path), parent_of(path)
                if prim and (path in parents or self.rows.tree.has_children(path)):
                    row, links = reader.read(prim, path, kind_of(prim), Role.NONE)
                    self._links.set(path, self._watching_materials(prim, links))
                    self._put(path, row)
                    self._ancestors.add(path)
                    if parent not in self.rows:
                        parents.add(parent)
                        by_depth.setdefault(depth - 1, set()).add(parent)
                elif path in self.rows:
                    self._before.setdefault(path, self.rows[path])
                    self._ancestors.discard(path)
                    self.rows.remove(path)
                    if parent in self._ancestors:
                        by_depth.setdefault(depth - 1, set()).add(parent)

    def _stale_collections(self) -> list[str]:
        """The rows that list a collection's members, if a prim that came, went or changed kind may be one."""
        stale = []
        for name, schema in producer_quirks.EXPANDED_COLLECTIONS.items():
            if candidates := [path for path, old in self._before.items() if self._changed_kind(path, old, schema)]:
                owners = self.rows.with_schema(f"CollectionAPI:{name}")
                stale += [owner for owner in owners if self._may_list(owner, name, candidates)]
        return stale

    def _changed_kind(self, path: str, old: Row | None, schema: str) -> bool:
        layouts = (old.layout if old else None, self.rows.layout(path))
        return layouts[0] is not layouts[1] and any(layout and schema in layout.schemas for layout in layouts)

    def _may_list(self, owner: str, name: str, paths: Iterable[str]) -> bool:
        query = membership(self.prim(owner), name)
        if query is None or in_prototype(owner) or not lists_by_path(query):
            return True
        return any(map(query.IsPathIncluded, paths))

    def _put(self, path: str, row: Row) -> None:
        old = self.rows.get(path)
        if old != row:
            self._before.setdefault(path, old)
            self.rows.put(path, row)


def _exhaust(work: Iterator[None]) -> None:
    deque(work, maxlen=0)


def _may_be_needed(prim: Usd.Prim) -> bool:
    """Whether the prim's row can depend on what points at it."""
    kind = kind_of(prim)
    return "Boundable" in kind.traits or not kind.is_physics


def _earns_a_row(prim: Usd.Prim) -> bool:
    return bool(own_role(prim, kind_of(prim)))

"""Prims that are composed from one source, such as the robots of a training scene.

Two of each family are read like any other prim. If they agree, the rest get copies of their rows.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pxr import Sdf, Usd

from ..model.cells import Value
from ..model.paths import ROOT, parent_of
from ..model.rows import Row, Rows
from .dependencies import LinkIndex, Links
from .kinds import kind_of
from .material_bindings import BindingResolver

_ARCS = (Usd.Prim.HasAuthoredReferences, Usd.Prim.HasAuthoredInherits, Usd.Prim.HasAuthoredPayloads)
_SAMPLES = 2


class Template(NamedTuple):
    """What lies below one clone, by paths relative to it."""

    root: str
    rows: list[tuple[str, Row]]
    links: list[tuple[str, Links]]
    ancestors: list[str]
    instancers: list[str]

    @classmethod
    def of(
        cls, root: str, inside: list[str], rows: Rows, links: LinkIndex, ancestors: set[str], instancers: set[str]
    ) -> "Template":
        relative = {path: path[len(root) :] for path in inside}
        return cls(
            root,
            [(rest, rows[path]) for path, rest in relative.items() if path in rows],
            [(rest, links.links[path]) for path, rest in relative.items() if path in links.links],
            [rest for path, rest in relative.items() if path in ancestors],
            [rest for path, rest in relative.items() if path in instancers],
        )

    def predicts(self, other: "Template") -> bool:
        """Whether a copy of this is just what was read from another clone, and will stay so as time passes."""
        copied = [
            (inside, Row(row.layout, tuple(values[0] for values in self.columns(row, [other.root]))))
            for inside, row in self.rows
        ]
        return copied == other.rows and not any(links.animated for _, links in (*self.links, *other.links))

    def moved(self, path: str, clone: str) -> str:
        is_inside = path.startswith(self.root) and path[len(self.root) : len(self.root) + 1] in ("", "/", ".")
        return clone + path[len(self.root) :] if is_inside else path

    def columns(self, row: Row, clones: list[str]) -> Iterator[list[Value]]:
        """The value of each field of the row in each clone."""
        for column, value in zip(row.layout.fields, row.values, strict=True):
            if column.type.ids != "path" or not isinstance(value, tuple) or not self._points_inside(value):
                yield [value] * len(clones)
            elif len(value) == 1:
                rest = value[0][len(self.root) :]
                yield [(clone + rest,) for clone in clones]
            else:
                yield [tuple(self.moved(path, clone) for path in value) for clone in clones]

    def links_of(self, clone: str) -> Iterator[tuple[str, Links]]:
        for inside, links in self.links:
            needs = tuple((self.moved(path, clone), role) for path, role in links.needs)
            yield clone + inside, Links(needs, tuple(self.moved(path, clone) for path in links.watches))

    def stamp(self, rows: Rows, clones: list[str]) -> None:
        for inside, row in self.rows:
            rows.extend(row.layout, [clone + inside for clone in clones], self.columns(row, clones))

    def _points_inside(self, paths: tuple[str, ...]) -> bool:
        return any(self.moved(path, "") != path for path in paths)


@dataclass(eq=False)
class Family:
    samples: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


class Clones:
    """Sorts prims into families during one walk of a stage."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._families: dict[Hashable, Family] = {}
        self._bindings = BindingResolver(stage)
        self._clips = Clips(stage)
        # Any of these could make the insides of two clones differ, with no sign of it on their roots.
        self._possible = (
            stage.GetLoadRules() == Usd.StageLoadRules.LoadAll()
            and stage.GetPopulationMask() == Usd.StagePopulationMask.All()
            and not any(layer.HasRelocates() for layer in stage.GetUsedLayers())
        )

    def can_skip_insides(self, prim: Usd.Prim, path: str, prototype: str | None) -> bool:
        """Whether the prim's insides can be copied from a sample. `prototype` names that of an instance."""
        source = self._possible and (prototype or self._sources(prim, path))
        key = self._family(prim, path, source) if source else None
        if key is None:
            return False
        family = self._families.get(key) or self._families.setdefault(key, Family())
        is_skipped = len(family.samples) == _SAMPLES
        (family.skipped if is_skipped else family.samples).append(path)
        return is_skipped

    def families(self) -> list[Family]:
        """The families with members whose insides have not been read."""
        return [family for family in self._families.values() if family.skipped]

    def take(self, chosen: Callable[[Family, str], bool]) -> list[str]:
        """Takes skipped members out of their families, to be read after all."""
        taken = []
        for family in self.families():
            leaving = {path for path in family.skipped if chosen(family, path)}
            family.skipped = [path for path in family.skipped if path not in leaving]
            taken += sorted(leaving)
        return taken

    def take_those_in_samples(self) -> list[str]:
        """Takes back the clones that lie inside samples.

        A sample must be read in full, even where it holds clones of something else.
        """
        samples = tuple(f"{path}/" for family in self.families() for path in family.samples)
        return self.take(lambda _, path: path.startswith(samples))

    def _family(self, prim: Usd.Prim, path: str, source: Hashable) -> Hashable | None:
        """A key shared by prims whose descendants get their opinions from the same specs, and inherit the same."""
        kind = kind_of(prim)
        if "Boundable" in kind.traits:  # its own row may depend on what points at it from inside
            return None
        if not (bindings := self._bindings.inherited_below(prim, path)):
            return kind, source
        if any(binding.collection for level in bindings for binding in level):
            return None
        relative = tuple(
            tuple(binding._replace(material=binding.material.removeprefix(f"{path}/")) for binding in level)
            for level in bindings
        )
        return kind, source, relative

    def _sources(self, prim: Usd.Prim, path: str) -> tuple[tuple[Sdf.Layer, str], ...]:
        """The specs that its arcs bring. None at all if anything else has a say below it."""
        if not (Usd.Prim.GetAllChildrenNames(prim) and any(has_arc(prim) for has_arc in _ARCS)):
            return ()
        sources = []
        for spec in prim.GetPrimStack():
            if (spec_path := str(spec.path)) != path:
                sources.append((spec.layer, spec_path))
            elif spec.nameChildren:
                return ()
        return () if self._clips.at(path) else tuple(sources)


class Clips:
    """Where value clips may give a prim values that none of its specs has."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._found = {ROOT: False}

    def at(self, path: str) -> bool:
        if path not in self._found:
            self._found[path] = self._stage.GetPrimAtPath(path).HasAuthoredMetadata("clips") or self.at(parent_of(path))
        return self._found[path]

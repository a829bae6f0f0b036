"""Props: loose primitives that differ only in their transform, mass and size, which are then judged by column.

A rule says with `among_props` which of them it must be asked about. One that says nothing is asked about each.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from pxr import Usd

from ..model import names
from ..model.cells import FLT_MAX, Array
from ..model.paths import in_prototype, parent_of
from ..model.readback import BuiltKind
from ..model.rows import Table
from ..model.transforms import is_usable, resets_stack
from .authored_names import AuthoredNames
from .contexts import PrimContext, StageContext, authored_names_of

_FEWEST = 8
_AMOUNTS = ("physics:mass", "physics:density", "size", "radius", "height")
_FREE = (names.XFORM, "extent", *_AMOUNTS)
_PRIMITIVES = ("Cube", "Sphere", "Capsule", "Cylinder", "Cone")
_BUILT = BuiltKind.BODY | BuiltKind.SHAPE


@dataclass(frozen=True, eq=False)
class Props:
    """Each is a body and its own collider, and was built as both. Every array has a row for each.

    Their transforms are usable, and their masses and sizes are positive and finite.
    """

    first: PrimContext
    paths: list[str]
    worlds: Array  # (props, 4, 4)
    masses: Array  # as built
    amounts: dict[str, Array]  # those of their columns that differ

    def column(self, name: str) -> Array:
        return self.amounts[name] if name in self.amounts else np.full(len(self.paths), self.first.parsed(name))

    @cached_property
    def scales(self) -> Array:
        """(props, 3): the length of each axis."""
        return np.asarray(np.linalg.norm(self.worlds[:, :3, :3], axis=2))

    @cached_property
    def skews(self) -> Array:
        """The largest cosine between two axes."""
        axes = self.worlds[:, :3, :3] / self.scales[..., None]
        return np.asarray(np.abs((axes * np.roll(axes, 1, axis=1)).sum(axis=2)).max(axis=1))

    @property
    def volumes(self) -> Array:
        """Of the box about each, if it has no skew."""
        if (shape := self.first.type_name) == "Cube":
            return np.asarray(self.column("size") ** 3 * self.scales.prod(axis=1))
        width = 2 * self.column("radius")
        height = width if shape == "Sphere" else self.column("height") + width * (shape == "Capsule")
        return np.asarray(width**2 * height * self.scales.prod(axis=1))


def props_of(stage: StageContext) -> Iterator[Props]:
    """The stage's inventory must have been fetched."""
    if stage.has_groups:  # a group may have any of them for a member
        return
    for table in stage.rows.tables():
        layout = table.layout
        is_prop = layout.type_name in _PRIMITIVES and {names.RIGID_BODY, names.COLLIDER} <= layout.schemas
        if is_prop and len(table.paths) >= _FEWEST and names.XFORM in layout.positions:
            yield from _props_in(stage, table)


def _props_in(stage: StageContext, table: Table) -> Iterator[Props]:
    paths, columns = table.paths, dict(zip(table.layout.fields, table.columns, strict=True))
    free = [field for field in columns if field.name in _FREE and (field.name == "extent" or not field.type.is_array)]
    if not all(field.type.dtype.startswith("float") for field in free):
        return
    numbers = {
        field.name: np.frombuffer(b"".join(columns[field]), field.type.dtype).astype(float)  # type: ignore[arg-type]
        for field in free
    }
    if not np.isfinite(numbers.pop("extent", 0.0)).all():
        return
    parents, local = list(map(parent_of, paths)), numbers.pop(names.XFORM).reshape(-1, 4, 4)
    worlds = local @ np.array(list(map(cache(stage.graph.world), parents)))
    is_sound = is_usable(worlds) & is_usable(local) & (np.linalg.det(worlds[:, :3, :3]) > 0)
    for amounts in numbers.values():
        is_sound &= (amounts > 0) & (amounts < FLT_MAX)
    others = zip(*(column for field, column in columns.items() if field not in free), paths, strict=True)
    surroundings, groups = cache(lambda parent: _surroundings(stage.prim(parent))), dict[Hashable, list[int]]()
    for slot, (parent, sound, (*values, path)) in enumerate(zip(parents, is_sound.tolist(), others, strict=True)):
        built = stage.built(path)
        if sound and built.kind is _BUILT and built.shape_count and (authored := _names_if_plain(stage, path)):
            groups.setdefault((authored, surroundings(parent), built.shape_count, *values), []).append(slot)
    for slots in groups.values():
        first = stage.prim(paths[slots[0]])
        if len(slots) >= _FEWEST and _has_all_it_authors(first) and not resets_stack(first.row):
            own = [paths[slot] for slot in slots]
            masses = np.array([stage.built(path).mass for path in own], float)
            yield Props(first, own, worlds[slots], masses, {name: values[slots] for name, values in numbers.items()})


def _names_if_plain(stage: StageContext, path: str) -> AuthoredNames | None:
    """None for a prim that something is tied to, that has more below it, or whose last edit was held back."""
    if stage.rows.referrers(path) or path in stage.held or path in stage.harmful or in_prototype(path):
        return None
    prim, call = stage.usd.GetPrimAtPath(path), Usd.Prim
    if not prim or call.GetAllChildrenNames(prim) or call.IsInstanceProxy(prim) or call.HasVariantSets(prim):
        return None
    return None if call.HasAuthoredReferences(prim) or call.HasAuthoredPayloads(prim) else authored_names_of(prim)


def _surroundings(parent: PrimContext) -> str:
    """The nearest prim above that does more than group and place."""
    rows = parent.stage.rows
    for prim in (parent, *parent.ancestors()):
        is_group = prim.type_name in ("Xform", "Scope", "") and not prim.schemas
        if not is_group or rows.referrers(prim.path) or prim.path in parent.stage.harmful:
            return prim.path
    return ""


def _has_all_it_authors(prim: PrimContext) -> bool:
    """What is not in the row could differ between two props unseen."""
    authored, rows = prim.authored, prim.stage.rows
    if authored.unknown_apis or authored.strays or authored.unknown or authored.isaac_only or authored.foreign:
        return False
    targets = (prim.row.targets(name) for name in authored.relationships)
    return all(map(prim.row.has, authored.declared)) and all(
        own and all(map(rows.__contains__, own)) for own in targets
    )

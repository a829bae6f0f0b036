"""Which rows an edit may have changed, beside those of the prims that were edited."""

from collections.abc import Iterator
from typing import NamedTuple

from pxr import Usd

from ..model import names
from ..model.paths import ROOT, in_prototype, lineage, parent_of
from ..model.rows import Rows
from .dependencies import LinkIndex
from .notices import Notices
from .prototypes import Prototypes


class Dirt(NamedTuple):
    """The paths of the rows to read again."""

    subtrees: list[str]  # no one lies inside another
    prims: list[str]


def touches_instancing(notices: Notices, stage: Usd.Stage, rows: Rows) -> bool:
    """Whether the prototypes, their names or their instances may differ now."""
    if any(in_prototype(path) and _rebinds(edited) for path, edited in notices.edited.items()):
        return True
    for path in notices.resynced:
        if path == ROOT or in_prototype(path):
            return True
        prim = stage.GetPrimAtPath(path)
        if prim and any(below.IsInstance() for below in Usd.PrimRange(prim)):
            return True
        if any(rows[row].has(names.PROTO_PATH) for row in rows.tree.under(path)):
            return True
    return False


def dirt(notices: Notices, rows: Rows, links: LinkIndex, before: Prototypes, now: Prototypes) -> Dirt:
    subtrees = set(_prototype_changes(links, before, now)) if now is not before else set()
    prims: set[str] = set()
    for path in notices.resynced:
        subtrees.update(_appearances(path, now))
    for path, edited in notices.edited.items():
        appearances = list(_appearances(path, now))
        (subtrees if _rebinds(edited) else prims).update(appearances)  # descendants inherit a binding
        if any(name.startswith("collection:") for name in edited):
            prims.update(watcher for appearance in appearances for watcher in links.watchers_of(appearance))
    # Whether a collider borrows a child's shape depends on all its children.
    parents = {parent_of(path) for path in subtrees}
    subtrees |= {parent for parent in parents if _may_borrow_shape(rows, parent)}
    if ROOT in subtrees:
        subtrees = {ROOT, *now.by_name}
    outermost = [path for path in subtrees if subtrees.isdisjoint(lineage(parent_of(path)))]
    return Dirt(sorted(outermost), sorted(prims - {ROOT}))


def _appearances(usd_path: str, prototypes: Prototypes) -> Iterator[str]:
    yield prototypes.row_path(usd_path)
    if in_prototype(usd_path):
        yield from prototypes.proxies(usd_path)


def _prototype_changes(links: LinkIndex, before: Prototypes, now: Prototypes) -> Iterator[str]:
    for name, _ in before.by_name.items() ^ now.by_name.items():
        yield name
        yield from links.touching(name)
        if name in now.by_name:
            for instance in now.instances(now.by_name[name].usd_path):
                yield from _appearances(instance, now)


def _rebinds(properties: set[str]) -> bool:
    return any(name.startswith("material:binding") for name in properties)


def _may_borrow_shape(rows: Rows, path: str) -> bool:
    return rows.has_schema(path, names.COLLIDER) and rows[path].type_name not in names.SHAPE_TYPES

"""Native instancing: names for the prototypes, and which of them hold physics."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from pxr import Usd

from ..model.paths import PROTOTYPE_PREFIX, in_prototype


class Prototypes:
    """A snapshot of a stage's prototypes.

    USD numbers them in whatever order its threads finish. Rows name each after its first instance
    instead, so that one stage gives the same rows every time.
    """

    def __init__(self, stage: Any, has_merit: Callable[[Any], bool]) -> None:
        self._stage = stage
        self._has_merit = has_merit
        self._prims = {prototype.GetPath().pathString: prototype for prototype in stage.GetPrototypes()}
        self._names: dict[str, str] = {}
        self._physical: dict[str, bool] = {}
        self._usd_names = {self._name(usd_root): usd_root for usd_root in self._prims}

    def row_path(self, usd_path: str) -> str:
        return _reroot(usd_path, self._names) if in_prototype(usd_path) else usd_path

    def usd_path(self, row_path: str) -> str:
        return _reroot(row_path, self._usd_names) if in_prototype(row_path) else row_path

    def physical(self) -> dict[str, str]:
        """Row path to USD path, for the prototypes that get rows."""
        return {self._names[usd_root]: usd_root for usd_root, prim in self._prims.items() if self.has_physics(prim)}

    def has_physics(self, prototype: Any) -> bool:
        usd_root = prototype.GetPath().pathString
        if usd_root not in self._physical:
            in_use = any(is_live(instance) for instance in prototype.GetInstances())
            self._physical[usd_root] = in_use and any(
                self._has_merit(prim) or (prim.IsInstance() and self.has_physics(prim.GetPrototype()))
                for prim in Usd.PrimRange(prototype)
            )
        return self._physical[usd_root]

    def proxies(self, usd_path: str) -> Iterator[str]:
        """The paths at which the stage shows a prim that lies in a prototype."""
        usd_root, inside = _split(usd_path)
        for instance in self._prims[usd_root].GetInstances() if usd_root in self._prims else ():
            path = instance.GetPath().pathString + inside
            yield from self.proxies(path) if in_prototype(path) else [path]

    def _name(self, usd_root: str) -> str:
        if usd_root not in self._names:
            paths = [instance.GetPath().pathString for instance in self._prims[usd_root].GetInstances()]
            # An instance inside another prototype goes by that prototype's own stable name.
            stable = (self._name(_split(path)[0]) + _split(path)[1] if in_prototype(path) else path for path in paths)
            digest = hashlib.blake2b(min(stable, default=usd_root).encode(), digest_size=8).digest()
            self._names[usd_root] = f"{PROTOTYPE_PREFIX}{int.from_bytes(digest)}"
        return self._names[usd_root]


def is_live(prim: Any) -> bool:
    """Whether a default traversal would reach the prim."""
    return bool(prim) and prim.IsActive() and prim.IsDefined() and prim.IsLoaded() and not prim.IsAbstract()


def _split(path: str) -> tuple[str, str]:
    end = path.find("/", 1)
    return (path, "") if end < 0 else (path[:end], path[end:])


def _reroot(path: str, roots: dict[str, str]) -> str:
    root, inside = _split(path)
    return roots.get(root, root) + inside

"""Native instancing: names for the prototypes, and which of them hold physics."""

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pxr import Usd

from ..model.paths import PROTOTYPE_PREFIX, in_prototype

_Prim = Usd.Prim  # see reader.py


class Prototype(NamedTuple):
    usd_path: str
    has_physics: bool


class Prototypes:
    """A snapshot of the prototypes that a stage's live prims use.

    USD numbers them in whatever order its threads finish. Rows name each after its first instance
    instead, so that one stage gives the same rows every time.
    """

    def __init__(self, stage: Usd.Stage, earns_a_row: Callable[[Usd.Prim], bool]) -> None:
        self._earns_a_row = earns_a_row
        self._prims = {prototype.GetPath().pathString: prototype for prototype in stage.GetPrototypes()}
        self._instances: dict[str, list[str]] = {}
        self._names: dict[str, str] = {}
        self._physical: dict[str, bool] = {}
        self.by_name = {
            self._name(usd_root): Prototype(usd_root, self._holds_physics(usd_root))
            for usd_root in self._prims
            if self.instances(usd_root)
        }
        self._of_instance = {
            path: name for name, prototype in self.by_name.items() for path in self.instances(prototype.usd_path)
        }

    def row_path(self, usd_path: str) -> str:
        if not usd_path.startswith(PROTOTYPE_PREFIX):
            return usd_path
        root, inside = _split(usd_path)
        return self._names.get(root, root) + inside

    def usd_path(self, row_path: str) -> str | None:
        """A row's path in USD. None for a prototype that nothing uses any more."""
        if not in_prototype(row_path):
            return row_path
        root, inside = _split(row_path)
        return self.by_name[root].usd_path + inside if root in self.by_name else None

    def name_for(self, instance: Usd.Prim, path: str) -> str:
        """The row path of an instance's prototype."""
        return self._of_instance.get(path) or self.row_path(instance.GetPrototype().GetPath().pathString)

    def has_physics(self, name: str) -> bool:
        return name in self.by_name and self.by_name[name].has_physics

    def instances(self, usd_root: str) -> list[str]:
        """The USD paths of a prototype's instances. Some lie inside other prototypes."""
        if usd_root not in self._instances:
            prims = self._prims[usd_root].GetInstances() if usd_root in self._prims else ()
            paths = (_Prim.GetPath(prim).pathString for prim in prims if is_live(prim))
            self._instances[usd_root] = [
                path for path in paths if not in_prototype(path) or self.instances(_split(path)[0])
            ]
        return self._instances[usd_root]

    def shown_at(self, path: str) -> list[str]:
        """Where a user sees a row: at its own path or, if it is a prototype's, in each instance."""
        return list(self.proxies(self.usd_path(path) or path)) if in_prototype(path) else [path]

    def proxies(self, usd_path: str) -> Iterator[str]:
        """The paths at which the stage shows a prim that lies in a prototype."""
        usd_root, inside = _split(usd_path)
        for instance in self.instances(usd_root):
            yield from self.proxies(instance + inside) if in_prototype(instance) else [instance + inside]

    def _holds_physics(self, usd_root: str) -> bool:
        if usd_root not in self._physical:
            self._physical[usd_root] = any(
                self._earns_a_row(prim)
                or (prim.IsInstance() and self._holds_physics(prim.GetPrototype().GetPath().pathString))
                for prim in Usd.PrimRange(self._prims[usd_root])
            )
        return self._physical[usd_root]

    def _name(self, usd_root: str) -> str:
        if usd_root not in self._names:
            # An instance inside another prototype goes by that prototype's own stable name.
            first = min(
                self._name(_split(path)[0]) + _split(path)[1] if in_prototype(path) else path
                for path in self.instances(usd_root)
            )
            digest = hashlib.blake2b(first.encode(), digest_size=8).digest()
            self._names[usd_root] = f"{PROTOTYPE_PREFIX}{int.from_bytes(digest)}"
        return self._names[usd_root]


def is_live(prim: Usd.Prim | None) -> bool:
    """Whether a default traversal would reach the prim."""
    if not (prim and _Prim.IsActive(prim) and _Prim.IsDefined(prim) and _Prim.IsLoaded(prim)) or _Prim.IsAbstract(prim):
        return False
    return not _Prim.IsInstanceProxy(prim) or is_live(prim.GetParent())  # a proxy answers for its prototype


def _split(path: str) -> tuple[str, str]:
    end = path.find("/", 1)
    return (path, "") if end < 0 else (path[:end], path[end:])

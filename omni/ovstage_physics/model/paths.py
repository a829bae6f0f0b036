"""Prim paths as plain strings, and an index that finds the paths below a prim."""

from collections.abc import Iterator

ROOT = "/"
PROTOTYPE_PREFIX = "/__Prototype_"


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or ROOT


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def lineage(path: str) -> Iterator[str]:
    """The path, then each ancestor up to but not including the root."""
    while len(path) > 1:
        yield path
        path = path.rpartition("/")[0]


def is_under(path: str, ancestor: str) -> bool:
    """Whether the path is the ancestor, or below it."""
    return ancestor in (ROOT, path) or path.startswith(ancestor + "/")


def in_prototype(path: str) -> bool:
    return path.startswith(PROTOTYPE_PREFIX)


class PathTree:
    """A set of paths whose subtrees can be listed without visiting the rest."""

    def __init__(self) -> None:
        self._members: set[str] = set()
        # Dicts, not sets: the order of rows must not depend on string hashing.
        self._children: dict[str, dict[str, None]] = {}

    def add(self, path: str) -> None:
        self._members.add(path)
        while path != ROOT:
            parent = parent_of(path)
            siblings = self._children.get(parent)
            if siblings is not None:
                siblings[path] = None
                return
            self._children[parent] = {path: None}
            path = parent

    def discard(self, path: str) -> None:
        if path not in self._members:
            return
        self._members.remove(path)
        while path != ROOT and path not in self._members and path not in self._children:
            parent = parent_of(path)
            del self._children[parent][path]
            if not self._children[parent]:
                del self._children[parent]
            path = parent

    def has_children(self, path: str) -> bool:
        return path in self._children

    def children(self, path: str) -> list[str]:
        return [child for child in self._children.get(path, ()) if child in self._members]

    def under(self, path: str) -> Iterator[str]:
        """Members at or below the path, parents first."""
        pending = [path]
        while pending:
            current = pending.pop()
            if current in self._members:
                yield current
            pending.extend(reversed(self._children.get(current, ())))

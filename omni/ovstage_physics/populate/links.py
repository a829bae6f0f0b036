"""Which rows depend on which prims."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from ..model.paths import PathTree
from .reader import Links
from .recipes import Role

_NO_LINKS = Links()


class LinkIndex:
    """Every prim's `Links`, and the same the other way round."""

    def __init__(self) -> None:
        self.animated: dict[str, None] = {}
        self._links: dict[str, Links] = {}
        self._needed: dict[str, dict[Role, int]] = {}  # for each role, how many rows ask for it
        self._watchers: dict[str, dict[str, None]] = {}
        self._watched = PathTree()
        self._owners = PathTree()

    def set(self, path: str, links: Links | None) -> list[str]:
        """Replaces a prim's links. Returns the prims whose reasons for a row have changed by it."""
        old = self._links.get(path, _NO_LINKS)
        new = links or _NO_LINKS
        if new == old:
            return []
        if new == _NO_LINKS:
            del self._links[path]
            self._owners.discard(path)
        else:
            self._links[path] = new
            self._owners.add(path)
        if new.animated:
            self.animated[path] = None
        else:
            self.animated.pop(path, None)
        self._rewatch(path, old.watches, new.watches)
        before = {target: self.needed_as(target) for target, _ in (*old.needs, *new.needs)}
        for needs, step in ((new.needs, 1), (old.needs, -1)):
            for target, role in needs:
                self._count(target, role, step)
        return [target for target, role in before.items() if role != self.needed_as(target)]

    def needed_as(self, path: str) -> Role:
        return reduce(or_, self._needed[path]) if path in self._needed else Role.NONE

    def watchers_of(self, path: str) -> list[str]:
        return list(self._watchers.get(path, ()))

    def touching(self, subtree: str) -> Iterator[str]:
        """The prims in a subtree that have links, and the prims that watch anything in it."""
        yield from self._owners.under(subtree)
        for watched in self._watched.under(subtree):
            yield from self._watchers[watched]

    def _count(self, target: str, role: Role, step: int) -> None:
        counts = self._needed.setdefault(target, {})
        counts[role] = counts.get(role, 0) + step
        if not counts[role]:
            del counts[role]
        if not counts:
            del self._needed[target]

    def _rewatch(self, path: str, old: list[str], new: list[str]) -> None:
        for watched in set(old).difference(new):
            del self._watchers[watched][path]
            if not self._watchers[watched]:
                del self._watchers[watched]
                self._watched.discard(watched)
        for watched in new:
            if watched not in self._watchers:
                self._watched.add(watched)
            self._watchers.setdefault(watched, {})[path] = None

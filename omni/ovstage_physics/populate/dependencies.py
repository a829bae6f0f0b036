"""Which rows depend on which prims."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from ..model.paths import PathTree
from .recipes import Role


class Links(NamedTuple):
    """How a row is tied to other prims, and to time."""

    needs: tuple[tuple[str, Role], ...] = ()  # prims that it gives a reason for a row
    watches: tuple[str, ...] = ()  # prims whose edits may change it
    animated: bool = False


NO_LINKS = Links()


class LinkIndex:
    """Every prim's `Links`, and the same the other way round."""

    def __init__(self) -> None:
        self.animated: dict[str, None] = {}
        self.links: dict[str, Links] = {}
        self._needed: dict[str, dict[Role, int]] = {}  # for each role, how many rows ask for it
        self._watching: _Watching | None = None  # made at the first edit: many stages never see one

    def set(self, path: str, new: Links) -> list[str]:
        """Replaces a prim's links. Returns the prims whose reasons for a row have changed by it."""
        old = self.links.pop(path, NO_LINKS)
        if new != NO_LINKS:
            self.links[path] = new
        if new.animated:
            self.animated[path] = None
        elif old.animated:
            del self.animated[path]
        if self._watching:
            self._watching.replace(path, old, new)
        if new.needs == old.needs:
            return []
        before = {target: self.needed_as(target) for target, _ in (*old.needs, *new.needs)}
        for needs, step in ((new.needs, 1), (old.needs, -1)):
            for target, role in needs:
                self._count(target, role, step)
        return [target for target, role in before.items() if role != self.needed_as(target)]

    def add(self, paths: Iterable[str], links: Iterable[Links]) -> None:
        """For new prims that only watch others, before any edit."""
        self.links.update((path, own) for path, own in zip(paths, links, strict=True) if own.watches)

    def needed_as(self, path: str) -> Role:
        return reduce(or_, self._needed[path]) if path in self._needed else Role.NONE

    def watchers_of(self, path: str) -> list[str]:
        return list(self._watch_index().watchers.get(path, ()))

    def touching(self, subtree: str) -> Iterator[str]:
        """The prims in a subtree that have links, and the prims that watch anything in it."""
        if self.links:
            index = self._watch_index()
            yield from index.owners.under(subtree)
            for watched in index.watched.under(subtree):
                yield from index.watchers[watched]

    def _watch_index(self) -> "_Watching":
        if self._watching is None:
            self._watching = _Watching()
            for path, links in self.links.items():
                self._watching.replace(path, NO_LINKS, links)
        return self._watching

    def _count(self, target: str, role: Role, step: int) -> None:
        counts = self._needed.setdefault(target, {})
        counts[role] = counts.get(role, 0) + step
        if not counts[role]:
            del counts[role]
        if not counts:
            del self._needed[target]


class _Watching:
    def __init__(self) -> None:
        self.watchers: dict[str, dict[str, None]] = {}
        self.watched = PathTree()
        self.owners = PathTree()

    def replace(self, path: str, old: Links, new: Links) -> None:
        (self.owners.discard if new == NO_LINKS else self.owners.add)(path)
        for watched in set(old.watches).difference(new.watches):
            del self.watchers[watched][path]
            if not self.watchers[watched]:
                del self.watchers[watched]
                self.watched.discard(watched)
        for watched in new.watches:
            if watched not in self.watchers:
                self.watched.add(watched)
            self.watchers.setdefault(watched, {})[path] = None

"""Which rows depend on which prims."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from ..model.paths import PathTree
from .recipes import Role


@dataclass(slots=True)
class Links:
    """How a row is tied to other prims, and to time."""

    needs: list[tuple[str, Role]] = field(default_factory=list)  # prims that it gives a reason for a row
    watches: list[str] = field(default_factory=list)  # prims whose edits may change it
    animated: bool = False

    def __bool__(self) -> bool:
        return bool(self.needs or self.watches or self.animated)


_NO_LINKS = Links()


class LinkIndex:
    """Every prim's `Links`, and the same the other way round."""

    def __init__(self) -> None:
        self.animated: dict[str, None] = {}
        self.links: dict[str, Links] = {}
        self._needed: dict[str, dict[Role, int]] = {}  # for each role, how many rows ask for it
        self._watching: _Watching | None = None  # made at the first edit: many stages never see one

    def set(self, path: str, links: Links | None) -> list[str]:
        """Replaces a prim's links. Returns the prims whose reasons for a row have changed by it."""
        old, new = self.links.pop(path, _NO_LINKS), links or _NO_LINKS
        if new is not _NO_LINKS:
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
                self._watching.replace(path, _NO_LINKS, links)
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
        (self.owners.add if new else self.owners.discard)(path)
        for watched in set(old.watches).difference(new.watches):
            del self.watchers[watched][path]
            if not self.watchers[watched]:
                del self.watchers[watched]
                self.watched.discard(watched)
        for watched in new.watches:
            if watched not in self.watchers:
                self.watched.add(watched)
            self.watchers.setdefault(watched, {})[path] = None

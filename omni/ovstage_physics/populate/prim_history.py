"""Which prim is which, across the renames and removals between two syncs."""

from collections.abc import Callable, KeysView
from typing import NamedTuple

from ..model.paths import lineage


class _Event(NamedTuple):
    turn: int
    path: str
    source: str | None  # where the prim at the path came from, or None where it has left


class History:
    def __init__(self) -> None:
        self._events: dict[str, list[_Event]] = {}
        self._turns = 0

    @property
    def paths(self) -> KeysView[str]:
        """The paths at or below which a prim may be another than it was."""
        return self._events.keys()

    def note(self, moves: dict[str, str], removals: list[str]) -> None:
        """Takes one edit. `moves` is from each new path to the old one."""
        sources: dict[str, str | None] = {**dict.fromkeys((*removals, *moves.values())), **moves}
        for path, source in sources.items():
            self._events.setdefault(path, []).append(_Event(self._turns, path, source))
        self._turns += 1

    def forget(self, is_done: Callable[[str], bool]) -> None:
        """Drops what is known of each path whose prim came from a path that `is_done` accepts."""
        for path in [path for path in self._events if (former := self.former_path(path)) and is_done(former)]:
            del self._events[path]

    def former_path(self, path: str) -> str | None:
        """Where the prim that is now at the path was at first. None if it is new."""
        turn = self._turns
        while events := [
            event for ancestor in lineage(path) for event in self._events.get(ancestor, ()) if event.turn < turn
        ]:
            latest = max(events, key=lambda event: (event.turn, event.source is not None, len(event.path)))
            if latest.source is None:
                return None
            path, turn = latest.source + path[len(latest.path) :], latest.turn
        return path

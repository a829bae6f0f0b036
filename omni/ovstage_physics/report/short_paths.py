"""Prim paths in messages, cut to the shortest ending that names one prim."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from ..model.paths import in_prototype, lineage, name_of

# Not the inside of a file's path or of a unit, as in "robots/arm.usda" and "1/rad".
_PATH = re.compile(r"(?<![\w/.@:)])((?:/\w+)+)(?![\w/]|[.-]\w)")


class ShortPaths:
    """Shortens the paths of one stage. Any other path is left whole: it may be a file, or a prim that is missing.

    On a stage with two hands, "/World/left/hand drops /World/cup" becomes "left/hand drops cup".
    """

    def __init__(self, paths: Iterable[str] = ()) -> None:
        """`paths` are the stage's prims, such as `Simulation.rows`. Their ancestors count too."""
        self._paths = tuple(paths)
        self._endings: dict[str, Counter[str]] = {}  # for a name, how many prims have each ending

    def of(self, path: str, beside: Collection[str] = ()) -> str:
        """The shortest ending of a path that no other prim has, nor any of the paths `beside` it."""
        namesakes = self._by_name.get(name := name_of(path), ())
        if path not in namesakes:
            return path
        if name not in self._endings:
            self._endings[name] = Counter(ending for namesake in namesakes for ending in _endings(namesake))
        taken = {ending for other in beside if other != path for ending in _endings(other)}
        unique = (ending for ending in _endings(path)[:-1] if self._endings[name][ending] == 1 and ending not in taken)
        return next(unique, path)

    def in_text(self, text: str) -> str:
        return "".join(part for part, _ in self.split(text))

    def split(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text in parts. Each is plain text with None, or a shortened path with the whole one."""
        parts = _PATH.split(text)
        for index, part in enumerate(parts):
            yield (self.of(part, parts[1::2]), part) if index % 2 else (part, None)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for path in {above for given in self._paths if not in_prototype(given) for above in lineage(given)}:
            found.setdefault(name_of(path), set()).add(path)
        return found


def _endings(path: str) -> list[str]:
    """From its name up to all of it, without the first slash."""
    names = path.split("/")
    return ["/".join(names[-count:]) for count in range(1, len(names))]

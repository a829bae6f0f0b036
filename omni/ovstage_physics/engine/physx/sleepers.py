"""Waking the bodies that an edit affects, which PhysX leaves asleep."""

from collections.abc import Collection

from ovphysx.types import SimObjectType

from ...model.changeset import Ordinal
from .objects import Objects

_BODY = SimObjectType.RIGID_BODY


class Sleepers:
    """The bodies that are authored to start asleep. Only a contact wakes them, and no edit."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._dormant: dict[str, bytes | None] = {}  # where each such body was built, once that is known

    def note(self, ordinal: Ordinal) -> None:
        for path in ordinal.deleted_rows:
            self._dormant.pop(path, None)
        for group in ordinal.groups:
            for write in group.writes:
                if write.name == "physics:startsAsleep" and (self._dormant or write.values.any()):
                    for path, starts_asleep in zip(group.paths, write.values, strict=False):
                        self._dormant.pop(path, None)
                        if starts_asleep:
                            self._dormant[path] = None

    def locate(self) -> None:
        """Call once the bodies are built, and before any state is written to them."""
        unknown = [path for path, position in self._dormant.items() if position is None]
        positions = self._objects.read(_BODY, ["position"], unknown)["position"]
        self._dormant |= {path: positions[path].tobytes() if path in positions else b"" for path in unknown}

    def wake(self, paths: Collection[str] | None) -> None:
        bodies = self._objects.read(_BODY, ["isSleeping", "position"] if paths is None else ["isSleeping"], paths)
        sleeping = [path for path, asleep in bodies["isSleeping"].items() if asleep]
        dormant = self._objects.read(_BODY, ["position"], self._dormant.keys() & sleeping)["position"]
        unmoved = {path for path, position in dormant.items() if position.tobytes() == self._dormant[path]}
        self._objects.write_wake({path: True for path in sleeping if path not in unmoved})
        if paths is not None and len(bodies["isSleeping"]) == len(paths):
            return  # none of them is a link
        # Neither an instance nor an articulation takes the command, but each wakes when its state is written.
        self._objects.write(_BODY, "position", bodies["positions"])
        links = self._objects.read(SimObjectType.ARTICULATION_LINK, ["isSleeping"], paths)
        asleep = [path for path, asleep in links["isSleeping"].items() if asleep and path not in self._dormant]
        roots = self._objects.read(SimObjectType.ARTICULATION, ["rootPosition"], asleep)
        self._objects.write(SimObjectType.ARTICULATION, "rootPosition", roots["rootPosition"])

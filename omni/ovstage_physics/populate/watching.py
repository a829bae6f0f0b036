"""Gathering USD's change notices until the next sync."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pxr import Tf, Usd

from . import rules
from .schemas import catalog

_READ_BY_NAME = rules.SHAPE_GEOMETRY | rules.TARGET_GEOMETRY | rules.SUBSET_PROPERTIES | rules.INSTANCER_PROPERTIES
_READ_BY_PREFIX = ("xformOp", "material:binding", "collection:")
_READ_METADATA = frozenset(
    {"customData", "inactiveIds", "apiSchemas", "typeName", "metersPerUnit", "kilogramsPerUnit", "upAxis"}
)
# Whoever sets one of these means it for physics, so they are told if it goes nowhere.
_PHYSICS_PREFIXES = ("physics:", "physx", "omniphysics:", "newton:", "mjc:", "drive:", "limit:", "state:")


@dataclass(slots=True)
class Notices:
    """What was edited, by USD's own paths."""

    resynced: set[str] = field(default_factory=set)  # anything at or below these prims may differ
    edited: dict[str, set[str]] = field(default_factory=dict)  # prim: properties (none for metadata)
    renamed: dict[str, str] = field(default_factory=dict)  # new path: old path, where USD says that it is one prim

    def __bool__(self) -> bool:
        return bool(self.resynced or self.edited)


class Watcher:
    """Runs inside the user's own edits, so it only takes notes."""

    def __init__(self, stage: Any) -> None:
        self._notices = Notices()
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._on_change, stage)

    @property
    def saw_edit(self) -> bool:
        return bool(self._notices)

    @property
    def saw_resync(self) -> bool:
        return bool(self._notices.resynced)

    def take(self) -> Notices:
        notices, self._notices = self._notices, Notices()
        return notices

    def close(self) -> None:
        self._listener.Revoke()

    def _on_change(self, notice: Any, _stage: Any) -> None:
        for path in notice.GetResyncedPaths():
            if path.IsAbsoluteRootOrPrimPath():
                self._notices.resynced.add(path.pathString)
                self._note_rename(notice, path)
            else:
                self._note_property(path)
        for path in notice.GetChangedInfoOnlyPaths():
            if not path.IsAbsoluteRootOrPrimPath():
                self._note_property(path)
            elif not _READ_METADATA.isdisjoint(notice.GetChangedFields(path)):
                self._notices.edited.setdefault(path.pathString, set())

    def _note_rename(self, notice: Any, path: Any) -> None:
        how, other = notice.GetPrimResyncType(path)
        if str(how).endswith("Destination"):
            renamed = self._notices.renamed
            renamed[path.pathString] = renamed.pop(other.pathString, other.pathString)

    def _note_property(self, path: Any) -> None:
        prim, _, name = path.pathString.partition(".")
        name = name.partition("[")[0]  # a notice may name one target of a relationship
        if _matters(name):
            self._notices.edited.setdefault(prim, set()).add(name)


def is_meant_for_physics(name: str) -> bool:
    return name.startswith(_PHYSICS_PREFIXES)


@lru_cache(maxsize=4096)
def _matters(name: str) -> bool:
    is_read = name in _READ_BY_NAME or name.startswith(_READ_BY_PREFIX) or bool(catalog().declaring(name))
    return is_read or is_meant_for_physics(name)

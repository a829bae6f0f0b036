"""Gathering USD's change notices until the next sync."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from pxr import Sdf, Tf, Usd

from ..model.names import is_physics_property
from ..usd.versions import changed_fields, renames_in
from . import producer_quirks
from .prim_history import History
from .prototypes import is_live
from .schemas import catalog

_READ_BY_NAME = (
    producer_quirks.SHAPE_GEOMETRY
    | producer_quirks.TARGET_GEOMETRY
    | producer_quirks.SUBSET_PROPERTIES
    | producer_quirks.INSTANCER_PROPERTIES
)
_READ_BY_PREFIX = ("xformOp", "material:binding", "collection:")
_READ_METADATA = frozenset(
    {"customData", "inactiveIds", "apiSchemas", "typeName", "metersPerUnit", "kilogramsPerUnit", "upAxis"}
)


class Site(NamedTuple):
    """Where an edit was written."""

    layers: set[str]  # by identifier, since a layer may be gone by the next sync
    targeted: tuple[str, Sdf.Path]  # the layer and the path in it that the stage's edit target then meant
    fields: list[str]


@dataclass(slots=True)
class Notices:
    """What was edited, by USD's own paths."""

    resynced: set[str] = field(default_factory=set)  # anything at or below these prims may differ
    edited: dict[str, set[str]] = field(default_factory=dict)  # prim: properties (none for metadata)
    sites: dict[Sdf.Path, Site] = field(default_factory=dict)  # of the last edit to each of those prims and properties
    history: History = field(default_factory=History)

    def __bool__(self) -> bool:
        return bool(self.resynced or self.edited)


class Watcher:
    """Listens to a stage. It runs inside the user's own edits, so it only takes notes."""

    def __init__(self, stage: Usd.Stage) -> None:
        self.notices = Notices()
        self.bodies_under: Callable[[str], Iterable[str]] = lambda _: ()  # those that are being simulated
        self._last_change = threading.local()  # another thread may be editing a copy of the stage
        self._relocates = _relocates_of(stage)
        self._listeners = [
            Tf.Notice.RegisterGlobally(Sdf.Notice.LayersDidChange, self._on_layers_change),  # USD sends it first
            Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._on_change, stage),
        ]

    @property
    def _changed_layers(self) -> set[str]:
        return getattr(self._last_change, "layers", set())

    def take(self) -> Notices:
        notices, self.notices = self.notices, Notices()
        return notices

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """A context for the work on the notices so far. Edits made meanwhile are the next sync's.

        If the work fails, they are put back.
        """
        in_hand = self.notices
        try:
            self.notices = Notices()
            yield
        except BaseException:
            self.notices = in_hand
            raise

    def close(self) -> None:
        for listener in self._listeners:
            listener.Revoke()

    def _on_layers_change(self, notice: Sdf.Notice.LayersDidChange, _sender: object) -> None:
        self._last_change.layers = {layer.identifier for layer in notice.GetLayers() if layer}

    def _on_change(self, notice: Usd.Notice.ObjectsChanged, stage: Usd.Stage) -> None:
        prims = []
        for path in notice.GetResyncedPaths():
            if path.IsAbsoluteRootOrPrimPath():
                prims.append(path)
                self.notices.resynced.add(path.pathString)
                self._note_site(notice, stage, path)
            else:
                self._note_property(notice, stage, path)
        for path in notice.GetChangedInfoOnlyPaths():
            if not path.IsAbsoluteRootOrPrimPath():
                self._note_property(notice, stage, path)
            elif not _READ_METADATA.isdisjoint(notice.GetChangedFields(path)):
                self.notices.edited.setdefault(path.pathString, set())
        if prims:
            removals = [body for path in prims for body in self._removed_bodies(notice, stage, path)]
            self.notices.history.note(self._moves(notice, stage, prims), removals)

    def _note_property(self, notice: Usd.Notice.ObjectsChanged, stage: Usd.Stage, path: Sdf.Path) -> None:
        prim, _, name = path.pathString.partition(".")
        name = name.partition("[")[0]  # a notice may name one target of a relationship
        if _matters(name):
            self.notices.edited.setdefault(prim, set()).add(name)
            self._note_site(notice, stage, path)

    def _note_site(self, notice: Usd.Notice.ObjectsChanged, stage: Usd.Stage, path: Sdf.Path) -> None:
        if fields := changed_fields(notice, path):
            target = stage.GetEditTarget()
            layer = target.GetLayer().identifier if target.IsValid() else ""
            self.notices.sites[path] = Site(self._changed_layers, (layer, target.MapToSpecPath(path)), fields)

    def _moves(self, notice: Usd.Notice.ObjectsChanged, stage: Usd.Stage, resynced: list[Sdf.Path]) -> dict[str, str]:
        """The old path of each prim that was renamed, by its new one."""
        moves = renames_in(notice, resynced)
        if not moves and Sdf.Path.absoluteRootPath not in resynced:
            return moves
        # A referenced prim is renamed by a relocate. Of the first one, USD says only that anything may differ.
        before, now = self._relocates, _relocates_of(stage)
        self._relocates = now
        places = ((now.get(source, source), before.get(source, source)) for source in {*before, *now})
        return moves or {new: old for new, old in places if new and old and new != old}

    def _removed_bodies(self, notice: Usd.Notice.ObjectsChanged, stage: Usd.Stage, path: Sdf.Path) -> list[str]:
        bodies = list(self.bodies_under(path.pathString))
        if bodies and "specifier" in notice.GetChangedFields(path) and self._is_newly_defined(stage, path):
            return bodies  # removed and defined again within one change block
        return [body for body in bodies if not is_live(stage.GetPrimAtPath(body))]

    def _is_newly_defined(self, stage: Usd.Stage, path: Sdf.Path) -> bool:
        specs = prim.GetPrimStack() if (prim := stage.GetPrimAtPath(path)) else []
        own = [spec for spec in specs if spec.specifier == Sdf.SpecifierDef and spec.path == path]
        return len(own) == 1 and own[0].layer.identifier in self._changed_layers


def _relocates_of(stage: Usd.Stage) -> dict[str, str]:
    return {str(source): str(target) for layer in stage.GetLayerStack() for source, target in layer.relocates}


@lru_cache(maxsize=4096)
def _matters(name: str) -> bool:
    is_read = name in _READ_BY_NAME or name.startswith(_READ_BY_PREFIX) or bool(catalog().declaring(name))
    return is_read or is_physics_property(name, with_mujoco=True)  # whoever sets one is told if it goes nowhere

"""Follows the type stubs of Isaac Sim 5, in omni/usd."""

from enum import Enum

from carb.eventdispatcher import get_eventdispatcher
from pxr import Usd

StageEventType = Enum("StageEventType", "OPENED CLOSING CLOSED SELECTION_CHANGED")


class _Context:
    _stage, _id, _selected = None, 0, ()

    def stage_event_name(self, kind):
        return f"omni.usd::stage:{kind.name.lower()}"

    def _send(self, kind):
        get_eventdispatcher().dispatch_event(self.stage_event_name(kind))

    def open_stage(self, path):
        self.close_stage()
        self._stage, self._id = Usd.Stage.Open(path), self._id + 1
        self._send(StageEventType.OPENED)

    def close_stage(self):
        if self._stage:
            self._send(StageEventType.CLOSING)
            self._stage, self._selected = None, ()
            self._send(StageEventType.CLOSED)

    def get_stage(self):
        return self._stage

    def get_stage_id(self):
        return self._id if self._stage else 0

    def get_selection(self):
        return self

    def get_selected_prim_paths(self):
        return list(self._selected)

    def set_selected_prim_paths(self, paths, expand_in_stage):
        self._selected = tuple(paths)
        self._send(StageEventType.SELECTION_CHANGED)


_context = _Context()


def get_context():
    return _context

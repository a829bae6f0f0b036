from enum import IntEnum
from functools import cache

import carb.events
from carb.eventdispatcher import get_eventdispatcher

TimelineEventType = IntEnum("TimelineEventType", "PLAY PAUSE STOP", start=0)
GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP = _NAMES = [
    f"omni.timeline:timeline:{kind.name.lower()}" for kind in TimelineEventType
]


class _Timeline:
    def __init__(self, name):
        self._name, self._last, self._stream = name, TimelineEventType.STOP, None

    def _send(self, kind):
        self._last = kind
        if self._stream:
            self._stream.dispatch(int(kind))
        else:
            get_eventdispatcher().dispatch_event(_NAMES[kind], self.get_event_key())

    def get_event_key(self):
        return {"name": self._name}

    def get_timeline_event_stream(self):
        self._stream = self._stream or carb.events.get_events_interface().create_event_stream()
        return self._stream

    def play(self):
        self._send(TimelineEventType.PLAY)

    def pause(self):
        self._send(TimelineEventType.PAUSE)

    def stop(self):
        self._send(TimelineEventType.STOP)

    def is_playing(self):
        return self._last == TimelineEventType.PLAY


@cache
def get_timeline_interface(name=""):
    return _Timeline(name)


def as_in_isaac_sim_5():
    """Not Kit's. Before version 1.1, the timeline has only its event stream."""
    global GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP
    del GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP, _Timeline.get_event_key

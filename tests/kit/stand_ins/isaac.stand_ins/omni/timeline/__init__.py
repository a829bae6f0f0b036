"""Follows omni.timeline's FRAME_INTEGRITY.md and EVENTS.md: a change waits for the next frame, or for `commit`."""

from enum import IntEnum
from functools import cache

import carb.events
import omni.kit.app
from carb.eventdispatcher import get_eventdispatcher

TimelineEventType = IntEnum("TimelineEventType", "PLAY PAUSE STOP CURRENT_TIME_TICKED", start=0)
GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP, GLOBAL_EVENT_CURRENT_TIME_TICKED = _NAMES = [
    f"omni.timeline:timeline:{kind.name.lower()}" for kind in TimelineEventType
]


class _Timeline:
    def __init__(self, name):
        self._name, self._state, self._stream = name, TimelineEventType.STOP, None
        self._queued, self._time, self._end = [], 0.0, 1000.0
        self._rate = 60.0
        self.frames_per_tick, self._frames = 1, 0  # not Kit's: its sources leave open whether each frame has a tick
        self.nodes = []  # not Kit's: what its stage update would call
        self._observer = get_eventdispatcher().observe_event(
            event_name=omni.kit.app.GLOBAL_EVENT_UPDATE, on_event=self._tick, order=-100, observer_name="timeline"
        )

    def _tick(self, event):
        self.commit()
        self._frames += 1
        if self.is_playing() and not self._frames % self.frames_per_tick:
            self._time = (self._time + 1 / self._rate) % self._end
            self._send(TimelineEventType.CURRENT_TIME_TICKED, {"currentTime": self._time, "dt": 1 / self._rate})
        for node in self.nodes:
            node.update(self._time, event["dt"], self.is_playing())

    def _enter(self, state):
        self._state = state
        if state == TimelineEventType.STOP:
            self._time = 0.0
        for node in self.nodes:
            node.hear(state.name)
        self._send(state, {})

    def _send(self, kind, payload):
        if self._stream:
            self._stream.dispatch(int(kind), payload=payload)
        else:
            get_eventdispatcher().dispatch_event(_NAMES[kind], self.get_event_key() | payload)

    def commit(self):
        while self._queued:
            self._queued.pop(0)()

    def get_event_key(self):
        return {"name": self._name}

    def get_timeline_event_stream(self):
        self._stream = self._stream or carb.events.get_events_interface().create_event_stream()
        return self._stream

    def play(self):
        self._queued.append(lambda: self._enter(TimelineEventType.PLAY))

    def pause(self):
        self._queued.append(lambda: self._enter(TimelineEventType.PAUSE))

    def stop(self):
        self._queued.append(lambda: self._enter(TimelineEventType.STOP))

    def set_current_time(self, seconds):
        self._queued.append(lambda: setattr(self, "_time", seconds))

    def set_end_time(self, seconds):
        self._queued.append(lambda: setattr(self, "_end", seconds))

    def set_time_codes_per_second(self, rate):
        self._queued.append(lambda: setattr(self, "_rate", rate))

    def get_current_time(self):
        return self._time

    def is_playing(self):
        return self._state == TimelineEventType.PLAY

    def is_stopped(self):
        return self._state == TimelineEventType.STOP


@cache
def _named(name):
    return _Timeline(name)


def get_timeline_interface(name=""):
    return _named(name)


def as_in_isaac_sim_5():
    """Not Kit's. Before version 1.1, the timeline has only its event stream."""
    global GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP
    del GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP, _Timeline.get_event_key

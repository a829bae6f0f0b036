from carb.eventdispatcher import get_eventdispatcher

GLOBAL_EVENT_PLAY, GLOBAL_EVENT_PAUSE, GLOBAL_EVENT_STOP = (
    f"omni.timeline:timeline:{name}" for name in ("play", "pause", "stop")
)


class _Timeline:
    _last = GLOBAL_EVENT_STOP

    def _send(self, event):
        self._last = event
        get_eventdispatcher().dispatch_event(event)

    def play(self):
        self._send(GLOBAL_EVENT_PLAY)

    def pause(self):
        self._send(GLOBAL_EVENT_PAUSE)

    def stop(self):
        self._send(GLOBAL_EVENT_STOP)

    def is_playing(self):
        return self._last == GLOBAL_EVENT_PLAY


_timeline = _Timeline()


def get_timeline_interface():
    return _timeline

"""A host's frames and timeline, as steps of the engine."""

from ..simulation.pipeline import FRAME

_MOST_STEPS_AT_ONCE = 4  # a stage that is too heavy runs slowly, where catching up would never end
_SLACK = 0.25  # the seconds by which a timeline may run ahead of its frames, and still count as playing on


class Clock:
    def __init__(self) -> None:
        self.timeline: float | None = None  # in seconds. None for a host that has none
        self._pending_seconds = 0.0
        self._has_jumped = False

    def tick(self, seconds: float, timeline: float | None, usual: float = 0.0) -> None:
        """Adds a frame's seconds, up to a cap. `usual` is one time code in seconds, which the cap always allows."""
        self._pending_seconds = min(self._pending_seconds + seconds, max(_MOST_STEPS_AT_ONCE * FRAME, usual + FRAME))
        if timeline is not None:
            furthest = seconds + _SLACK if seconds else 0.0
            self._has_jumped |= self.timeline is None or not 0 <= timeline - self.timeline <= furthest
        self.timeline = timeline

    def take_steps(self) -> int:
        steps = int(
            self._pending_seconds / FRAME + 0.25
        )  # so that jitter in a 60 Hz host does not skip and double steps
        self._pending_seconds -= steps * FRAME
        return steps

    def take_jump(self) -> bool:
        """Whether the timeline has looped or was scrubbed since the last call."""
        has_jumped, self._has_jumped = self._has_jumped, False
        return has_jumped

    def stop(self) -> None:
        self._pending_seconds = 0.0

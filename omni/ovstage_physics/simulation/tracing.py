"""Having the engine record a Trace."""

import math
from dataclasses import replace

from ..model.trace import MOST_BYTES, Sampling, Trace
from ..model.units import Units
from .pipeline import Pipeline


class Tracing:
    """The steps from here to `finish` are sampled in the engine's own process."""

    def __init__(
        self,
        pipeline: Pipeline,
        interval: float,
        most_bytes: int = MOST_BYTES,
        *,
        is_rollout: bool = False,
        with_contacts: bool = True,
    ) -> None:
        self._pipeline, self._start = pipeline, pipeline.time
        self.axes = pipeline.robots.axes(pipeline.engine)
        pipeline.command([])  # so that the first sample has the targets
        joints = tuple(axis.joint for axis in self.axes)
        pipeline.engine.start_trace(
            Sampling(joints, interval, pipeline.remainder, most_bytes, is_rollout, with_contacts)
        )

    def so_far(self) -> Trace:
        """The samples up to now. The sampling goes on."""
        return self._named(self._pipeline.engine.take_trace(ends=False))

    def finish(self) -> Trace:
        """Ends the sampling."""
        return self._named(self._pipeline.engine.take_trace())

    def _named(self, raw: Trace) -> Trace:
        events = tuple(event._replace(time=event.time + self._start) for event in raw.events)
        named = replace(
            raw, times=raw.times + self._start, axes=tuple(axis.instance for axis in self.axes), events=events
        )
        return named.scaled(Units(), math.radians(1))

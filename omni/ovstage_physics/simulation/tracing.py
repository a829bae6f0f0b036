"""Having the engine record a Trace."""

from dataclasses import replace

import numpy as np

from ..model.trace import MOST_BYTES, Sampling, Trace
from .pipeline import Pipeline


class Tracing:
    """The steps from here to `finish` are sampled in the engine's own process."""

    def __init__(
        self, pipeline: Pipeline, interval: float, most_bytes: int = MOST_BYTES, *, halts_at_nan: bool = False
    ) -> None:
        self._pipeline, self._start = pipeline, pipeline.time
        self.axes = pipeline.robots.axes(pipeline.engine)
        pipeline.command([])  # so that the first sample has the targets
        joints = tuple(axis.joint for axis in self.axes)
        pipeline.engine.start_trace(Sampling(joints, interval, pipeline.remainder, most_bytes, halts_at_nan))

    def finish(self) -> Trace:
        """Ends the sampling."""
        raw = self._pipeline.engine.take_trace()
        to_radians = np.array([np.radians(1) if axis.is_angular else 1 for axis in self.axes], np.float32)
        return replace(
            raw,
            times=raw.times + self._start,
            axes=tuple(axis.instance for axis in self.axes),
            joint_positions=raw.joint_positions * to_radians,
            joint_velocities=raw.joint_velocities * to_radians,
            position_targets=raw.position_targets * to_radians,
        )

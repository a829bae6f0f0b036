"""Running a private stage again and again, with changes that can be taken back."""

from collections.abc import Callable

import numpy as np

from ..analysis.observation import Observation
from ..model.readback import Poses
from ..model.repair import Repair
from ..model.trace import Trace
from ..simulation.pipeline import FRAME, Pipeline
from ..simulation.tracing import Tracing
from ..usd.fixes import apply_repair

LONGEST_RUN = 180  # steps
_LOOK_EVERY, _LOOKS_AT_REST = 15, 3
_STILL_METRES, _STILL_TURN = 2e-5, 2e-4  # between two looks. The turn is of a quaternion's lanes


class Lab:
    """The pipeline's stage must be a private one, and its contacts on."""

    def __init__(self, pipeline: Pipeline, on_run: Callable[[], object]) -> None:
        self.steps = 0  # that have been taken
        self._pipeline, self._on_run = pipeline, on_run
        self._undoing: list[Callable[[], None]] = []

    @property
    def depth(self) -> int:
        """How many changes are in force."""
        return len(self._undoing)

    def change(self, repair: Repair) -> None:
        self._undoing.append(apply_repair(self._pipeline.stage, repair))

    def back_to(self, depth: int) -> None:
        while self.depth > depth:
            self._undoing.pop()()

    def run(self) -> Observation:
        """From the start, until all has been at rest for half a second, or something blows up."""
        self._on_run()
        pipeline = self._pipeline
        pipeline.reset()
        tracing, looks = Tracing(pipeline, FRAME, halts_at_nan=True), list[Poses]()
        for _ in range(LONGEST_RUN // _LOOK_EVERY):
            pipeline.step(_LOOK_EVERY)
            self.steps += _LOOK_EVERY
            looks.append(pipeline.engine.poses())
            if self._is_over(looks[-_LOOKS_AT_REST:]):
                break
        return Observation(pipeline.diagnosis.evidence(), tracing.finish())

    def recall(self, trace: Trace) -> Observation:
        """An earlier run of the stage as it now is, with the engine back at the start, where its loads are read."""
        self._pipeline.reset()
        return Observation(self._pipeline.diagnosis.evidence(), trace)

    def _is_over(self, looks: list[Poses]) -> bool:
        pipeline = self._pipeline
        if not np.isfinite(looks[-1].positions).all():
            return True
        if len(looks) < _LOOKS_AT_REST or pipeline.follower.population.is_animated:
            return False
        meters = pipeline.diagnosis.evidence().units.meters_per_unit
        moved = np.ptp([look.positions for look in looks], axis=0) * meters > _STILL_METRES
        turned = np.ptp([look.orientations for look in looks], axis=0) > _STILL_TURN
        return not (moved.any() or turned.any())

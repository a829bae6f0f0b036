"""More runners, each with a worker of its own, for rollouts that are likely to be asked for next."""

import os
import time
from concurrent.futures import Future, ThreadPoolExecutor

from ..model.options import Device
from ..model.scenario import Controller, Scenario
from ..simulation.pipeline import Pipeline
from .runner import Rollout, Runner, Stop

_MOST = 3
_SECONDS_FOR_EACH = 2.0  # of searching. A worker takes about one to start


def spare_count() -> int:
    """A run keeps up to two threads busy: the engine's, and ours."""
    return min(len(os.sched_getaffinity(0)) // 2 - 1, _MOST)


class SpareRunners:
    """There are none where the engine is in the caller's own process, as in a batch, which has its own workers."""

    def __init__(self, runner: Runner) -> None:
        pipeline = runner.pipeline
        self._runner = runner
        self._most = spare_count() if pipeline.worker and not pipeline.synchroniser.population.is_animated else 0
        self._spares: dict[Runner, Future[Rollout] | None] = {}  # each with its last rollout
        self._threads = ThreadPoolExecutor(_MOST, "rollout")
        self._first_asked: float | None = None

    def start(self, scenario: Scenario, stop: Stop | None) -> Future[Rollout] | None:
        """None if no spare is free. A controller is the user's own code, and so stays on the caller's thread."""
        if self._most <= 0 or isinstance(scenario.commands, Controller) or not (spare := self._free_spare()):
            return None
        self._spares[spare] = future = self._threads.submit(spare.prepare(scenario, stop=stop))
        return future

    def close(self) -> None:
        for spare, last in self._spares.items():
            if last and not last.done():
                spare.pipeline.engine.abort()
        self._threads.shutdown()
        for spare in self._spares:
            spare.pipeline.close()

    def _free_spare(self) -> Runner | None:
        for spare, last in self._spares.items():
            if last is None or (last.done() and not last.exception()):
                return spare
        self._first_asked = self._first_asked or time.monotonic()
        is_worth_it = time.monotonic() - self._first_asked >= _SECONDS_FOR_EACH * (len(self._spares) + 1)
        if len(self._spares) >= self._most or not is_worth_it:
            return None
        pipeline, stage = self._runner.pipeline, self._runner.unedited_stage()
        spare = Runner(Pipeline.load(stage, Device.CPU, pipeline.mode, pipeline.worker, contacts=True))
        self._spares[spare] = None
        return spare

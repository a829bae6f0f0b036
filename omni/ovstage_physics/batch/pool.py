"""Long-lived workers on this machine, each replaced after a crash."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any, NamedTuple, Self

from ..engine.cuda import gpu_count
from ..model.batch_result import Result, Status, Versions, failed
from .request import WorkerLimits
from .tasks import Failure, Job
from .worker_handle import WorkerProcess

_SECONDS_BETWEEN_LOOKS = 0.05
_JOBS_PER_GPU = 2


class Done(NamedTuple):
    argument: Any
    value: Any  # or a Failure
    seconds: float


def visible_gpus() -> list[str]:
    """The GPUs as CUDA_VISIBLE_DEVICES spells them, so that a share given by Slurm or Ray is kept to."""
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [named.split(",")[index].strip() if named else str(index) for index in range(gpu_count())]


class Pool:
    """The workers of a batch.

    Use it from one thread that outlives it: a worker dies with the thread that started it.
    """

    def __init__(self, jobs: int, limits: WorkerLimits, gpus: Sequence[str] = (), python: str = "") -> None:
        cores = len(os.sched_getaffinity(0))
        self.jobs = jobs or min(cores, _JOBS_PER_GPU * len(gpus) or cores)
        self._limits, self._gpus, self._python = limits, gpus, python
        self._workers: dict[int, WorkerProcess] = {}
        self._versions: Versions | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].end()

    def versions(self) -> Versions:
        """The versions of the packages that the workers have, which need not be this process's."""
        while not self._versions:
            worker = self._worker(0)
            if not worker.versions:
                worker.attend(bool(wait([worker.fileno()], _SECONDS_BETWEEN_LOOKS)))
            self._versions = worker.versions
        return self._versions

    def examine(self, jobs: Iterable[Job]) -> Generator[Result, None, None]:
        versions = self.versions()
        for job, value, seconds in self.run("examine", jobs):
            result: Result = failed(job.name, *value) if isinstance(value, Failure) else value
            yield {**result, "seconds": round(seconds, 3), "options": job.config.options(), "versions": versions}

    def run(self, task: str, arguments: Iterable[Any]) -> Iterator[Done]:
        """Each argument's outcome, in the order in which they finish."""
        waiting = iter(arguments)
        while True:
            idle = [slot for slot in range(self.jobs) if slot not in self._workers or not self._workers[slot].order]
            for slot, argument in zip(idle, waiting, strict=False):
                self._worker(slot).give(task, argument)
            busy = {slot: worker for slot, worker in self._workers.items() if worker.order}
            if not busy:
                return
            speaking = wait([worker.fileno() for worker in busy.values()], _SECONDS_BETWEEN_LOOKS)
            for slot, worker in busy.items():
                assert worker.order
                argument = worker.order[1]
                value = worker.attend(worker.fileno() in speaking)
                if isinstance(value, Failure) and value.status != Status.TIMEOUT and worker.tasks_done:
                    self._worker(slot).give(task, argument)  # an earlier file may be to blame, so try a fresh worker
                elif value is not None:
                    yield Done(argument, value, worker.seconds)

    def _worker(self, slot: int) -> WorkerProcess:
        if slot not in self._workers or self._workers[slot].has_ended:
            gpu = self._gpus[slot % len(self._gpus)] if self._gpus else None
            self._workers[slot] = WorkerProcess(self._python, gpu, self._limits)
        return self._workers[slot]

"""One worker process, seen from outside: starting it, watching its limits, and ending it."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..model.batch_result import Status, Versions
from ..model.errors import EngineError, InputError
from ..workers import messages
from ..workers.child import Child
from ..workers.interpreter import Worker
from .request import WorkerLimits
from .tasks import Failure, Reply

_SECONDS_TO_START = 300
_ALLOWED_GROWTH = 64 * 2**20  # the engine keeps a little of every file
_LOG_LINES = 20


class WorkerProcess:
    def __init__(self, python: str, gpu: str | None, limits: WorkerLimits) -> None:
        self.versions: Versions | None = None  # None until it has started
        self.order: tuple[str, Any] | None = None  # the task in hand, and its argument
        self.tasks_done = 0
        self.seconds = 0.0  # that the last task took
        self._limits, self._since = limits, time.monotonic()
        self._least_memory: dict[str, int] = {}
        variables = None if gpu is None else {"CUDA_VISIBLE_DEVICES": gpu}
        try:  # in a session of its own, since Ctrl-C is the parent's to handle
            self._child = Child("batch.worker", Worker(python or None), variables, start_new_session=True)
        except OSError as error:
            raise EngineError(f"{error.filename} cannot be run as a worker: {error.strerror}.") from None

    def fileno(self) -> int:
        return self._child.replies.fileno()

    @property
    def has_ended(self) -> bool:
        return self._child.has_ended

    def give(self, task: str, argument: Any) -> None:
        self.order = (task, argument)
        if self.versions:
            self._child.log.truncate(0)
            self._since = time.monotonic()
            with suppress(OSError):  # its death shows as the end of its replies
                messages.send(self._child.requests, self.order)

    def attend(self, has_spoken: bool) -> Any:
        """The current task's value, a Failure, or None while it runs."""
        if not self.versions:
            return self._attend_start(has_spoken)
        assert self.order
        self.seconds = time.monotonic() - self._since
        reply = self._receive() if has_spoken else self._overrun()
        if reply is None:
            return None
        task, self.order = self.order[0], None
        if isinstance(reply.value, Failure):
            failure = reply.value._replace(log=self._end_of_log())
            self._child.end(0)
            return failure
        self.tasks_done += 1
        memory = self._memory()
        self._least_memory[task] = min(memory, self._least_memory.get(task, memory))
        if reply.is_last or memory > self._least_memory[task] + _ALLOWED_GROWTH:
            self.end()
        return reply.value

    def end(self) -> None:
        self._child.end(5 if self.tasks_done and not self.order else 0)

    def _attend_start(self, has_spoken: bool) -> None:
        if not has_spoken and time.monotonic() < self._since + _SECONDS_TO_START:
            return
        with suppress(EOFError, messages.BadMessageError):
            self.versions = messages.receive(self._child.replies) if has_spoken else None
        if not self.versions:
            with suppress(subprocess.TimeoutExpired):
                self._child.process.wait(5)  # for its last words
            raise EngineError(f"A worker did not start. `ovstage-physics doctor` may say why.\n{self._end_of_log()}")
        if (memory := self._memory()) > self._limits.memory:
            raise InputError(f"A worker needs {memory >> 20}M before it opens any file. Raise --max-memory.")
        if self.order:
            self.give(*self.order)

    def _receive(self) -> Reply:
        try:
            reply: Reply = messages.receive(self._child.replies)
            return reply
        except messages.BadMessageError as error:
            return Reply(Failure(Status.CRASHED, f"Its worker's reply was corrupt ({error}). Run the batch again."))
        except EOFError:
            cause = self._child.cause_of_death()
        advice = "The end of its log says how far it got."
        if self._child.process.returncode == -signal.SIGKILL:
            advice = "The system may have run out of memory: lower --jobs."
        return Reply(Failure(Status.CRASHED, f"Its worker {cause}. {advice}"))

    def _overrun(self) -> Reply | None:
        seconds, memory = self._limits
        if self.seconds > seconds:
            return Reply(
                Failure(Status.TIMEOUT, f"It took more than {seconds:g} s. If it is just large, raise --timeout.")
            )
        if self._memory() > memory:
            reason = f"It took more than {memory / 2**20:.0f}M of memory. If it is just large, raise --max-memory."
            return Reply(Failure(Status.CRASHED, reason))
        return None

    def _memory(self) -> int:
        return int(Path(f"/proc/{self._child.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def _end_of_log(self) -> str:
        return "\n".join(self._child.last_lines(_LOG_LINES))

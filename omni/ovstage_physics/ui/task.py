"""Work that takes seconds to minutes, on a thread of its own, so that the host keeps drawing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from ..model.errors import OvstagePhysicsError
from ..playback.controller import problem_of

Result = TypeVar("Result")
_SECONDS_TO_END = 3


class _CancelledError(OvstagePhysicsError):
    pass


class Task(Generic[Result]):
    """Starts at once. The work must not touch the host's stage, and calls `count_run` before each rollout."""

    def __init__(self, activity: str, work: Callable[["Task[Result]"], Result]) -> None:
        self.result: Result | None = None
        self._activity, self._problem, self._runs = activity, "", 0
        self._started, self._is_cancelled = time.monotonic(), False
        self._abort: Callable[[], None] | None = None
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def status(self) -> str:
        """Its progress, or why it has no result. Empty if it has one."""
        if self._is_cancelled:
            return "Cancelling..." if self.is_running else "Cancelled."
        if not self.is_running:
            return self._problem
        run = f", run {self._runs}" if self._runs else ""
        return f"{self._activity}: {time.monotonic() - self._started:.0f} s{run}"

    def count_run(self) -> None:
        """Ends the work if it has been cancelled."""
        if self._is_cancelled:
            raise _CancelledError
        self._runs += 1

    @contextmanager
    def phase(self, activity: str, abort: Callable[[], None]) -> Iterator[None]:
        """For a part of the work that has no rollouts. `abort` makes it end."""
        whole, self._activity, self._abort = self._activity, activity, abort
        try:
            if self._is_cancelled:
                abort()
            yield
        finally:
            self._activity, self._abort = whole, None

    def cancel(self) -> None:
        """The work ends after the rollout that is under way."""
        self._is_cancelled = self._is_cancelled or self.is_running
        if abort := self._abort:
            abort()

    def close(self) -> None:
        self.cancel()
        self._thread.join(_SECONDS_TO_END)

    def _run(self, work: Callable[["Task[Result]"], Result]) -> None:
        try:
            result = work(self)
            self.result = None if self._is_cancelled else result
        except Exception as error:  # on this thread nobody else would see it
            self._problem = problem_of(error)

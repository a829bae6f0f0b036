"""Long work, done a little in each frame so that the host keeps drawing."""

import time
from concurrent.futures import Executor, Future, wait
from typing import Generic, NamedTuple

from ..simulation.coroutines import BlockingCall, Coroutine, Result

_SECONDS_PER_FRAME = 0.03


class Activity(NamedTuple):
    """What a user is waiting for."""

    what: str
    seconds: float


class Job(Generic[Result]):
    """Runs a coroutine on the host's thread, where USD may be read, and its blocking calls on another thread."""

    result: Result

    def __init__(self, coroutine: Coroutine[Result], thread: Executor) -> None:
        self._coroutine, self._thread = coroutine, thread
        self._call: tuple[BlockingCall, Future[object]] | None = None
        self._since = time.monotonic()

    @property
    def activity(self) -> Activity:
        return Activity(self._call[0].what if self._call else "Reading the stage", time.monotonic() - self._since)

    def advance(self) -> bool:
        """Does a frame's share of the work, and says whether that was the last.

        A blocking call that is quick is waited for, so that an ordinary frame shows its own step.
        """
        deadline = time.monotonic() + _SECONDS_PER_FRAME
        try:
            while self._call is None or self._call[1].done():
                call = self._coroutine.send(self._call[1].result if self._call else None)
                self._call = (call, self._thread.submit(call.run)) if call else None
                if self._call:
                    wait([self._call[1]], max(0.0, deadline - time.monotonic()))
                if time.monotonic() > deadline:
                    break
        except StopIteration as finished:
            self.result = finished.value
            return True
        return False

    def abandon(self) -> None:
        """Gives the work up. A blocking call that cannot be aborted is cleaned up after when it ends."""
        if self._call is None:
            self._coroutine.close()
            return
        call, future = self._call
        if call.abort and not future.done():
            call.abort()
        future.add_done_callback(lambda _: self._coroutine.close())

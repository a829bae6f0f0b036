"""Long work, done a little in each frame so that the host keeps drawing."""

import time
from concurrent.futures import Executor, Future, wait
from typing import Generic, NamedTuple

from ..simulation.slices import Errand, Result, Slices

_SECONDS_PER_FRAME = 0.03


class Activity(NamedTuple):
    """What a user is waiting for."""

    what: str
    seconds: float


class Job(Generic[Result]):
    """Runs a coroutine on the host's thread, where USD may be read, and its blocking calls on another thread."""

    result: Result

    def __init__(self, slices: Slices[Result], thread: Executor) -> None:
        self._slices, self._thread = slices, thread
        self._errand: tuple[Errand, Future[object]] | None = None
        self._since = time.monotonic()

    @property
    def activity(self) -> Activity:
        return Activity(self._errand[0].what if self._errand else "Reading the stage", time.monotonic() - self._since)

    def advance(self) -> bool:
        """Does a frame's share of the work, and says whether that was the last.

        A blocking call that is quick is waited for, so that an ordinary frame shows its own step.
        """
        deadline = time.monotonic() + _SECONDS_PER_FRAME
        try:
            while self._errand is None or self._errand[1].done():
                errand = self._slices.send(self._errand[1].result if self._errand else None)
                self._errand = (errand, self._thread.submit(errand.run)) if errand else None
                if self._errand:
                    wait([self._errand[1]], max(0.0, deadline - time.monotonic()))
                if time.monotonic() > deadline:
                    break
        except StopIteration as finished:
            self.result = finished.value
            return True
        return False

    def abandon(self) -> None:
        """Gives the work up. A blocking call that cannot be aborted is cleaned up after when it ends."""
        if self._errand is None:
            self._slices.close()
            return
        errand, future = self._errand
        if errand.abort and not future.done():
            errand.abort()
        future.add_done_callback(lambda _: self._slices.close())

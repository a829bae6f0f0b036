"""Long work, done a little in each frame so that the host keeps drawing."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from ..simulation.pipeline import Slices

Result = TypeVar("Result")
_SECONDS_PER_FRAME = 0.02


class Loader(Generic[Result]):
    """Runs slices of work.

    USD is read on the host's own thread, since the user may edit it. The rest runs on another.
    """

    def __init__(self, slices: Slices[Result]) -> None:
        self._slices = slices
        self._thread = ThreadPoolExecutor(1, "ovstage-physics loader")
        self._slow_part: Future[object] | None = None

    def advance(self) -> Result | None:
        """Does a frame's share of the work. Returns the result, once there is one."""
        deadline = time.perf_counter() + _SECONDS_PER_FRAME
        try:
            while time.perf_counter() < deadline:
                if self._slow_part:
                    if not self._slow_part.done():
                        break
                    self._slow_part.result()
                slow_part = next(self._slices)
                self._slow_part = self._thread.submit(slow_part) if slow_part else None
        except StopIteration as finished:
            self._thread.shutdown()
            result: Result = finished.value
            return result
        return None

    def abandon(self) -> None:
        """Does not wait for a slow part: it is cleaned up after when it ends."""
        if self._slow_part:
            self._slow_part.add_done_callback(lambda _: self._slices.close())
        else:
            self._slices.close()
        self._thread.shutdown(wait=False)

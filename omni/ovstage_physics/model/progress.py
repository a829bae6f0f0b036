"""Saying what long work is doing."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .options import PROGRESS_LOGGER

_SECONDS_AT_FIRST, _SECONDS_BETWEEN, _SECONDS_TO_REPEAT = 2, 2, 10


class _Activities(threading.local):
    def __init__(self) -> None:
        self.open: list[str] = []  # the innermost last


_activities = _Activities()


@contextmanager
def reported(what: str) -> Iterator[None]:
    """A context that logs its name if it lasts. Where they nest, the innermost is named."""
    activities, done = _activities.open, threading.Event()
    activities.append(what)
    if len(activities) == 1:
        threading.Thread(target=_report, args=(activities, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        activities.remove(what)


def _report(activities: list[str], done: threading.Event) -> None:
    started, seconds, last, last_at = time.monotonic(), _SECONDS_AT_FIRST, "", 0.0
    while not done.wait(seconds):
        elapsed, seconds = time.monotonic() - started, _SECONDS_BETWEEN
        for what in activities[-1:]:
            if what != last or elapsed - last_at >= _SECONDS_TO_REPEAT:
                logging.getLogger(PROGRESS_LOGGER).info("%s: %.0f s", what, elapsed)
                last, last_at = what, elapsed

"""Saying that long work goes on."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.options import PROGRESS_LOGGER

_SECONDS_AT_FIRST, _SECONDS_BETWEEN = 2, 10


@contextmanager
def reported(what: str) -> Iterator[None]:
    started, done = time.monotonic(), threading.Event()

    def report() -> None:
        seconds = _SECONDS_AT_FIRST
        while not done.wait(seconds):
            logging.getLogger(PROGRESS_LOGGER).info("%s: %.0f s", what, time.monotonic() - started)
            seconds = _SECONDS_BETWEEN

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()

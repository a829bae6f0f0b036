"""Telling a worker that hangs from one that is busy."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from os import sysconf
from pathlib import Path

_SECONDS_BETWEEN_LOOKS = 0.25
_BUSY_SHARE = 0.1  # of a core


class Watchdog:
    """Calls `on_hang` when a process has owed an answer for `patience` seconds, and has done no work in them."""

    def __init__(self, pid: int, patience: float, on_hang: Callable[[], None]) -> None:
        self._pid, self._patience, self._on_hang = pid, patience, on_hang
        self._asked_at = math.inf
        self._is_over = threading.Event()
        threading.Thread(target=self._watch, name="ovphysx watchdog", daemon=True).start()

    def asked(self) -> None:
        self._asked_at = time.monotonic()

    def answered(self) -> None:
        self._asked_at = math.inf

    def end(self) -> None:
        self._is_over.set()

    def _watch(self) -> None:
        since, worked = -math.inf, 0.0
        while not self._is_over.wait(_SECONDS_BETWEEN_LOOKS):
            now, asked_at = time.monotonic(), self._asked_at
            if now - asked_at < _SECONDS_BETWEEN_LOOKS:
                continue
            working = self._cpu_seconds()
            if asked_at > since or working - worked > _BUSY_SHARE * self._patience:
                since, worked = now, working
            elif now - since > self._patience:
                self._on_hang()
                return

    def _cpu_seconds(self) -> float:
        """The work of the main thread and the named pools. An unnamed thread of the engine's polls even when idle."""
        threads = {}
        for file in Path(f"/proc/{self._pid}/task").glob("*/stat"):
            with suppress(OSError):  # it has just ended
                name, _, fields = file.read_bytes().partition(b"(")[2].rpartition(b")")
                threads[int(file.parent.name)] = (name, sum(map(int, fields.split()[11:13])))  # user and kernel time
        if self._pid not in threads:  # it runs where we cannot see it, which is no hang
            return time.monotonic()
        unnamed, ticks = threads[self._pid]
        return (ticks + sum(more for name, more in threads.values() if name != unnamed)) / sysconf("SC_CLK_TCK")

"""Telling a worker that hangs from one that is busy."""

import math
import threading
import time
from collections.abc import Callable
from os import sysconf
from pathlib import Path

_SECONDS_BETWEEN_LOOKS = 0.1
_BUSY_SHARE = 0.1  # of a core. The engine's idle threads take less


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
        since, worked = time.monotonic(), self._cpu_seconds()
        while not self._is_over.wait(_SECONDS_BETWEEN_LOOKS):
            now, working = time.monotonic(), self._cpu_seconds()
            if self._asked_at > since or working - worked > _BUSY_SHARE * self._patience:
                since, worked = now, working
            elif now - since > self._patience:
                self._on_hang()
                return

    def _cpu_seconds(self) -> float:
        try:
            fields = Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:  # it has just ended, or runs where we cannot see it. Neither is a hang
            return time.monotonic()
        return (int(fields[11]) + int(fields[12])) / sysconf("SC_CLK_TCK")  # in user code, and in the kernel

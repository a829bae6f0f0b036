"""The native libraries' log, kept off standard output and handed to whoever asks."""

import logging
from collections import deque

import ovphysx
from ovphysx.types import LogLevel

from ..model.readback import LogLine

LOGGER_NAME = "omni.ovstage_physics.native"
# These are about our own reads, or a busy machine, and not about the user's stage.
_NOISE = ("simulationView was invalidated", "has no point-instancer array form", "carb.tasking")

# ovphysx has one log for the process, so there is one queue. Bounded: a NaN can warn at every step.
_lines: deque[LogLine] = deque(maxlen=10_000)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _collect(record.levelno >= logging.ERROR, record.getMessage())


def _collect(is_error: bool, text: str) -> None:
    if not any(noise in text for noise in _NOISE):
        _lines.append(LogLine("error" if is_error else "warning", text.strip()))


def silence() -> None:
    """Call before the first PhysX instance is made, which would otherwise write to descriptor 1."""
    ovphysx.enable_default_log_output(False)


def capture() -> None:
    """Call after each PhysX instance is made: destroying the last one drops the callback."""
    logger = logging.getLogger(LOGGER_NAME)
    if not logger.handlers:
        logger.addHandler(_Collector())
        logger.setLevel(logging.WARNING)
        logger.propagate = False  # Kit shows whatever reaches the root logger as an error of its own
    ovphysx.enable_python_logging(LOGGER_NAME, min_severity=LogLevel.WARNING)


def take() -> list[LogLine]:
    ovphysx.flush_log()
    return [_lines.popleft() for _ in range(len(_lines))]

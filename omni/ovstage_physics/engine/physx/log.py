"""The native libraries' log, kept off standard output and sorted by the engine that caused each line."""

import logging
from collections import deque
from typing import ClassVar

import ovphysx
from ovphysx.types import LogLevel

from ...model.finding import Severity
from ...model.readback import LogLine

LOGGER_NAME = "omni.ovstage_physics.native"  # the user's handlers here get every line too
_INLET_NAME = f"{LOGGER_NAME}.inlet"
# These are about our own reads, or a busy machine, and not about the user's stage.
_NOISE = ("simulationView was invalidated", "has no point-instancer array form", "carb.tasking")

_logger = logging.getLogger(LOGGER_NAME)
_logger.addHandler(logging.NullHandler())
_logger.propagate = False  # Kit shows whatever reaches the root logger as an error of its own


class EngineLog:
    """One engine's lines. ovphysx has one log for the process, so a line goes to the engine that worked last."""

    listening: ClassVar["EngineLog | None"] = None

    def __init__(self) -> None:
        self.lines: deque[LogLine] = deque(maxlen=10_000)  # a NaN can warn at every step

    def listen(self) -> None:
        """Call before the engine works."""
        if EngineLog.listening is not self:
            ovphysx.flush_log()
            EngineLog.listening = self

    def take(self) -> list[LogLine]:
        ovphysx.flush_log()
        return [self.lines.popleft() for _ in range(len(self.lines))]


def silence() -> None:
    """Call before the first PhysX instance is made, which would otherwise write to descriptor 1."""
    ovphysx.enable_default_log_output(False)


def capture() -> None:
    """Call after each PhysX instance is made: destroying the last one drops the callback."""
    # ovphysx only delivers to a logger. Findings rest on these lines, so they must get past `logging.disable`,
    # `dictConfig` and every level, all of which would stop them short of a handler.
    logging.getLogger(_INLET_NAME).log = _receive  # type: ignore[method-assign, assignment]
    ovphysx.enable_python_logging(_INLET_NAME, min_severity=LogLevel.WARNING)


def _receive(level: int, template: str, *values: object, extra: dict[str, object] | None = None) -> None:
    text = template % values
    if EngineLog.listening and not any(noise in text for noise in _NOISE):
        severity = Severity.ERROR if level >= logging.ERROR else Severity.WARNING
        EngineLog.listening.lines.append(LogLine(severity, text.strip()))
    _logger.log(level, "%s", text, extra=extra)

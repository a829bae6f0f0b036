"""Deferring Ctrl-C, and other signals whose handlers may raise, until the state is consistent."""

import _signal  # type: ignore[import-not-found]
import ctypes
import math
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGVTALRM)
# `timeout` and `make` send a signal twice at once. A repeat after this long is from someone who will not wait.
_SECONDS_TO_INSIST = 1.0
_sigaction = ctypes.CDLL(None).sigaction
_Action = ctypes.c_char * 256  # room for a struct sigaction, which is only handed back

Handler = Callable[[int, FrameType | None], Any]


class HeldSignals:
    """A context in which a signal's Python handler runs only at `deliver`, at the end, or when the sender insists."""

    def __init__(self) -> None:
        self._handlers: dict[int, Handler] = {}
        self._waiting: dict[int, float] = {}  # since when
        self._is_over = False  # a handler may raise before ours are all taken out again

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # handlers run on no other
            for number in _SIGNALS:
                if callable(handler := _signal.getsignal(number)):
                    self._handlers[number] = handler
                    _set_python_handler(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        for number, handler in self._handlers.items():
            _set_python_handler(number, handler)
        self.deliver()

    def deliver(self) -> None:
        while self._waiting:
            number, _ = self._waiting.popitem()
            self._handlers[number](number, None)

    def _hold(self, number: int, _frame: FrameType | None) -> None:
        since = self._waiting.setdefault(number, time.monotonic())
        if self._is_over or time.monotonic() - since > _SECONDS_TO_INSIST:
            self.deliver()


class Termination:
    """Makes SIGTERM and SIGHUP end the program as Ctrl-C does, so that it saves its work and clears up."""

    def __init__(self) -> None:
        self.number: int | None = None
        self._since = -math.inf
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._interrupt)

    def _interrupt(self, number: int, _frame: FrameType | None) -> None:
        if time.monotonic() - self._since > _SECONDS_TO_INSIST:
            self.number, self._since = number, time.monotonic()
            raise KeyboardInterrupt


def _set_python_handler(number: int, handler: Handler) -> None:
    """Sets Python's handler alone.

    Python would also take the signal away from native code, such as Kit or ROS, that has claimed it since.
    """
    native = _Action()
    _sigaction(number, None, native)
    _signal.signal(number, handler)  # `signal` wraps it in conversions that cost a fifth of a small robot's step
    _sigaction(number, native, None)

"""A worker's end of the pipes: the one loop of requests, which ends with its parent."""

import ctypes
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import messages
from .child import remove_shared_memory

_SET_PARENT_DEATH_SIGNAL = 1


class Server:
    """Answers a parent's requests.

    Make it before any slow import, so that the worker does not outlive its parent even then. With `dies_with_starter`,
    the kernel ends the worker when the thread that started it ends. That works even while native code hangs with
    Python's lock held, but only suits a parent whose thread outlives its workers.
    """

    def __init__(self, reply_descriptor: int, scratch: str, *, dies_with_starter: bool = False) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(reply_descriptor, "wb")
        self._scratch = scratch
        os.set_inheritable(reply_descriptor, False)  # or a child of the engine's could hide this process's death
        if dies_with_starter:
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        threading.Thread(target=self._exit_with, args=(os.getppid(),), daemon=True).start()

    def serve(
        self, answer: Callable[[str, Any], object], greeting: object = None, last: Callable[[], None] = lambda: None
    ) -> None:
        """Sends the greeting, if any, then the answer to each request until the parent has no more.

        `last` is called while the worker still has its files.
        """
        try:
            with suppress(BrokenPipeError):
                if greeting is not None:
                    messages.send(self._replies, greeting)
                while request := self._next_request():
                    messages.send(self._replies, answer(*request))
            last()
        finally:
            self._clear_up()

    def _next_request(self) -> tuple[str, Any] | None:
        try:
            name, argument = messages.receive(self._requests)
        except (EOFError, messages.BadMessageError):
            return None
        return name, argument

    def _exit_with(self, parent: int) -> None:
        """A closed pipe ends an idle worker. This ends one that is stuck in native code."""
        while os.getppid() == parent:
            time.sleep(0.5)
        self._clear_up()
        os._exit(1)

    def _clear_up(self) -> None:
        """Removes the worker's files. The parent does this too, unless it was killed."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        remove_shared_memory(os.getpid())

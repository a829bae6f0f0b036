"""The worker process: it runs a LocalEngine for whoever started it."""

import os
import shutil
import signal
import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import IO

from ..model.errors import EngineError, OvstagePhysicsError
from ..model.readback import Poses
from ..workers import messages
from ..workers.child import remove_shared_memory
from .start import local_engine


def main(reply_descriptor: int, scratch: str) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(reply_descriptor, "wb")
    os.set_inheritable(reply_descriptor, False)  # or a child of the engine's could hide this process's death
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # these are the parent's to handle
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(os.getppid(), scratch), daemon=True).start()
    try:
        with suppress(BrokenPipeError):
            _serve(requests, replies)
    finally:
        _clear_up(scratch)


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    engine, sent_paths = None, None
    while True:
        try:
            method, arguments = messages.receive(requests)
        except (EOFError, messages.BadMessageError):
            return
        reply = None
        try:
            if method == "start":
                engine = local_engine(*arguments, threads=(os.cpu_count() or 1) > 2)
            else:
                reply = getattr(engine, method)(*arguments)
        except OvstagePhysicsError as error:
            reply = error
        except Exception as error:  # the parent may not have the packages to unpickle it
            reply = EngineError(f"The engine failed in {method}: {type(error).__name__}: {error}")
        if isinstance(reply, Poses):  # at every frame, the paths would cost more than the poses
            reply, sent_paths = replace(reply, paths=()) if reply.paths == sent_paths else reply, reply.paths
        messages.send(replies, reply)


def _clear_up(scratch: str) -> None:
    """The parent does this too, unless it was killed."""
    shutil.rmtree(scratch, ignore_errors=True)
    remove_shared_memory(os.getpid())


def _exit_with(parent: int, scratch: str) -> None:
    """A closed pipe ends an idle worker. This ends one that is stuck in native code."""
    while os.getppid() == parent:
        time.sleep(0.5)
    _clear_up(scratch)
    os._exit(1)

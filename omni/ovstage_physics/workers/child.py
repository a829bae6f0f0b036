"""One of our modules in a process of its own."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from .interpreter import Worker, interpreter

# Loads this very copy of the package and nothing beside it, whichever `omni` the interpreter has.
_BOOT = """
import sys, types
sys.modules.setdefault("omni", types.ModuleType("omni")).__path__ = [sys.argv[1]]
__import__(sys.argv[2], fromlist=["main"]).main(int(sys.argv[4]), sys.argv[3])
"""
_LOG_BYTES = 4000
# ovstage leaves these behind even when it exits cleanly.
_SHARED_MEMORY = ("/dev/shm/carb-RStringInternals-{}", "/dev/shm/sem.carb-RStringInternals-{}")


class Child:
    """A worker process. It takes `requests` on its standard input, and all that it prints goes to `log`.

    `replies` is a pipe of its own, since native code or a script that wraps the interpreter may print at any time.
    """

    def __init__(self, module: str, worker: Worker, variables: dict[str, str] | None = None, **options: Any) -> None:
        command, environment = interpreter(worker)
        command += ["-c", _BOOT, str(Path(__file__).parents[2]), f"omni.ovstage_physics.{module}"]
        with ExitStack() as held:
            # A process that is killed cannot remove the engine's temporary files.
            scratch = held.enter_context(
                tempfile.TemporaryDirectory(prefix="ovstage-physics-", ignore_cleanup_errors=True)
            )
            self.log = held.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
            ours, theirs = os.pipe()
            self.replies = held.enter_context(os.fdopen(ours, "rb"))
            with os.fdopen(theirs, "wb"):
                self.process = subprocess.Popen(
                    [*command, scratch, str(theirs)],
                    stdin=subprocess.PIPE,
                    stdout=self.log,
                    stderr=self.log,
                    pass_fds=[theirs],
                    env=environment | {"TMPDIR": scratch} | (variables or {}),
                    **options,
                )
            self._held = held.pop_all()
        assert self.process.stdin
        self.requests: IO[bytes] = self.process.stdin

    @property
    def has_ended(self) -> bool:
        return self.log.closed

    def cause_of_death(self) -> str:
        """Waits for the process to end, and says how it did."""
        status = self.process.wait()
        return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

    def last_lines(self, count: int) -> list[str]:
        size = os.fstat(self.log.fileno()).st_size
        end = os.pread(self.log.fileno(), _LOG_BYTES, max(0, size - _LOG_BYTES))
        return end.decode(errors="replace").strip().splitlines()[-count:]

    def end(self, seconds_to_leave: float) -> None:
        if self.has_ended:
            return
        if seconds_to_leave:
            with suppress(OSError, subprocess.TimeoutExpired):
                self.requests.close()
                self.process.wait(seconds_to_leave)
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.requests.close()
        self._held.close()
        remove_shared_memory(self.process.pid)


def remove_shared_memory(pid: int) -> None:
    for name in _SHARED_MEMORY:
        with suppress(OSError):
            os.unlink(name.format(pid))

"""Starting one of our modules in a process of its own."""

import os
import subprocess
from pathlib import Path
from typing import IO, Any

from .interface import Worker
from .provision import interpreter

# Loads this very copy of the package and nothing beside it, whichever `omni` the interpreter has.
_BOOT = """
import sys, types
sys.modules.setdefault("omni", types.ModuleType("omni")).__path__ = [sys.argv[1]]
__import__(sys.argv[2], fromlist=["main"]).main(int(sys.argv[3]))
"""


def spawn(
    module: str, worker: Worker, log: IO[bytes], variables: dict[str, str] | None = None, **options: Any
) -> tuple["subprocess.Popen[bytes]", IO[bytes]]:
    """The process, which takes requests on its standard input, and the pipe of its replies.

    That pipe is not its standard output, where native code or a script that wraps the interpreter may print.
    """
    command, environment = interpreter(worker)
    ours, theirs = os.pipe()
    try:
        process = subprocess.Popen(
            [*command, "-c", _BOOT, str(Path(__file__).parents[2]), f"omni.ovstage_physics.{module}", str(theirs)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[theirs],
            env=environment | (variables or {}),
            **options,
        )
    except OSError:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    return process, os.fdopen(ours, "rb")

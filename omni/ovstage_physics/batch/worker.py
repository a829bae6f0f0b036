"""A batch's worker process: it takes one task after another from its standard input, and answers on a pipe."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any

from .. import __version__
from ..engine.cuda import gpu_count
from ..model.batch_result import FORMAT, Status
from ..model.errors import OvstagePhysicsError
from ..model.options import Device
from ..workers import messages
from .tasks import Failure, Job, Reply

_PACKAGES = ("ovphysx", "ovstage", "usd-core", "physx-usd-schemas", "newton-usd-schemas")
_SET_PARENT_DEATH_SIGNAL = 1


def main(reply_descriptor: int, _scratch: str) -> None:
    # The kernel does this even while native code hangs. If the parent has gone already, the greeting fails.
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(reply_descriptor, "wb")
    os.set_inheritable(reply_descriptor, False)  # or a child of the engine's could hide this process's death
    try:
        tasks = _load_tasks()
        versions = {"format": FORMAT, "ovstage-physics": __version__} | {n: metadata.version(n) for n in _PACKAGES}
    except (ImportError, OSError) as error:
        sys.exit(str(error))
    gc.freeze()  # so that collecting after each task need not go through every module
    messages.send(replies, versions)
    while True:
        try:
            task, argument = messages.receive(requests)
        except EOFError:
            return
        try:
            reply = tasks[task](argument)
        except OvstagePhysicsError as error:
            reply = Reply(Failure(Status.ERROR, str(error)))
        except Exception as error:
            reply = Reply(Failure(Status.ERROR, f"It could not be simulated: {type(error).__name__}: {error}"))
        gc.collect()  # USD would serve a layer that is still open to the next file, however stale
        messages.send(replies, reply)


def _load_tasks() -> dict[str, Callable[[Any], Reply]]:
    from ..usd.used_files import used_files
    from .check_file import examine
    from .layer_outline import outline

    import_module("..engine.local", __package__)  # now, so that it counts against no file's time
    import_module("..engine.physx.runtime", __package__).use_no_threads()  # the cores go to the other workers

    def examine_and_mind_the_device(job: Job) -> Reply:
        result = examine(job)
        has_left_the_gpu = result.get("device") == Device.CPU != job.options["device"] and gpu_count() > 0
        return Reply(result, is_last=has_left_the_gpu)

    return {
        "examine": examine_and_mind_the_device,
        "outline": lambda file: Reply(outline(file)),
        "used_files": lambda file: Reply(used_files([file])),
    }

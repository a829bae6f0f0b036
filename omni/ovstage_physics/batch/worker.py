"""A batch's worker process: it takes one task after another from its standard input, and answers on a pipe."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module, metadata
from typing import Any

from .. import __version__
from ..engine.cuda import gpu_count
from ..model.batch_result import FORMAT, Status
from ..model.errors import OvstagePhysicsError
from ..model.options import Device
from ..simulation import gpu_probes
from ..workers.server import Server
from .tasks import Failure, Job, Reply

_PACKAGES = ("ovphysx", "ovstage", "usd-core", "physx-usd-schemas", "newton-usd-schemas")


def main(reply_descriptor: int, scratch: str) -> None:
    server = Server(reply_descriptor, scratch, dies_with_starter=True)
    try:
        tasks = _load_tasks()
        versions = {name: metadata.version(name) for name in _PACKAGES}
    except (ImportError, OSError) as error:
        sys.exit(str(error))
    gc.freeze()  # so that collecting after each task need not go through every module
    server.serve(partial(_answer, tasks), {"format": FORMAT, "ovstage-physics": __version__, **versions})


def _answer(tasks: dict[str, Callable[[Any], Reply]], task: str, argument: Any) -> Reply:
    try:
        reply = tasks[task](argument)
    except OvstagePhysicsError as error:
        reply = Reply(Failure(Status.ERROR, str(error)))
    except Exception as error:
        reply = Reply(Failure(Status.ERROR, f"It could not be simulated: {type(error).__name__}: {error}"))
    gc.collect()  # USD would serve a layer that is still open to the next file, however stale
    return reply


def _load_tasks() -> dict[str, Callable[[Any], Reply]]:
    from ..usd.used_files import used_files
    from .check_file import examine
    from .layer_outline import outline

    import_module("..engine.local", __package__)  # now, so that it counts against no file's time
    import_module("..engine.physx.runtime", __package__).use_no_threads()  # the cores go to the other workers

    def examine_and_mind_the_device(job: Job) -> Reply:
        result = examine(job)
        wanted_the_gpu = job.config.device is not Device.CPU and gpu_count() > 0
        has_left_it = wanted_the_gpu and result.get("device") == Device.CPU
        return Reply(result, is_last=has_left_it and not gpu_probes.has_failed())  # a new worker would fail too

    return {
        "examine": examine_and_mind_the_device,
        "outline": lambda file: Reply(outline(file)),
        "used_files": lambda file: Reply(used_files([file])),
    }

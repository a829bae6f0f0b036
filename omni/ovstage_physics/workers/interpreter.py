"""The Python that a worker runs in."""

import os
import re
import sys
from typing import NamedTuple


class Worker(NamedTuple):
    """How to run the engine in a process of its own."""

    python: str | None = None  # by default, this process's interpreter
    packages: str | None = None  # a folder with the engine's packages, if that interpreter lacks them
    patience: float | None = None  # the seconds without an answer or any work, after which it counts as hung


def interpreter(worker: Worker) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that start the worker's Python."""
    environment = dict(os.environ)
    if folders := environment.get("LD_LIBRARY_PATH"):  # Kit's own plugins on it crash the engine
        kept = [folder for folder in folders.split(os.pathsep) if not folder.rstrip("/").endswith("kernel/plugins")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    if libraries := environment.get("LD_PRELOAD"):  # Isaac Sim's python.sh puts Kit's Carbonite ahead of the engine's
        environment["LD_PRELOAD"] = " ".join(
            library for library in re.split("[ :]", libraries) if "libcarb" not in library
        )
    if worker.python or worker.packages:  # or Isaac Sim's older Warp would come first
        for name in ("PYTHONPATH", "PYTHONHOME"):
            environment.pop(name, None)
    if worker.packages:
        environment["PYTHONPATH"] = worker.packages
    return [worker.python or sys.executable, "-P"], environment

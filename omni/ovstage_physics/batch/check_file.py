"""What is done with each file, in a worker: populate, check and simulate it."""

import hashlib
import logging
import os
import sys
import time
from dataclasses import asdict
from typing import Any

import numpy as np

from ..checker.check import check_simulation
from ..engine.physx.log import LOGGER_NAME
from ..model.batch_result import Result, failed, finished
from ..model.cells import strict
from ..model.errors import InputError
from ..model.readback import Poses
from ..simulation.simulation import Simulation
from ..usd.open_stage import open_stage, usd_diagnostics
from ..usd.used_files import layer_files
from .fingerprints import fingerprint
from .tasks import Job

_SAMPLED_BODIES = 32
_ECHO = logging.StreamHandler()  # or the engine's last warnings would die with the worker


def examine(job: Job) -> Result:
    logging.getLogger(LOGGER_NAME).addHandler(_ECHO)
    options, began, stopwatch = job.options, time.time(), _Stopwatch()
    try:
        stopwatch.start("open", f"Opening {job.name}")
        stage = open_stage(job.path, options.get("variants", ()))
        with usd_diagnostics():
            stopwatch.start("build", "Populating ovstage, and building the scene in ovphysx")
            with Simulation(stage, options["device"], options["mode"]) as simulation:
                stopwatch.start("check", "Checking and simulating")
                findings = check_simulation(simulation, static=options["static"], steps=options["steps"])
                built, poses, device = simulation.built(), simulation.poses(), simulation.device
                stopwatch.start("close", "Closing")
    except InputError as error:
        return failed(job.name, "error", str(error).replace(job.path, job.name))
    files = layer_files(stage.GetUsedLayers()) | {os.path.abspath(job.path)}
    layers = {file: fingerprint(file, began) for file in sorted(files)}
    return finished(
        job.name,
        findings,
        built=asdict(built),
        poses=_summary(poses),
        device=device,
        timings=stopwatch.stop(),
        layers=layers,
    )


def _summary(poses: Poses) -> dict[str, Any]:
    """The digest tells whether anything moved differently, and the sample by about how much."""
    order = sorted(range(len(poses.paths)), key=poses.paths.__getitem__)
    arrays = [poses.positions[order], poses.orientations[order]]
    arrays += (array for path in sorted(poses.instancers) for array in poses.instancers[path])
    digest = hashlib.sha256("\n".join((*sorted(poses.paths), *sorted(poses.instancers))).encode())
    for array in arrays:
        digest.update(np.where(np.isnan(array), np.nan, array + 0.0).astype("<f8").tobytes())  # one NaN and one zero
    sampled = order[:: max(1, -(-len(order) // _SAMPLED_BODIES))]
    return {
        "digest": digest.hexdigest(),
        "sample": {poses.paths[index]: strict(poses.positions[index].tolist()) for index in sampled},
    }


class _Stopwatch:
    """Times the phases, and logs each, so that the log of a crash or a hang says where it was."""

    def __init__(self) -> None:
        self._starts: dict[str, float] = {}

    def start(self, phase: str, words: str) -> None:
        print(words, file=sys.stderr, flush=True)
        self._starts[phase] = time.perf_counter()

    def stop(self) -> dict[str, float]:
        ends = [*self._starts.values(), time.perf_counter()][1:]
        return {phase: round(end - start, 4) for (phase, start), end in zip(self._starts.items(), ends, strict=True)}

"""What is done with each file, in a worker: populate, check and simulate it."""

import hashlib
import logging
import math
import os
import sys
import time
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..api.isaac_lab import Configured
from ..checker.check import configured_check
from ..diagnose.illustration import illustrate
from ..engine.physx.log import LOGGER_NAME
from ..lint.folding import gravest_first
from ..model.batch_result import PoseSummary, Result, Status, failed, finished
from ..model.cells import strict
from ..model.check_result import CheckResult
from ..model.errors import InputError
from ..model.finding import Finding, Severity
from ..model.options import Device
from ..model.readback import Poses
from ..references.compare import compare
from ..report.asset_page import asset_page
from ..report.headline import check_headline
from ..report.invocation import Invocation
from ..rules import RULES
from ..usd.open_stage import open_stage, usd_diagnostics
from ..usd.used_files import layer_files
from .asset_pages import BATCH_PAGE, LIBRARY
from .fingerprints import fingerprint
from .tasks import Job

_SAMPLED_BODIES = 32
_PHASES = {
    "open": "Opening {file}",
    "build": "Populating ovstage, and building the scene in ovphysx",
    "check": "Checking and simulating",
    "close": "Closing",
    "compare": "Comparing",
}
_ECHO = logging.StreamHandler()  # or the engine's last warnings would die with the worker


def examine(job: Job) -> Result:
    logging.getLogger(LOGGER_NAME).addHandler(_ECHO)
    config, began, stopwatch = job.config, time.time(), _Stopwatch(job.name)
    try:
        stopwatch.start("open")
        stage = open_stage(job.path, config.variant)
        with usd_diagnostics():
            checked = configured_check(stage, config, False, stopwatch.start)
            compared: dict[Finding, Invocation] = {}
            if config.reference:
                stopwatch.start("compare")
                compared = _differences(job, stage, isolated=checked.device == Device.GPU)
                checked = _with_differences(checked, compared)
    except InputError as error:
        return failed(job.name, Status.ERROR, str(error).replace(job.path, job.name))
    files = layer_files(stage.GetUsedLayers()) | set(map(os.path.abspath, (job.path, *config.inputs)))
    result = finished(job.name, checked)
    result["poses"] = _summary(checked.poses)
    result["device"] = checked.device
    result["timings"] = stopwatch.stop()
    result["layers"] = {file: fingerprint(file, began) for file in sorted(files)}
    if job.wants_page and result["status"] is Status.FINDINGS:
        print("Drawing", file=sys.stderr, flush=True)
        stage = Configured.of(stage, config.isaaclab or None).stage
        has_gpu = checked.device == Device.GPU
        with usd_diagnostics():  # the pictures are made on the CPU, to which this process must not be tied
            illustration = illustrate(
                stage,
                checked.findings,
                config.mode,
                moves=config.wants_motion,
                isolated=has_gpu,
                scenario=checked.scenario,
            )
        invocation, headline = Invocation.of_check(job.name, config), check_headline(checked.findings, checked.coverage)
        page = asset_page(
            invocation,
            headline,
            checked.findings,
            illustration,
            found_by=compared,
            library_at=LIBRARY,
            batch_at=BATCH_PAGE,
        )
        result["page"] = "".join(page)
    return result


def _differences(job: Job, stage: Usd.Stage, *, isolated: bool) -> dict[Finding, Invocation]:
    """The faults that a comparison with the configuration's reference finds, each with the command that finds it."""
    config, found = job.config, {}
    wanted, isaaclab = RULES.selection(config.select, config.ignore), config.isaaclab or None
    for log in config.commands or [None]:
        result = compare(stage, config.reference, commands=log, isaaclab=isaaclab, mode=config.mode, isolated=isolated)
        options = {"with": config.reference, "commands": log, "isaaclab": isaaclab, "variant": config.variant}
        invocation = Invocation.of("compare", job.name, {**options, "mode": config.mode})
        for finding in config.standing(result.findings):
            if finding.id in wanted and finding.severity is not Severity.INFO:
                found[replace(finding, experiment=None)] = invocation  # the page replays only the check's own runs
    return found


def _with_differences(checked: CheckResult, found: Collection[Finding]) -> CheckResult:
    """A finding that both have is given as the comparison confirms it."""
    known = {(finding.id, finding.column, finding.prims) for finding in found}
    own = (finding for finding in checked.findings if (finding.id, finding.column, finding.prims) not in known)
    return replace(checked, findings=gravest_first([*own, *found]))


def _summary(poses: Poses) -> PoseSummary:
    order = sorted(range(len(poses.paths)), key=poses.paths.__getitem__)
    arrays = [poses.positions[order], poses.orientations[order]]
    arrays += (array for path in sorted(poses.instancers) for array in poses.instancers[path])
    digest = hashlib.sha256("\n".join((*sorted(poses.paths), *sorted(poses.instancers))).encode())
    for array in arrays:
        digest.update(np.where(np.isnan(array), np.nan, array + 0.0).astype("<f8").tobytes())  # one NaN and one zero
    sampled = order[:: max(1, math.ceil(len(order) / _SAMPLED_BODIES))]
    return {
        "digest": digest.hexdigest(),
        "sample": {poses.paths[index]: strict(poses.positions[index].tolist()) for index in sampled},
    }


class _Stopwatch:
    """Times the phases, and logs each, so that the log of a crash or a hang says where it was."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._starts: dict[str, float] = {}

    def start(self, phase: str) -> None:
        print(_PHASES[phase].format(file=self._file), file=sys.stderr, flush=True)
        self._starts[phase] = time.perf_counter()

    def stop(self) -> dict[str, float]:
        ends = [*self._starts.values(), time.perf_counter()][1:]
        return {phase: round(end - start, 4) for (phase, start), end in zip(self._starts.items(), ends, strict=True)}

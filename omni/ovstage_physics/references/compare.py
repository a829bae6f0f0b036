"""`compare`: whether a stage moves as a reference does, and why not."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from ..api.isaac_lab import Configured
from ..diagnose.delivery import scenario_of
from ..files.kinds import is_usd
from ..lint.folding import gravest_first
from ..model.command_log import CommandLog
from ..model.compare_result import CompareResult
from ..model.errors import ArgumentTypeError, InputError
from ..model.finding import COMPOSITION_GAPS
from ..model.options import COMPARE_BUDGET, OMNI_PHYSX
from ..model.progress import reported
from ..rollout.logs import LogSource, opened
from ..rollout.runner import Runner
from ..simulation.pipeline import Pipeline, StageOrPath, stage_of
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .causes import compared
from .measurements import Measurements
from .mujoco_model import Mujoco
from .omni_physx import OmniPhysx, installed
from .reference import Bench, Reference
from .simulators import Simulated
from .trial_record import TrialRecord

_MJCF_SUFFIXES = (".xml", ".mjcf")


def compare(
    stage_or_path: StageOrPath,
    reference: str | os.PathLike[str],
    *,
    commands: LogSource | None = None,
    isaaclab: str | os.PathLike[str] | None = None,
    budget: int = COMPARE_BUDGET,
    install: bool = False,
    mode: str = "resolved",
    isolated: bool | Worker = False,
    on_trial: Callable[[TrialRecord], object] | None = None,
) -> CompareResult:
    """Compares a `Usd.Stage` or a file with a reference, as the command does. It runs on the CPU, and edits nothing.

    reference: "omni.physx", the path of an MJCF, or that of a log with measured positions.
    commands: a log or a Trace for both sides. A log that is the reference brings its own.
    isaaclab: a configuration that overrides the stage. omni.physx is given its actuators as drives.
    budget: the most steps that experiments may take. Each counts for 180.
    install: allows the download of omni.physx.
    mode, isolated: as for `Simulation`.
    on_trial: is given the runs and the gaps of each motion that was compared, from which a page is made.
    """
    if not isinstance(budget, SupportsIndex) or budget < 0:
        raise InputError(f"budget is a whole number, 0 or more, and not {budget!r}. Write budget={COMPARE_BUDGET}.")
    configured = Configured.of(stage_of(stage_or_path), isaaclab)
    stage = configured.stage
    other, commands = _reference_of(reference, commands, may_install=install)
    source = None if commands is None else opened(commands)
    with (
        reported(f"Comparing with {other.name}"),
        np.errstate(all="ignore"),  # a run may overflow
        closing(
            Pipeline.load(private_stage(stage), "cpu", mode, isolated, contacts=not isinstance(other, Measurements))
        ) as pipeline,
    ):
        scenario, remarks = (None, []) if source is None else scenario_of(source, pipeline)
        log = scenario.commands if scenario and isinstance(scenario.commands, CommandLog) else None
        if log and log.events:
            raise InputError("The Trace has forces or writes of state, which no reference is sent. Trace from a reset.")
        remarks += (finding for finding in pipeline.diagnosis.findings(0.0) if finding.id in COMPOSITION_GAPS)
        remarks += configured.slips(pipeline)
        paths = tuple(pipeline.stored_rows)
        result = compared(Bench(Runner(pipeline), budget), other, log, on_trial)
    file = stage.GetRootLayer().realPath or None
    findings = configured.located(
        replace(finding, file=finding.file or file) for finding in (*result.findings, *remarks)
    )
    return replace(result, findings=gravest_first(findings), repair=configured.writable(result.repair), paths=paths)


def _reference_of(
    reference: str | os.PathLike[str], commands: LogSource | None, *, may_install: bool
) -> tuple[Reference, LogSource | None]:
    if not isinstance(reference, str | os.PathLike):
        raise ArgumentTypeError(f'The reference is "omni.physx" or the path of a file, and not {reference!r:.80}.')
    if os.fspath(reference).lower() == OMNI_PHYSX:
        return Simulated(OmniPhysx(installed(may_install=may_install))), commands
    if not (file := Path(reference)).exists():
        raise InputError(f"{file} does not exist. Compare with omni.physx, an MJCF, a CSV log or a ROS bag.")
    if file.suffix.lower() in _MJCF_SUFFIXES:
        return Simulated(Mujoco(file)), commands
    if is_usd(file.name) or file.suffix.lower() == ".urdf":
        raise InputError(f"{file} is no reference. Name omni.physx, an MJCF or a log. For two USD files, use diff.")
    if commands is not None:
        raise InputError(f"{file} is compared under its own commands. Give no others.")
    return Measurements(f"the log {file.name}"), file

"""The panel's "Compare with Isaac Sim's PhysX": both engines run a copy of the stage, each in a worker."""

from contextlib import closing

import numpy as np

from ..lint.wording import number
from ..model.command_log import CommandLog
from ..model.compare_result import CompareResult
from ..model.finding import Severity
from ..model.options import COMPARE_BUDGET
from ..playback.controller import Options
from ..references.causes import compared
from ..references.omni_physx import WHEEL, OmniPhysx, packages_folder
from ..references.reference import Bench
from ..references.simulators import Simulated
from ..report import words
from ..rollout.runner import Runner
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage
from ..workers.install import Installation
from .answer import Answer, StageCopy, filtered
from .task import Task


def download_offer() -> str:
    """What the user must agree to before the first comparison. Empty if omni.physx is installed."""
    if (folder := packages_folder()).is_dir():
        return ""
    return (
        f"The comparison needs a copy of omni.physx that runs outside Kit. Download installs NVIDIA's {WHEEL}, "
        f"under its own licence, into {folder}, where it takes 600 MB."
    )


def comparison(
    copy: StageCopy, log: CommandLog | None, options: Options, task: Task[Answer], *, may_download: bool
) -> Answer:
    """Both engines are sent the log, if there is one."""
    settings = copy.settings()
    if may_download:
        installation = Installation(options.host_python, packages_folder(), (WHEEL, "numpy"))
        with task.phase("Downloading omni.physx", installation.cancel):
            installation.run()
    pipeline = Pipeline.load(private_stage(copy.open()), "cpu", options.mode, options.worker(), contacts=True)
    with closing(pipeline), np.errstate(all="ignore"):  # a run may overflow
        runner = Runner(pipeline)
        runner.on_run = task.count_run
        reference = Simulated(OmniPhysx(packages_folder(), options.host_python))
        result = compared(Bench(runner, COMPARE_BUDGET), reference, log)
    kept, left_out = filtered(settings, result.findings)
    runs = (f"Largest gap in {number(run.seconds)} s {run.name}: {run.gap}." for run in result.runs)
    notes = (f"Compared with {result.reference}, on the CPU.", *runs, left_out)
    return Answer(_headline(result), tuple(kept), tuple(filter(None, notes)))


def _headline(result: CompareResult) -> str:
    if result.agrees:
        return f"The two engines agree{', as far as they could be compared' if result.is_partial else ''}."
    if confirmed := sum(bool(finding.confirmed_by) for finding in result.findings):
        return f"The two engines differ: {words.count(confirmed, 'confirmed cause')}."
    if any(finding.severity is not Severity.INFO for finding in result.findings):
        return "The two engines differ, and no cause was confirmed."
    return "The two engines were not seen to agree."

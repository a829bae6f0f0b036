"""Starting a simulation for a command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial, wraps
from pathlib import Path
from typing import Any

from pxr import Usd

from ..api.controllers import controller_in
from ..api.isaac_lab import Configured
from ..api.simulation import Simulation
from ..diagnose.delivery import Source, scenario_of
from ..engine.remote import reused_workers
from ..model.errors import EngineError, InputError
from ..model.finding import COMPOSITION_GAPS, Finding
from ..model.options import Device, Mode
from ..model.paths import ROOT
from ..report.terminal.text import text
from ..rollout.drivers import driver_for
from ..simulation.pipeline import Pipeline
from ..usd.open_stage import open_stage, usd_diagnostics
from .output import Output


@contextmanager
def loaded(
    file: Path,
    variants: list[str] | None,
    device: Device,
    mode: Mode,
    *,
    contacts: bool | int = False,
    isaaclab: Path | None = None,
) -> Iterator[tuple[Pipeline, Simulation]]:
    """The stage in a worker, so that nothing native prints to our output, and a crash becomes a message."""
    configured = Configured.of(open_stage(file, variants or ()), isaaclab)
    with naming(file), closing(Pipeline.load(configured.stage, device, mode, True, contacts=contacts)) as pipeline:
        yield pipeline, Simulation(pipeline, isaaclab=configured)


def controller_arguments(name: str | None, seconds: float | None, rate: float | None, logs: object) -> dict[str, Any]:
    """Those of `check` for --controller. What its code prints goes to standard error, where it spoils no JSON."""
    if name and logs:
        raise InputError("--commands and --controller would both send the commands. Pass one of them.")
    if (name is None) != (seconds is None):
        raise InputError("--controller and --seconds go together, as in --controller pick.py:controller --seconds 5.")
    if not name:
        return {}
    with redirect_stdout(sys.stderr):
        function = controller_in(name)

    @wraps(function)
    def controller(simulation: Simulation) -> Callable[[float], object]:
        with redirect_stdout(sys.stderr):
            control = function(simulation)
        return partial(_quietly, control) if callable(control) else control

    return {"controller": controller, "seconds": seconds, "control_rate": rate}


def _quietly(control: Callable[[float], object], time: float) -> None:
    with redirect_stdout(sys.stderr):
        control(time)


def controllers_files(name: str | None) -> list[str]:
    return [name.rpartition(":")[0]] if name else []


def drive(pipeline: Pipeline, source: Source, output: Output) -> float:
    """Has the pipeline's steps take their commands from there, and says for how many seconds it has any."""
    scenario, remarks = scenario_of(source, pipeline)
    for remark in remarks:
        output.errors.print(
            text(f"{remark.severity}: {'' if remark.prim == ROOT else f'{remark.prim}: '}{remark.message}"),
            soft_wrap=True,
        )
    pipeline.drive_by(driver_for(scenario, pipeline))
    return scenario.seconds


@contextmanager
def on_the_bench(
    file: Path, variants: list[str] | None, device: Device, mode: Mode
) -> Iterator[tuple[Usd.Stage, Callable[[Usd.Stage], Pipeline]]]:
    """The stage, and what loads it or a private copy of it into a worker."""
    stage = open_stage(file, variants or ())
    with naming(file), reused_workers():
        yield stage, lambda each: Pipeline.load(each, device, mode, True, contacts=True)


@contextmanager
def naming(file: Path) -> Iterator[None]:
    try:
        with usd_diagnostics():
            yield
    except EngineError as error:
        raise type(error)(f"{file}: {error}") from error


def composition_gaps(simulation: Simulation) -> list[Finding]:
    """The findings about what USD leaves out of the stage."""
    return [finding for finding in simulation.findings() if finding.id in COMPOSITION_GAPS]

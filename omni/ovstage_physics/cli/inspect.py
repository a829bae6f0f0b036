"""The `inspect` command."""

import math
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.options import Device, Mode
from .options import AsJson, Commands, File, InMode, IsaacLab, OnDevice, Variants

_STEPS_OF_A_BUDGET = 6


def _not_negative(seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds < math.inf:
        raise typer.BadParameter("It must be a number of seconds, 0 or more.")
    return seconds


def inspect(
    file: File,
    prim: Annotated[str, typer.Argument(help="The prim's path. / is the stage itself.", show_default=False)],
    everything: Annotated[bool, typer.Option("--all", help="List every column, the ordinary ones too.")] = False,
    at: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", callback=_not_negative, help="Run that long first, and show contacts and loads."
        ),
    ] = None,
    commands: Commands = None,
    isaaclab: IsaacLab = None,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Show one prim: its columns, the parser's defaults, what the engine built, and the findings."""
    from ..checker.check import sources_of
    from ..report.terminal.inspection import inspection
    from ..simulation.pipeline import FRAME
    from .output import Output, exit_for
    from .session import drive, loaded

    if commands and at is None:
        raise InputError("--commands needs a moment to show. Pass --at SECONDS too.")
    output, sources = Output(as_json), sources_of(commands)
    with loaded(file, variant, device, mode, contacts=at is not None, isaaclab=isaaclab) as (pipeline, simulation):
        for source in sources:
            drive(pipeline, source, output)
        found = simulation.inspect(prim)  # so that a wrong path is refused before the run
        if at:
            steps = max(1, round(at / FRAME))
            # A joint's effort budget is of the steps since it was last asked for.
            for count in (max(steps - _STEPS_OF_A_BUDGET, 1), min(steps - 1, _STEPS_OF_A_BUDGET)):
                simulation.step(count)
                found = simulation.inspect(prim)
    if as_json:
        output.json(found.to_dict())
    else:
        output.say(inspection(found, everything))
    exit_for(found.findings)

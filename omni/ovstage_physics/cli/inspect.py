"""The `inspect` command."""

import math
from typing import Annotated

import typer

from ..model.options import Device, Mode
from .options import AsJson, File, InMode, OnDevice, Variants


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
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Show one prim: its columns, the parser's defaults, what the engine built, and the findings."""
    from ..report.terminal.inspection import inspection
    from ..simulation.pipeline import FRAME
    from .output import Output, exit_for
    from .session import simulating

    output = Output(as_json)
    with simulating(file, variant, device, mode, contacts=at is not None) as simulation:
        found = simulation.inspect(prim)  # so that a wrong path is refused before the run
        if at:
            simulation.step(max(1, round(at / FRAME)))
            found = simulation.inspect(prim)
    if as_json:
        output.json(found.to_dict())
    else:
        output.say(inspection(found, everything))
    exit_for(found.findings)

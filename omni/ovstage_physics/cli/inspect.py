"""The `inspect` command."""

from typing import Annotated

import typer

from ..model.options import Device, Mode
from .options import AsJson, File, InMode, OnDevice, Variants


def inspect(
    file: File,
    prim: Annotated[str, typer.Argument(help="The prim's path. / is the stage itself.", show_default=False)],
    everything: Annotated[bool, typer.Option("--all", help="List every column, the ordinary ones too.")] = False,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Show one prim: its columns, the parser's defaults, what the engine built, and the findings."""
    from ..report.terminal.inspection import inspection
    from .output import Output, exit_for
    from .session import simulating

    output = Output(as_json)
    with simulating(file, variant, device, mode) as simulation:
        found = simulation.inspect(prim)
    if as_json:
        output.json(found.to_dict())
    else:
        output.say(inspection(found, everything))
    exit_for(found.findings)

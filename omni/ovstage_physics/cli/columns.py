"""The `columns` command."""

from typing import Annotated

import typer

from ..model.options import Device, Mode
from .options import AsJson, File, InMode, OnDevice, Variants


def columns(
    file: File,
    prim: Annotated[str | None, typer.Argument(help="Only this prim's row.", show_default=False)] = None,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """List the rows, as read back from ovstage."""
    from ..report.terminal.text import finding_list, row_list
    from .output import Output
    from .session import composition_gaps, loaded

    output = Output(as_json)
    with loaded(file, variant, device, mode) as (_, simulation):
        rows = simulation.columns() if prim is None else {prim: simulation.columns(prim)}
        if as_json:
            output.json({"prims": rows})
        else:
            output.say(row_list(rows))
        output.say(finding_list(composition_gaps(simulation)))

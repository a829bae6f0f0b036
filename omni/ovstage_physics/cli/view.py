"""The `view` command."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from ..batch.inputs import is_usd
from ..model.errors import EngineError, InputError
from ..model.options import Device, Mode
from .options import File, InMode, OnDevice, Variants


def view(
    file: File,
    select: Annotated[str | None, typer.Option(metavar="PRIM", help="Start with this prim selected.")] = None,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the panel to a picture, with no display.")
    ] = None,
    size: Annotated[
        str, typer.Option(metavar="WIDTHxHEIGHT", help="Below a width of 600, the panel alone.")
    ] = "1100x800",
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
) -> None:
    """Open the inspector panel in a window of its own."""
    from pxr import Sdf

    from ..populate.opening import open_stage, usd_diagnostics
    from ..ui.controller import Options
    from ..ui.toolkit import why_no_ui

    if not (pixels := re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", size)):
        raise InputError(f"{size} is not a size. Write it as 1100x800.")
    if screenshot and (is_usd(screenshot.name) or is_usd(os.path.realpath(screenshot))):
        raise InputError(f"{screenshot} is a USD file, which the picture would overwrite. Name a .png file.")
    stage = open_stage(file, variant or ())
    if select and not (Sdf.Path.IsValidPathString(select) and stage.GetPrimAtPath(select)):
        raise InputError(f"{file} has no prim {select}. `ovstage-physics columns` lists those with physics.")
    if reason := why_no_ui(headless=screenshot is not None):
        raise EngineError(f"The panel cannot open: {reason}. `ovstage-physics inspect FILE PRIM` shows the same here.")
    if screenshot:
        os.environ["OMNIUI_HEADLESS"] = "1"  # read when omni.ui is imported
    from ..ui.standalone import show

    with usd_diagnostics():
        show(stage, Options(device, mode, isolated=True), (int(pixels[1]), int(pixels[2])), select, screenshot)

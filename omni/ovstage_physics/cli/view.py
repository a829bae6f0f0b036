"""The `view` command."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import EngineError, InputError
from ..model.options import Device, Mode
from .options import File, Force, InMode, OnDevice, Variants


def view(
    file: File,
    select: Annotated[str | None, typer.Option(metavar="PRIM", help="Start with this prim selected.")] = None,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the panel to a picture, with no display.")
    ] = None,
    size: Annotated[
        str, typer.Option(metavar="WIDTHxHEIGHT", help="Below a width of 1000, no 3D pane. Below 600, no tree.")
    ] = "1400x800",
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
) -> None:
    """Open the inspector in a window of its own, with a 3D view."""
    from pxr import Sdf

    from ..files.picture import PICTURE
    from ..files.writer import Writer
    from ..playback.controller import Options
    from ..ui.availability import why_no_ui
    from ..usd.open_stage import open_stage, usd_diagnostics
    from ..usd.used_files import used_files

    if not (pixels := re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", size)):
        raise InputError(f"{size} is not a size. Write it as 1100x800.")
    picture = Writer(used_files([file]), force=force).claim(screenshot, PICTURE) if screenshot else None
    stage = open_stage(file, variant or ())
    if select and not (Sdf.Path.IsValidPathString(select) and stage.GetPrimAtPath(select)):
        raise InputError(f"{file} has no prim {select}. `ovstage-physics columns` lists those with physics.")
    if reason := why_no_ui(headless=screenshot is not None):
        raise EngineError(f"The panel cannot open: {reason}. `ovstage-physics inspect FILE PRIM` shows the same here.")
    if screenshot:
        os.environ["OMNIUI_HEADLESS"] = "1"  # read when omni.ui is imported
    from ..ui.standalone import show

    with usd_diagnostics():
        show(stage, Options(device, mode, isolated=True), (int(pixels[1]), int(pixels[2])), select, picture)

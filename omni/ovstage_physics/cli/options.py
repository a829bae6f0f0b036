"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.options import Device, Mode

File = Annotated[Path, typer.Argument(help="A .usd, .usda, .usdc or .usdz file.", show_default=False, readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document, and all else to standard error.")]
OnDevice = Annotated[Device, typer.Option("--device", help="auto prefers the GPU, and says which it uses.")]
InMode = Annotated[
    Mode,
    typer.Option("--mode", help="resolved writes what NVIDIA's producer writes; authored, only what is authored."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file that we did not write. An input is never replaced.")
]
Variants = Annotated[
    list[str] | None,
    typer.Option("--variant", metavar="/Prim{set=selection}", help="Select a variant without changing the file."),
]
AsPage = Annotated[
    Path | None,
    typer.Option("--html", metavar="OUT.html", help="Also write a page, with a 3D view and a replay.", readable=False),
]
Commands = Annotated[
    Path | None, typer.Option(metavar="LOG.csv", help="Replay this log's joint commands.", readable=False)
]
ControllerName = Annotated[
    str | None, typer.Option("--controller", metavar="FILE.py:NAME", help="Run this Python code as the controller.")
]
Seconds = Annotated[float | None, typer.Option(help="How long the controller runs, in seconds.", show_default=False)]
ControlRate = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="How often the controller is called.", show_default="50, or by --isaaclab"),
]
IsaacLab = Annotated[
    Path | None,
    typer.Option(
        "--isaaclab", metavar="ENV.yaml", help="Apply this Isaac Lab configuration to the robot.", readable=False
    ),
]
Install = Annotated[bool, typer.Option("--install", help="Allow the download of omni.physx.")]

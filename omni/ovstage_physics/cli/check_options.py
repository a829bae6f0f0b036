"""The options that `check` and `batch` share. None stands for one that is left to the settings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.options import BUDGET, Device, Edition, FailOn, Mode, RobotTest

_PANEL = "Checks (also in the settings file)"


def _option(text: str, default: object = None, **more: Any) -> Any:
    return typer.Option(
        help=text, show_default=False if default is None else str(default), rich_help_panel=_PANEL, **more
    )


_IDS = "ids, prefixes such as RB, or patterns, with commas between."

Select = Annotated[list[str] | None, _option(f"Report only these: {_IDS}", metavar="IDS")]
Ignore = Annotated[list[str] | None, _option(f"Leave these out: {_IDS}", metavar="IDS")]
Threshold = Annotated[FailOn | None, _option("The lowest severity that gives exit status 1.", FailOn.ERROR)]
BaselineFile = Annotated[
    Path | None, _option("Leave out the findings that this baseline lists.", metavar="FILE.json", readable=False)
]
Static = Annotated[bool | None, _option("The asset is static: it should have no rigid body.")]
Steps = Annotated[int | None, _option("The trial run's length, in steps of 1/60 s. 0 skips every run.", 60, min=0)]
Budget = Annotated[int | None, _option("The most simulation steps that the search for causes may take.", BUDGET, min=0)]
SimReady = Annotated[Edition | None, _option("The edition of SimReady's rules.", Edition.FIRST)]
Require = Annotated[list[RobotTest] | None, _option("A robot test that must pass. It may be given several times.")]
CheckDevice = Annotated[Device | None, _option("auto prefers the GPU, and says which it uses.", Device.AUTO)]
CheckMode = Annotated[
    Mode | None,
    _option("resolved writes what NVIDIA's producer writes; authored, only what is authored.", Mode.RESOLVED),
]
Config = Annotated[
    Path | None,
    _option("Use these settings, not those nearest to each file.", metavar="FILE.toml", readable=False),
]
NoConfig = Annotated[bool, typer.Option("--no-config", help="Read no settings.", rich_help_panel=_PANEL)]

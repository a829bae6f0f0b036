"""The `compare` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.options import COMPARE_BUDGET, Device, Mode
from .options import AsJson, Commands, File, Force, InMode, Install, IsaacLab, Variants


def compare(
    file: File,
    reference: Annotated[
        str,
        typer.Option("--with", metavar="omni.physx|SOURCE.xml|LOG", help="What to compare with.", show_default=False),
    ],
    commands: Commands = None,
    isaaclab: IsaacLab = None,
    fix: Annotated[
        Path | None,
        typer.Option(metavar="OUT.usda", help="Write a layer that closes the gap, and compare again.", readable=False),
    ] = None,
    install: Install = False,
    budget: Annotated[int, typer.Option(min=0, metavar="STEPS", help="For the search for causes.")] = COMPARE_BUDGET,
    everything: Annotated[bool, typer.Option("--all", help="Show notes (severity info) too.")] = False,
    device: Annotated[Device, typer.Option(help="It always runs on the CPU, whose runs repeat.")] = Device.CPU,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Say why a stage moves otherwise than in omni.physx, MuJoCo or a log. The exit status is 1 if it does."""
    from ..checker.fix import FIX_LAYER, write_repair
    from ..files.writer import Writer
    from ..references.compare import compare as compared
    from ..report.terminal.comparison import comparison, comparison_after
    from ..usd.open_stage import open_stage
    from ..usd.used_files import used_files
    from .output import Output
    from .session import naming

    if device is Device.GPU:
        raise InputError("A comparison needs runs that repeat, and a GPU's do not. Pass --device cpu.")
    output, stage = Output(as_json), open_stage(file, variant or ())
    inputs: list[str | Path] = [*used_files([file]), reference, *filter(None, [commands, isaaclab])] if fix else []
    layer = Writer(inputs, force=force).claim(fix, FIX_LAYER) if fix else None
    run = partial(
        compared, reference=reference, commands=commands, isaaclab=isaaclab, budget=budget, mode=mode, isolated=True
    )
    with naming(file):
        result = last = run(stage, install=install)
        output.say(() if as_json else comparison(file, result, everything, has_fix=bool(layer)))
        document = result.to_dict()
        if layer:
            write_repair(stage, result.repair, layer)
            last = run(open_stage(layer.location))
            output.say(() if as_json else comparison_after(layer.file, last, everything))
            document["after"] = last.to_dict()
    if as_json:
        output.json(document)
    raise typer.Exit(0 if last.agrees else 1)

"""The `compare` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.options import COMPARE_BUDGET, Device, Mode
from .options import AsJson, AsPage, Commands, File, Force, InMode, Install, IsaacLab, Variants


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
    html: AsPage = None,
    install: Install = False,
    budget: Annotated[
        int, typer.Option(min=0, metavar="STEPS", help="The search's limit, in simulation steps.")
    ] = COMPARE_BUDGET,
    everything: Annotated[bool, typer.Option("--all", help="Show notes (severity info) too.")] = False,
    device: Annotated[Device, typer.Option(help="It always runs on the CPU, whose runs repeat.")] = Device.CPU,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find why a stage moves differently in omni.physx, MuJoCo or a log. The exit status is 1 if it does."""
    from ..checker.fix import FIX_LAYER, write_repair
    from ..files.kinds import PAGE
    from ..files.writer import Writer
    from ..references.compare import compare as compared
    from ..references.trial_record import TrialRecord
    from ..report.invocation import Invocation
    from ..report.terminal.comparison import comparison, comparison_after
    from ..report.terminal.text import text
    from ..usd.open_stage import open_stage
    from ..usd.used_files import used_files
    from .output import Output
    from .session import naming

    if device is Device.GPU:
        raise InputError("A comparison needs runs that repeat, and a GPU's do not. Pass --device cpu.")
    output, stage = Output(as_json), open_stage(file, variant or ())
    inputs: list[str | Path] = (
        [*used_files([file]), reference, *filter(None, [commands, isaaclab])] if fix or html else []
    )
    writer = Writer(inputs, force=force)
    layer = writer.claim(fix, FIX_LAYER) if fix else None
    page = writer.claim(html, PAGE) if html else None
    records: list[TrialRecord] = []
    run = partial(
        compared, reference=reference, commands=commands, isaaclab=isaaclab, budget=budget, mode=mode, isolated=True
    )
    with naming(file):
        result = last = run(stage, install=install, on_trial=records.append if page else None)
        output.say(() if as_json else comparison(file, result, everything, has_fix=bool(layer)))
        document = result.to_dict()
        if layer:
            write_repair(stage, result.repair, layer)
            last = run(open_stage(layer.location))
            output.say(() if as_json else comparison_after(layer.file, last, everything))
            document["after"] = last.to_dict()
    if as_json:
        output.json(document)
    if page:
        from ..api.isaac_lab import Configured
        from ..references.illustration import illustrate_comparison
        from ..report.asset_page import asset_page
        from ..report.headline import compare_headline

        options = {"with": reference, "commands": commands, "isaaclab": isaaclab, "variant": variant, "mode": mode}
        with naming(file):
            illustration = illustrate_comparison(Configured.of(stage, isaaclab).stage, result.findings, records, mode)
        headline = compare_headline(result, last if layer else None)
        page.write(asset_page(Invocation.of("compare", file, options), headline, result.findings, illustration))
        output.announce(text(f"The report is {html}"))
    raise typer.Exit(0 if last.agrees else 1)

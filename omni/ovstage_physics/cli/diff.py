"""The `diff` command."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.finding import INCOMPLETE
from ..model.options import Device, Mode
from .options import AsJson, InMode, OnDevice, Variants


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def diff(
    old: Annotated[Path, typer.Argument(help="The earlier USD file.", show_default=False, readable=False)],
    new: Annotated[Path, typer.Argument(help="The later one.", show_default=False, readable=False)],
    everything: Annotated[bool, typer.Option("--all", help="Show every change, and notes too.")] = False,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Say what changed physically between two stages. The exit status is 1 if anything did."""
    from pxr import Usd

    from ..comparison.diff import diff as compared
    from ..report.diff_text import diff_for_terminal, diff_markdown
    from ..report.terminal.text import text
    from ..usd.composition_errors import composition_errors
    from ..usd.open_stage import open_stage, usd_diagnostics
    from .output import Output

    if as_json and form is Format.MARKDOWN:
        raise InputError("--json and --format markdown both want standard output. Pass one of them.")
    output = Output(as_json or form is Format.JSON)
    # That is how git names the other side of a file that was added or removed.
    stages = [
        Usd.Stage.CreateInMemory() if str(file) == os.devnull else open_stage(file, variant or ())
        for file in (old, new)
    ]
    for file, stage in zip((old, new), stages, strict=True):
        if missing := next((layer for _, _, layer in composition_errors(stage) if layer), None):
            remedy = "To compare revisions of an asset with several layers, check out each whole: git worktree add."
            output.errors.print(text(f"warning: {file} is compared without {missing}. {remedy}"), soft_wrap=True)
    with usd_diagnostics():
        result = compared(*stages, device=device, mode=mode, isolated=True)
    if output.as_json:
        output.json(result.to_dict())
    elif form is Format.MARKDOWN:
        output.say(map(text, diff_markdown(result, everything)))
    else:
        output.say(diff_for_terminal(result, everything))
    is_incomplete = any(finding.id == INCOMPLETE for finding in (*result.new_findings, *result.gone_findings))
    raise typer.Exit(2 if is_incomplete else 1 if result.changes else 0)

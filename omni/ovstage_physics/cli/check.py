"""The `check` command."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.errors import InputError, OvstagePhysicsError
from ..model.options import FailOn
from . import check_options
from .options import AsJson, AsPage, ControllerName, ControlRate, Force, IsaacLab, Seconds, Variants


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


def _file(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, readable=False)


def check(
    files: Annotated[
        list[str], typer.Argument(help="USD files, folders, globs, or .txt lists of those.", show_default=False)
    ],
    used_in: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Check the assets in this folder that are, or use, one of the files."),
    ] = None,
    commands: Annotated[
        list[Path] | None,
        _file("LOG.csv", "Diagnose the stage under this log's commands. It may be given several times."),
    ] = None,
    controller: ControllerName = None,
    seconds: Seconds = None,
    control_rate: ControlRate = None,
    isaaclab: IsaacLab = None,
    fix: Annotated[
        Path | None, _file("OUT.usda", "Write the safe fixes as a layer over the input, and check it.")
    ] = None,
    proposals: Annotated[
        bool, typer.Option("--proposals", help="With --fix, also write the changes that experiments confirmed.")
    ] = False,
    static: check_options.Static = None,
    steps: check_options.Steps = None,
    budget: check_options.Budget = None,
    select: check_options.Select = None,
    ignore: check_options.Ignore = None,
    fail_on: check_options.Threshold = None,
    baseline: check_options.BaselineFile = None,
    simready: check_options.SimReady = None,
    require: check_options.Require = None,
    config: check_options.Config = None,
    no_config: check_options.NoConfig = False,
    write_baseline: Annotated[
        Path | None, _file("FILE.json", "Accept the current findings, by listing them here.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show notes (severity info) too.")] = False,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
    html: AsPage = None,
    device: check_options.CheckDevice = None,
    mode: check_options.CheckMode = None,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find what the engine ignores, why a robot misbehaves, and what breaks SimReady's rules."""
    from ..batch.assets import files_to_check
    from ..batch.layer_outline import outline
    from ..checker.baseline import BASELINE, Baseline
    from ..checker.configs import CheckConfigs
    from ..checker.file_checks import FileChecks
    from ..checker.fix import FIX_LAYER
    from ..files.kinds import PAGE
    from ..files.writer import Outputs, Writer
    from ..report.check_outputs import check_document, check_page, check_sarif
    from ..report.terminal.check import checked_file, fix_summary
    from ..report.terminal.text import text
    from ..usd.source_lines import SourceLines
    from ..usd.used_files import used_files
    from .output import Output
    from .session import controller_arguments, controllers_files

    options = {
        "static": static,
        "steps": steps,
        "budget": budget,
        "select": select,
        "ignore": ignore,
        "variant": variant,
        "commands": [os.path.abspath(log) for log in commands or ()],
        "isaaclab": os.path.abspath(isaaclab) if isaaclab else None,
    }
    more = {"fail_on": fail_on, "simready": simready, "require": require, "device": device, "mode": mode}
    configs = CheckConfigs(
        {**options, **more, "baseline": "" if write_baseline else baseline}, config, no_config=no_config
    )
    assets = files_to_check(files, used_in or (), configs, lambda names: {name: outline(name) for name in names})
    config_of = {file: configs.config_of(file) for file in assets}
    _refuse_clashes(assets, fix, proposals, as_json and form is Format.SARIF)
    controlled = controller_arguments(controller, seconds, control_rate, commands)
    form = Format.JSON if as_json else form
    output = Output(form is not Format.TEXT)
    if not assets:
        output.say([text("There is nothing to check: the settings exclude those files, or no asset uses them.")])

    protected: list[str | Path] = (
        [*used_files(assets), *configs.files_of(assets)] if fix or html or write_baseline else []
    )
    protected += (
        *controllers_files(controller),
        *(log for file_config in config_of.values() for log in file_config.inputs),
    )
    if baseline and not (write_baseline and os.path.realpath(baseline) == os.path.realpath(write_baseline)):
        protected.append(baseline)
    writer = Writer(protected, force=force)
    fix_layer = writer.claim(fix, FIX_LAYER) if fix else None
    new_baseline = writer.claim(write_baseline, BASELINE) if write_baseline else None
    report = writer.claim(html, PAGE) if html else None

    checks = FileChecks(
        fix_layer=fix_layer,
        with_proposals=proposals,
        controlled=controlled,
        with_pictures=bool(html) and len(assets) == 1,
        lines=SourceLines() if form is Format.SARIF else None,
    )
    for file, file_config in config_of.items():
        try:
            checked = checks.check(file, file_config)
        except OvstagePhysicsError as error:
            if len(assets) == 1:
                raise
            checks.errors[file] = str(error)  # the other files are still worth checking
            output.errors.print(text(f"error: {error}"), soft_wrap=True)
            continue
        with_notes = everything or bool(select) or file_config.fail_on is FailOn.INFO
        if form is Format.TEXT and checked.fix:
            output.say(fix_summary(checked.fix, with_notes))
        elif form is Format.TEXT:
            output.say(checked_file(file, checked.result, with_notes))

    if form is Format.SARIF:
        output.json(check_sarif(checks))
    elif form is Format.JSON:
        output.json(check_document(checks))
    with Outputs() as outputs:
        if report:
            with outputs.one():
                controller_options = {"controller": controller, "seconds": seconds, "control-rate": control_rate}
                report.write(check_page(checks, controller_options))
                output.announce(text(f"The report is {html}"))
        if new_baseline and checks.is_incomplete:
            output.announce(text(f"Did not write {write_baseline}. Fix or leave out the files that failed."))
        elif new_baseline:
            new_baseline.write([Baseline(new_baseline.file).text(checks.findings_by_file)])
            output.announce(text(f"Wrote the baseline {write_baseline}."))
    if checks.is_incomplete:
        raise typer.Exit(2)
    raise typer.Exit(1 if not write_baseline and any(checked.fails for checked in checks.checked) else 0)


def _refuse_clashes(files: list[Path], fix: Path | None, proposals: bool, two_formats: bool) -> None:
    if fix and len(files) > 1:
        raise InputError("--fix writes one layer over one file. Name a single file.")
    if proposals and not fix:
        raise InputError("--proposals adds to what --fix writes. Pass --fix OUT.usda too.")
    if two_formats:
        raise InputError("--json and --format sarif both want standard output. Pass one of them.")

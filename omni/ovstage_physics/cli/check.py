"""The `check` command."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.errors import InputError, OvstagePhysicsError
from ..model.finding import Severity
from ..model.options import BUDGET, Device, Mode
from .options import AsJson, AsPage, Force, InMode, OnDevice, Variants


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


class FailOn(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    NEVER = "never"

    def covers(self, severity: Severity) -> bool:
        return self is not FailOn.NEVER and severity.rank <= Severity(self.value).rank


def _ids(text: str) -> Any:
    return typer.Option(metavar="IDS", help=f"{text}: ids, prefixes such as RB, or patterns, with commas between.")


def _file(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, readable=False)


def check(
    files: Annotated[list[Path], typer.Argument(help="USD files.", show_default=False, readable=False)],
    static: Annotated[bool, typer.Option("--static", help="The asset is meant not to move.")] = False,
    fix: Annotated[
        Path | None, _file("OUT.usda", "Write the safe fixes as a layer over the input, and check it.")
    ] = None,
    proposals: Annotated[
        bool, typer.Option("--proposals", help="With --fix, also write the changes that experiments confirmed.")
    ] = False,
    steps: Annotated[
        int, typer.Option(min=0, help="The length of the trial run. 0 leaves out it and the experiments.")
    ] = 60,
    budget: Annotated[int, typer.Option(min=0, help="The most steps that experiments may take.")] = BUDGET,
    select: Annotated[list[str] | None, _ids("Report only these")] = None,
    ignore: Annotated[list[str] | None, _ids("Leave these out")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="The mildest severity that makes the exit status 1.")] = FailOn.ERROR,
    baseline: Annotated[Path | None, _file("FILE.json", "Leave out the findings that this baseline lists.")] = None,
    write_baseline: Annotated[Path | None, _file("FILE.json", "Accept today's findings, by listing them here.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show notes (severity info) too.")] = False,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
    html: AsPage = None,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Check assets: what the engine loses or ignores, why a robot misbehaves, and SimReady's rules."""
    from ..checker.baseline import BASELINE, Baseline
    from ..checker.file_checks import FileChecks
    from ..checker.fix import FIX_LAYER
    from ..files.kinds import PAGE
    from ..files.writer import Writer
    from ..report.check_outputs import check_document, check_page
    from ..report.sarif import sarif
    from ..report.terminal.check import checked_file, fix_summary
    from ..report.terminal.text import text
    from ..usd.used_files import used_files
    from .output import Output

    _refuse_clashes(files, fix, proposals, as_json and form is Format.SARIF)
    form = Format.JSON if as_json else form
    output = Output(form is not Format.TEXT)
    everything = everything or bool(select) or fail_on is FailOn.INFO

    inputs: list[str | Path] = [*used_files(files)] if fix or html or write_baseline else []
    if baseline and not (write_baseline and os.path.realpath(baseline) == os.path.realpath(write_baseline)):
        inputs.append(baseline)
    writer = Writer(inputs, force=force)
    fix_layer = writer.claim(fix, FIX_LAYER) if fix else None
    new_baseline = writer.claim(write_baseline, BASELINE) if write_baseline else None
    report = writer.claim(html, PAGE) if html else None

    checks = FileChecks(
        steps=steps,
        budget=budget,
        static=static,
        select=select or (),
        ignore=ignore or (),
        device=device,
        mode=mode,
        variants=variant or (),
        baseline=Baseline(baseline).read() if baseline and not write_baseline else None,
        fix_layer=fix_layer,
        with_proposals=proposals,
        with_pictures=bool(html) and len(files) == 1,
    )
    for file in dict.fromkeys(files):
        try:
            checked = checks.check(file)
        except OvstagePhysicsError as error:
            if len(files) == 1:
                raise
            checks.errors[file] = str(error)  # the other files are still worth checking
            output.errors.print(text(f"error: {error}"), soft_wrap=True)
            continue
        if form is Format.TEXT and checked.fix:
            output.say(fix_summary(checked.fix, everything))
        elif form is Format.TEXT:
            output.say(checked_file(file, checked.result.findings, everything))

    if form is Format.SARIF:
        output.json(sarif(checks.findings_by_file, checks.errors.values()))
    elif form is Format.JSON:
        output.json(check_document(checks))
    if report:
        report.write(check_page(checks))
        output.announce(text(f"The report is {html}"))
    if new_baseline and checks.errors:
        output.announce(text(f"Did not write {write_baseline}. Mend or leave out the files that failed."))
    elif new_baseline:
        new_baseline.write([Baseline(new_baseline.file).text(checks.findings_by_file)])
        output.announce(text(f"Wrote the baseline {write_baseline}."))
    if checks.errors:
        raise typer.Exit(2)
    severities = {finding.severity for _, findings in checks.findings_by_file for finding in findings}
    raise typer.Exit(1 if not write_baseline and any(map(fail_on.covers, severities)) else 0)


def _refuse_clashes(files: list[Path], fix: Path | None, proposals: bool, two_formats: bool) -> None:
    if fix and len(files) > 1:
        raise InputError("--fix writes one layer over one file. Name a single file.")
    if proposals and not fix:
        raise InputError("--proposals adds to what --fix writes. Pass --fix OUT.usda too.")
    if two_formats:
        raise InputError("--json and --format sarif both want standard output. Pass one of them.")

"""The `check` command."""

import os
import time
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.errors import EngineError, InputError, OvstagePhysicsError
from ..model.finding import Finding, Severity
from ..model.options import Device, Mode
from .options import AsJson, Force, InMode, OnDevice, Variants

if TYPE_CHECKING:
    from ..checker.fix import Mending

Results = list[tuple[Path, list[Finding]]]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


class FailOn(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    NEVER = "never"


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
    steps: Annotated[int, typer.Option(min=0, help="The length of the trial run. 0 leaves it out.")] = 60,
    select: Annotated[list[str] | None, _ids("Report only these")] = None,
    ignore: Annotated[list[str] | None, _ids("Leave these out")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="The mildest severity that makes the exit status 1.")] = FailOn.ERROR,
    baseline: Annotated[Path | None, _file("FILE.json", "Leave out the findings that this baseline lists.")] = None,
    write_baseline: Annotated[Path | None, _file("FILE.json", "Accept today's findings, by listing them here.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show notes (severity info) too.")] = False,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
    html: Annotated[Path | None, _file("OUT.html", "Also write the findings as a page.")] = None,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Check assets: what the engine loses or ignores, SimReady's rules, and a short trial run."""
    from ..checker.baseline import BASELINE, Baseline
    from ..checker.check import check_simulation
    from ..checker.fix import FIX_LAYER, Checked, mend
    from ..diagnose.registry import chosen_ids
    from ..files.kinds import PAGE
    from ..files.writer import Writer
    from ..model.batch_result import failed, finished
    from ..report.html import page
    from ..report.sarif import sarif
    from ..report.terminal.check import checked_file, fix_summary
    from ..report.terminal.text import text
    from ..report.totals import Totals
    from ..simulation.simulation import Simulation
    from ..usd.open_stage import open_stage, usd_diagnostics
    from ..usd.used_files import used_files
    from .output import Output

    _refuse_clashes(files, fix, as_json and form is Format.SARIF)
    form = Format.JSON if as_json else form
    output, wanted = Output(form is not Format.TEXT), chosen_ids(select or (), ignore or ())
    inputs: list[str | Path] = [*used_files(files)] if fix or html or write_baseline else []
    if baseline and not (write_baseline and os.path.realpath(baseline) == os.path.realpath(write_baseline)):
        inputs.append(baseline)
    writer = Writer(inputs, force=force)
    fix_layer = writer.claim(fix, FIX_LAYER) if fix else None
    new_baseline = writer.claim(write_baseline, BASELINE) if write_baseline else None
    report = writer.claim(html, PAGE) if html else None
    known = Baseline(baseline).read() if baseline and not write_baseline else None
    everything = everything or bool(select) or fail_on is FailOn.INFO

    def examine(file: Path, stage: Any) -> Checked:
        try:
            with Simulation(stage, device, mode, isolated=True) as simulation:
                built, found = simulation.built(), check_simulation(simulation, static=static, steps=steps)
        except EngineError as error:
            raise type(error)(f"{file}: {error}") from error
        found = [each for each in found if each.id in wanted]
        return Checked(known.new_in(file, found) if known else found, built)

    results: Results = []
    failures: dict[Path, str] = {}
    table = []  # for the page, as a batch has them
    mending = None
    for file in dict.fromkeys(files):
        started = time.perf_counter()
        try:
            with usd_diagnostics():
                stage = open_stage(file, variant or ())
                mending = mend(stage, fix_layer, partial(examine, file)) if fix_layer else None
                checked = mending.after if mending else examine(file, stage)
        except OvstagePhysicsError as error:
            if len(files) == 1:
                raise
            failures[file] = str(error)  # the other files are still worth checking
            table.append(failed(str(file), "error", str(error)))
            output.errors.print(text(f"error: {error}"), soft_wrap=True)
            continue
        found, seconds = checked.findings, round(time.perf_counter() - started, 3)
        results.append((fix or file, found))
        table.append(finished(str(fix or file), found, built=asdict(checked.built), seconds=seconds))
        if form is Format.TEXT:
            output.say(fix_summary(mending, everything) if mending else checked_file(file, found, everything))
    if form is not Format.TEXT:
        errors = list(failures.values())
        output.json(sarif(results, errors) if form is Format.SARIF else _document(results, errors, mending))
    if report:
        report.write(page(table, Totals(table)))
        output.announce(text(f"The report is {html}"))
    if new_baseline and failures:
        output.announce(text(f"Did not write {write_baseline}. Mend or leave out the files that failed."))
    elif new_baseline:
        new_baseline.write([Baseline(new_baseline.file).text(results)])
        output.announce(text(f"Wrote the baseline {write_baseline}."))
    raise typer.Exit(2 if failures else int(not write_baseline and _fails(results, fail_on)))


def _refuse_clashes(files: list[Path], fix: Path | None, two_formats: bool) -> None:
    if fix and len(files) > 1:
        raise InputError("--fix writes one layer over one file. Name a single file.")
    if two_formats:
        raise InputError("--json and --format sarif both want standard output. Pass one of them.")


def _document(results: Results, failures: list[str], mending: "Mending | None") -> dict[str, Any]:
    content: dict[str, Any] = {"findings": [each.to_dict() for _, found in results for each in found]}
    if failures:
        content["errors"] = failures
    if mending:
        content["fix"] = {
            "layer": str(mending.layer),
            "mended": [each.to_dict() for each in mending.mended],
            "built_before": asdict(mending.before.built),
            "built_after": asdict(mending.after.built),
        }
    return content


def _fails(results: Results, fail_on: FailOn) -> bool:
    failing = [] if fail_on is FailOn.NEVER else list(Severity)[: list(FailOn).index(fail_on) + 1]
    return any(each.severity in failing for _, found in results for each in found)

"""The `check` command."""

import os
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..batch.inputs import is_usd
from ..model.errors import EngineError, InputError, OvstagePhysicsError
from ..model.finding import Finding, Severity
from ..model.options import Device, Mode
from .options import AsJson, InMode, OnDevice, Variants

if TYPE_CHECKING:
    from ..simulation.mending import Mending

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
    as_json: AsJson = False,
) -> None:
    """Check assets: what the engine loses or ignores, SimReady's rules, and a short trial run."""
    from ..diagnose.baseline import Baseline
    from ..diagnose.selection import chosen_ids
    from ..populate.opening import open_stage, usd_diagnostics
    from ..report import checks, terminal
    from ..report.sarif import sarif
    from ..simulation.checking import check_simulation
    from ..simulation.mending import Checked, mend
    from ..simulation.simulation import Simulation
    from .output import Output

    _refuse_clashes(files, fix, as_json and form is Format.SARIF)
    _refuse_overwriting(files, baseline, write_baseline, html)
    form = Format.JSON if as_json else form
    output, wanted = Output(form is not Format.TEXT), chosen_ids(select or (), ignore or ())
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
    mending = None
    for file in dict.fromkeys(files):
        try:
            with usd_diagnostics():
                stage = open_stage(file, variant or ())
                mending = mend(stage, fix, partial(examine, file)) if fix else None
                found = (mending.after if mending else examine(file, stage)).findings
        except OvstagePhysicsError as error:
            if len(files) == 1:
                raise
            failures[file] = str(error)  # the other files are still worth checking
            output.errors.print(terminal.text(f"error: {error}"), soft_wrap=True)
            continue
        results.append((fix or file, found))
        if form is Format.TEXT:
            output.say(checks.mending(mending, everything) if mending else checks.checked_file(file, found, everything))
    if form is not Format.TEXT:
        errors = list(failures.values())
        output.json(sarif(results, errors) if form is Format.SARIF else _document(results, errors, mending))
    if html:
        from ..batch.page import write_check_page

        write_check_page(html, results, failures)
        output.say([terminal.text(f"The report is {html}")])
    if write_baseline and failures:
        output.say([terminal.text(f"Did not write {write_baseline}. Mend or leave out the files that failed.")])
    elif write_baseline:
        Baseline(write_baseline).write(results)
        output.say([terminal.text(f"Wrote the baseline {write_baseline}.")])
    raise typer.Exit(2 if failures else int(not write_baseline and _fails(results, fail_on)))


def _refuse_clashes(files: list[Path], fix: Path | None, two_formats: bool) -> None:
    if fix and len(files) > 1:
        raise InputError("--fix writes one layer over one file. Name a single file.")
    if two_formats:
        raise InputError("--json and --format sarif both want standard output. Pass one of them.")


def _refuse_overwriting(files: list[Path], baseline: Path | None, new_baseline: Path | None, page: Path | None) -> None:
    if page and os.path.realpath(page) in map(os.path.realpath, filter(None, (baseline, new_baseline))):
        raise InputError(f"{page} is the baseline, which the page would overwrite. Name another .html file.")
    for report in filter(None, (new_baseline, page)):
        target = os.path.realpath(report)
        if is_usd(report.name) or is_usd(target) or target in map(os.path.realpath, files):
            raise InputError(f"{report} is a USD file, which a report would overwrite. Name a .json or .html file.")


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

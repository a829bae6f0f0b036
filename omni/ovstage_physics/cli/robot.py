"""The `robot` and `tune` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.finding import Severity
from ..model.options import Device, Mode
from .options import AsJson, AsPage, File, Force, InMode, IsaacLab, OnDevice, Variants

if TYPE_CHECKING:
    from ..robot.survey import Survey
    from .output import Output


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1e6:
        raise typer.BadParameter("It must be a number above 0, and below a million.")
    return value


def robot(
    file: File,
    html: AsPage = None,
    isaaclab: IsaacLab = None,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show each robot's data sheet, and test whether it holds its pose, follows a step, has its range and stands."""
    from ..api.isaac_lab import Configured
    from ..diagnose.illustration import illustrate
    from ..files.kinds import PAGE
    from ..files.writer import Writer
    from ..report.asset_page import asset_page
    from ..report.headline import robot_headline
    from ..report.invocation import Invocation
    from ..report.terminal.robots import data_sheet, verdict_list
    from ..report.terminal.text import text
    from ..robot.survey import survey
    from ..usd.used_files import used_files
    from .output import Output, exit_for
    from .session import on_the_bench

    output = Output(as_json)
    page = Writer([*used_files([file]), *filter(None, [isaaclab])], force=force).claim(html, PAGE) if html else None
    with on_the_bench(file, variant, device, mode) as (given, load):
        configured = Configured.of(given, isaaclab)
        stage = configured.stage
        found = survey(stage, load, configured)
        if as_json:
            output.json(found.to_dict())
        else:
            for sheet in found.sheets:
                output.say([*data_sheet(sheet), *verdict_list(sheet)])
        _list_findings(output, found)
        if page:
            illustration = illustrate(stage, found.findings, mode, moves=True)
            check = Invocation.of("check", file, {"isaaclab": isaaclab, "variant": variant, "mode": mode})
            has_failing_joints = any(test.failing for sheet in found.sheets for test in sheet.tests.values())
            tune = check.tuning() if has_failing_joints else ""
            step = ("To compute gains, and test again", tune) if tune else None
            headline = robot_headline(found.findings, found.sheets, found.coverage)
            page.write(
                asset_page(check, headline, found.findings, illustration, next_command=step, robots=found.sheets)
            )
            output.announce(text(f"The report is {html}"))
    exit_for(found.findings)


def tune(
    file: File,
    out: Annotated[Path, typer.Option(metavar="OUT.usda", help="The layer to write.", readable=False)],
    frequency: Annotated[
        float | None,
        typer.Option(metavar="HZ", callback=_positive, help="The natural frequency: 10, or more where a joint sags."),
    ] = None,
    damping_ratio: Annotated[float, typer.Option(callback=_positive, help="The damping ratio. 1 is critical.")] = 1.0,
    for_isaaclab: Annotated[
        bool, typer.Option("--for-isaaclab", help="Also print the gains as an Isaac Lab actuator's configuration.")
    ] = False,
    force: Force = False,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Write drive gains from each joint's inertia and load as a layer over the input, and test before and after."""
    from ..files.writer import Writer
    from ..report import words
    from ..report.sheet_tables import actuator_configuration
    from ..report.terminal.robots import data_sheet, remark_list, verdict_list
    from ..report.terminal.text import text
    from ..robot import tuning
    from ..usd.used_files import used_files
    from .output import Output, exit_for
    from .session import on_the_bench

    output = Output(as_json)
    layer = Writer(used_files([file]), force=force).claim(out, tuning.GAINS_LAYER)
    with on_the_bench(file, variant, device, mode) as (stage, load):
        result = tuning.tune(stage, layer, load, frequency, damping_ratio)
    if as_json:
        changes = {"layer": str(out), "tuned": result.tuned, "remarks": [remark._asdict() for remark in result.remarks]}
        output.json(result.after.to_dict() | changes | {"before": [sheet.to_dict() for sheet in result.before]})
    else:
        earlier = {path: sheet for sheet in result.before for path in sheet.paths}
        for sheet in result.after.sheets:
            output.say([*data_sheet(sheet), *verdict_list(sheet, earlier.get(sheet.paths[0]))])
        output.say(remark_list(result.remarks))
    if for_isaaclab:
        output.say(text(line) for sheet in result.after.sheets for line in actuator_configuration(sheet))
    output.announce(text(f"Wrote the gains of {words.count(len(result.tuned), 'joint')} to {out}."))
    _list_findings(output, result.after)
    exit_for(result.after.findings)


def _list_findings(output: "Output", found: "Survey") -> None:
    from ..report.terminal.text import finding_list, text

    if not output.as_json:
        faults = (finding for finding in found.findings if finding.severity is not Severity.INFO)
        output.say(finding_list(faults, paths=found.paths))
    if not found.sheets:
        output.say([text("The engine built no articulation, so there is no robot to test.")])

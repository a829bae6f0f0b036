"""The `run` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.finding import Severity
from ..model.options import Device, Mode
from .options import (
    AsJson,
    AsPage,
    Commands,
    ControllerName,
    ControlRate,
    File,
    Force,
    InMode,
    IsaacLab,
    OnDevice,
    Seconds,
    Variants,
)


def _positive(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("It must be a number of seconds above zero.")
    return seconds


def run(
    file: File,
    steps: Annotated[
        int | None,
        typer.Option(
            min=0, help="How many steps to take.", show_default="60, all of the commands, or no end with --watch"
        ),
    ] = None,
    commands: Commands = None,
    controller: ControllerName = None,
    seconds: Seconds = None,
    control_rate: ControlRate = None,
    isaaclab: IsaacLab = None,
    dt: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            callback=_positive,
            help="The length of one engine step. Without it: 1/60 s, in substeps at the scene's own rate.",
        ),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="OUT.usd", help="Write the motion as a layer over the input.")
    ] = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each joint's position, target, velocity and effort.")
    ] = None,
    html: AsPage = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Run in real time, and apply edits as the stage's files are saved.")
    ] = False,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Simulate a stage, and say what was built and on which device."""
    from dataclasses import asdict

    from ..checker.check import sources_of
    from ..drawing.assembly import ON_A_PAGE
    from ..files.kinds import JOINT_TABLE, PAGE
    from ..files.writer import Outputs, Writer
    from ..playback.recording import RECORDING
    from ..report.invocation import Invocation
    from ..report.terminal.text import engine_log, finding_list, run_summary, text
    from ..simulation.pipeline import FRAME
    from ..usd.used_files import used_files
    from .output import Output, exit_for
    from .run_loop import Run, unpaced, watching
    from .run_page import RunPage
    from .session import controller_arguments, controllers_files, drive, loaded

    if html and watch:
        raise InputError("--html draws the stage as it starts, and --watch changes it. Pass one of them.")
    output = Output(as_json)
    sources = sources_of(
        commands, **controller_arguments(controller, seconds, control_rate, commands), isaaclab=isaaclab
    )
    inputs: list[str | Path] = (
        [*used_files([file]), *controllers_files(controller), *filter(None, [commands, isaaclab])]
        if record or trace or html
        else []
    )
    writer = Writer(inputs, force=force)
    recording = writer.claim(record, RECORDING) if record else None
    table = writer.claim(trace, JOINT_TABLE) if trace else None
    page = writer.claim(html, PAGE) if html else None
    sent = {"commands": commands, "controller": controller, "seconds": seconds, "control-rate": control_rate}
    check = Invocation.of("check", file, {**sent, "isaaclab": isaaclab, "variant": variant, "mode": mode})
    contacts = bool(controller) or (ON_A_PAGE.bodies if page else False)
    with (
        Outputs() as outputs,
        loaded(file, variant, device, mode, contacts=contacts, isaaclab=isaaclab) as (pipeline, simulation),
    ):
        for source in sources:
            lasts = drive(pipeline, source, output)
            steps = math.ceil(lasts / (dt or FRAME) - 0.01) if steps is None else steps
        stepping = Run(simulation, dt, recording, table, RunPage(pipeline, check, page) if page else None)
        try:
            stepping.take(watching(simulation, steps, output) if watch else unpaced(steps, output), outputs)
            built, findings, log = simulation.built(), simulation.findings(), simulation.take_log()
            output.say(engine_log(log))
            faults = (finding for finding in findings if finding.severity is not Severity.INFO)
            output.say(finding_list(faults, paths=simulation.rows))
            output.say(run_summary(built, stepping.taken, simulation.time, simulation.device))
        finally:
            if stepping.about_the_files:
                output.announce(text(" ".join(stepping.about_the_files)))
        if as_json:
            output.json(
                {
                    "steps": stepping.taken,
                    "device": simulation.device,
                    "bodies": simulation.bodies(),
                    "built": asdict(built),
                    "findings": [finding.to_dict() for finding in findings],
                    "log": [line._asdict() for line in log],
                }
            )
    if stepping.was_interrupted and not watch:
        raise KeyboardInterrupt
    exit_for(findings)

"""The `run` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..model.options import Device, Mode
from .options import AsJson, File, InMode, OnDevice, Variants


def _positive(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("It must be a number of seconds above zero.")
    return seconds


def run(
    file: File,
    steps: Annotated[
        int | None, typer.Option(min=0, help="How many steps to take.", show_default="60, or no end with --watch")
    ] = None,
    dt: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            callback=_positive,
            help="The length of one engine step. Without it: 1/60 s, in substeps if the scene asks for a higher rate.",
        ),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="OUT.usd", help="Write the motion as a layer over the input.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Run in real time, and apply edits as the stage's files are saved.")
    ] = False,
    device: OnDevice = Device.AUTO,
    mode: InMode = Mode.RESOLVED,
    variant: Variants = None,
    as_json: AsJson = False,
) -> None:
    """Simulate a stage, and say what was built and on which device."""
    from dataclasses import asdict

    from ..report import terminal
    from ..simulation.recording import Recording
    from ..simulation.simulation import FRAME
    from .output import Output, exit_for
    from .session import simulating
    from .stepping import flat_out, watching

    output = Output(as_json)
    with simulating(file, variant, device, mode) as simulation:
        recording = Recording(simulation, record, dt or FRAME) if record else None
        if recording:
            recording.capture()
        taken = 0
        for _ in watching(simulation, steps, output) if watch else flat_out(60 if steps is None else steps, output):
            taken += 1
            simulation.step(dt=dt)
            if recording:
                recording.capture()
        built, findings, log = simulation.built(), simulation.findings(), simulation.take_log()
        output.say(terminal.engine_log(log))
        output.say(terminal.findings(each for each in findings if each.severity != "info"))
        output.say(terminal.run_summary(built, taken, simulation.time, simulation.device))
        if recording:
            recording.save()
            output.say([terminal.text(f"Recorded to {record}.")])
        if as_json:
            output.json(
                {
                    "steps": taken,
                    "device": simulation.device,
                    "bodies": simulation.bodies(),
                    "built": asdict(built),
                    "findings": [finding.to_dict() for finding in findings],
                    "log": [line._asdict() for line in log],
                }
            )
    exit_for(findings)

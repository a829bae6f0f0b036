"""The two ways in which `run` goes through its steps."""

import signal
import time
from collections.abc import Iterable, Iterator
from itertools import count

from rich.progress import track

from ..report.terminal import engine_log, text
from ..simulation.reloading import LayerFiles
from ..simulation.simulation import Simulation
from .output import Output

_SECONDS_BETWEEN_LOOKS = 0.1


def flat_out(steps: int, output: Output) -> Iterable[object]:
    console = output.errors
    return track(range(steps), "Simulating", console=console, transient=True, disable=not console.is_terminal)


def watching(simulation: Simulation, steps: int | None, output: Output) -> Iterator[object]:
    """In real time, taking in saved edits between steps, until the last step or Ctrl-C."""
    files, interrupts = LayerFiles(simulation.stage), []
    earlier_handler = signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
    output.say([text("Watching the stage's files. Save an edit to apply it. Ctrl-C stops.", "dim")])
    started, next_look = time.monotonic(), 0.0
    try:
        for step in count() if steps is None else range(steps):
            if interrupts:
                return
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
                output.say(text(problem, "yellow") for problem in files.reload_changed())
                if report := simulation.sync():
                    output.say([text(f"At {simulation.time:.2f} s:", "bold"), text(report)])
                    output.say(engine_log(simulation.take_log()))
            yield step
            time.sleep(max(0.0, started + simulation.time - time.monotonic()))
    finally:
        signal.signal(signal.SIGINT, earlier_handler)

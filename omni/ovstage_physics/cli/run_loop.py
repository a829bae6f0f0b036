"""How `run` goes through its steps, and keeps its recording however they end."""

import time
from collections.abc import Iterable, Iterator
from itertools import count, islice

from rich.progress import track

from ..api.simulation import Simulation
from ..contract.view import StageView
from ..files.writer import Destination, Outputs
from ..model.errors import InputError
from ..model.finding import Finding
from ..model.progress import reported
from ..model.trace import Trace
from ..playback.recording import Recording
from ..report import words
from ..report.joint_table import joint_table
from ..report.terminal.text import engine_log, finding_list, text
from ..simulation.pipeline import FRAME
from ..simulation.signals import HeldSignals
from ..usd.file_watcher import LayerFiles
from .output import Output
from .run_page import RunPage
from .session import composition_gaps

_USUAL_STEPS = 60
_SECONDS_BETWEEN_LOOKS = 0.1


class Run:
    def __init__(
        self,
        simulation: Simulation,
        dt: float | None,
        destination: Destination | None,
        table: Destination | None,
        page: RunPage | None,
    ) -> None:
        self.taken = 0
        self.was_interrupted = False
        self.about_the_files: list[str] = []
        self._simulation, self._dt, self._destination = simulation, dt, destination
        self._recording = Recording(simulation, destination, dt or FRAME) if destination else None
        self._table, self._page = table, page
        interval = dt or (page.interval if page and not table else None)
        self._tracing = simulation.tracing(interval) if table or page else None
        if table and self._tracing and not self._tracing.axes:
            file = simulation.stage.GetRootLayer().realPath
            raise InputError(f"{file} has no joint of an articulation, so there is nothing to trace. Use --record.")

    def take(self, turns: Iterable[object], outputs: Outputs) -> None:
        """Takes a step for each turn, until the last or an interrupt, and writes the files."""
        is_complete = False
        try:
            with HeldSignals() as signals:
                self._capture()
                for _ in turns:
                    signals.deliver()
                    self._simulation.step(dt=self._dt)
                    self._capture()
                    self.taken += 1
            is_complete = True
        except KeyboardInterrupt:
            self.was_interrupted = True
        finally:  # the steps before a crash of the engine are the ones most worth seeing
            with HeldSignals():
                self._save(is_complete, outputs)

    def _capture(self) -> None:
        if self._recording:
            self._recording.capture()

    def _save(self, is_complete: bool, outputs: Outputs) -> None:
        files = " and ".join(str(output.file) for output in (self._destination, self._table, self._page) if output)
        if not files:
            return
        if not is_complete and not self.taken:
            self.about_the_files.append(f"Stopped before the first step, so {files} was not written.")
            return
        if not is_complete:
            self.about_the_files.append(f"Stopped after {words.count(self.taken, 'step')}.")
        if self._recording and self._destination:
            with outputs.one():
                self._recording.save()
                self.about_the_files.append(f"Recorded to {self._destination.file}.")
        trace = self._tracing.finish() if self._tracing else None
        if self._table and trace:
            with outputs.one():
                self._save_table(self._table, trace)
        if self._page and trace:
            with outputs.one():
                self._page.write(trace, self._simulation.findings(), self._dt or FRAME)
                self.about_the_files.append(f"The report is {self._page.file}")

    def _save_table(self, table: Destination, trace: Trace) -> None:
        table.write(joint_table(trace, StageView(self._simulation.rows).units))
        stride = round((trace.times[1] - trace.times[0]) / (self._dt or FRAME)) if len(trace.times) > 1 else 1
        thinned = f" It has one step in {stride}." if stride > 1 else ""
        self.about_the_files.append(f"Traced to {table.file}.{thinned}")


def unpaced(steps: int | None, output: Output) -> Iterator[object]:
    console, turns = output.errors, range(_USUAL_STEPS if steps is None else steps)
    if console.is_terminal:
        yield from track(turns, "Simulating", console=console, transient=True)
        return
    with reported("Simulating"):
        yield from turns


def watching(simulation: Simulation, steps: int | None, output: Output) -> Iterator[object]:
    """Yields turns in real time, taking in saved edits between steps, until the last step or until nobody reads on."""
    files = LayerFiles(simulation.stage)
    gaps = _say_new_gaps(simulation, [], output)
    output.say([text("Watching the stage's files. Save an edit to apply it. Ctrl-C stops.", "dim")])
    started, next_look = time.monotonic(), 0.0
    for step in islice(count(), steps):
        if time.monotonic() >= next_look:
            next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            was_saved = files.have_changed()
            if was_saved:
                output.say(text(problem, "yellow") for problem in files.reload())
            if report := simulation.sync():
                output.say([text(f"At {simulation.time:.2f} s:", "bold"), text(report)])
                output.say(engine_log(simulation.take_log()))
            if was_saved:
                gaps = _say_new_gaps(simulation, gaps, output)
        yield step
        if output.is_closed:
            raise KeyboardInterrupt
        time.sleep(max(0.0, started + simulation.time - time.monotonic()))


def _say_new_gaps(simulation: Simulation, known: list[Finding], output: Output) -> list[Finding]:
    """Returns all that USD now leaves out of the stage."""
    gaps = composition_gaps(simulation)
    output.say(finding_list(gap for gap in gaps if gap not in known))
    return gaps

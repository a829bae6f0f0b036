"""Starting a simulation for a command."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pxr import Usd

from ..api.simulation import Simulation
from ..model.errors import EngineError
from ..model.finding import Finding
from ..model.options import Device, Mode
from ..simulation.pipeline import Pipeline
from ..usd.open_stage import open_stage, usd_diagnostics


@contextmanager
def loaded(
    file: Path, variants: list[str] | None, device: Device, mode: Mode, *, contacts: bool | int = False
) -> Iterator[Pipeline]:
    """The stage in a worker, so that nothing native prints to our output, and a crash becomes a message."""
    stage = open_stage(file, variants or ())
    with _naming(file), closing(Pipeline.load(stage, device, mode, True, contacts=contacts)) as pipeline:
        yield pipeline


@contextmanager
def simulating(
    file: Path, variants: list[str] | None, device: Device, mode: Mode, *, contacts: bool = False
) -> Iterator[Simulation]:
    # Not as Simulation(stage), which would warn of a fall back to the CPU. Here a finding says so.
    with loaded(file, variants, device, mode, contacts=contacts) as pipeline:
        yield Simulation(pipeline)


@contextmanager
def on_the_bench(
    file: Path, variants: list[str] | None, device: Device, mode: Mode
) -> Iterator[tuple[Usd.Stage, Callable[[Usd.Stage], Pipeline]]]:
    """The stage, and what loads it or a private copy of it into a worker."""
    stage = open_stage(file, variants or ())
    with _naming(file):
        yield stage, lambda each: Pipeline.load(each, device, mode, True, contacts=True)


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        with usd_diagnostics():
            yield
    except EngineError as error:
        raise type(error)(f"{file}: {error}") from error


def composition_gaps(simulation: Simulation) -> list[Finding]:
    """The findings about what USD leaves out of the stage."""
    return [finding for finding in simulation.findings() if finding.id in ("layer-missing", "composition-error")]

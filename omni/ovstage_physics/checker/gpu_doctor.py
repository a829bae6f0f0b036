"""`doctor --gpu`: the same motions and edits on the CPU and on the GPU, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model.errors import EngineError
from ..model.options import Device
from ..simulation.coroutines import at_once
from ..simulation.gpu_probes import PROBES, TOLERANCE, results
from ..simulation.pipeline import Pipeline
from ..workers.interpreter import Worker

MODES = {"GPU": Device.AUTO, "DirectGPU": Device.GPU}
_PATIENCE = 60.0


class Verdict(NamedTuple):
    """The result of one probe in one mode."""

    probe: str
    mode: str
    agrees: bool
    detail: str


def verdicts() -> Iterator[Verdict]:
    worker = Worker(patience=_PATIENCE)
    on_cpu, problem = at_once(results(Pipeline, Device.CPU, worker))
    if problem:
        raise EngineError(f"{problem}.")
    for mode, device in MODES.items():
        on_gpu, problem = at_once(results(Pipeline, device, worker))
        for probe, expected, found in zip(PROBES, on_cpu, on_gpu, strict=False):
            agrees, route = (gap := found.gap(expected)) < TOLERANCE, f", {found.route}" if found.route else ""
            yield Verdict(probe.name, mode, agrees, f"{'ok' if agrees else 'DIFFERS'}, {1000 * gap:.1f} mm{route}")
        if problem:
            yield Verdict(PROBES[len(on_gpu)].name, mode, False, problem)

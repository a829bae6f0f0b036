"""Starting ovphysx on the right device."""

import warnings
from typing import NamedTuple

import ovphysx
from ovphysx.types import GlobalConfigKey

from ...model.errors import DeviceError
from ...model.finding import Severity
from ...model.options import Device
from ...model.readback import LogLine
from ..cuda import gpu_count
from ..interface import Placement
from . import log

# ovphysx leaves the GPU with no more than one of these lines.
_FALLBACK_SIGNS = (
    "requires a CUDA context manager",
    "falling back to CPU simulation",
    "pipeline failed, switching to software",
)
_NEEDS_WORKER = "Use Simulation(..., isolated=True), which starts a fresh process."


class Runtime(NamedTuple):
    physx: ovphysx.PhysX
    device: Device  # that it is set up for
    placement: Placement  # that was asked for
    log: log.EngineLog


def start(placement: Placement) -> Runtime:
    """A new PhysX instance. Start it before any store, so that the native log is ours from the first line."""
    log.silence()
    own_log = log.EngineLog()
    own_log.listen()
    device = _choose(placement.device)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # DirectGPU has no other switch yet
        config = None
        if device is Device.GPU:
            config = ovphysx.PhysXConfig(carbonite_overrides={"/physics/suppressReadback": placement.direct})
        physx = ovphysx.PhysX(config=config)
    log.capture()
    return Runtime(physx, device, placement, own_log)


def use_no_threads() -> None:
    """Turns PhysX's threads off, for a process of our own that has no cores to spare.

    PhysX's eight threads would only wait for each other.
    """
    ovphysx.set_global_config(GlobalConfigKey.NUM_THREADS, 0)


def is_fallback(line: LogLine) -> bool:
    return any(sign in line.text for sign in _FALLBACK_SIGNS)


def why_not_attached(error: Exception, lines: list[LogLine]) -> str:
    errors = " ".join(line.text for line in lines if line.severity is Severity.ERROR)
    if "tolerance scale" in errors:
        return f"Another Simulation here has a different metersPerUnit, which ovphysx forbids. {_NEEDS_WORKER}"
    return f"ovphysx could not load the stage: {error} {errors}".strip()


def _choose(wanted: Device) -> Device:
    cpu_only = ovphysx.PhysX.get_cpu_mode()
    if wanted is not Device.CPU and gpu_count() and not cpu_only:
        return Device.GPU
    if wanted is Device.GPU and gpu_count():
        raise DeviceError(f"This process has run ovphysx on the CPU, which cannot be undone. {_NEEDS_WORKER}")
    if wanted is Device.GPU:
        raise DeviceError(
            "The GPU was asked for, but CUDA finds none. Check nvidia-smi, or use the device cpu or auto."
        )
    if not cpu_only:
        try:
            ovphysx.PhysX.set_cpu_mode(True)
        except RuntimeError as error:
            raise DeviceError(
                f"ovphysx is already running here, and cannot be held to the CPU. {_NEEDS_WORKER}"
            ) from error
    return Device.CPU

"""Starting ovphysx on the right device."""

import warnings
from typing import ClassVar, NamedTuple

import ovphysx
from ovphysx.types import GlobalConfigKey

from ...model.errors import DeviceError
from ...model.finding import Severity
from ...model.options import Device
from ...model.readback import LogLine
from .. import cuda
from ..interface import Placement
from . import log

# ovphysx leaves the GPU with no more than one of these lines.
_FALLBACK_SIGNS = (
    "requires a CUDA context manager",
    "falling back to CPU simulation",
    "pipeline failed, switching to software",
    "No CUDA context manager available",
    "Failed to create Cuda Context Manager",
)
_NEEDS_WORKER = "Use Simulation(..., isolated=True), which starts a fresh process."


class Runtime(NamedTuple):
    physx: ovphysx.PhysX
    device: Device  # that it is set up for
    placement: Placement  # that was asked for
    log: log.EngineLog
    fallback: str


class _Process:
    """What ovphysx keeps for the whole process."""

    fallback = ""  # it logs a fall back to the CPU only for the first scene
    is_direct: ClassVar[dict[int, bool]] = {}  # for the id of each open instance on the GPU


def start(placement: Placement) -> Runtime:
    """A new PhysX instance. Start it before any store, so that the native log is ours from the first line."""
    log.silence()
    own_log = log.EngineLog()
    own_log.listen()
    device, fallback = _choose(placement)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # DirectGPU has no other switch yet
        config = None
        if device is Device.GPU:
            config = ovphysx.PhysXConfig(carbonite_overrides={"/physics/suppressReadback": placement.direct})
        physx = ovphysx.PhysX(config=config)
    if device is Device.GPU:
        _Process.is_direct[id(physx)] = placement.direct
    log.capture()
    return Runtime(physx, device, placement, own_log, fallback)


def stop(physx: ovphysx.PhysX) -> None:
    _Process.is_direct.pop(id(physx), None)
    physx.destroy()


def fall_back(placement: Placement, reason: str) -> str:
    """Notes that ovphysx has left the GPU, and returns the cause. That is an error where the GPU was asked for."""
    _Process.fallback = cause = f"ovphysx is on the CPU ({reason.rstrip('.')})"
    _refuse_if_asked_for(placement, cause)
    return cause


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


def _choose(placement: Placement) -> tuple[Device, str]:
    """The device, and why it is not a GPU that is there."""
    if placement.device is Device.CPU:
        _hold_to_cpu()
        return Device.CPU, placement.fallback
    if not cuda.gpu_count():
        _refuse_if_asked_for(placement, "CUDA finds none", "Check nvidia-smi, or use the device cpu or auto.")
        _hold_to_cpu()
        return Device.CPU, ""
    if ovphysx.PhysX.get_cpu_mode():
        cause = "this process has run ovphysx on the CPU, which cannot be undone"
        _refuse_if_asked_for(placement, cause, _NEEDS_WORKER)
        return Device.CPU, cause
    if (not placement.direct) in _Process.is_direct.values():
        raise DeviceError(
            f"Another Simulation here runs {'without' if placement.direct else 'with'} DirectGPU, which ovphysx "
            f"switches for the whole process. Close it first. {_NEEDS_WORKER}"
        )
    if _Process.fallback:
        _refuse_if_asked_for(placement, _Process.fallback)
        return Device.CPU, _Process.fallback
    return Device.GPU, ""


def _refuse_if_asked_for(placement: Placement, cause: str, remedy: str = "Use the device cpu or auto.") -> None:
    if placement.device is Device.GPU:
        raise DeviceError(f"The GPU was asked for, but {cause}. {remedy}")


def _hold_to_cpu() -> None:
    if not ovphysx.PhysX.get_cpu_mode():
        try:
            ovphysx.PhysX.set_cpu_mode(True)
        except RuntimeError as error:
            raise DeviceError(
                f"ovphysx is already running here, and cannot be held to the CPU. {_NEEDS_WORKER}"
            ) from error

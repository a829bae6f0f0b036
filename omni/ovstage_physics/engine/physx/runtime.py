"""Starting ovphysx on the right device."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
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
from .mesh_cache import MeshCache

# ovphysx leaves the GPU with no more than one of these lines.
_FALLBACK_SIGNS = (
    "requires a CUDA context manager",
    "falling back to CPU simulation",
    "pipeline failed, switching to software",
    "No CUDA context manager available",
    "Failed to create Cuda Context Manager",
)
_MESH_FOLDER = GlobalConfigKey.COOKED_COLLIDER_CACHE_DIRECTORY
_THREADS, _DEFAULT_THREADS = GlobalConfigKey.NUM_THREADS, 8
_TIMER_SLACK = 1_000_000  # ns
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
    instances = 0
    threads = _DEFAULT_THREADS  # as the setting was before our first instance
    meshes: MeshCache | None = None  # its folder can be named only before the first instance, and serves until the last


def start(placement: Placement) -> Runtime:
    """A new PhysX instance. Start it before any store, so that the native log is ours from the first line."""
    log.silence()
    own_log = log.EngineLog()
    own_log.listen()
    device, fallback = _choose(placement)
    if not _Process.instances:
        _Process.threads = ovphysx.get_global_config(_THREADS)
    if placement.meshes and not _Process.instances:
        _open_mesh_cache(f"{ovphysx.__version__}-{device}-{placement.meshes}", own_log)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # DirectGPU has no other switch yet
        config = None
        if device is Device.GPU:
            config = ovphysx.PhysXConfig(carbonite_overrides={"/physics/suppressReadback": placement.direct})
        physx = ovphysx.PhysX(config=config)
    _Process.instances += 1
    if device is Device.GPU:
        _Process.is_direct[id(physx)] = placement.direct
    log.capture()
    return Runtime(physx, device, placement, own_log, fallback)


def stop(physx: ovphysx.PhysX) -> None:
    _Process.is_direct.pop(id(physx), None)
    physx.destroy()
    _Process.instances -= 1
    if not _Process.instances:
        _set_threads(_Process.threads)
    if _Process.meshes and not _Process.instances:
        meshes, _Process.meshes = _Process.meshes, None
        meshes.close()
        with suppress(RuntimeError):  # the user has an instance of their own
            ovphysx.set_global_config(_MESH_FOLDER, "")


@contextmanager
def coarse_timers() -> Iterator[None]:
    """The context of an attach. Threads inherit the timer slack of the one that starts them.

    The first attach starts a thread for cooking that polls every microsecond, until the last instance is destroyed.
    With Linux's usual slack, that takes a third of a core.
    """
    file = Path(f"/proc/{threading.get_native_id()}/timerslack_ns")
    with ExitStack() as exits:
        with suppress(OSError):
            usual = file.read_text()
            file.write_text(str(_TIMER_SLACK))
            exits.callback(file.write_text, usual)
        yield


def note_cooking(lines: Iterable[LogLine]) -> None:
    """Takes the log of the first attach."""
    if _Process.meshes and not _Process.meshes.is_kept and _Process.instances == 1:
        _Process.meshes.lines = [line for line in lines if "cook" in line.text.lower()]


def fall_back(placement: Placement, reason: str) -> str:
    """Notes that ovphysx has left the GPU, and returns the cause. That is an error where the GPU was asked for."""
    _Process.fallback = cause = f"ovphysx is on the CPU ({reason.rstrip('.')})"
    _refuse_if_asked_for(placement, cause)
    return cause


def use_no_threads() -> None:
    """For a process of ours whose cores go to others like it. Call it before the first instance."""
    _set_threads(0)


def choose_threads(placement: Placement, is_large: bool) -> int:
    """Sets PhysX's threads for an attach, and returns their number. A setting that the process had stands."""
    if placement.threads is not None:
        _set_threads(placement.threads)
    elif _Process.threads == _DEFAULT_THREADS:
        cores = len(os.sched_getaffinity(0))
        _set_threads(min(cores, _DEFAULT_THREADS) if is_large and cores > 1 else 0)
    return int(ovphysx.get_global_config(_THREADS))


def _set_threads(count: int) -> None:
    with suppress(RuntimeError):  # the setting is the process's, and is fixed while any stage is attached
        ovphysx.set_global_config(_THREADS, count)


def is_fallback(line: LogLine) -> bool:
    return any(sign in line.text for sign in _FALLBACK_SIGNS)


def why_not_attached(error: Exception, lines: list[LogLine]) -> str:
    errors = " ".join(line.text for line in lines if line.severity is Severity.ERROR)
    if "tolerance scale" in errors:
        return f"Another Simulation here has a different metersPerUnit, which ovphysx forbids. {_NEEDS_WORKER}"
    return f"ovphysx could not load the stage: {error} {errors}".strip()


def _open_mesh_cache(key: str, own_log: log.EngineLog) -> None:
    if _Process.meshes or ovphysx.get_global_config(_MESH_FOLDER):  # the user's own choice of folder stands
        return
    meshes = MeshCache(key)
    try:
        ovphysx.set_global_config(_MESH_FOLDER, str(meshes.folder))
    except RuntimeError:  # the user has an instance of their own
        meshes.close()
        return
    _Process.meshes = meshes
    own_log.lines += meshes.lines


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

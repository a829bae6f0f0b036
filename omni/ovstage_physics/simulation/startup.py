"""Choosing a device for a stage, and starting an engine on it."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from ..contract import scene
from ..contract.cooking import meshes_key, slow_meshes
from ..engine import cuda
from ..engine.interface import Engine, Placement
from ..engine.remote import RemoteEngine
from ..engine.start import local_engine
from ..model.cache_folder import most_mesh_bytes
from ..model.errors import DeviceError
from ..model.options import Device
from ..model.rows import Rows
from ..workers.interpreter import Worker
from .coroutines import Coroutine, blocking_call

GpuCheck = Callable[[Worker, bool], Coroutine[str]]  # says why the GPU, or DirectGPU, is not to be trusted
_STARTING = "Starting the engine"


def start_engine(
    requested: Placement, rows: Rows, isolated: bool | Worker, exits: ExitStack, check: GpuCheck | None
) -> Coroutine[Engine]:
    """The engine for some rows. `exits` closes it, even if the start is given up."""
    worker = isolated if isinstance(isolated, Worker) else Worker()
    placement = yield from _placement(requested.device, rows, worker, check)
    placement = placement._replace(contacts=requested.contacts, threads=requested.threads)
    if most_mesh_bytes() and slow_meshes(rows):
        placement = placement._replace(meshes=(yield from blocking_call(partial(meshes_key, rows), _STARTING)))
    if not isolated:
        return (yield from blocking_call(lambda: exits.enter_context(closing(local_engine(placement))), _STARTING))
    has_no_gpu = placement.device is Device.AUTO and check and not cuda.gpu_count()  # known by now
    engine = exits.enter_context(closing(RemoteEngine(worker, Device.CPU if has_no_gpu else placement.device)))
    yield from blocking_call(partial(engine.start, placement), _STARTING, engine.abort)
    return engine


def _placement(wanted: Device, rows: Rows, worker: Worker, check: GpuCheck | None) -> Coroutine[Placement]:
    if wanted is Device.CPU or (wanted is Device.AUTO and scene.opts_out_of_gpu(rows)):
        return Placement(Device.CPU)
    placement = Placement(wanted, direct=wanted is Device.GPU and scene.allows_direct_gpu(rows))
    if not check or not (yield from blocking_call(cuda.gpu_count, "Looking for a GPU")):
        return placement
    failure = yield from check(worker, placement.direct)
    if failure and wanted is Device.GPU:
        remedy = "Use the device cpu or auto. `ovstage-physics doctor --gpu` says more."
        raise DeviceError(f"The GPU was asked for, but {failure}. {remedy}")
    return Placement(Device.CPU, fallback=failure) if failure else placement

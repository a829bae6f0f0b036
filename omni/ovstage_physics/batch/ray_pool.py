"""Running jobs on Ray, which schedules them, assigns GPUs and retries those of a lost node."""

import logging
import os
import socket
import sys
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial
from importlib import import_module
from itertools import islice
from typing import Any

from ..model.batch_result import FAILURES, Result, Status, Versions, failed
from ..model.errors import DeviceError, EngineError, OvstagePhysicsError
from ..model.extras import install_command
from ..model.options import Device
from ..model.stage_limits import VARIABLE as STAGE_LIMITS
from .fingerprints import UNSETTLED, fingerprint
from .pool import Pool
from .request import Request, WorkerLimits
from .tasks import Job

_SUBMITTED_AT_ONCE = 2000
_RETRIES = 3
# Under `uv run`, Ray would upload the current folder, assets and all, and install packages on each node.
_ENVIRONMENT = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
# Ray's switch for clusters is named after the systems where it is off by default. Off, Ray keeps to loopback.
_LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

_pools: dict[tuple[WorkerLimits, str, str | None], Pool] = {}  # in each of Ray's workers; at most one


def examine_on_ray(jobs: Iterable[Job], request: Request, versions: Versions) -> Generator[Result, None, None]:
    with _connected(request) as ray:
        gpus_for = cache(partial(_gpus_for, ray, request.ray))
        # Without max_calls, Ray would end its worker after each task that had a GPU.
        task = ray.remote(num_cpus=1, max_retries=_RETRIES, max_calls=0)(_examine)
        waiting = iter(jobs)
        running: dict[Any, Job] = {}
        while True:
            for job in islice(waiting, (request.jobs or _SUBMITTED_AT_ONCE) - len(running)):
                sized = task.options(num_gpus=gpus_for(job.config.device))
                running[sized.remote(job, request.limits(), os.environ.get(STAGE_LIMITS, ""))] = job
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            yield _collect(ray, done, running.pop(done), versions)


def _gpus_for(ray: Any, address: str, device: Device) -> float:
    has_gpus = ray.cluster_resources().get("GPU", 0) > 0  # on the nodes that are up: a cluster may start more
    if device is Device.GPU and not has_gpus:
        if address == "local":
            raise DeviceError("The GPU was asked for, but Ray finds none. Check nvidia-smi, or use --device cpu.")
        print("warning: No node of the cluster has a GPU yet. The batch waits for one.", file=sys.stderr)
    return 0.5 if device is Device.GPU or (has_gpus and device is Device.AUTO) else 0


def _examine(job: Job, limits: WorkerLimits, stage_limits: str) -> tuple[Result, str]:
    """Checks one file on a node, and says which node that was.

    The engine has a process of its own there too, so limits and logs are those of a plain run.
    """
    key = (limits, stage_limits, os.environ.get("CUDA_VISIBLE_DEVICES"))
    if key not in _pools:
        while _pools:
            _pools.popitem()[1].close()
        _pools[key] = Pool(1, limits)
    try:
        with _with_variables({STAGE_LIMITS: stage_limits}):  # a node does not inherit our environment
            (result,) = _pools[key].examine([job])
    except BaseException:
        _pools.pop(key).close()
        raise
    result.setdefault("layers", {job.path: fingerprint(job.path)})
    return result, socket.gethostname()


def _collect(ray: Any, done: Any, job: Job, versions: Versions) -> Result:
    try:
        result, node = ray.get(done)
    except ray.exceptions.RayTaskError as error:
        advice = "" if isinstance(error.cause, OvstagePhysicsError) else " Install ovstage-physics on every node."
        raise EngineError(f"A Ray node could not run {job.name}: {str(error.cause).strip()[-500:]}{advice}") from None
    except ray.exceptions.RayError as error:
        result = failed(
            job.name, Status.CRASHED, f"Ray stopped retrying it ({type(error).__name__}).", str(error)[-2000:]
        )
        return result | {"seconds": 0.0, "options": job.config.options(), "versions": versions}
    return _with_layers_verified(result, node)


def _with_layers_verified(result: Result, node: str) -> Result:
    """The result, or a failure if the node lacks a layer or has another version of it."""
    seen = result.pop("layers") if result["status"] in FAILURES else result["layers"]
    for file, theirs in seen.items():
        if theirs not in (fingerprint(file), UNSETTLED):
            fault = "cannot see" if theirs is None else "has another version of"
            reason = f"The Ray node {node} {fault} {file}. Give every node the same files, at the same paths."
            unchecked = failed(result["file"], Status.ERROR, reason)
            return unchecked | {
                "seconds": result["seconds"],
                "options": result["options"],
                "versions": result["versions"],
            }
    return result


@contextmanager
def _connected(request: Request) -> Iterator[Any]:
    is_local = request.ray == "local"
    environment = _ENVIRONMENT | (_LOCAL_ENVIRONMENT if is_local else {})
    with _with_variables(environment):  # Ray reads these as it is imported
        import ray

        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            try:
                with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore", category=FutureWarning):
                    if is_local:
                        _start_local(ray, request.jobs, quiet)
                    else:
                        ray.init(request.ray, **quiet)
            except (OSError, RuntimeError, ValueError) as error:
                cause = str(error).strip().rpartition("\n")[2]  # the head may send its whole traceback
                raise EngineError(f"Ray did not start at {request.ray}: {cause} Check the address.") from None
            yield ray
        finally:
            ray.shutdown()


def _start_local(ray: Any, jobs: int, options: dict[str, Any]) -> None:
    with _without_api_server(ray):
        ray.init(
            "local",
            num_cpus=jobs or None,
            resources={"TPU": 0},  # looking for some would ask a cloud metadata address
            include_dashboard=False,
            object_store_memory=200 * 2**20,
            _system_config={"enable_metrics_collection": False},
            **options,
        )


@contextmanager
def _without_api_server(ray: Any) -> Iterator[None]:
    """Patches a private method of Ray's, and refuses to go on if that has gone.

    With the dashboard and statistics off, the API server still asks cloud metadata addresses where it runs. There is
    no switch for that, and tasks do not need the server.
    """
    try:
        node = import_module("ray._private.node").Node
        start_api_server = node.start_api_server
    except (ImportError, AttributeError):
        raise EngineError(
            f"Ray {ray.__version__} cannot be kept from calling the network. Run: "
            f"`{install_command('ray')}`. Or start a cluster yourself, and pass its address to --ray."
        ) from None
    node.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        node.start_api_server = start_api_server


@contextmanager
def _with_variables(variables: dict[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)

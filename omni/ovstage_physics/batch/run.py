"""A batch from start to end. The command line and the Kit app both run this."""

import hashlib
import os
import signal
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console

from ..checker.configs import CheckConfigs
from ..files.writer import Writer
from ..model.batch_result import FAILURES, FORMAT, Manifest, Result, Versions
from ..model.errors import DeviceError, InputError
from ..model.extras import install_command
from ..model.options import Device
from ..report import words
from ..report.terminal.batch import tracked
from ..report.terminal.text import text
from . import results_folder
from .asset_roots import Outline
from .assets import assets_among, wanted
from .fingerprints import fingerprint
from .inputs import Input, gather
from .pool import Pool, visible_gpus
from .ray_pool import examine_on_ray
from .reports import baseline, publish
from .request import Request
from .tasks import Job

INTERRUPTED = 128 + signal.SIGINT


def run_batch(request: Request) -> int:
    """Returns the exit status."""
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    out, shards = Path(request.out), request.share()[1]
    if request.ray and not find_spec("ray"):
        raise InputError(f"--ray needs Ray. Run: {install_command('ray')}")
    inputs, old = gather(request.inputs), baseline(request.compare, out)
    configs = CheckConfigs(
        request.check_options(), Path(request.config) if request.config else None, no_config=request.no_config
    )
    devices = {configs.config_of(Path(given.name)).device for given in inputs}  # bad settings are refused now
    gpus = [] if devices == {Device.CPU} or request.ray else visible_gpus()
    if Device.GPU in devices and not gpus and not request.ray:
        raise DeviceError("The GPU was asked for, but CUDA finds none. Check nvidia-smi, or use --device cpu.")
    try:
        folder = results_folder.OutFolder(out, _writer(inputs, request, configs), compares=bool(request.compare))
        with folder.locked():
            counts = _work_through(inputs, request, configs, folder, gpus, console)
            return publish(folder, old, is_whole=shards == 1, as_json=request.json, **counts)
    except KeyboardInterrupt:
        console.print(text(f"Stopped. What finished is in {out / results_folder.RESULTS}. The same command resumes."))
        if os.path.exists(out / results_folder.PAGE):
            console.print(text(f"{results_folder.PAGE} and {results_folder.JUNIT} are still those of the run before."))
        return INTERRUPTED


def _writer(inputs: list[Input], request: Request, configs: CheckConfigs) -> Writer:
    """The writer, with the inputs that it must protect.

    Opening every input takes long. It is needed only where --force would replace what is not one of our reports.
    """
    files: list[str | Path] = [*map(os.path.expanduser, request.inputs), *(given.name for given in inputs)]
    files += configs.files_of([Path(given.name) for given in inputs])
    if request.compare:
        files += results_folder.files_in(Path(request.compare))
    if request.force and results_folder.has_foreign_files(Path(request.out)):
        with Pool(0, request.limits(), python=request.python) as pool:
            for _, used, _ in pool.run("used_files", [os.path.abspath(given.name) for given in inputs]):
                files += used if isinstance(used, set) else ()
    return Writer(files, force=request.force)


def _work_through(
    inputs: list[Input],
    request: Request,
    configs: CheckConfigs,
    out: results_folder.OutFolder,
    gpus: list[str],
    console: Console,
) -> dict[str, int]:
    index, shards = request.share()
    local_jobs = 0 if request.ray not in ("", "local") else request.jobs
    with Pool(local_jobs, request.limits(), gpus, request.python) as pool:
        versions = pool.versions()
        found = inputs if request.all_layers else assets_among(inputs, configs, partial(_outlines, pool, console))
        assets = wanted(found, configs)
        if excluded := len(found) - len(assets):
            console.print(text(f"Left out {words.count(excluded, 'file')} that the settings exclude.", "dim"))
        if left_out := len(inputs) - len(found):
            layers = words.count(left_out, "layer")
            console.print(text(f"Left out {layers} that other files are made of. --all-layers includes them.", "dim"))
        names = assets[index - 1 :: shards]
        manifest: Manifest = {
            "format": FORMAT,
            "shard": [index, shards],
            "files": len(names),
            "inputs": _digest(assets),
            "options": configs.common.options(),
        }
        kept = out.begin(manifest, names, partial(_holds, configs=configs, versions=versions))
        if kept:
            console.print(
                text(f"Kept {words.count(len(kept), 'result')} from before: nothing in them has changed.", "dim")
            )
        if remaining := len(names) - len(kept):
            waiting = (name for name in names if name not in kept)
            jobs = (Job(name, os.path.abspath(name), configs.config_of(Path(name)), request.pages) for name in waiting)
            if request.ray:
                pool.close()
            with closing(examine_on_ray(jobs, request, versions) if request.ray else pool.examine(jobs)) as results:
                for result in tracked(results, remaining, "Checking", console):
                    out.append(result)
    return {"ran": remaining, "kept": len(kept), "left_out": left_out}


def _outlines(pool: Pool, console: Console, files: list[str]) -> dict[str, Outline]:
    read = tracked(pool.run("outline", files), len(files), "Finding assets", console)
    return {file: value if isinstance(value, Outline) else Outline() for file, value, _ in read}


def _holds(result: Result, configs: CheckConfigs, versions: Versions) -> bool:
    """Whether an earlier result still holds.

    A file that failed runs again: the cause may have been the machine, or a limit.
    """
    return (
        result["status"] not in FAILURES
        and (result["options"], result["versions"]) == (configs.config_of(Path(result["file"])).options(), versions)
        and os.path.abspath(result["file"]) in result["layers"]
        and all(fingerprint(file) == earlier for file, earlier in result["layers"].items())
    )


def _digest(names: list[str]) -> str:
    """Tells `merge` whether shards divided the same list, wherever each machine keeps the files."""
    return hashlib.sha256(b"\0".join(os.fsencode(os.path.basename(name)) for name in names)).hexdigest()

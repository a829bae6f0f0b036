"""The `batch` and `merge` commands."""

import json
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from ..batch.request import Request
from ..model.errors import InputError
from . import check_options
from .options import AsJson, Force, Install, Variants

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results and reports.", show_default=False)]
Compare = Annotated[
    str, typer.Option(metavar="OLD_DIR", help="Show new and fixed findings, and changed motion, since that batch.")
]


def batch(
    inputs: Annotated[
        list[str], typer.Argument(help="USD files, folders, globs, or .txt lists of those.", show_default=False)
    ],
    out: Out,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many files at once.", show_default="one for each core")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit for one file.")] = 600,
    max_memory: Annotated[str, typer.Option(metavar="SIZE", help="The memory limit for one worker, like 4G.")] = "",
    all_layers: Annotated[
        bool, typer.Option("--all-layers", help="In folders, also check the layers that assets are made of.")
    ] = False,
    pages: Annotated[bool, typer.Option(help="Write a page with a 3D view for each asset that has a fault.")] = True,
    compare: Compare = "",
    reference: Annotated[
        str | None, typer.Option("--with", metavar="omni.physx", help="Also compare each file with that engine.")
    ] = None,
    install: Install = False,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run shard I of N, from 1; `merge` joins them.")] = "1/1",
    ray: Annotated[str, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster. `local` starts one.")] = "",
    kit: Annotated[bool, typer.Option("--kit", help="Run in the headless Kit app.")] = False,
    static: check_options.Static = None,
    steps: check_options.Steps = None,
    budget: check_options.Budget = None,
    select: check_options.Select = None,
    ignore: check_options.Ignore = None,
    fail_on: check_options.Threshold = None,
    baseline: check_options.BaselineFile = None,
    simready: check_options.SimReady = None,
    require: check_options.Require = None,
    config: check_options.Config = None,
    no_config: check_options.NoConfig = False,
    device: check_options.CheckDevice = None,
    mode: check_options.CheckMode = None,
    variant: Variants = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Check and simulate many files. The same command resumes a batch that was stopped."""
    _require_linux()
    from ..batch.run import run_batch

    request = Request(
        inputs,
        str(out),
        steps=steps,
        device=device,
        mode=mode,
        static=static,
        all_layers=all_layers,
        jobs=jobs or 0,
        timeout=timeout,
        max_memory=max_memory,
        shard=shard,
        ray=ray,
        compare=compare,
        json=as_json,
        variant=variant or [],
        force=force,
        pages=pages,
        budget=budget,
        select=select or [],
        ignore=ignore or [],
        fail_on=fail_on,
        baseline=str(baseline) if baseline else None,
        simready=simready,
        require=[test.value for test in require or ()],
        config=str(config or ""),
        no_config=no_config,
        reference=reference,
    )
    if reference:
        from ..references.omni_physx import installed

        installed(may_install=install)
    if kit:
        _become_the_kit_app({name: value for name, value in asdict(request).items() if value not in (None, [])})
    raise typer.Exit(run_batch(request))


def merge(
    folders: Annotated[list[Path], typer.Argument(help="The --out folder of each shard.", show_default=False)],
    out: Out,
    compare: Compare = "",
    partial: Annotated[bool, typer.Option("--partial", help="Merge even if shards are missing or unfinished.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Join the shards of a batch into one set of results and reports."""
    _require_linux()
    from ..batch.merge import merge_shards

    raise typer.Exit(merge_shards(folders, out, compare, partial=partial, as_json=as_json, force=force))


def _require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise InputError("Batches need Linux. On Windows, use WSL, or give the files to `check`.")


def _become_the_kit_app(settings: dict[str, Any]) -> NoReturn:
    """Starts Kit in place of this process, so that signals and the exit status need no passing on.

    The settings go by standard input: Kit's own command line would split a name at its commas and quotes.
    """
    with tempfile.TemporaryFile("w+") as stream:
        json.dump(settings, stream)
        stream.seek(0)
        os.dup2(stream.fileno(), 0)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "omni.ovstage_physics.kit.batch_launcher"])

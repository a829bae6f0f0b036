"""The `doctor` command."""

import platform
from typing import TYPE_CHECKING, Annotated

import typer

from .. import __version__
from .options import AsJson

if TYPE_CHECKING:
    from .output import Output

_STYLES = {"ok": "green", "absent": "yellow", "broken": "bold red"}


def doctor(
    gpu: Annotated[bool, typer.Option("--gpu", help="Compare the GPU with the CPU, for a bug report.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say what is installed, what works, and how to fix the rest."""
    from .output import Output

    is_well = (_try_the_gpu if gpu else _check_all)(Output(as_json))
    raise typer.Exit(0 if is_well else 2)


def _check_all(output: "Output") -> bool:
    from ..checker.doctor import checks
    from ..report.terminal.text import grid, text

    results = list(checks())
    if output.as_json:
        output.json({"checks": [check._asdict() for check in results]})
    else:
        rows = [
            (text(check.status, _STYLES[check.status]), text(check.name), text(f"{check.detail}\n{check.fix}".strip()))
            for check in results
        ]
        output.say([grid(rows, 3)])
    return not any(check.status == "broken" for check in results)


def _try_the_gpu(output: "Output") -> bool:
    from ..checker.doctor import NO_GPU, installed
    from ..checker.gpu_doctor import verdicts
    from ..engine import cuda
    from ..report.gpu_table import gpu_table
    from ..report.terminal.text import text

    setup = {"ovstage-physics": __version__, "system": platform.platform()}
    setup |= {check.name: check.detail.split()[0] for check in installed() if check.status == "ok"}
    setup["gpu"] = cuda.gpu_description() if cuda.gpu_count() else "none"
    results = list(verdicts()) if cuda.gpu_count() else []
    if output.as_json:
        output.json({"setup": setup, "verdicts": [verdict._asdict() for verdict in results]})
    if not results:
        output.say([text(f"{NO_GPU.detail}, so there is nothing to compare with the CPU. {NO_GPU.fix}")])
    elif not output.as_json:
        output.say([text(gpu_table(setup, results))])
    return all(verdict.agrees for verdict in results)

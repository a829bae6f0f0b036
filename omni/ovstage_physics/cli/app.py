"""The `ovstage-physics` command."""

import logging
import os
import sys
from typing import Annotated

import typer

from .. import __version__
from ..model import stage_limits
from ..model.errors import OvstagePhysicsError
from ..model.options import PROGRESS_LOGGER
from ..model.platforms import why_unsupported
from ..model.progress import reported
from .batch import batch, merge
from .check import check
from .columns import columns
from .compare import compare
from .diff import diff
from .doctor import doctor
from .explain import explain
from .help_texts import help_text
from .inspect import inspect
from .robot import robot, tune
from .run import run
from .view import view

_WITH_OWN_PROGRESS = ("batch", "run", "view")

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (run, columns, inspect, check, robot, tune, compare, diff, explain, view, batch, merge, doctor):
    app.command(epilog=help_text(command.__name__))(command)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=N", help="Raise a limit on a stage's size: prims, depth or mesh.")
    ] = None,
) -> None:
    """Simulate USD stages on ovphysx, and find out why a robot misbehaves."""
    if limit:
        os.environ[stage_limits.VARIABLE] = ",".join([os.environ.get(stage_limits.VARIABLE, ""), *limit])
    stage_limits.StageLimits.current()  # so that a misspelt limit is refused before any work
    if context.invoked_subcommand not in _WITH_OWN_PROGRESS:
        context.with_resource(reported(f"Running {context.invoked_subcommand}"))


def main() -> None:
    if reason := why_unsupported():
        _fail(reason)
    from ..simulation.signals import Termination

    termination, progress = Termination(), logging.getLogger(PROGRESS_LOGGER)
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    try:
        app(prog_name="ovstage-physics")
    except SystemExit:
        if termination.number:
            sys.exit(128 + termination.number)
        raise
    except OvstagePhysicsError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        _fail(f"The Python package {error.name} is missing. `ovstage-physics doctor` says how to install it.")
    except Exception as error:
        from ..lint.failures import described

        _fail(f"{described(error)}. Please report it.")


def _fail(message: str) -> None:
    from ..report.words import printable

    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(2)

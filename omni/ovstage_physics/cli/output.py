"""Where a command's output goes."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from ..model.finding import INCOMPLETE, Finding, Severity
from ..report.json import document


class _Console(Console):
    """A console that outlives its pipe.

    When its reader has gone, as `head` does, the command still writes its files.
    """

    is_closed = False

    def on_broken_pipe(self) -> None:
        self.is_closed = self.quiet = True
        _discard(self.file.fileno())


class Output:
    """Where a command prints. With --json, standard output is the one document and all prose goes to standard error."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.errors = _Console(stderr=True, highlight=False)
        self._prose = self.errors if as_json else _Console(highlight=False)

    @property
    def is_closed(self) -> bool:
        return self._prose.is_closed

    def say(self, parts: Iterable[RenderableType]) -> None:
        for part in parts:
            self._prose.print(part, soft_wrap=isinstance(part, Text))

    def announce(self, news: Text) -> None:
        """Says it on standard error if nobody reads the prose any more."""
        self.say([news])
        if self.is_closed:
            self.errors.print(news, soft_wrap=True)

    def json(self, content: dict[str, Any]) -> None:
        try:
            print(document(content), flush=True)
        except BrokenPipeError:
            _discard(sys.stdout.fileno())


def exit_for(findings: Iterable[Finding]) -> None:
    errors = {finding.id for finding in findings if finding.severity is Severity.ERROR}
    raise typer.Exit(2 if INCOMPLETE in errors else 1 if errors else 0)


def _discard(descriptor: int) -> None:
    """Points a closed pipe's descriptor at nothing, or Python would meet the closed pipe again as it exits."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)

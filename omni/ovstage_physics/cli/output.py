"""Where a command's output goes."""

from collections.abc import Iterable
from typing import Any

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from ..model.finding import Finding, Severity
from ..report.json import document


class Output:
    """With --json, standard output is the one document and all prose goes to standard error."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.errors = Console(stderr=True, highlight=False)
        self._prose = self.errors if as_json else Console(highlight=False)

    def say(self, parts: Iterable[RenderableType]) -> None:
        for part in parts:
            self._prose.print(part, soft_wrap=isinstance(part, Text))

    def json(self, content: dict[str, Any]) -> None:
        print(document(content), flush=True)


def exit_for(findings: Iterable[Finding]) -> None:
    raise typer.Exit(1 if any(finding.severity is Severity.ERROR for finding in findings) else 0)

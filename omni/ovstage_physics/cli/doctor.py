"""The `doctor` command."""

import typer

from .options import AsJson

_STYLES = {"ok": "green", "absent": "yellow", "broken": "bold red"}


def doctor(as_json: AsJson = False) -> None:
    """Say what is installed, what works, and how to mend the rest."""
    from ..checker.doctor import checks
    from ..report.terminal.text import grid, text
    from .output import Output

    output, results = Output(as_json), list(checks())
    if as_json:
        output.json({"checks": [check._asdict() for check in results]})
    else:
        rows = [
            (text(check.status, _STYLES[check.status]), text(check.name), text(f"{check.detail}\n{check.fix}".strip()))
            for check in results
        ]
        output.say([grid(rows, 3)])
    raise typer.Exit(2 if any(check.status == "broken" for check in results) else 0)

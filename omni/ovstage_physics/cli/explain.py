"""The `explain` command."""

from typing import Annotated

import typer

from .options import AsJson


def explain(
    id: Annotated[str | None, typer.Argument(help="A finding's id. Without one, all are listed.")] = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a page of the manual.")] = False,
) -> None:
    """Explain a finding, with its cause, its fix and an example."""
    from ..report import rule_docs as formats
    from ..rules import RULES
    from .output import Output

    output = Output(as_json)
    chosen = [RULES.named(id)] if id else list(RULES.values())
    if as_json:
        output.json(formats.as_dict(chosen[0]) if id else {"rules": [formats.as_dict(rule) for rule in chosen]})
    elif markdown:
        print(formats.markdown(chosen), end="")
    else:
        output.say(formats.explanation(chosen[0]) if id else formats.listing(chosen))

"""Each rule's example, from examples.toml. The rules' tests write that file, and fail where it is out of date."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_suffix(".toml")


class Example(NamedTuple):
    case: str  # a diff from a healthy stage to a faulty one, or else a command or a situation
    finding: str = ""  # what is reported for it. Empty where no test reproduces the case


@cache
def examples() -> dict[str, Example]:
    """By the rule's id."""
    entries = tomllib.loads(FILE.read_text(encoding="utf-8"))
    return {id: Example(**{key: text.rstrip() for key, text in entry.items()}) for id, entry in entries.items()}

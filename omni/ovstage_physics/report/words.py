"""Words and numbers for people, in any medium."""

import re
from typing import Any

from ..lint.wording import listed, number
from ..model.cells import FLT_MAX
from ..model.compare_result import ComparedRun, CompareResult
from ..model.finding import Finding

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SHOWN_ITEMS = 16


def printable(text: object) -> str:
    """The text with control characters spelled out, so that a user's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def count(amount: int, singular: str, plural: str = "") -> str:
    return f"{amount:,} {singular if amount == 1 else plural or singular + 's'}"


def value(plain: Any) -> str:
    """A cell's value in brief. A long array is summarised."""
    if isinstance(plain, bool):
        return str(plain).lower()
    if isinstance(plain, float) and abs(plain) == FLT_MAX:
        return "FLT_MAX" if plain > 0 else "-FLT_MAX"
    if isinstance(plain, float):
        return f"{plain + 0.0:.6g}"
    if not isinstance(plain, list | tuple):
        return str(plain)
    if len(plain) <= _SHOWN_ITEMS:
        return f"[{', '.join(map(value, plain))}]"
    return f"[{', '.join(map(value, plain[:3]))}, … {len(plain):,} values]"


def account(message: str, confirmed_by: str | None) -> str:
    """A finding's message and its proof, where there is room for only one text."""
    return f"{message} Confirmed: {confirmed_by}" if confirmed_by else message


def alternatives(finding: Finding) -> str:
    prims: dict[str | None, list[str]] = {}
    for prim, column in finding.alternatives:
        prims.setdefault(column, []).append(prim)
    return ", or ".join(f"{f'{column} on ' if column else ''}{listed(own, 2)}" for column, own in prims.items())


def agreement(result: CompareResult) -> str:
    """What follows the name of the stage."""
    if not result.agrees:
        return f"differs from {result.reference}"
    return f"agrees{', as far as it could be judged,' * result.is_partial} with {result.reference}"


def compared_run(run: ComparedRun) -> str:
    left = f", and {run.gap_left} without its causes" if run.gap_left != run.gap else ""
    left += ", which is within the tolerance" if run.agrees else ""
    return f"In {number(run.seconds)} s {run.name}, the gap is {run.gap}{left}."

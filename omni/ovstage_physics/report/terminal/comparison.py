"""The outcome of `compare`, for a terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType

from ...lint.wording import number
from ...model.compare_result import CompareResult
from ...model.finding import Severity
from .. import words
from .text import finding_list, indented, text


def comparison(file: Path, result: CompareResult, everything: bool, *, has_fix: bool) -> Iterator[RenderableType]:
    shown = [one for one in result.findings if everything or one.severity is not Severity.INFO]
    yield from finding_list(shown, "compare", result.paths)
    notes = len(result.findings) - len(shown)
    hints = [f"{words.count(notes, 'note')} (--all shows notes)."] if notes else []
    hints += ["--fix OUT.usda writes the fixes."] if result.repair and not (has_fix or result.agrees) else []
    is_partial = any(one.severity is not Severity.INFO for one in result.findings)
    agreement = "agrees, as far as it could be judged, with" if is_partial else "agrees with"
    yield text(
        " ".join([f"{file} {agreement if result.agrees else 'differs from'} {result.reference}.", *hints]), "bold"
    )
    for run in result.runs:
        left = f", and {run.gap_left} without its causes" if run.gap_left != run.gap else ""
        left += ", which is within the tolerance" if run.agrees else ""
        yield indented(text(f"In {number(run.seconds)} s {run.name}, the gap is {run.gap}{left}."))


def comparison_after(layer: Path, result: CompareResult, everything: bool) -> Iterator[RenderableType]:
    yield text(f"Wrote {layer}, a layer over the input.", "bold green")
    yield from comparison(layer, result, everything, has_fix=True)

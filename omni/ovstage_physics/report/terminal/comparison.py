"""The outcome of `compare`, for a terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType

from ...model.compare_result import CompareResult
from ...model.finding import Severity
from .. import words
from .text import finding_list, indented, text


def comparison(file: Path, result: CompareResult, everything: bool, *, has_fix: bool) -> Iterator[RenderableType]:
    shown = [finding for finding in result.findings if everything or finding.severity is not Severity.INFO]
    yield from finding_list(shown, "compare", result.paths)
    notes = len(result.findings) - len(shown)
    hints = [f"{words.count(notes, 'note')} (--all shows notes)."] if notes else []
    hints += ["--fix OUT.usda writes the fixes."] if result.repair and not (has_fix or result.agrees) else []
    yield text(" ".join([f"{file} {words.agreement(result)}.", *hints]), "bold")
    yield from (indented(text(words.compared_run(run))) for run in result.runs)


def comparison_after(layer: Path, result: CompareResult, everything: bool) -> Iterator[RenderableType]:
    yield text(f"Wrote {layer}, a layer over the input.", "bold green")
    yield from comparison(layer, result, everything, has_fix=True)

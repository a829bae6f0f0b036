"""The result of `doctor --gpu`, as Markdown to paste into a bug report."""

from collections.abc import Mapping, Sequence

from ..checker.gpu_doctor import MODES, Verdict
from .words import printable

_WIDEST = 40


def gpu_table(setup: Mapping[str, str], verdicts: Sequence[Verdict]) -> str:
    rows = {"Distance from the CPU, and route": dict(zip(MODES, MODES, strict=True))}
    notes: list[str] = []
    for verdict in verdicts:
        cell = verdict.detail
        if len(cell) > _WIDEST:
            notes.append(f"({len(notes) + 1}) {cell}")
            cell = f"FAILED ({len(notes)})"
        rows.setdefault(verdict.probe, dict.fromkeys(MODES, "not run"))[verdict.mode] = cell
    table = [[name, *cells.values()] for name, cells in rows.items()]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in table]
    facts = "; ".join(f"{name} {value}" for name, value in setup.items())
    return printable("\n\n".join([facts, "\n".join(lines), *notes]))

"""A batch for a terminal: its progress, and its summary."""

import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.text import Text

from ...model.batch_result import FAILURES, FileChange, Result, failing_findings
from ...model.finding import FindingData
from .. import words
from ..totals import CHANGES, VERDICTS, Totals, count_changes
from .text import text

_Item = TypeVar("_Item")
_SHOWN_FILES = 10
_SECONDS_BETWEEN_LOG_LINES = 30


def tracked(items: Iterable[_Item], total: int, doing: str, console: Console) -> Iterator[_Item]:
    """A bar in a terminal. In a log, a line now and then."""
    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    start = last_line = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    ) as progress:
        task = progress.add_task(doing, total=total)
        for done, item in enumerate(items, 1):
            yield item
            progress.advance(task)
            if not console.is_terminal and (now := time.monotonic()) > last_line + _SECONDS_BETWEEN_LOG_LINES:
                last_line, left = now, timedelta(seconds=round((now - start) / done * (total - done)))
                console.print(text(f"{doing}: {done:,} of {total:,}, about {left} left"))


def summary(
    results: Iterable[Result], totals: Totals, changes: Mapping[str, FileChange] | None, page: Path
) -> Iterator[Text]:
    failed = (f"{result['file']}: {_reason(result)}" for result in results if result["status"] in FAILURES)
    yield from _some("failed", "bold magenta", failed, totals.unfinished)
    failing = (f"{result['file']}: {_ids(found)}" for result in results if (found := failing_findings(result)))
    yield from _some("error", "bold red", failing, totals.failing)
    if changes is not None:
        lines = (f"{file}: {_described(change)}" for file, change in changes.items())
        yield from _some("changed", "bold blue", lines, len(changes))
        kinds = ", ".join(f"{files:,} {CHANGES[kind]}" for kind, files in count_changes(changes.values()).items())
        yield text(f"Since the earlier run: {kinds or 'nothing changed'}.")
    counts = [f"{totals.verdicts[kind]:,} {VERDICTS[kind]}" for kind in reversed(VERDICTS) if totals.verdicts[kind]]
    yield text(f"{words.count(totals.files, 'asset')}: {', '.join(counts) or 'nothing to check'}.", "bold")
    yield from (text(f"Simulated {setup}.") for setup in sorted(totals.setups))
    yield text(f"The report is {page}")


def _some(label: str, style: str, lines: Iterable[str], total: int) -> Iterator[Text]:
    yield from (Text.assemble(text(label, style), " ", text(line)) for line in islice(lines, min(total, _SHOWN_FILES)))
    if total > _SHOWN_FILES:
        yield text(f"… and {total - _SHOWN_FILES:,} more", "dim")


def _reason(result: Result) -> str:
    return result["reason"].replace(f"{result['file']} ", "It ", 1)


def _ids(findings: Iterable[FindingData]) -> str:
    return ", ".join(dict.fromkeys(finding["id"] for finding in findings))


def _described(change: FileChange) -> str:
    parts = []
    if "new" in change:
        parts.append(f"new {_ids(change['new'])}")
    if "mended" in change:
        parts.append(f"fixed {_ids(change['mended'])}")
    if "motion" in change:
        parts.append(change["motion"]["summary"])
    if "status" in change:
        parts.append(f"{change['status']['old']} → {change['status']['new']}")
    return "; ".join([*parts, *(CHANGES[kind] for kind in ("added", "removed") if kind in change)])

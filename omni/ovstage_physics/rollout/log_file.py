"""Reading a log from CSV, as people and spreadsheets save it."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

import numpy as np

from ..files.reader import reading
from ..model.cells import Array
from ..model.errors import InputError
from .log_columns import Column, column_of, is_time, seconds_in

MOST_BYTES = 2 * 2**30  # an hour of 50 joints at 100 Hz, with all six quantities, takes about half of it
MOST_SECONDS = 4 * 3600
_MOST_TITLE_LINES, _LONGEST_LINE = 100, 2**22
_ROWS_AT_ONCE = 2000
_LARGEST = 1e30
_EXAMPLE = "time,elbow.position_target"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)")  # a spreadsheet's #N/A is none


@dataclass(frozen=True, eq=False)
class LogTable:
    """A log as its file has it, before its joints are looked up."""

    file: str
    header_line: int | None
    times: Array  # in seconds, from 0
    columns: list[Column]
    values: Array  # (rows, columns). NaN for an empty cell
    others: list[str]  # the headers of the columns that are not about a joint


def read_log(path: str | os.PathLike[str]) -> LogTable:
    file = os.fspath(path)
    try:
        with reading(file, save_as="CSV in UTF-8"):
            if not os.path.isfile(file):
                raise InputError(
                    f"{file} {'is no plain file' if os.path.exists(file) else 'does not exist'}. Name a CSV log."
                )
            if (size := os.path.getsize(file)) > MOST_BYTES:
                raise InputError(
                    f"{file} has {size / 2**30:.1f} GB, and a log may have 2. Cut it to the part that fails."
                )
            with open(file, encoding="utf-8-sig", newline="") as stream:
                return _table(file, stream)
    except csv.Error as error:
        raise InputError(f"{file} is not CSV: {error}. Look for a quote that is not closed.") from None


def _table(file: str, stream: TextIO) -> LogTable:
    lines = iter(lambda: stream.readline(_LONGEST_LINE), "")
    header_line, delimiter, headers = _header(file, lines)
    clock = next(index for index, header in enumerate(headers) if is_time(header))
    columns = {index: column for index, header in enumerate(headers) if (column := column_of(header))}
    wanted, reader = [clock, *columns], csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    numbered = ((header_line + reader.line_num, row) for row in reader)
    rows = ((line, row) for line, row in numbered if any(map(str.strip, row)) and not _COMMENT.match(row[0]))
    numbers, times, blocks = [], [], []
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        values = _numbers(file, block, headers, wanted)
        numbers += [line for line, _ in block]
        times.append(values[:, 0])
        blocks.append(values[:, 1:].astype(np.float32))
    if not blocks:
        raise InputError(f"{file} has no row below its header, on line {header_line}. Record it again.")
    others = [header for index, header in enumerate(headers) if header and index not in wanted]
    seconds = _seconds(file, np.concatenate(times), numbers, headers[clock])
    return LogTable(file, header_line, seconds, list(columns.values()), np.concatenate(blocks), others)


def _header(file: str, lines: Iterable[str]) -> tuple[int, str, list[str]]:
    """The first line that has a column for the time and one for a joint."""
    with_time = None
    for number, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if any(map(is_time, cells)):
                if any(map(column_of, cells)):
                    return number, delimiter, cells
                with_time = with_time or number
    if with_time:
        raise InputError(f"{file}, line {with_time}: no column is JOINT.QUANTITY. Write a header like {_EXAMPLE}.")
    raise InputError(f"{file} has no header with a column called time. Start it with one like {_EXAMPLE}.")


def _numbers(file: str, block: list[tuple[int, list[str]]], headers: list[str], wanted: list[int]) -> Array:
    least = max(index for index, header in enumerate(headers) if header) + 1
    for line, row in block:
        if len(row) < least or any(map(str.strip, row[len(headers) :])):
            raise InputError(
                f"{file}, line {line}: it has {len(row)} values, and the header has {least}. "
                "Complete or delete that line. With decimal commas, put semicolons between the values."
            )
    cells = [[row[index] for index in wanted] for _, row in block]
    try:
        values = np.array(cells, float)
        if (np.abs(values) < _LARGEST).all():
            return values
    except ValueError:
        pass  # the slow way reads decimal commas and empty cells, and can say what is wrong where
    named = [headers[index] for index in wanted]
    return np.array([list(_row(file, line, row, named)) for (line, _), row in zip(block, cells, strict=True)])


def _row(file: str, line: int, cells: list[str], headers: list[str]) -> Iterator[float]:
    for index, (cell, header) in enumerate(zip(cells, headers, strict=True)):
        if index and not cell.strip():
            yield np.nan
            continue
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = np.nan
        if not abs(value) < _LARGEST:
            remedy = "Give a finite number, or leave the cell empty to keep the last" if index else "Give it in seconds"
            raise InputError(f"{file}, line {line}: {header} is {cell.strip()[:40]!r}. {remedy}.")
        yield value


def _seconds(file: str, times: Array, lines: list[int], header: str) -> Array:
    if len(backwards := np.flatnonzero(np.diff(times) < 0)):
        before, now = times[backwards[0] : backwards[0] + 2]
        raise InputError(
            f"{file}, line {lines[backwards[0] + 1]}: the time goes back, from {before:.15g} to {now:.15g}. "
            "Sort the rows, or give each episode a file of its own."
        )
    try:
        seconds: Array = (times - times[0]) * seconds_in(header)
    except InputError as error:
        raise InputError(f"{file}: {header}: {error}") from None
    if seconds[-1] > MOST_SECONDS:
        raise InputError(
            f"{file} lasts {seconds[-1] / 3600:.3g} hours, and a log may last 4. "
            "If its time is not in seconds, name the unit in the header, as in time [ms]."
        )
    return seconds

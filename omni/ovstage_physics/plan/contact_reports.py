"""Making every body report its contacts, in ovstage alone. The rows stay as the user authored them."""

from collections.abc import Mapping
from dataclasses import replace

from ..model import names
from ..model.cells import FLOAT, Cell, Origin
from ..model.changeset import ChangeSet, WriteGroup
from ..model.rows import Row, Rows
from .writes import cell_writes

_API, _THRESHOLD, _PAIRS = "PhysxContactReportAPI", "physxContactReport:threshold", "physxContactReport:reportPairs"
_COLUMNS = (names.SCHEMAS, _THRESHOLD, _PAIRS)


def with_reports(changeset: ChangeSet, rows: Rows) -> ChangeSet:
    """The changes, with each write to a body's APIs or its report made to keep the report on."""
    ordinals = (
        replace(ordinal, groups=[written for group in ordinal.groups for written in _reporting(group, rows)])
        for ordinal in changeset.ordinals
    )
    return replace(changeset, ordinals=list(ordinals))


def without_reports(read_back: Mapping[str, Row], rows: Rows) -> dict[str, Row]:
    """Rows from ovstage, as they would be without `with_reports`."""
    found = dict(read_back)
    for path, row in read_back.items():
        if path in rows and _reports(rows, path) and _API in row.schemas:
            cells = {name: cell for name, cell in row.cells().items() if name not in _COLUMNS}
            found[path] = Row.of(cells | {name: cell for name in _COLUMNS if (cell := rows[path].cell(name))})
    return found


def _reporting(group: WriteGroup, rows: Rows) -> list[WriteGroup]:
    if not any(write.name in _COLUMNS for write in group.writes):
        return [group]
    more = cell_writes({path: _reporting_cells(rows[path]) for path in group.paths if _reports(rows, path)})
    if [list(extra.paths) for extra in more] != [list(group.paths)]:
        return [group, *more]
    # In place where it can be: a later write would change the order of the bodies, and so the last bits of a run.
    writes = {write.name: write for write in (*group.writes, *more[0].writes)}
    return [WriteGroup(group.paths, list(writes.values()))]


def _reports(rows: Rows, path: str) -> bool:
    return rows.has_schema(path, names.RIGID_BODY) or rows.has_schema(path, _API)


def _reporting_cells(row: Row) -> dict[str, Cell]:
    cells = {_THRESHOLD: Cell.of(FLOAT, 0, Origin.PRODUCER)}  # with any other, a light body reports nothing
    if (schemas := row.cell(names.SCHEMAS)) and _API not in row.schemas:
        cells[names.SCHEMAS] = schemas._replace(value=(*schemas.value, _API))
    if pairs := row.cell(_PAIRS):
        cells[_PAIRS] = pairs._replace(value=())
    return cells

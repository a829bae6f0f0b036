"""What the engine gets in place of rows that point at prims that are not there."""

from collections.abc import Iterator

from ..model import names
from ..model.rows import Row, Rows
from .stand_ins import StandIn

COLUMNS = (*names.JOINT_ENDS, names.FILTERED_PAIRS)


def dangling_rows(rows: Rows) -> Iterator[str]:
    for table in rows.tables():
        for field, values in zip(table.layout.fields, table.columns, strict=True):
            if field.name in COLUMNS and field.type.ids == "path":
                for path, targets in zip(table.paths, values, strict=True):
                    if not all(map(rows.__contains__, targets)):
                        yield path


def tied_off(row: Row, rows: Rows) -> StandIn | None:
    """The stand-in for a row that points at nothing. None for any other.

    ovphysx ties a joint's missing end to the world's origin, which tears the robot apart. For each filtered pair that
    is missing, it searches the whole stage.
    """
    if row.type_name in names.JOINT_TYPES:
        for column in names.JOINT_ENDS:
            if missing := [target for target in row.targets(column) if target not in rows]:
                reason = f"{column} is {missing[0]}, which does not exist. The joint is left out until it does."
                return StandIn(None, reason)
    targets, position = row.targets(names.FILTERED_PAIRS), row.layout.positions.get(names.FILTERED_PAIRS)
    if position is None or not (missing := [target for target in targets if target not in rows]):
        return None
    values = list(row.values)
    values[position] = tuple(target for target in targets if target in rows)
    reason = f"{names.FILTERED_PAIRS} names {missing[0]}, which is missing or has no collider. Name another prim."
    return StandIn(Row(row.layout, tuple(values)), reason)

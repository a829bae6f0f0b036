"""Rows written by hand."""

import math
from collections.abc import Iterator

from ..contract.effective import inert
from ..contract.view import PrimView
from ..lint.rule import Hit, Reads, Trait, recorded_as, rule
from ..lint.wording import short
from ..model import names
from ..model.finding import Severity
from ..model.paths import ROOT, parent_of


@rule(
    "ancestor-without-row",
    Severity.WARNING,
    reads=Reads.ROWS,
    by_hand_only=True,
    fix="Write a row for each ancestor, with its type and its omni:xform.",
)
def ancestor_without_row(prim: PrimView) -> Iterator[Hit]:
    """An ancestor of the prim has no row.

    The parser composes a world transform from the rows above a prim, and may stop short at a gap.
    """
    if (path := parent_of(prim.path)) != ROOT and path not in prim.stage.rows:
        yield Hit(f"Its parent {path} has no row, so the transforms above it may be lost.")


@rule(
    "prim-type-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    by_hand_only=True,
    fix="Write usd-prim-type, as the token id of a type's name such as Cube or Xform.",
)
def prim_type_absent(prim: PrimView) -> Iterator[Hit]:
    """A row has no type.

    The parser finds shapes, joints and scenes by their type. It still finds a body by its API.
    """
    if prim.row.has(names.PRIM_TYPE) or "PrototypeRootAPI" in prim.schemas:
        return
    if names.COLLIDER in prim.schemas:
        yield Hit(
            "This collider has no shape, because usd-prim-type is absent.", names.PRIM_TYPE, severity=Severity.ERROR
        )
    elif any(map(prim.row.has, (names.BODY0, names.BODY1, names.GRAVITY_MAGNITUDE, names.GRAVITY_DIRECTION))):
        yield Hit(
            "This joint or scene is not built, because usd-prim-type is absent.",
            names.PRIM_TYPE,
            severity=Severity.ERROR,
        )
    else:
        yield Hit(
            "Only the row's APIs are read, because usd-prim-type is absent.", names.PRIM_TYPE, severity=Severity.INFO
        )


@rule(
    "id-of-wrong-kind",
    Severity.ERROR,
    reads=Reads.ROWS,
    on=[Trait.ANY, Trait.STAGE],
    by_hand_only=True,
    fix="Take the ids of paths from intern_path, and those of tokens from intern_token.",
)
def id_of_wrong_kind(prim: PrimView) -> Iterator[Hit]:
    """A column has the id of a token where that of a path belongs, or the other way round.

    One dictionary gives out both, and the same text has another id in each. The parser finds nothing under the
    wrong one, and goes on as if the column were absent.
    """
    for name, cell in prim.row.cells().items():
        slot = prim.slot(name)
        if slot and (wanted := slot.column.type.ids) and cell.type.dtype == "uint64" and cell.type.ids != wanted:
            found = f"the {cell.type.ids} id of {cell.plain()}" if cell.type.ids else "an unknown id"
            yield Hit(f"{name} holds {found}, where a {wanted} id belongs.", name)


@rule(
    "column-type-wrong",
    Severity.ERROR,
    reads=Reads.ROWS,
    on=[Trait.ANY, Trait.STAGE],
    by_hand_only=True,
    fix="Delete the column, and write it with its type.",
)
def column_type_wrong(prim: PrimView) -> Iterator[Hit]:
    """A column has a dtype or a number of components that the parser does not expect.

    As a rule the parser then takes its default, and logs nothing.
    """
    for name, cell in prim.row.cells().items():
        slot = prim.slot(name)
        if slot and not slot.column.accepts(cell.type):
            wanted = slot.column.type
            if not (wanted.ids and cell.type.dtype == "uint64" and cell.type.ids != wanted.ids):
                fix = f"Delete the column, and write it as {wanted}."
                yield Hit(f"{name} is written as {cell.type}, but the parser reads {wanted}.", name, fix=fix)


@rule(
    "quaternion-order",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("note", names.JOINT_TYPES, "physics:localRot0"),
    on=[*names.JOINT_TYPES, names.MASS],
    by_hand_only=True,
    fix="Write quaternions as (x, y, z, w). The identity is (0, 0, 0, 1).",
)
def quaternion_order(prim: PrimView) -> Iterator[Hit]:
    """A quaternion looks as if it were written (w, x, y, z).

    USD's text has w first and ovstage has it last, and the parser does not reorder them. It shows as a
    first component near 1 and a last one of 0: little or no rotation in USD's order, and a half turn in ovstage's.
    """
    for column in ("physics:localRot0", "physics:localRot1", "physics:principalAxes"):
        value = prim.written(column)
        if value and not inert(prim, column) and abs(value[0]) >= 0.7 * math.hypot(*value) > 0 and value[3] == 0:
            lanes = ", ".join(f"{lane:.4g}" for lane in value)
            severity = Severity.INFO if value[1] or value[2] else Severity.WARNING
            yield Hit(
                f"{short(column)} is ({lanes}), a half turn. Was it meant as (w, x, y, z)?", column, severity=severity
            )

"""What the engine gets in place of rows that were harmful from the start, and so have no last valid version."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..contract.harmful_values import Fault, Harm
from ..model import names
from ..model.cells import MATRIX, NAME, NAME_LIST, Cell, Origin
from ..model.rows import Layout, Row, Rows
from ..model.transforms import IDENTITY, resets_stack

# The cell that a row would have in a column, had nobody authored it.
Unauthored = Callable[[Row, str], Cell | None]

_OF_SHAPES = frozenset(
    {"size", "radius", "height", "points", "faceVertexCounts", "faceVertexIndices", names.PROTO_PATH}
)


_AT_ORIGIN = Cell.of(MATRIX, IDENTITY, Origin.PRODUCER)
NEEDS = (names.PROTO_PATH, *names.JOINT_ENDS)  # a row cannot do without what these point at


class StandIn(NamedTuple):
    row: Row | None
    reason: str


def stand_ins(rows: Rows, faulty: Mapping[str, list[Fault]], unauthored: Unauthored) -> dict[str, StandIn]:
    """The stand-ins for faulty rows.

    As little as possible is lost: a setting, or else a shape, or else bodies and the joints that hold them.
    """
    found = {}
    for path, faults in faulty.items():
        if settings := [fault for fault in faults if fault.harm is Harm.SETTING]:
            cells = {fault.column: unauthored(rows[path], fault.column) for fault in settings}
            found[path] = StandIn(_replaced(rows[path], cells), str(settings[0]))
    for path, fault in _with_harm(faulty, Harm.SHAPE):
        for shape in (path, *_referrers(rows, path, names.PROTO_PATH)):
            row = found[shape].row if shape in found else rows[shape]
            found[shape] = StandIn(row and _shapeless(row), str(fault))
    for path, fault in _with_harm(faulty, Harm.PLACE):
        found[path] = StandIn(_replaced(rows[path], {names.XFORM: _AT_ORIGIN}), str(fault))
        for adrift in _adrift(rows, path):
            for lost in lost_with(rows, adrift):
                found[lost] = StandIn(None, str(fault) if lost == path else f"it is placed by {path}, where {fault}")
    return found


def _adrift(rows: Rows, path: str) -> Iterator[str]:
    """What cannot do without the place of the prim. A material or a scene can, so plain frames stay to hold them."""
    row = rows[path]
    is_physical = row.type_name == names.POINT_INSTANCER or any("Phys" in api for api in row.schemas)
    if is_physical and row.has(names.XFORM):
        yield path
    else:
        yield from _referrers(rows, path, *NEEDS)
        for child in rows.tree.children(path):
            yield from () if resets_stack(rows[child]) else _adrift(rows, child)


def lost_with(rows: Rows, path: str) -> list[str]:
    """The rows that must go with a row. A joint that was left would hold its other body to the world."""
    lost: dict[str, None] = {}
    pending = [path]
    while pending:
        for below in rows.tree.under(pending.pop()):
            if below not in lost:
                lost[below] = None
                pending += _referrers(rows, below, *NEEDS)
    return list(lost)


def _with_harm(faulty: Mapping[str, list[Fault]], harm: Harm) -> Iterator[tuple[str, Fault]]:
    return ((path, fault) for path, faults in faulty.items() for fault in faults if fault.harm is harm)


def _referrers(rows: Rows, path: str, *columns: str) -> list[str]:
    return [referrer for referrer, column in rows.referrers(path) if column in columns]


def _shapeless(row: Row) -> Row:
    """The row without its shape. It stays a frame, and a body if it was one."""
    schemas = tuple(sorted(name for name in row.schemas if "Collision" not in name))
    structure = {
        names.PRIM_TYPE: Cell(NAME, "Xform", Origin.PRODUCER),
        names.SCHEMAS: Cell(NAME_LIST, schemas, Origin.PRODUCER),
    }
    return _replaced(row, dict.fromkeys(_OF_SHAPES) | structure)


def _replaced(row: Row, cells: Mapping[str, Cell | None]) -> Row:
    kept = (value for field, value in zip(row.layout.fields, row.values, strict=True) if field.name not in cells)
    return Row(_layout(row.layout, tuple(cells.items())), tuple(kept))


@lru_cache(maxsize=256)  # so that the stand-ins of clones share a table too
def _layout(layout: Layout, cells: tuple[tuple[str, Cell | None], ...]) -> Layout:
    replacing = dict(cells)
    constants = {name: cell for name, cell in (layout.constants | replacing).items() if cell}
    return Layout(constants, [field for field in layout.fields if field.name not in replacing])

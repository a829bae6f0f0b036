"""Reading a stage that someone else wrote, whose ids may carry no semantic, or the wrong one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ovstage

from ...contract.components import id_namespace
from ...model.cells import Cell, ColumnType, Value
from ...model.errors import InputError
from ...model.rows import Rows
from .read import Decoder, read_rows


class _Lenient(Decoder):
    def cells(self, column: str, group: Any) -> Iterator[tuple[str, Cell]]:
        return ((path, self._resolved(column, cell)) for path, cell in super().cells(column, group))

    def _value(self, column: str, column_type: ColumnType, data: Any) -> Value:
        return bytes(data.tobytes())

    def _resolved(self, column: str, cell: Cell) -> Cell:
        """The cell with its ids as text.

        Tokens and paths are numbered alike. An id is taken for what it should be, unless its text says not.
        """
        if cell.type.dtype == "uint64" and (expected := id_namespace(column) or cell.type.ids):
            is_token = expected == "token" or self._spells_prim_paths(cell)
            likeliest_first = ("token", "path") if is_token else ("path", "token")
            for namespace in likeliest_first:
                with suppress(RuntimeError):
                    texts = tuple(map(getattr(self, namespace), cell.numbers().tolist()))
                    is_single = not cell.type.is_array and cell.type.lanes == 1
                    found = replace(cell.type, ids="path" if namespace == "path" else "token")
                    return Cell(found, texts[0] if is_single else texts, cell.origin)
        return cell._replace(type=replace(cell.type, ids=None))

    def _spells_prim_paths(self, cell: Cell) -> bool:
        try:
            texts = list(map(self.token, cell.numbers().tolist()))
        except RuntimeError:
            return False
        return bool(texts) and all(re.fullmatch(r"(/\w+)+", text) for text in texts)


def read_hand_written_rows(stage: ovstage.Stage, ordinal: int) -> Rows:
    if not isinstance(stage, ovstage.Stage):
        raise InputError(f"inspect_ovstage needs an ovstage.Stage, not {stage!r}. For USD, use Simulation.inspect.")
    try:
        return Rows(read_rows(stage, ordinal, decoding=_Lenient).items())
    except RuntimeError as error:
        raise InputError(
            f"The stage cannot be read at ordinal {ordinal}: {error}. "
            "Seal what you wrote with advance_write_floor, and pass that ordinal."
        ) from error


def dictionary_of(stage: ovstage.Stage) -> ovstage.PathDictionary:
    """The stage's dictionary of paths, to be used in a `with`."""
    return ovstage.PathDictionary(stage)

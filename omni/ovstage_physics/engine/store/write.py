"""Writing to an ovstage Stage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import ovstage

from ...model.cells import Array, ColumnType
from ...model.changeset import Ordinal, Write, WriteGroup
from .dictionary import PathDictionary

_MANY = 16


class Store:
    def __init__(self) -> None:
        self.stage = ovstage.Stage("ovstage-physics")
        self.names = PathDictionary(self.stage)
        self.ordinal = 0
        self._tokens: dict[str, int] = {}
        self._paths: dict[int, str] = {}

    def commit(self, changes: Ordinal) -> None:
        """Applies the changes at the next ordinal, and seals it. A user may have sealed some of their own."""
        with self.stage.get_attribute_write_floor() as floor:
            self.ordinal = max(self.ordinal, floor.fetch()) + 1
        if changes.deleted_rows:
            with self._query(changes.deleted_rows) as query:
                self.stage.delete_attributes(query, [], self.ordinal).wait()
        for group in changes.groups:
            self._write(group)
        self.stage.advance_write_floor(ordinal=self.ordinal).wait()

    def path_of(self, id: int) -> str:
        """Paths are remembered as they are written: the dictionary would spell each out, a name at a time."""
        return self._paths.get(id) or self._paths.setdefault(id, self.names.path_to_string(id))

    def close(self) -> None:
        self.names.destroy()
        self.stage.destroy()

    @contextmanager
    def _query(self, paths: Sequence[str]) -> Iterator[Any]:
        with self.names.create_path_list_from_strings(paths) as ids, self.stage.query_from_path_list(ids) as query:
            self._paths.update(zip(self.names.get_paths(ids), paths, strict=True))
            yield query

    def _write(self, group: WriteGroup) -> None:
        with self._query(group.paths) as query:
            self.stage.write_attributes(query, [self._describe(write) for write in group.writes], self.ordinal).wait()

    def _describe(self, write: Write) -> Any:
        values = self._intern(write) if write.type.ids else write.values
        pieces = write.pieces or [values]
        if write.offsets is not None:
            lengths = np.diff(write.offsets)
            # Rows of one length may travel as one tensor, which is many times faster.
            if not lengths[0] or (lengths != lengths[0]).any():
                pieces = np.split(values, write.offsets[1:-1] * write.type.lanes)
        return ovstage.WriteDesc(
            write.name,
            [_tensor(piece, write.type) for piece in pieces],
            write.type.is_array,
            semantic=ovstage.AttributeSemantic[write.type.semantic],
        )

    def _intern(self, write: Write) -> Array:
        if write.type.ids == "token":
            known = [self._token(text) if text else 0 for text in write.strings]
        elif len(write.strings) < _MANY or "" in write.strings:
            known = [self.names.intern_path(text) if text else 0 for text in write.strings]
        else:
            with self.names.create_path_list_from_strings(write.strings) as path_list:
                known = self.names.get_paths(path_list)
        ids: Array = np.array(known, np.uint64)[write.values]
        return ids

    def _token(self, text: str) -> int:
        return self._tokens.get(text) or self._tokens.setdefault(text, self.names.intern_token(text))


@cache
def _element(dtype: Any, lanes: int) -> Any:
    scalar = ovstage.numpy_to_dldatatype(dtype)
    return ovstage.DLDataType(scalar.code, scalar.bits, lanes)


def _tensor(values: Array, column_type: ColumnType) -> Any:
    dtype = _element(values.dtype, column_type.lanes)
    return ovstage.make_dltensor(values, dtype=dtype, shape=[values.size // column_type.lanes], ndim=1)

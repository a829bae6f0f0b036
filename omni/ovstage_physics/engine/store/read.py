"""Reading rows back from an ovstage Stage, whoever wrote them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from typing import Any, Literal

import numpy as np
import ovstage

from ...model import names
from ...model.cells import Cell, ColumnType, Origin, Value
from ...model.rows import Row

# Discovery lists these under the names that they are stored by, so they are asked for outright.
_STRUCTURAL = {names.PRIM_TYPE, names.SCHEMAS, names.XFORM, names.RESET_XFORM_STACK}
_STORAGE_NAMES = {names.AUTHORED_TYPE, "omni:fabric:localMatrix", "omni:fabric:resetXformStack"}
_DTYPE_FAMILIES = {0: "int", 1: "uint", 2: "float"}  # DLPack's type codes
_TOKEN_SEMANTICS = {"TOKEN_ID", "ASSET_PATH_ID", "PATH_EXPRESSION_STRING"}
# Token ids that carry no semantic to say so.
_NAME_COLUMNS = {names.PRIM_TYPE, names.SCHEMAS, "physics:mergeGroup", "physxParticleIsosurface:gridFilteringPasses"}


def read_rows(
    stage: ovstage.Stage, ordinal: int, path: str | None = None, decoding: "type[Decoder] | None" = None
) -> dict[str, Row]:
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    with ExitStack() as stack:
        dictionary = stack.enter_context(ovstage.PathDictionary(stage))
        if path is None:
            query = stack.enter_context(stage.query())
        else:
            path_list = stack.enter_context(dictionary.create_path_list_from_strings([path]))
            query = stack.enter_context(stage.query_from_path_list(path_list))
        query.wait()
        decoder = (decoding or Decoder)(dictionary)
        discovered = {decoder.token(token) for token in query.result().attributes}
        for column in sorted((discovered | _STRUCTURAL) - _STORAGE_NAMES):
            latest = ovstage.OrdinalRange.latest(ordinal)
            with stage.read_attributes(query, [dictionary.intern_token(column)], latest) as read:
                read.wait()
                for group in read.groups():
                    with group:
                        for prim, cell in decoder.cells(column, group):
                            cells[prim][column] = cell
    return {prim: Row.of(cells[prim]) for prim in sorted(cells)}


class Decoder:
    def __init__(self, dictionary: ovstage.PathDictionary) -> None:
        self._dictionary = dictionary
        self.token = cache(lambda token: dictionary.token_to_string(token) if token else "")
        self.path = cache(lambda path: dictionary.path_to_string(path) if path else "")

    def cells(self, column: str, group: Any) -> Iterator[tuple[str, Cell]]:
        if group.is_delete or not group.tensor_count:
            return
        column_type = _column_type(column, group)
        path_ids = self._dictionary.get_paths(group.prim_list)
        stacked = None if group.is_array else group.array(0)
        for index in range(group.prim_count):
            slot = group.data_row_index(index) if group.has_data_index_map else index
            data = np.asarray(group.array(slot) if stacked is None else stacked[slot])
            value = self._value(column, column_type, data)
            yield self.path(path_ids[group.prim_index(index)]), Cell(column_type, value, Origin.AUTHORED)

    def _value(self, column: str, column_type: ColumnType, data: Any) -> Value:
        if not column_type.ids:
            return bytes(data.tobytes())
        texts = list(map(self.path if column_type.ids == "path" else self.token, data.reshape(-1).tolist()))
        if not column_type.is_array and column_type.lanes == 1:
            return str(texts[0])
        return tuple(sorted(texts) if column == names.SCHEMAS else texts)


def _column_type(column: str, group: Any) -> ColumnType:
    tensor, semantic = group.tensor(0), ovstage.AttributeSemantic(group.semantic).name
    family = _DTYPE_FAMILIES.get(tensor.dtype.code)
    dtype = f"{family}{tensor.dtype.bits}" if family else "bool"
    lanes = tensor.dtype.lanes * int(np.prod([tensor.shape[axis] for axis in range(1, tensor.ndim)]))
    ids: Literal["token", "path"] | None = None
    if dtype == "uint64" and (semantic == "RELATIONSHIP_PATH_ID" or column == names.PROTO_PATH):
        ids = "path"
    elif dtype == "uint64" and (semantic in _TOKEN_SEMANTICS or column in _NAME_COLUMNS):
        ids = "token"
    return ColumnType(dtype, lanes, group.is_array, semantic, ids)

"""The fast way to PhysX's values: ovphysx's public C functions, on host memory.

Its Python wrapper makes a Warp array for each joint, which costs forty times the read itself. The functions'
declarations are in a private module of ovphysx, and tests/engine/test_channel.py pins them.
"""

import ctypes
import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import ovphysx
from ovphysx import _bindings as c
from ovphysx.types import ObjectScope, SimObjectType

from ...model.cells import Array

_LIBRARY = c._lib  # noqa: SLF001
_FOR_EVER = 2**64 - 1
_NO_SYNC = c.ovstage_cuda_sync_t()
_MOST_LAYOUTS = 64
_HOST = 1  # DLPack's kDLCPU
# A DLTensor: data, device type and id, dimensions, type code, bits and lanes, shape, strides, and byte offset.
_TENSOR = struct.Struct("@qiiiBBHqqq")
_DATA, _SHAPE, _OFFSET = 0, 3, 5  # among its six words
_KINDS = {0: "i", 1: "u", 2: "f", 6: "u"}  # by DLPack's type code


class DeviceMemoryError(Exception):
    """The values are on a GPU, where only the wrapper can reach them."""


class Prims(Protocol):
    """Whose values a group has: a stretch of one of the dictionary's lists, which lasts as long as the session."""

    list: int
    offset: int
    count: int
    index_map: object


class Group(NamedTuple):
    """One attribute of some prims."""

    attribute: int  # its token
    paths: Sequence[Any]  # as `PathsOf` gave them
    values: Array  # (rows, lanes), a copy
    sizes: Array | None  # the rows of each prim. None where each has one


PathsOf = Callable[[int, Prims], Sequence[Any]]  # is given a group's place in its session too
Filling = Callable[[Group], Array | None]  # is given a group to write, with zeros, and gives its values or declines


class Channel:
    """A query that is kept, for any number of reads and writes. It dies when the stage is detached."""

    def __init__(self, physx: ovphysx.PhysX, kind: SimObjectType, selection: Sequence[int] | None) -> None:
        self._instance = physx.handle
        self._wait_result = c.ovphysx_wait_task_result_t()
        self._query = ctypes.c_uint64()
        # A selection stands for the same objects each time. Knowing its groups saves asking for one more.
        self._group_counts: dict[object, int] | None = None if selection is None else {}
        if selection is None:
            self._call(_LIBRARY.ovphysx_query, int(kind), int(ObjectScope.ALL), self._query, None)
        else:
            ids = (ctypes.c_uint64 * len(selection))(*selection)
            chosen = c.ovphysx_query_selection_t(prim_paths=ids, prim_paths_count=len(ids))
            self._call(_LIBRARY.ovphysx_query_selection, int(kind), chosen, self._query, None)

    def close(self) -> None:
        self._call(_LIBRARY.ovphysx_release_query, self._query)

    def read(self, attributes: tuple[str, ...], paths_of: PathsOf) -> list[Group]:
        session, fetched = ctypes.c_uint64(), ctypes.POINTER(c.ovstage_read_group_t)()
        groups: list[Group] = []
        try:
            self._call(_LIBRARY.ovphysx_read, self._query, _names(attributes), len(attributes), session, None)
            for index in self._turns(attributes):
                self._call(_LIBRARY.ovphysx_fetch_read_next, session, fetched)
                if not fetched:
                    self._note_count(attributes, index)
                    break
                group = fetched.contents
                if (data := group.data).tensor_count:
                    place = _Place(data, is_array=group.is_array)
                    groups.append(Group(group.attribute, paths_of(index, group.prims), place.copy(), place.sizes))
            return groups
        finally:
            if session:
                self._call(_LIBRARY.ovphysx_release_read, session)

    def write(self, attribute: str, paths_of: PathsOf, filling: Filling) -> None:
        session, fetched = ctypes.c_uint64(), c.ovphysx_fetched_write_group_t()
        try:
            self._call(_LIBRARY.ovphysx_write, self._query, _names((attribute,)), 1, session, None)
            for index in self._turns(attribute):
                self._call(_LIBRARY.ovphysx_fetch_write_next, session, fetched)
                if not (pointer := fetched.group):
                    self._note_count(attribute, index)
                    break
                group = pointer.contents
                if (data := group.data).tensor_count:
                    place = _Place(data, is_array=data.tensor_count > 1)
                    blank = Group(0, paths_of(index, group.prims), np.zeros(place.shape, place.dtype), place.sizes)
                    if (values := filling(blank)) is not None:
                        place.fill(values)
                        commit(self._call, _LIBRARY.ovphysx_commit_group, session, pointer, _NO_SYNC)
        finally:
            if session:
                self._call(_LIBRARY.ovphysx_release_write, session)

    def _turns(self, request: object) -> range:
        return range(self._group_counts.get(request, sys.maxsize) if self._group_counts else sys.maxsize)

    def _note_count(self, request: object, count: int) -> None:
        if self._group_counts is not None and count:
            self._group_counts[request] = count

    def _call(self, function: Any, *arguments: object) -> None:
        task = function(self._instance, *arguments)
        if task.status:
            raise RuntimeError(_text(_LIBRARY.ovphysx_get_last_error()))
        if _LIBRARY.ovphysx_wait_task(self._instance, task, _FOR_EVER, self._wait_result).status:
            reason = _text(_LIBRARY.ovphysx_get_last_task_error(self._instance, task))
            _LIBRARY.ovphysx_destroy_wait_task_result(self._wait_result)
            raise RuntimeError(reason)


def commit(call: Callable[..., object], *arguments: object) -> None:
    """The parser makes some bodies kinematic on its own. Those refuse a velocity, and the rest get theirs."""
    try:
        call(*arguments)
    except RuntimeError as error:
        if "must be non-kinematic" not in str(error):
            raise


class _Place:
    """Where a group's values lie in host memory, once its tensors have been checked."""

    __slots__ = ("_layout", "_start", "dtype", "shape", "sizes")

    def __init__(self, data: Any, *, is_array: bool) -> None:
        count = data.tensor_count if is_array else 1
        table = ctypes.string_at(data.tensors, count * _TENSOR.size)
        address, device, _, dimensions, code, bits, lanes, shape, strides, offset = _TENSOR.unpack_from(table)
        if device != _HOST:
            raise DeviceMemoryError
        if dimensions == 2 and count == 1:  # debug lines, which have two ends each
            dimensions, lanes = 1, lanes * ctypes.c_int64.from_address(shape + 8).value
        if dimensions != 1 or strides or data.index_map or data.mask or code not in _KINDS:
            raise RuntimeError("its values are not laid out as those of ovphysx 0.7 are")
        # Each tensor less the first is the same from read to read, wherever the memory is. So it is checked only once.
        pattern = int.from_bytes(table, "little") - int.from_bytes(table[: _TENSOR.size] * count, "little")
        key = (pattern, count, code, bits, lanes)
        layout = _layouts.get(key)
        if layout is None or layout.sizes_in_a_row != ctypes.string_at(shape, 8 * count):
            layout = _layout_of(table, lanes * bits // 8)
            if len(_layouts) > _MOST_LAYOUTS:
                _layouts.clear()
            if layout.sizes_in_a_row:
                _layouts[key] = layout
        self._layout, self._start, self.dtype = layout, address + offset, _dtype(code, bits)
        self.shape, self.sizes = (layout.rows, lanes), layout.sizes if is_array else None

    def copy(self) -> Array:
        content = bytearray()
        for start, length in self._layout.runs:
            content += ctypes.string_at(self._start + start, length)
        return np.ndarray(self.shape, self.dtype, content)

    def fill(self, values: Array) -> None:
        if values.size != self.shape[0] * self.shape[1]:
            raise RuntimeError(f"{values.size} values do not fit {self.shape}")
        content, done = values.astype(self.dtype, copy=False).tobytes(), 0
        for start, length in self._layout.runs:
            ctypes.memmove(self._start + start, content[done : done + length], length)
            done += length


class _Layout(NamedTuple):
    rows: int
    sizes: Array
    sizes_in_a_row: bytes | None  # their bytes, if they lie one after the other
    runs: list[tuple[int, int]]  # the start, from the first tensor's, and the length of each stretch of memory


_layouts: dict[tuple[int, ...], _Layout] = {}


def _layout_of(table: bytes, row_bytes: int) -> _Layout:
    words = np.frombuffer(table, np.int64).reshape(-1, 6)
    if np.delete(words - words[0], (_DATA, _SHAPE, _OFFSET), axis=1).any():
        raise RuntimeError("the tensors of one group differ in device or type")
    shapes = words[:, _SHAPE]
    in_a_row = ctypes.string_at(int(shapes[0]), 8 * len(shapes)) if (np.diff(shapes) == 8).all() else None
    sizes = np.frombuffer(in_a_row or b"".join(ctypes.string_at(shape, 8) for shape in shapes.tolist()), np.int64)
    starts, lengths = words[:, _DATA] + words[:, _OFFSET], sizes * row_bytes
    if np.array_equal(starts[:-1] + lengths[:-1], starts[1:]):  # end to end, as they most often are
        starts, lengths = starts[:1], lengths.sum(keepdims=True)
    runs = zip((starts - starts[0]).tolist(), lengths.tolist(), strict=True)
    return _Layout(int(sizes.sum()), sizes, in_a_row, [run for run in runs if run[1]])


@cache
def _names(attributes: tuple[str, ...]) -> Any:
    texts = [attribute.encode() for attribute in attributes]
    names = (c.ovx_string_or_token_t(string=c.ovx_string_t(text, len(text))) for text in texts)
    array = (c.ovx_string_or_token_t * len(texts))(*names)
    array.texts = texts  # it only points at them
    return array


@cache
def _dtype(code: int, bits: int) -> np.dtype[Any]:
    return np.dtype(f"{_KINDS[code]}{bits // 8}")


def _text(string: Any) -> str:
    return string.ptr[: string.length].decode(errors="replace") if string.ptr else "it gave no reason"

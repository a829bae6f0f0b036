"""The fast way to PhysX's values: ovphysx's public C functions, on host memory.

Its Python wrapper makes a Warp array for each joint, which costs forty times the read itself. The functions'
declarations are in a private module of ovphysx, and tests/engine/test_channel.py pins them.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import ovphysx
from ovphysx import _bindings as c
from ovphysx.types import ObjectScope, SimObjectType

from ...model.cells import Array

_LIBRARY = c._lib  # noqa: SLF001
_FOR_EVER = 2**64 - 1
_NO_SYNC = c.ovstage_cuda_sync_t()
_HOST = 1  # DLPack's kDLCPU
# A DLTensor: data, device type and id, dimensions, type code, bits and lanes, shape, strides, and byte offset.
_TENSOR = struct.Struct("@qiiiBBHqqq")
_DATA, _SHAPE, _OFFSET = 0, 3, 5  # among its six words
_KINDS = {0: "i", 1: "u", 2: "f", 6: "u"}  # by DLPack's type code


class DeviceMemoryError(Exception):
    """The values are on a GPU, where only the wrapper can reach them."""


class Prims(NamedTuple):
    """Whose values a group has. The list's handle is good only while the session lasts."""

    handle: int
    offset: int
    length: int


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
            while True:
                self._call(_LIBRARY.ovphysx_fetch_read_next, session, fetched)
                if not fetched:
                    return groups
                group = fetched.contents
                if group.data.tensor_count:
                    place = _Place(group.data, is_array=group.is_array)
                    paths = paths_of(len(groups), _prims(group.prims))
                    groups.append(Group(group.attribute, paths, place.copy(), place.sizes))
        finally:
            if session:
                self._call(_LIBRARY.ovphysx_release_read, session)

    def write(self, attribute: str, paths_of: PathsOf, filling: Filling) -> None:
        session, fetched, index = ctypes.c_uint64(), c.ovphysx_fetched_write_group_t(), 0
        try:
            self._call(_LIBRARY.ovphysx_write, self._query, _names((attribute,)), 1, session, None)
            while True:
                self._call(_LIBRARY.ovphysx_fetch_write_next, session, fetched)
                if not fetched.group:
                    return
                group, index = fetched.group.contents, index + 1
                if not group.data.tensor_count:
                    continue
                place = _Place(group.data, is_array=group.data.tensor_count > 1)
                blank = Group(0, paths_of(index, _prims(group.prims)), np.zeros(place.shape, place.dtype), place.sizes)
                if (values := filling(blank)) is not None:
                    place.fill(values)
                    with despite_kinematic_bodies():
                        self._call(_LIBRARY.ovphysx_commit_group, session, fetched.group, _NO_SYNC)
        finally:
            if session:
                self._call(_LIBRARY.ovphysx_release_write, session)

    def _call(self, function: Any, *arguments: object) -> None:
        task = function(self._instance, *arguments)
        if task.status:
            raise RuntimeError(_text(_LIBRARY.ovphysx_get_last_error()))
        if _LIBRARY.ovphysx_wait_task(self._instance, task, _FOR_EVER, self._wait_result).status:
            reason = _text(_LIBRARY.ovphysx_get_last_task_error(self._instance, task))
            _LIBRARY.ovphysx_destroy_wait_task_result(self._wait_result)
            raise RuntimeError(reason)


@contextmanager
def despite_kinematic_bodies() -> Iterator[None]:
    """The parser makes some bodies kinematic on its own. Those refuse a velocity, and the rest get theirs."""
    try:
        yield
    except RuntimeError as error:
        if "must be non-kinematic" not in str(error):
            raise


class _Place:
    """Where a group's values lie in host memory, once its tensors have been checked."""

    def __init__(self, data: Any, *, is_array: bool) -> None:
        count = data.tensor_count if is_array else 1
        table = ctypes.string_at(data.tensors, count * _TENSOR.size)
        address, device, _, dimensions, code, bits, lanes, shape, strides, offset = _TENSOR.unpack_from(table)
        if device != _HOST:
            raise DeviceMemoryError
        if dimensions != 1 or strides or data.index_map or data.mask or code not in _KINDS:
            raise RuntimeError("its values are not laid out as those of ovphysx 0.7 are")
        self.dtype, self._start = _dtype(code, bits), address + offset
        words = np.frombuffer(table, np.int64).reshape(count, -1)
        pattern = (words - words[0]).tobytes()  # the same from read to read, wherever the memory is
        if _has_its_sizes_in_a_row(pattern):
            sizes = ctypes.string_at(shape, 8 * count)
        else:
            sizes = b"".join(ctypes.string_at(each_shape, 8) for each_shape in words[:, _SHAPE].tolist())
        rows, self._runs = _runs(pattern, sizes, lanes * bits // 8)
        self.shape, self.sizes = (rows, lanes), np.frombuffer(sizes, np.int64) if is_array else None

    def copy(self) -> Array:
        content = bytearray().join([ctypes.string_at(self._start + start, length) for start, length in self._runs])
        return np.frombuffer(content, self.dtype).reshape(self.shape)

    def fill(self, values: Array) -> None:
        if values.size != self.shape[0] * self.shape[1]:
            raise RuntimeError(f"{values.size} values do not fit {self.shape}")
        content, done = values.astype(self.dtype, copy=False).tobytes(), 0
        for start, length in self._runs:
            ctypes.memmove(self._start + start, content[done : done + length], length)
            done += length


@lru_cache(maxsize=32)
def _has_its_sizes_in_a_row(pattern: bytes) -> bool:
    """`pattern` is each tensor's words less the first tensor's. It also checks that all are alike."""
    words = np.frombuffer(pattern, np.int64).reshape(-1, 6)
    if np.delete(words, (_DATA, _SHAPE, _OFFSET), axis=1).any():
        raise RuntimeError("the tensors of one group differ in device or type")
    return bool((np.diff(words[:, _SHAPE]) == 8).all())


@lru_cache(maxsize=32)
def _runs(pattern: bytes, sizes: bytes, row_bytes: int) -> tuple[int, list[tuple[int, int]]]:
    """The number of rows, and the start and length of each stretch of memory. Tensors most often lie end to end."""
    words, rows = np.frombuffer(pattern, np.int64).reshape(-1, 6), np.frombuffer(sizes, np.int64)
    starts, lengths = words[:, _DATA] + words[:, _OFFSET], rows * row_bytes
    if np.array_equal(starts[:-1] + lengths[:-1], starts[1:]):
        starts, lengths = starts[:1], lengths.sum(keepdims=True)
    return int(rows.sum()), [run for run in zip(starts.tolist(), lengths.tolist(), strict=True) if run[1]]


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


def _prims(prims: Any) -> Prims:
    if prims.index_map:
        raise RuntimeError("its prims are not listed as those of ovphysx 0.7 are")
    return Prims(prims.list, prims.offset, prims.count)


def _text(string: Any) -> str:
    return string.ptr[: string.length].decode(errors="replace") if string.ptr else "it gave no reason"

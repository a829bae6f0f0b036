"""The fast way to PhysX's values: ovphysx's public C functions, on host memory.

Its Python wrapper makes a Warp array for each joint, which costs forty times the read itself. The functions'
declarations are in a private module of ovphysx, and tests/engine/test_channel.py pins them.
"""

import ctypes
import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import ovphysx
from ovphysx import _bindings as c
from ovphysx.types import ObjectScope, SimObjectType

from ...model.cells import Array
from .host_memory import Tensors, fields_at

LIBRARY = c._lib  # noqa: SLF001
_FOR_EVER = 2**64 - 1
_NO_SYNC = c.ovstage_cuda_sync_t()
_UNKNOWN_LAYOUT = "its groups are not laid out as those of ovphysx 0.7 are"
# Of a group: the prims' list, offset, count and index map, and then its tensors, their count, index map and mask.
_PRIMS_AND_DATA = "QIIqqI4xqq"
READ_GROUP = struct.Struct(f"@8xQ9x?6x{_PRIMS_AND_DATA}")  # it begins with the attribute, and whether it is an array
WRITE_GROUP = struct.Struct(f"@{_PRIMS_AND_DATA}")

# Whose values a group has: one of the dictionary's lists, which lasts as long as the session, an offset and a count.
Prims = tuple[int, int, int]


class Group(NamedTuple):
    """One attribute of some prims."""

    attribute: int  # its token
    paths: Sequence[Any]  # as `PathsOf` gave them
    values: Array  # (rows, lanes), a copy
    sizes: list[int] | None  # the rows of each prim. None where each has one


PathsOf = Callable[[int, int, Prims], Sequence[Any]]  # is given a group's attribute and its place in the session too
Filling = Callable[[Group], Array | None]  # is given a group to write, with zeros, and gives its values or declines


class Channel:
    """A query that is kept, for any number of reads and writes. It dies when the stage is detached."""

    def __init__(self, physx: ovphysx.PhysX, kind: SimObjectType, selection: Sequence[int] | None) -> None:
        self._instance = physx.handle
        self._wait_result = c.ovphysx_wait_task_result_t()
        self._query = ctypes.c_uint64()
        self._fetched, self._to_write = ctypes.POINTER(c.ovstage_read_group_t)(), c.ovphysx_fetched_write_group_t()
        self._fetched_address = ctypes.c_void_p.from_address(ctypes.addressof(self._fetched))
        self._to_write_address = ctypes.c_void_p.from_address(ctypes.addressof(self._to_write))
        # A selection stands for the same objects each time. Knowing its groups saves asking for one more.
        self._group_counts: dict[object, int] | None = None if selection is None else {}
        if selection is None:
            self._call(LIBRARY.ovphysx_query, int(kind), int(ObjectScope.ALL), self._query, None)
        else:
            ids = (ctypes.c_uint64 * len(selection))(*selection)
            chosen = c.ovphysx_query_selection_t(prim_paths=ids, prim_paths_count=len(ids))
            self._call(LIBRARY.ovphysx_query_selection, int(kind), chosen, self._query, None)

    def close(self) -> None:
        self._call(LIBRARY.ovphysx_release_query, self._query)

    def read(self, attributes: tuple[str, ...], paths_of: PathsOf) -> list[Group]:
        session, fetched, call = ctypes.c_uint64(), self._fetched, self._call
        groups: list[Group] = []
        try:
            call(LIBRARY.ovphysx_read, self._query, _names(attributes), len(attributes), session, None)
            for index in self._turns(attributes):
                call(LIBRARY.ovphysx_fetch_read_next, session, fetched)
                if not (address := self._fetched_address.value):
                    self._note_count(attributes, index)
                    break
                attribute, is_array, listed, offset, size, mapped, first, count, index_map, mask = fields_at(
                    address, READ_GROUP
                )
                if count:
                    if mapped or index_map or mask:
                        raise RuntimeError(_UNKNOWN_LAYOUT)
                    tensors = Tensors(first, count, is_array)
                    paths = paths_of(attribute, index, (listed, offset, size))
                    groups.append(Group(attribute, paths, tensors.copy(), tensors.sizes))
            return groups
        finally:
            if session:
                call(LIBRARY.ovphysx_release_read, session)

    def write(self, attribute: str, paths_of: PathsOf, filling: Filling) -> None:
        session, fetched, call = ctypes.c_uint64(), self._to_write, self._call
        try:
            call(LIBRARY.ovphysx_write, self._query, _names((attribute,)), 1, session, None)
            for index in self._turns(attribute):
                call(LIBRARY.ovphysx_fetch_write_next, session, fetched)
                if not (address := self._to_write_address.value):
                    self._note_count(attribute, index)
                    break
                listed, offset, size, mapped, first, count, index_map, mask = fields_at(address, WRITE_GROUP)
                if count:
                    if mapped or index_map or mask:
                        raise RuntimeError(_UNKNOWN_LAYOUT)
                    tensors, paths = Tensors(first, count, count > 1), paths_of(0, index, (listed, offset, size))
                    values = filling(Group(0, paths, np.zeros(tensors.shape, tensors.dtype), tensors.sizes))
                    if values is not None:
                        tensors.fill(values)
                        commit(call, LIBRARY.ovphysx_commit_group, session, fetched.group, _NO_SYNC)
        finally:
            if session:
                call(LIBRARY.ovphysx_release_write, session)

    def _turns(self, request: object) -> range:
        return range(self._group_counts.get(request, sys.maxsize) if self._group_counts else sys.maxsize)

    def _note_count(self, request: object, count: int) -> None:
        if self._group_counts is not None and count:
            self._group_counts[request] = count

    def _call(self, function: Any, *arguments: object) -> None:
        task = function(self._instance, *arguments)
        if task.status:
            check(task)
        if LIBRARY.ovphysx_wait_task(self._instance, task, _FOR_EVER, self._wait_result).status:
            reason = _text(LIBRARY.ovphysx_get_last_task_error(self._instance, task))
            LIBRARY.ovphysx_destroy_wait_task_result(self._wait_result)
            raise RuntimeError(reason)


def check(result: Any) -> None:
    if result.status:
        raise RuntimeError(_text(LIBRARY.ovphysx_get_last_error()))


def commit(call: Callable[..., object], *arguments: object) -> None:
    """The parser makes some bodies kinematic on its own. Those refuse a velocity, and the rest get theirs."""
    try:
        call(*arguments)
    except RuntimeError as error:
        if "must be non-kinematic" not in str(error):
            raise


@cache
def _names(attributes: tuple[str, ...]) -> Any:
    texts = [attribute.encode() for attribute in attributes]
    names = (c.ovx_string_or_token_t(string=c.ovx_string_t(text, len(text))) for text in texts)
    array = (c.ovx_string_or_token_t * len(texts))(*names)
    array.texts = texts  # it only points at them
    return array


def _text(string: Any) -> str:
    return string.ptr[: string.length].decode(errors="replace") if string.ptr else "it gave no reason"

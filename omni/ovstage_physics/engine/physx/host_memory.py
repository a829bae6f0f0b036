"""Copying a group's values out of and into the DLPack tensors that ovphysx hands out on the host."""

import ctypes
import struct
import sys
from functools import cache
from typing import Any

import numpy as np

from ...model.cells import Array

# All of the process's memory from its first page on. A slice of it costs a fifth of a call of ctypes.
_FIRST = 4096
_BYTES = memoryview((ctypes.c_char * (sys.maxsize // 16 * 8)).from_address(_FIRST)).cast("B")
_WORDS = _BYTES.cast("q")
_HOST = 1  # DLPack's kDLCPU
# A DLTensor: data, device type and id, dimensions, type code, bits and lanes, shape, strides, and byte offset.
TENSOR = struct.Struct("@qiiiBBHqqq")
_PLACE_AND_KIND = struct.Struct("@q16sqqq")  # the same, with the device and the type as one field
_FLOAT = 2
_KINDS = {0: "i", 1: "u", _FLOAT: "f", 6: "u"}  # by DLPack's type code


class DeviceMemoryError(Exception):
    """The values are on a GPU, where only the wrapper can reach them."""


def fields_at(address: int, layout: struct.Struct) -> tuple[Any, ...]:
    return layout.unpack_from(_BYTES, address - _FIRST)


def described(array: Array, shape: Array) -> bytes:
    """A DLTensor for a contiguous float32 array. It points at both arguments, which must outlive it."""
    return TENSOR.pack(array.ctypes.data, _HOST, 0, array.ndim, _FLOAT, 32, 1, shape.ctypes.data, 0, 0)


class Tensors:
    """The tensors of one group: one for all its prims or, with `is_array`, one for each. Valid during its session."""

    __slots__ = ("_memories", "dtype", "shape", "sizes")

    def __init__(self, address: int, count: int, is_array: bool) -> None:
        at, sizes = address - _FIRST, []
        tensors = list(_PLACE_AND_KIND.iter_unpack(_BYTES[at : at + TENSOR.size * (count if is_array else 1)]))
        _, kind, shape, _, _ = tensors[0]
        self.dtype, lanes, dimensions = _element(kind)
        if dimensions == 2 and len(tensors) == 1:  # debug lines, which have two ends each
            dimensions, lanes = 1, lanes * _WORDS[(shape - _FIRST) // 8 + 1]
        self._memories, row_bytes = [], lanes * self.dtype.itemsize
        for data, own_kind, shape, strides, offset in tensors:
            if own_kind != kind or strides or dimensions != 1:
                raise RuntimeError("the tensors of one group differ in device or type, or are not flat")
            start, rows = data + offset - _FIRST, _WORDS[(shape - _FIRST) // 8]
            sizes.append(rows)
            self._memories.append(_BYTES[start : start + rows * row_bytes])
        self.shape, self.sizes = (sum(sizes), lanes), sizes if is_array else None

    def copy(self) -> Array:
        return np.ndarray(self.shape, self.dtype, bytearray().join(self._memories))

    def fill(self, values: Array) -> None:
        if values.size != self.shape[0] * self.shape[1]:
            raise RuntimeError(f"{values.size} values do not fit {self.shape}")
        content, done = values.astype(self.dtype, copy=False).tobytes(), 0
        for memory in self._memories:
            memory[:] = content[done : done + len(memory)]
            done += len(memory)


@cache
def _element(kind: bytes) -> tuple[np.dtype[Any], int, int]:
    """The type of a tensor's numbers, its lanes and its dimensions."""
    device, _, dimensions, code, bits, lanes = struct.unpack("@iiiBBH", kind)
    if device != _HOST:
        raise DeviceMemoryError
    if code not in _KINDS:
        raise RuntimeError("its values are not laid out as those of ovphysx 0.7 are")
    return np.dtype(f"{_KINDS[code]}{bits // 8}"), lanes, dimensions

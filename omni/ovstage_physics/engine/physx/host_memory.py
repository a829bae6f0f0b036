"""Copying a group's values out of and into the DLPack tensors that ovphysx hands out on the host."""

import ctypes
import struct
import sys
from functools import cache
from itertools import accumulate
from operator import add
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
_DEVICE, _TYPE, _SHAPE, _STRIDES, _OFFSET, _WORDS_OF_A_TENSOR = 1, 2, 3, 4, 5, 6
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

    __slots__ = ("_runs", "dtype", "shape", "sizes")

    def __init__(self, address: int, count: int, is_array: bool) -> None:
        data, device, _, dimensions, code, bits, lanes, shape, strides, offset = TENSOR.unpack_from(
            _BYTES, address - _FIRST
        )
        if device != _HOST:
            raise DeviceMemoryError
        sizes_at, is_single = (shape - _FIRST) // 8, count == 1 or not is_array
        if dimensions == 2 and is_single:  # debug lines, which have two ends each
            dimensions, lanes = 1, lanes * _WORDS[sizes_at + 1]
        if dimensions != 1 or strides or code not in _KINDS:
            raise RuntimeError("its values are not laid out as those of ovphysx 0.7 are")
        if is_single:
            rows = _WORDS[sizes_at]
            sizes, self._runs = [rows], [(data + offset - _FIRST, rows * lanes * bits // 8)]
        else:
            sizes, self._runs = _sizes_and_runs(address, count, lanes * bits // 8)
            rows = sum(sizes)
        self.dtype, self.shape, self.sizes = _dtype(code, bits), (rows, lanes), sizes if is_array else None

    def copy(self) -> Array:
        content = bytearray()
        for start, length in self._runs:
            content += _BYTES[start : start + length]
        return np.ndarray(self.shape, self.dtype, content)

    def fill(self, values: Array) -> None:
        if values.size != self.shape[0] * self.shape[1]:
            raise RuntimeError(f"{values.size} values do not fit {self.shape}")
        content, done = values.astype(self.dtype, copy=False).tobytes(), 0
        for start, length in self._runs:
            _BYTES[start : start + length] = content[done : done + length]
            done += length


def _sizes_and_runs(address: int, count: int, row_bytes: int) -> tuple[list[int], list[tuple[int, int]]]:
    """The rows of each tensor, and the start and the length of each stretch of memory that they fill."""
    first, step = (address - _FIRST) // 8, _WORDS_OF_A_TENSOR
    words = _WORDS[first : first + count * step].tolist()
    if any(words[field::step].count(words[field]) != count for field in (_DEVICE, _TYPE, _STRIDES)):
        raise RuntimeError("the tensors of one group differ in device or type")
    sizes = [_WORDS[(shape - _FIRST) // 8] for shape in words[_SHAPE::step]]
    starts, lengths = list(map(add, words[::step], words[_OFFSET::step])), [size * row_bytes for size in sizes]
    *end_to_end, end = accumulate(lengths, initial=starts[0])
    if starts == end_to_end:  # as they most often are
        return sizes, [(starts[0] - _FIRST, end - starts[0])]
    return sizes, [(start - _FIRST, length) for start, length in zip(starts, lengths, strict=True)]


@cache
def _dtype(code: int, bits: int) -> np.dtype[Any]:
    return np.dtype(f"{_KINDS[code]}{bits // 8}")

"""ovstage's dictionary of paths, made five times as fast for long lists where that is known to be safe."""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import ovstage

from ...model.release import STORE_RELEASE

_MANY = 16


def path_dictionary(stage: ovstage.Stage) -> ovstage.PathDictionary:
    return _QuickDictionary(stage) if _string_type() else ovstage.PathDictionary(stage)


class _QuickDictionary(ovstage.PathDictionary):  # type: ignore[misc]
    @staticmethod
    def _string_array(values: Sequence[str]) -> tuple[Any, Any]:
        """Overrides a private method that builds its (pointer, length) pairs one ctypes object at a time."""
        if len(values) < _MANY:
            return ovstage.PathDictionary._string_array(values)  # type: ignore[no-any-return]  # noqa: SLF001
        text = np.frombuffer("\0".join([*values, ""]).encode(), np.uint8)
        ends = np.flatnonzero(text == 0)
        starts = np.concatenate([[0], ends[:-1] + 1])
        pairs = np.stack([text.ctypes.data + starts, ends - starts], axis=1).astype(np.uintp)
        return (_string_type() * len(values)).from_buffer(pairs), text


@cache
def _string_type() -> Any:
    """ovstage's struct for a string. None unless it is exactly a pointer and a length: another would corrupt memory."""
    if not ovstage.__version__.startswith(f"{STORE_RELEASE}.") or not hasattr(ovstage.PathDictionary, "_string_array"):
        return None
    array, _ = ovstage.PathDictionary._string_array([])  # noqa: SLF001
    struct = array._type_
    has_fields = list(struct._fields_) == [("ptr", ctypes.c_char_p), ("length", ctypes.c_size_t)]
    return struct if has_fields and ctypes.sizeof(struct) == 2 * np.dtype(np.uintp).itemsize else None

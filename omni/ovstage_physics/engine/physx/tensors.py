"""The Warp arrays that ovphysx hands out. Warp is large and slow to load, so only device memory needs this."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import warp

from ...model.cells import Array

warp.config.log_level = warp.LOG_WARNING  # or its banner goes to standard output


@contextmanager
def without_advice() -> Iterator[None]:
    """The first read advises installing another build of Warp."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ovphysx is in CPU-only mode")
        yield


def cloned(tensor: Any) -> Any:
    return _finished(warp.clone(tensor))


def fill(tensor: Any, values: Array) -> None:
    tensor.assign(values.astype(warp.dtype_to_numpy(tensor.dtype)).reshape(tensor.shape))
    _finished(tensor)


def joined(pieces: list[Any], rows: int, lanes: int) -> Any:
    whole = warp.empty((rows, lanes), dtype=warp.float32, device=pieces[0].device if pieces else "cpu")
    start = 0
    for piece in pieces:
        warp.copy(whole[start : start + len(piece)], piece)
        start += len(piece)
    return whole


def _finished(tensor: Any) -> Any:
    """The tensor, once it has been copied.

    On a GPU a copy is only queued, and ovphysx must not have its buffer back before it is done.
    """
    if tensor.device.is_cuda:
        warp.synchronize_stream(tensor.device)
    return tensor

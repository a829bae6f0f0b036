"""What passes between a process and its worker: pickles of plain data, each behind its length."""

import io
import pickle
import struct
from typing import IO, Any

import numpy as np

_LENGTH = struct.Struct("<Q")
_CHUNK = 1 << 24  # read piece by piece, so that a garbled length cannot ask for all memory at once
_PACKAGE = __name__.rsplit(".", 2)[0]
_MODEL = f"{_PACKAGE}.model."
_ALLOWED = {
    *(("builtins", name) for name in ("set", "frozenset", "dict", "list", "bytearray", "bool", "int", "float")),
    ("collections", "defaultdict"),
    (__name__, "_array"),
    (f"{_PACKAGE}.engine.interface", "Placement"),
    *((f"{_PACKAGE}.batch.tasks", name) for name in ("Job", "Failure", "Reply")),
    *((f"{_PACKAGE}.batch.asset_roots", name) for name in ("LayerUse", "Outline")),
}


class BadMessageError(Exception):
    """What arrived is not a message. A process whose memory is corrupt can write anything."""


class _Portable(pickle.Pickler):
    """Pickles arrays as bytes. NumPy's own pickles do not load in an older NumPy, such as Isaac Sim 5 has."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _array, (pickle.PickleBuffer(np.ascontiguousarray(value)), value.dtype.str, value.shape)
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        return NotImplemented


def _array(data: bytes, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.frombuffer(data, dtype).reshape(shape)


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _ALLOWED:
            return super().find_class(module, name)
        if module.startswith(_MODEL) and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def send(pipe: IO[bytes], message: object) -> None:
    _Portable(payload := io.BytesIO(), protocol=5).dump(message)
    pipe.write(_LENGTH.pack(payload.tell()))
    pipe.write(payload.getbuffer())
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """The next message. Raises EOFError if the other side has gone."""
    (length,) = _LENGTH.unpack(_read(pipe, _LENGTH.size).read())
    payload = _read(pipe, length)
    try:
        return _DataOnly(payload).load()
    except Exception as error:  # pickle documents no narrower set
        raise BadMessageError(f"{type(error).__name__}: {error}") from None


def _read(pipe: IO[bytes], size: int) -> io.BytesIO:
    data = io.BytesIO()
    while remaining := size - data.tell():
        if not data.write(pipe.read(min(remaining, _CHUNK))):
            raise EOFError
    data.seek(0)
    return data

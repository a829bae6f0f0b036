"""The choices that a user makes for one simulation."""

from enum import StrEnum
from typing import NoReturn

from .errors import InputError


class _Choice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"{value!r} is not a {cls.__name__.lower()}. Use one of: {', '.join(cls)}.")


class Device(_Choice):
    AUTO = "auto"
    CPU = "cpu"
    GPU = "gpu"


class Mode(_Choice):
    RESOLVED = "resolved"  # what NVIDIA's producer writes
    AUTHORED = "authored"  # authored values only, so that the parser's defaults take over

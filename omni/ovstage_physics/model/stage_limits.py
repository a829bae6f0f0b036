"""How large a stage may be. The defaults are far above real use, and stop a runaway one before it fills the memory."""

import os
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from .errors import InputError

VARIABLE = "OVSTAGE_PHYSICS_LIMITS"  # an environment variable, so that workers and Kit follow it too
_WHAT = {"prims": "prims", "depth": "levels of nesting", "mesh": "numbers in one array"}


class StageLimits(NamedTuple):
    prims: int = 5_000_000
    depth: int = 200
    mesh: int = 150_000_000

    @classmethod
    def current(cls) -> "StageLimits":
        return cls.parse(filter(None, os.environ.get(VARIABLE, "").split(",")))

    @classmethod
    def parse(cls, settings: Iterable[str]) -> "StageLimits":
        limits = {}
        for setting in settings:
            name, _, number = (part.strip() for part in setting.partition("="))
            if name not in cls._fields or not number.isdecimal():
                raise InputError(f"{setting} is not a limit. Write NAME=NUMBER, with one of: {', '.join(cls._fields)}.")
            limits[name] = int(number)
        return cls(**limits)

    def refuse(self, name: str, where: str) -> NoReturn:
        limit = getattr(self, name)
        raise InputError(
            f"{where} has more than {limit:,} {_WHAT[name]}. If that is meant, raise the limit: "
            f"`ovstage-physics --limit {name}={limit * 10} COMMAND ...`, or set {VARIABLE} to the same."
        )

"""Checks of the arguments that a Simulation takes. Each error shows the right call."""

import math
from typing import SupportsFloat, SupportsIndex

from pxr import Sdf, Usd

from ..model.errors import ArgumentTypeError, InputError


def prim_path(prim: str | Sdf.Path | Usd.Prim | Usd.SchemaBase) -> str:
    """The path of a Usd.Prim or a schema object, or the text of a path."""
    return str(prim.GetPath() if isinstance(prim, Usd.Object | Usd.SchemaBase) else prim)


def require_steps(count: object, dt: object) -> None:
    if type(count) is not int and not isinstance(count, SupportsIndex):  # the first test is far quicker
        raise ArgumentTypeError(f"step takes a whole number of steps, not {count!r}. Write {_meant_by(count)}.")
    if dt is not None and type(dt) is not float and not isinstance(dt, SupportsFloat):
        raise ArgumentTypeError(f"dt is a number of seconds, not {dt!r}. Write step({count}, dt=1 / 240).")
    if int(count) < 0 or (dt is not None and not 0 < float(dt) < math.inf):
        raise InputError(
            f"Cannot take {count} steps{'' if dt is None else f' of {dt} s'}. "
            "Use a count of 0 or more and a positive dt, as in step(60) or step(60, dt=1 / 240)."
        )


def _meant_by(count: object) -> str:
    if not isinstance(count, SupportsFloat) or not 0 < (number := float(count)) < math.inf:
        return "step(60) for one second, or step(dt=1 / 240) for one short step"
    if number < 1:
        return f"step(dt={number:.6g}) for one step of that length"
    return f"step({round(number)}) for that many steps, or step({round(number * 60)}) for that many seconds"

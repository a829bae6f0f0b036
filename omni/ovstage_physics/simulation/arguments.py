"""Checks of the arguments that a Simulation takes. Each error shows the right call."""

import math
from numbers import Integral, Real

from ..model.errors import InputError


class ArgumentTypeError(InputError, TypeError):
    """An argument is of the wrong type, as Python's own error for it would say."""


def require_steps(count: object, dt: object) -> None:
    if not isinstance(count, Integral):
        raise ArgumentTypeError(f"step takes a whole number of steps, not {count!r}. Write {_meant_by(count)}.")
    if dt is not None and not isinstance(dt, Real):
        raise ArgumentTypeError(f"dt is a number of seconds, not {dt!r}. Write step({count}, dt=1 / 240).")
    if int(count) < 0 or (dt is not None and not 0 < float(dt) < math.inf):
        raise InputError(
            f"Cannot take {count} steps{'' if dt is None else f' of {dt} s'}. "
            "Use a count of 0 or more and a positive dt, as in step(60) or step(60, dt=1 / 240)."
        )


def _meant_by(count: object) -> str:
    if not isinstance(count, Real) or not 0 < (number := float(count)) < math.inf:
        return "step(60) for one second, or step(dt=1 / 240) for one short step"
    if number < 1:
        return f"step(dt={number:.6g}) for one step of that length"
    return f"step({round(number)}) for that many steps, or step({round(number * 60)}) for that many seconds"

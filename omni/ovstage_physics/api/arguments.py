"""Checks of the arguments that a Simulation takes. Each error shows the right call."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike
from pxr import Sdf, Usd

from ..contract.view import StageView
from ..model import names
from ..model.cells import FLT_MAX, Array
from ..model.errors import ArgumentTypeError, InputError
from ..model.paths import is_under
from ..model.rows import Rows

_LARGEST = 1e36  # it still fits PhysX's single precision as degrees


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


def thread_count(threads: object) -> int | None:
    if threads is None:
        return None
    if isinstance(threads, bool) or not isinstance(threads, SupportsIndex) or not 0 <= int(threads) <= 1024:
        raise InputError(f"threads cannot be {threads!r}. Give a whole number from 0 to 1024, or None for our choice.")
    return int(threads)


def _meant_by(count: object) -> str:
    if not isinstance(count, SupportsFloat) or not 0 < (number := float(count)) < math.inf:
        return "step(60) for one second, or step(dt=1 / 240) for one short step"
    if number < 1:
        return f"step(dt={number:.6g}) for one step of that length"
    return f"step({round(number)}) for that many steps, or step({round(number * 60)}) for that many seconds"


def broadcast(given: ArrayLike, shape: tuple[int, ...], what: str, labels: Sequence[str]) -> Array:
    """A copy of some numbers in that shape. `labels` has one for each place along its last axis."""
    values = np.empty(shape)
    try:
        values[...] = given
    except (TypeError, ValueError):
        raise _misfit(given, shape, what, labels) from None
    return values


def numbers(
    given: ArrayLike, shape: tuple[int, ...], what: str, labels: Sequence[str], *, is_gain: bool = False
) -> Array:
    """As `broadcast`, and they must be finite. A gain may be infinite, but not negative."""
    values = broadcast(given, shape, what, labels)
    is_usable = values >= 0 if is_gain else np.abs(values) < _LARGEST
    if not is_usable.all():
        place = tuple(np.argwhere(~is_usable)[0].tolist())
        remedy = "Give a number of 0 or more" if is_gain else "Give a finite number"
        raise InputError(f"{what} has {values[place]:g} at {place}, for {labels[place[-1]]}. {remedy}.")
    return np.minimum(values, FLT_MAX) if is_gain else values


def _misfit(given: ArrayLike, shape: tuple[int, ...], what: str, labels: Sequence[str]) -> InputError:
    try:
        own_shape = np.asarray(given, float).shape
    except (TypeError, ValueError):
        return ArgumentTypeError(f"{what} must be numbers, not {given!r:.80}.")
    return InputError(
        f"{what} has the shape {own_shape}, which does not fit {shape}. Its last axis is {', '.join(labels)}."
    )


def robot_indices(given: SupportsIndex | Iterable[SupportsIndex] | None, count: int) -> list[int]:
    if given is None:
        return list(range(count))
    chosen = np.array(list(given) if isinstance(given, Iterable) else [given])
    try:
        return sorted(set(np.arange(count)[chosen].tolist())) if chosen.size else []
    except IndexError:
        raise InputError(
            f"{given!r:.80} does not choose among {count} robots. Give indices from 0 to {count - 1}, as in reset([0])."
        ) from None


def vector(given: ArrayLike, what: str) -> Array:
    values = numbers(given, (3,), what, "xyz")
    if np.size(given) != 3:
        raise InputError(f"{what} is {given!r}. Give it as three numbers, as in (0, 0, 5).")
    return values


def require_solid(rows: Rows, path: str) -> None:
    if path not in rows or rows[path].schemas.isdisjoint((names.RIGID_BODY, names.COLLIDER)):
        raise InputError(f"{path} is neither a rigid body nor a collider. {_bodies_near(rows, path)}")


def require_dynamic(rows: Rows, path: str) -> None:
    if not rows.has_schema(path, names.RIGID_BODY):
        raise InputError(f"{path} is not a rigid body. {_bodies_near(rows, path)}")
    if not StageView(rows).prim(path).is_dynamic:
        raise InputError(
            f"No force moves {path}, which is kinematic or disabled. Make it dynamic, or edit its transform."
        )


def _bodies_near(rows: Rows, path: str) -> str:
    bodies = rows.with_schema(names.RIGID_BODY)
    near = [body for body in bodies if is_under(path, body) or is_under(body, path)] or get_close_matches(path, bodies)
    return f"Did you mean {' or '.join(near[:3])}?" if near else "bodies() lists those that there are."

"""Coroutines: work that a host can spread over its frames, and that other callers run at once."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")


class Errand(NamedTuple):
    """A call that may block. It uses no USD, so a host runs it on another thread."""

    run: Callable[[], object]
    what: str  # for the user who waits
    abort: Callable[[], None] | None  # makes `run` end soon. Any thread may call it


# Each `next` does a little. For an Errand that it yields, it is sent a call that gives the errand's result.
Slices: TypeAlias = Generator[Errand | None, Any, Result]


def errand(run: Callable[[], Result], what: str, abort: Callable[[], None] | None = None) -> Slices[Result]:
    result: Callable[[], Result] = yield Errand(run, what, abort)
    return result()


def at_once(slices: Slices[Result]) -> Result:
    try:
        part = next(slices)
        while True:
            part = slices.send(part.run if part else None)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    finally:
        slices.close()

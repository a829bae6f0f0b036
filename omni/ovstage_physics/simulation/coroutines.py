"""Coroutines: work that a host can spread over its frames, and that other callers run at once."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")


class BlockingCall(NamedTuple):
    """A call that may block. It uses no USD, so a host runs it on another thread."""

    run: Callable[[], object]
    what: str  # for the user who waits
    abort: Callable[[], None] | None  # makes `run` end soon. Any thread may call it


# Each `next` does a little. For a BlockingCall that it yields, it is sent a function that returns the result.
Coroutine: TypeAlias = Generator[BlockingCall | None, Any, Result]


def blocking_call(run: Callable[[], Result], what: str, abort: Callable[[], None] | None = None) -> Coroutine[Result]:
    result: Callable[[], Result] = yield BlockingCall(run, what, abort)
    return result()


def at_once(coroutine: Coroutine[Result]) -> Result:
    try:
        part = next(coroutine)
        while True:
            part = coroutine.send(part.run if part else None)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    finally:
        coroutine.close()

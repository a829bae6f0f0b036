"""Starting the engine's worker before it is needed, so that it and a command load their modules side by side."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .child import Child
from .interpreter import Worker

_MODULE = "engine.worker"
_waiting: list[Child] = []


@contextmanager
def head_start() -> Iterator[None]:
    with suppress(OSError):  # whoever needs the worker tries again, and reports it
        _waiting.append(Child(_MODULE, Worker()))
    try:
        yield
    finally:
        while _waiting:
            _waiting.pop().end(0)


def engine_process(worker: Worker) -> Child:
    return _waiting.pop() if _waiting and worker == Worker() else Child(_MODULE, worker)

"""What passes between a batch and its workers."""

from typing import Any, NamedTuple


class Job(NamedTuple):
    name: str
    path: str  # absolute, for workers on other machines
    options: dict[str, Any]


class Failure(NamedTuple):
    """In place of a task's value. The worker that it came from is not used again."""

    status: str  # "error", "crashed" or "timeout"
    reason: str
    log: str = ""


class Reply(NamedTuple):
    value: Any
    is_last: bool = False  # the next file would not run here as it does in a fresh process

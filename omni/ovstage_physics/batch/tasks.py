"""What passes between a batch and its workers."""

from typing import Any, NamedTuple

from ..model.batch_result import Status
from ..model.check_config import CheckConfig


class Job(NamedTuple):
    name: str
    path: str  # absolute, for workers on other machines
    config: CheckConfig
    wants_page: bool = False  # if it has a fault


class Failure(NamedTuple):
    """What comes back in place of a task's value. The worker that it came from is not used again."""

    status: Status
    reason: str
    log: str = ""


class Reply(NamedTuple):
    value: Any  # of the task, or a Failure
    is_last: bool = False  # the next file would not run here as it does in a fresh process

"""What is to be run: a start, what is added to the stage, a duration, and a source of commands."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .command_log import CommandLog
from .control import Event
from .repair import Repair

AT_REST_SECONDS = 3.0


class Controller(NamedTuple):
    start: Callable[[Any], Callable[[float], object]]  # is given the pipeline, anew for every run
    rate: float  # calls for each simulated second
    file: str | None = None


class Change(NamedTuple):
    """What one experiment changes."""

    text: str  # it follows "with", as in "maxForce at 33"
    repair: Repair = ()
    log: CommandLog | None = None  # other commands


@dataclass(frozen=True, eq=False)
class Scenario:
    """One run to make. With no commands and no animation, it ends early once all is at rest."""

    seconds: float = AT_REST_SECONDS
    commands: CommandLog | Controller | None = None
    edits: tuple[Repair, ...] = ()  # fixtures, and then changes
    remark: str = ""  # on how it differs from the stage as authored
    stage_seconds: float | None = None  # the time of the stage's animation at which it starts
    nudge: int = 0  # unless 0, the seed of a tiny change to the joints' starting positions
    with_contacts: bool = True  # in its trace
    saved: Event | None = None  # a state from an earlier run of a log, at whose time this one starts

    def with_change(self, change: Change) -> "Scenario":
        return replace(self, edits=(*self.edits, change.repair), commands=change.log or self.commands)


class Failure(NamedTuple):
    """Where and when a run goes wrong. A picture plots this, and not the cause."""

    kind: str  # of the symptom
    prim: str  # the joint, body or collider that shows it
    part: str  # the joint's axis, or the other prim that takes part
    onset: float  # seconds
    window: tuple[float, float]  # the seconds over which the finding's efforts are averaged
    way: float = 0.0  # the sign of the direction in which the joint should move. 0 if it has none


class Experiment(NamedTuple):
    """The scenario and the change that reproduce a finding."""

    scenario: Scenario  # with the cures of the causes that were found before
    change: Change | None = None  # that ended the symptom
    shows_at_once: bool = False  # the fault is best seen before the first step
    failure: Failure | None = None

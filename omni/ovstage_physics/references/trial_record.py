"""What a comparison saw in one trial, as plain data for its page."""

from typing import NamedTuple

from ..model.finding import Finding
from ..model.scenario import Scenario
from .motion import Motion
from .reference import Gap


class Step(NamedTuple):
    """One run of ours, and its gap to the reference."""

    change: str  # the last one that it has. It follows "with", and is empty for none
    scenario: Scenario
    gap: Gap


class TrialRecord(NamedTuple):
    name: str
    motion: Motion | None  # the reference's. None for a log
    steps: list[Step]  # as the trial starts, and then with each cause removed in turn
    findings: list[tuple[Finding, list[Step]]]  # a cause has the runs with and without it, the others being removed

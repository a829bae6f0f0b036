"""What a reference must give, and the bench on which our side is run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from ..analysis.robot_model import RobotModel
from ..diagnose.reruns import STEPS_OF_A_RUN
from ..diagnose.search import OutOfBudgetError
from ..lint.contexts import StageContext
from ..lint.wording import described
from ..model.cells import Array
from ..model.command_log import CommandLog
from ..model.finding import Finding, Severity
from ..model.scenario import Change, Scenario
from ..rollout.runner import Rollout, Runner
from ..simulation.pipeline import FRAME
from .motion import Motion


class GapCurve(NamedTuple):
    """One measure of a gap over time, for its plot."""

    title: str
    unit: str
    times: Array
    values: Array


class Gap(NamedTuple):
    """How far a run is from the reference. Both numbers are 1 at the tolerance."""

    size: float  # at its largest
    score: float  # over the whole run
    text: str  # the largest, with its unit
    prim: str  # where the two first diverge
    time: float
    curves: tuple[GapCurve, ...] = ()


@dataclass(frozen=True, eq=False)
class Difference:
    """A finding, and the change that takes it away."""

    finding: Finding
    change: Change
    adjust: Callable[[CommandLog], CommandLog] | None = None  # for a cause that is in the log, and not in the stage
    is_guess: bool = False  # nothing but an experiment speaks for it
    is_fitted: bool = False  # its value was chosen to narrow the gap, which a wrong parameter can do too

    @classmethod
    def of(cls, finding: Finding, text: str = "") -> "Difference":
        repair = finding.repair or finding.proposal
        return cls(finding, Change(text or described(repair), repair))

    def applied_to(self, scenario: Scenario) -> Scenario:
        log = scenario.commands
        adjusted = self.adjust(log) if self.adjust and isinstance(log, CommandLog) else None
        return scenario.with_change(self.change._replace(log=adjusted))


def without(differences: Iterable[Difference], scenario: Scenario) -> Scenario:
    """The scenario with those differences taken away."""
    for difference in differences:
        scenario = difference.applied_to(scenario)
    return scenario


class Bench:
    """Our side of a comparison, within a budget of steps."""

    def __init__(self, runner: Runner, budget: float) -> None:
        self.runner, self.steps = runner, budget

    def read(self, scenario: Scenario) -> tuple[StageContext, RobotModel]:
        """The stage at the scenario's start. Its context does not outlive the next run."""
        model = self.runner.load(scenario).model()
        return self.runner.stage_context(), model

    def audit(self, scenario: Scenario) -> list[Finding]:
        self.runner.load(scenario)
        found = self.runner.pipeline.diagnosis.findings(0.0)
        return [
            finding
            for finding in found
            if not finding.is_verdict and (finding.repair or finding.severity is not Severity.INFO)
        ]

    def rollout(self, scenario: Scenario, interval: float | None = FRAME, *, with_contacts: bool = False) -> Rollout:
        return self.runner.rollout(replace(scenario, with_contacts=with_contacts), interval=interval)

    def charge(self) -> None:
        """Counts one experiment."""
        if self.steps < STEPS_OF_A_RUN:
            raise OutOfBudgetError
        self.steps -= STEPS_OF_A_RUN


class Trial(Protocol):
    """One motion of the reference. Each method is given `scenario`, with some differences taken away."""

    name: str
    scenario: Scenario
    motion: Motion | None  # that of the reference. None for a log, whose scenario has the measured positions

    def gap(self, scenario: Scenario) -> Gap: ...

    def differences(self, scenario: Scenario) -> list[Difference]:
        """Those that can be read from the two sides."""

    def guesses(self, scenario: Scenario) -> list[Difference]:
        """What else may cause the gap, the likeliest first."""

    def allow_for_scatter(self, scenario: Scenario | None) -> None:
        """Widens the tolerance where that run of ours, or else the reference's, is chaotic."""

    def holds(self, change: Change) -> bool:
        """Whether a guess that closes the gap also passes what checks the reference has."""

    def caveat(self) -> str:
        """What to bear in mind where a gap is left."""

    def remarks(self) -> Sequence[Finding]:
        """What it could not judge."""


class Reference(Protocol):
    @property
    def name(self) -> str: ...

    def trials(self, bench: Bench, log: CommandLog | None) -> Iterator[Trial]: ...

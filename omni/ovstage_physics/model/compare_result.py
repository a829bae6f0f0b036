"""What `compare` found."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .finding import Finding, Severity
from .repair import Repair


class ComparedRun(NamedTuple):
    """One motion that both sides made. A gap is the largest distance between them, in words."""

    name: str
    seconds: float
    gap: str  # with the causes of the runs before it removed
    gap_left: str  # with its own removed too
    agrees: bool


@dataclass(frozen=True, slots=True)
class CompareResult:
    """Whether a stage moves as its reference does, and why not."""

    reference: str
    agrees: bool
    findings: list[Finding] = field(default_factory=list)
    runs: tuple[ComparedRun, ...] = ()
    repair: Repair = field(default=(), repr=False)  # those of the findings, in the order in which they were tried
    paths: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of the prims that the engine is given

    @property
    def is_partial(self) -> bool:
        """Whether something was left out, was chaotic, or is at fault without causing a gap."""
        return any(
            finding.id in ("not-compared", "run-chaotic") or finding.severity is not Severity.INFO
            for finding in self.findings
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `compare --json` prints it."""
        return {
            "reference": self.reference,
            "agrees": self.agrees,
            "findings": [finding.to_dict() for finding in self.findings],
            "runs": [run._asdict() for run in self.runs],
        }

"""What `check` found in one stage."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .coverage import Coverage
from .finding import Finding
from .readback import Built, Poses
from .scenario import Scenario


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The findings, the gravest first, and the facts of the run that they rest on."""

    findings: list[Finding]
    built: Built
    device: str  # where the engine really ran: "cpu" or "gpu"
    poses: Poses = field(compare=False, repr=False)  # after the trial run
    coverage: Coverage = Coverage(0, 0)  # noqa: RUF009
    scenario: Scenario | None = field(default=None, compare=False, repr=False)  # the first that was run
    paths: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of the prims that the engine is given

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with the findings as `check --json` prints them."""
        findings = [finding.to_dict() for finding in self.findings]
        return {
            "findings": findings,
            "built": asdict(self.built),
            "device": self.device,
            "coverage": self.coverage.to_dict(),
        }

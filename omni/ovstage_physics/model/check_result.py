"""What `check` found in one stage."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .finding import Finding
from .readback import Built, Poses


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The findings, the gravest first, and the facts of the run that they rest on."""

    findings: list[Finding]
    built: Built
    device: str  # where the engine really ran: "cpu" or "gpu"
    poses: Poses = field(compare=False, repr=False)  # after the trial run

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with the findings as `check --json` prints them."""
        findings = [finding.to_dict() for finding in self.findings]
        return {"findings": findings, "built": asdict(self.built), "device": self.device}

"""What `diff` found between two stages."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .cells import strict
from .finding import Finding

ADDED, REMOVED, RENAMED = "added", "removed", "renamed"


class Change(NamedTuple):
    """One physical difference, in the stage's units, with degrees."""

    prim: str  # its path in the new stage, unless it was removed
    what: str  # a column, "added", "removed", "renamed", or a word for what no one column holds
    old: Any
    new: Any
    unit: str = ""


class RobotChange(NamedTuple):
    """How one robot behaves differently."""

    path: str
    tests: dict[str, tuple[str, str]]  # the old and the new outcome of each test whose outcome differs
    body: str  # that ends the trial run farthest from where it did
    distance: float


@dataclass(frozen=True, slots=True)
class DiffResult:
    """The changes: first what was added, removed or renamed, and then the largest first."""

    changes: list[Change]
    new_findings: list[Finding]
    gone_findings: list[Finding]
    robots: list[RobotChange]
    length_unit: str

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `diff --json` prints it."""
        robots = (
            robot._asdict() | {"tests": {name: {"old": old, "new": new} for name, (old, new) in robot.tests.items()}}
            for robot in self.robots
        )
        content: dict[str, Any] = strict(
            {
                "changes": [change._asdict() for change in self.changes],
                "new_findings": [finding.to_dict() for finding in self.new_findings],
                "gone_findings": [finding.to_dict() for finding in self.gone_findings],
                "robots": list(robots),
            }
        )
        return content

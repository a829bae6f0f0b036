"""Something that a user should know about their stage."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from .repair import Repair


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Recorded(NamedTuple):
    """A row of the list of findings that comes with ovphysx."""

    kind: str  # "defect", "fragile" or "note"
    component: str
    column: str

    def to_dict(self) -> dict[str, str]:
        return {"class": self.kind, "component": self.component, "column": self.column}


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    severity: Severity
    prims: tuple[str, ...]  # more than one where clones are folded together; "/" is the stage itself
    message: str
    fix: str
    column: str | None = None
    file: str | None = None
    recorded: Recorded | None = None
    at_fault: str = "asset"  # or "engine", where the USD is valid and ovphysx falls short of it
    repair: Repair = field(default=(), compare=False)  # empty where a person must choose
    log: tuple[str, ...] = field(default=(), compare=False)  # what ovphysx logged about it

    @property
    def prim(self) -> str:
        return self.prims[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "severity": self.severity.value,
            "file": self.file,
            "prim": self.prim,
            "prims": list(self.prims),
            "column": self.column,
            "message": self.message,
            "fix": self.fix,
            "at_fault": self.at_fault,
            "fixable": bool(self.repair),
            **({"log": list(self.log)} if self.log else {}),
            **({"recorded": self.recorded.to_dict()} if self.recorded else {}),
        }

"""Something that a user should know about their stage."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    severity: Severity
    prims: tuple[str, ...]  # more than one where clones are folded together; "/" is the stage itself
    message: str
    fix: str
    column: str | None = None
    file: str | None = None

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
        }

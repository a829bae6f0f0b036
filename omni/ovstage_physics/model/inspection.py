"""All that is known about one prim. Plain data, for a terminal, a panel or JSON."""

import math
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any

from .cells import strict
from .finding import Finding
from .prim_state import PrimState
from .units import Units

UNRECORDED = "no parser default is recorded"  # the note of a column outside the documented contract


class Source(StrEnum):
    """Where a column's value comes from."""

    AUTHORED = "authored"
    FALLBACK = "fallback"
    PRODUCER = "producer"
    ABSENT = "absent"
    DROPPED = "dropped"  # authored in USD, but not published


@dataclass(frozen=True, slots=True)
class ColumnReport:
    """One column: what was written, its defaults, and what the parser takes."""

    group: str  # the prim type or API that the column belongs to
    source: Source
    value: Any = None
    layer: str | None = None  # the strongest layer that authors it
    type: str = ""
    units: str = ""
    raw_fallback: Any = None
    producer_writes: str = ""
    parser_default: Any = None
    default_formula: str = ""  # where the parser default follows the stage's units
    effective: Any = None  # what the parser takes; None if nothing does, or the engine works it out
    diverges: bool = False  # writing the raw fallback would parse differently from omitting the column
    inert: str | None = None  # why the parser does not read it
    note: str = ""
    surprise: str | None = None  # why it deserves a look

    @property
    def present(self) -> bool:
        """Whether ovstage has the column."""
        return self.source not in (Source.ABSENT, Source.DROPPED)

    @property
    def radians(self) -> Any:
        """The effective value, or else the value, of a column that is in degrees."""
        degrees = self.value if self.effective is None else self.effective
        if not self.units.startswith("deg"):
            return None
        if isinstance(degrees, list):
            return [math.radians(angle) for angle in degrees if isinstance(angle, int | float)]
        return math.radians(degrees) if isinstance(degrees, int | float) else None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        content = {member.name: getattr(self, member.name) for member in fields(self)}
        return {"present": self.present, **content, "source": self.source.value, "radians": self.radians}


@dataclass(frozen=True, slots=True)
class Inspection:
    """All that is known of one prim."""

    path: str
    type: str
    schemas: tuple[str, ...]
    columns: dict[str, ColumnReport]
    derived: dict[str, Any] = field(default_factory=dict)
    engine: dict[str, Any] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    dropped_schemas: tuple[str, ...] = ()  # applied in USD, but unknown to ovphysx
    no_row: str | None = None  # why the prim has no row
    units: Units = field(default_factory=Units)
    state: PrimState | None = None  # of a joint or a body in a running simulation

    def groups(self) -> dict[str, dict[str, ColumnReport]]:
        """The columns by the type or API that they belong to."""
        grouped: dict[str, dict[str, ColumnReport]] = {}
        for name, column in self.columns.items():
            grouped.setdefault(column.group, {})[name] = column
        return grouped

    def surprises(self) -> dict[str, ColumnReport]:
        """The columns that deserve a look."""
        return {name: column for name, column in self.columns.items() if column.surprise}

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        content: dict[str, Any] = strict(
            {
                "path": self.path,
                "type": self.type,
                "schemas": self.schemas,
                "columns": {name: column.to_dict() for name, column in self.columns.items()},
                "derived": self.derived,
                "engine": self.engine,
                "findings": [finding.to_dict() for finding in self.findings],
                "dropped_schemas": self.dropped_schemas,
                "no_row": self.no_row,
                "units": asdict(self.units),
                "state": self.state and self.state.to_dict(),
            }
        )
        return content

"""Something that a user should know about their stage."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from .repair import Repair

if TYPE_CHECKING:  # it needs NumPy, which the command line starts without
    from .scenario import Experiment

Mark = tuple[str, str, str]  # an id, a column or "", and a prim: what makes two findings the same one


INCOMPLETE = "check-incomplete"  # the id of a check that could not be made. It is never left out, and gives status 2

COMPOSITION_GAPS = ("layer-missing", "composition-error")  # the ids about what USD leaves out of a stage


class Severity(StrEnum):
    """How grave a finding is."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """The place among the severities: 0 for the gravest."""
        return _GRAVEST_FIRST.index(self)


_GRAVEST_FIRST = tuple(Severity)


class AtFault(StrEnum):
    """Which side a finding blames."""

    ASSET = "asset"
    ENGINE = "engine"  # the USD is valid, and ovphysx falls short of it


class RecordedKind(StrEnum):
    """The classes of ovphysx's list of findings."""

    DEFECT = "defect"
    FRAGILE = "fragile"
    NOTE = "note"


class Recorded(NamedTuple):
    """A row of the list of findings that comes with ovphysx."""

    kind: RecordedKind
    component: str
    column: str

    def to_dict(self) -> dict[str, str]:
        """Plain data, for JSON."""
        return {"class": str(self.kind), "component": self.component, "column": self.column}


class Alternative(NamedTuple):
    """Another change that ends the same symptom."""

    prim: str
    column: str | None


class FindingData(TypedDict):
    """A finding in JSON."""

    id: str
    severity: str
    file: str | None
    prim: str
    prims: list[str]
    column: str | None
    message: str
    fix: str
    at_fault: str
    fixable: bool
    measured: dict[str, float]
    confirmed_by: str | None
    affected: list[str]
    has_proposal: bool
    is_verdict: bool
    time: float | None
    alternatives: list[dict[str, str | None]]
    ovphysx_only: NotRequired[bool]
    line: NotRequired[int]
    edition: NotRequired[str]
    log: NotRequired[list[str]]
    recorded: NotRequired[dict[str, str]]


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault, with the prims that have it and its fix. `ovstage-physics explain ID` says more."""

    id: str
    severity: Severity
    prims: tuple[str, ...]  # more than one where clones are folded together; "/" is the stage itself
    message: str
    fix: str
    column: str | None = None
    file: str | None = None
    recorded: Recorded | None = None
    at_fault: AtFault = AtFault.ASSET
    repair: Repair = field(default=(), compare=False)  # empty where a person must choose
    log: tuple[str, ...] = field(default=(), compare=False)  # what ovphysx logged about it
    measured: dict[str, float] = field(default_factory=dict, compare=False)  # in the stage's units, with degrees
    confirmed_by: str | None = field(default=None, compare=False)  # the experiment that proved the cause
    affected: tuple[str, ...] = field(default=(), compare=False)  # the prims that misbehave because of it
    proposal: Repair = field(default=(), compare=False)  # a repair that needs a physical choice
    is_verdict: bool = False  # by SimReady's rules, and not about how the stage moves
    experiment: "Experiment | None" = field(default=None, compare=False, repr=False)  # the run that shows it
    edition: str | None = None  # of SimReady's rules, for a verdict
    time: float | None = field(default=None, compare=False)  # the seconds at which it first shows
    alternatives: tuple[Alternative, ...] = field(default=(), compare=False)
    line: int | None = None  # of the file, where that is a configuration
    is_ovphysx_only: bool | None = field(default=None, compare=False)  # None unless measured against omni.physx

    @property
    def prim(self) -> str:
        """The first of the prims."""
        return self.prims[0]

    @property
    def has_sound_proposal(self) -> bool:
        """Whether an experiment confirmed the proposal, for a symptom that is unlikely to be intended."""
        return bool(self.proposal and self.confirmed_by) and self.severity is not Severity.INFO

    @property
    def marks(self) -> list[Mark]:
        """A key for the finding at each of its prims, which ignores the numbers in its message."""
        return [(self.id, self.column or "", prim) for prim in self.prims]

    def without(self, known: Collection[Mark]) -> "Finding | None":
        """The finding for just those prims where it is not known. None if there are none."""
        if self.experiment:  # which of several columns leads is for the run to say
            known = {(id, self.column or "", prim) for id, _, prim in known}
        prims = tuple(mark[2] for mark in self.marks if mark not in known or self.id == INCOMPLETE)
        return replace(self, prims=prims) if prims else None

    def to_dict(self) -> FindingData:
        """The finding as plain data, for JSON."""
        data: FindingData = {
            "id": self.id,
            "severity": self.severity.value,
            "file": self.file,
            "prim": self.prim,
            "prims": list(self.prims),
            "column": self.column,
            "message": self.message,
            "fix": self.fix,
            "at_fault": str(self.at_fault),
            "fixable": bool(self.repair),
            "measured": dict(self.measured),
            "confirmed_by": self.confirmed_by,
            "affected": list(self.affected),
            "has_proposal": self.has_sound_proposal,
            "is_verdict": self.is_verdict,
            "time": self.time,
            "alternatives": [alternative._asdict() for alternative in self.alternatives],
        }
        if self.is_ovphysx_only is not None:
            data["ovphysx_only"] = self.is_ovphysx_only
        if self.line:
            data["line"] = self.line
        if self.edition:
            data["edition"] = self.edition
        if self.log:
            data["log"] = list(self.log)
        if self.recorded:
            data["recorded"] = self.recorded.to_dict()
        return data

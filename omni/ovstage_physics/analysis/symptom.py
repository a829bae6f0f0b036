"""Something that a run should not show."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

HALF_GONE = 0.5  # an experiment must bring a symptom's size below this, and not only below 1


class Kind(StrEnum):
    """In the order of inquiry: an earlier kind can be the cause of a later one."""

    BLOW_UP = "blow-up"
    LAUNCH = "launch"
    OVERLAP = "overlap"
    ADRIFT = "adrift"
    FALL_THROUGH = "fall-through"
    FLING = "fling"
    STRETCH = "stretch"
    SINKING = "sinking"
    HOVERING = "hovering"
    SUSPENDED = "suspended"
    FROZEN = "frozen"
    TIPPING = "tipping"
    WHEELSPIN = "wheelspin"
    SWING = "swing"
    OFF_TARGET = "off-target"
    LIMP = "limp"
    OFF_SPEED = "off-speed"
    SLIP = "slip"
    BUMPING = "bumping"
    JITTER = "jitter"
    SLIDING = "sliding"


Key: TypeAlias = tuple[Kind, str, str]  # by which a symptom is found again in another run


@dataclass(frozen=True, slots=True)
class Symptom:
    """One measure of one mechanism. It is plain data, and so outlives the run."""

    kind: Kind
    mechanism: str
    prim: str  # the joint or body that shows it
    size: float  # 1 where it starts to be a fault
    account: str  # a sentence
    relief: str  # a clause, for a run in which it is small. Empty if it is either there or not
    measured: dict[str, float] = field(default_factory=dict)
    part: str = ""  # the joint's axis, or the other prim that takes part
    may_be_meant: bool = False

    @property
    def key(self) -> Key:
        return self.kind, self.prim, self.part

    @property
    def is_present(self) -> bool:
        return self.size >= 1

    @property
    def order(self) -> tuple[int, float, str, str]:
        return list(Kind).index(self.kind), -round(self.size, 2), self.prim, self.part

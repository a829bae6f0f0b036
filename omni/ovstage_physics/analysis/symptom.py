"""Symptoms: the faults that a run can show."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias


class Kind(StrEnum):
    """Of symptoms that start together, an earlier kind can be the cause of a later one."""

    BLOW_UP = "blow-up"
    LAUNCH = "launch"
    OVERLAP = "overlap"
    ADRIFT = "adrift"
    FALL_THROUGH = "fall-through"
    FLING = "fling"
    BREAK = "break"
    STRETCH = "stretch"
    SINKING = "sinking"
    HOVERING = "hovering"
    SUSPENDED = "suspended"
    FROZEN = "frozen"
    WHIP = "whip"
    MIMIC_ERROR = "mimic-error"
    TIPPING = "tipping"
    WHEELSPIN = "wheelspin"
    OFF_COURSE = "off-course"
    SWING = "swing"
    OFF_TARGET = "off-target"
    LIMP = "limp"
    OFF_SPEED = "off-speed"
    RESISTED = "resisted"
    SLIP = "slip"
    PASS_THROUGH = "pass-through"
    BLOCKED = "blocked"
    TWIST = "twist"
    BUMPING = "bumping"
    JITTER = "jitter"
    SLIDING = "sliding"


Key: TypeAlias = tuple[Kind, str, str]  # by which a symptom is found again in another run


@dataclass(frozen=True, slots=True)
class Symptom:
    """One detector's measure of one mechanism, even below the tolerance. It holds no reference to the run."""

    kind: Kind
    mechanism: str
    prim: str  # the joint, body or collider that shows it
    size: float  # 1 at its tolerance
    onset: float  # the seconds at which it starts to show
    evident: float  # and those by which it is clear
    values: dict[str, float] = field(default_factory=dict)  # in SI units
    part: str = ""  # the joint's axis, or the other prim that takes part
    may_be_meant: bool = False

    @property
    def key(self) -> Key:
        return self.kind, self.prim, self.part

    @property
    def is_present(self) -> bool:
        return self.size >= 1

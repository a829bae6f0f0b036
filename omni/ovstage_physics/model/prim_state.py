"""What one prim is doing at a moment of a run."""

from dataclasses import asdict, dataclass
from typing import Any

from .cells import strict
from .contact import Contact


@dataclass(frozen=True, slots=True)
class AxisState:
    """One axis of an articulation's joint, in USD's units: degrees for one that turns."""

    axis: str
    is_angular: bool
    position: float
    velocity: float
    target: float
    limits: tuple[float, float]
    stiffness: float
    damping: float
    effort: float  # all that acts along it: the drive, a limit, friction
    max_effort: float  # of its drive
    gravity_effort: float  # what it takes to hold this pose
    effort_budget: dict[str, float | None] | None = None  # each term along the axis. None for one that is not measured


@dataclass(frozen=True, slots=True)
class PrimState:
    """A joint's axes, or what touches a body or a collider."""

    seconds: float
    axes: tuple[AxisState, ...] = ()
    contacts: tuple[Contact, ...] | None = None  # None where they are off, or the prim can touch nothing

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        contacts = None if self.contacts is None else [contact.to_dict() for contact in self.contacts]
        content = {"seconds": self.seconds, "axes": strict([asdict(axis) for axis in self.axes]), "contacts": contacts}
        return content | ({"effort_budget": strict(self.axes[0].effort_budget)} if self.axes else {})

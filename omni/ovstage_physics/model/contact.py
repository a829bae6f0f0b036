"""Contacts between colliders."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from .cells import Array, strict


class EngineContact(NamedTuple):
    """A pair of colliders, as the engine reports it. Forces are those on `body`, in world space."""

    body: str
    other: str
    collider: str
    other_collider: str
    materials: tuple[str, str]  # "" for the default
    normal_force: Array
    friction_force: Array
    separation: float
    slip_speed: float
    points: Array


@dataclass(frozen=True, slots=True, eq=False)
class Contact:
    """Two colliders that touch, in stage units and world space. What a GPU cannot report is NaN."""

    body: str  # the one that was asked about
    other: str  # a body, or a static collider
    collider: str
    other_collider: str
    normal_force: float
    friction_force: float
    friction: float  # the pair's coefficient after combining: the dynamic one while it slips, and else the static
    slipping: bool
    slip_speed: float  # of the point that slides fastest
    separation: float  # of the deepest point. Below zero where they overlap
    points: Array  # (n, 3)
    normal: Array  # the direction in which `body` is pushed. Zeros if it is not

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        content: dict[str, Any] = strict(
            asdict(self) | {"points": self.points.tolist(), "normal": self.normal.tolist()}
        )
        return content

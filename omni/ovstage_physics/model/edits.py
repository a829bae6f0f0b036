"""What became of a user's edits."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Route(StrEnum):
    """How an edit reached the engine, from the cheapest way to the dearest, or that it did not."""

    UPDATE = "update"
    COLLIDER = "rebuild-collider"
    BODY = "rebuild-body"
    JOINT = "rebuild-joint"
    ARTICULATION = "rebuild-articulation"
    REATTACH = "re-attach"
    HELD = "held-back"  # invalid for now, and picked up once it is valid
    IGNORED = "ignored"  # valid, but the engine has no use for it


class EditKind(StrEnum):
    """What became of a row."""

    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"


@dataclass(frozen=True, slots=True)
class Edit:
    """One prim's part of an edit, and how it fared."""

    path: str
    columns: tuple[str, ...]  # empty where the whole row came or went
    route: Route
    reason: str = ""
    change: EditKind = EditKind.CHANGED

    @property
    def took_effect(self) -> bool:
        """Whether the engine has the edit."""
        return self.route not in (Route.HELD, Route.IGNORED)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        return {
            "path": self.path,
            "change": str(self.change),
            "columns": list(self.columns),
            "route": self.route.value,
            "reason": self.reason,
        }

    def __str__(self) -> str:
        what = ", ".join(self.columns) or self.change
        return f"{self.path} ({what}): {self.route}" + (f", because {self.reason}" if self.reason else "")


@dataclass(frozen=True, slots=True)
class SyncReport:
    """What became of the edits in one sync. It is false when nothing that bears on physics was edited."""

    edits: tuple[Edit, ...] = ()
    cells_written: int = 0
    rebuilt: tuple[str, ...] = ()  # rows that were deleted and written again; empty for a re-attach
    lost: tuple[str, ...] = ()  # state that the engine gave no way to carry across

    def __bool__(self) -> bool:
        return bool(self.edits)

    def followed_by(self, later: "SyncReport") -> "SyncReport":
        """This report and a later one, as one."""
        return SyncReport(
            (*self.edits, *later.edits),
            self.cells_written + later.cells_written,
            (*self.rebuilt, *later.rebuilt),
            (*self.lost, *later.lost),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        return {
            "edits": [edit.to_dict() for edit in self.edits],
            "cells_written": self.cells_written,
            "rebuilt": list(self.rebuilt),
            "lost": list(self.lost),
        }

    def __str__(self) -> str:
        return "\n".join([*map(str, self.edits), *(f"Lost: {what}" for what in self.lost)]) or "Nothing changed."

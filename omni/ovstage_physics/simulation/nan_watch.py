"""Noticing that bodies have turned to NaN after an edit."""

from collections.abc import Sequence

import numpy as np

from ..model.cells import Array
from ..model.edits import Edit, SyncReport


class NanWatch:
    """Looks for NaN after an edit.

    Reading poses costs more than a small step. So it looks ever more rarely, and at all that the user reads.
    """

    def __init__(self) -> None:
        self._edit: Edit | None = None
        self._edited_at = self._next_look = 0.0
        self._known: set[str] = set()

    def note(self, report: SyncReport, seconds: float) -> None:
        if applied := [edit for edit in report.edits if edit.took_effect]:
            self._edit = applied[0]
            self._edited_at = self._next_look = seconds

    def is_due(self, seconds: float) -> bool:
        return self._edit is not None and seconds > self._next_look

    def look(self, paths: Sequence[str], positions: Array, orientations: Array, seconds: float) -> str | None:
        """A warning, if more bodies have become NaN."""
        if self._edit is None:
            return None
        self._next_look = seconds + (seconds - self._edited_at)
        is_sound = np.isfinite(positions).all(axis=1) & np.isfinite(orientations).all(axis=1)
        broken = {paths[index] for index in np.flatnonzero(~is_sound).tolist()}
        news, self._known = sorted(broken - self._known), broken
        if not news:
            return None
        others = f" and {len(news) - 1:,} more" if len(news) > 1 else ""
        return (
            f"The pose of {news[0]}{others} is NaN at {seconds:.3g} s. The last edit, at {self._edited_at:.3g} s, was "
            f"{self._edit}. Undo it and call reset(). findings() may say what is wrong with it."
        )

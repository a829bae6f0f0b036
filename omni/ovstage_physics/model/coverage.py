"""What a check has judged, and what it has not."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Skipped(NamedTuple):
    prims: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Coverage:
    """How many of the dynamic bodies were watched for symptoms, and under what."""

    watched: int
    of: int
    skipped: tuple[Skipped, ...] = ()
    under: str = ""  # it follows "watched", as in "for 4 s under pick.csv"

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        skipped = [{"prims": list(skipped.prims), "reason": skipped.reason} for skipped in self.skipped]
        return {"watched": self.watched, "of": self.of, "under": self.under, "skipped": skipped}

    def __str__(self) -> str:
        bodies = f"{self.watched:,} of {self.of:,} {'body' if self.of == 1 else 'bodies'}"
        reasons = dict.fromkeys(skipped.reason for skipped in self.skipped)
        return " ".join([f"Watched {bodies}{f' {self.under}' if self.under else ''}.", *reasons])

"""One finding for one cause: leaving out those that another finding explains."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ..model.finding import Finding, Severity
from .rule import Rule


class Raised(NamedTuple):
    """A finding, before it is known whether another explains it."""

    rule: Rule
    finding: Finding
    explained_at: Collection[str]


class Suppression:
    """Decides which findings stand.

    Only a finding that was raised, is selected and is more than a note can explain another.
    """

    def __init__(self, raised_at: Callable[[str], Iterable[Raised]], selected: Collection[str] | None) -> None:
        self._raised_at = raised_at
        self._selected = selected

    def unexplained(self, raised: Iterable[Raised]) -> list[Finding]:
        standing = [candidate for candidate in raised if not self._is_explained(candidate)]
        echoed = {
            (finding.prim, finding.column)
            for rule, finding, _ in standing
            if rule.explains_its_column and self._has_weight(finding)
        }
        return [
            finding
            for rule, finding, _ in standing
            if not echoed or rule.explains_its_column or (finding.prim, finding.column) not in echoed
        ]

    def _is_explained(self, raised: Raised) -> bool:
        for path in raised.explained_at:
            for cause in self._raised_at(path):
                if cause.rule.id in raised.rule.explained_by and self._has_weight(cause.finding):
                    return True
        return False

    def _has_weight(self, finding: Finding) -> bool:
        return finding.severity is not Severity.INFO and (self._selected is None or finding.id in self._selected)

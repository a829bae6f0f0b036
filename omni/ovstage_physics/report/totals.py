"""A batch in numbers, and the words that its reports share."""

from collections import Counter
from collections.abc import Iterable

from ..model.batch_result import FAILURES, FileChange, Result, Status, failing_findings
from ..model.finding import Severity

# Worst first. The first three are files that did not run to the end.
VERDICTS = {
    "crashed": "crashed",
    "timeout": "timed out",
    "error": "could not run",
    "faulty": "with errors",
    "doubtful": "with warnings",
    "ok": "clean",
}
CHANGES = {
    "new": "with new findings",
    "mended": "with fixed findings",
    "motion": "with changed motion",
    "status": "with another status",
    "added": "added",
    "removed": "no longer there",
}


def verdict(result: Result) -> str:
    """The status, with "findings" told apart by their severity."""
    if result["status"] != Status.FINDINGS:
        return str(result["status"])
    return "faulty" if any(finding["severity"] == Severity.ERROR for finding in result["findings"]) else "doubtful"


def unjudged(result: Result) -> str:
    """Sentences on the motion that a finished check did not judge. Empty if it judged all."""
    coverage = result.get("coverage")  # an older result has none
    if not coverage or (coverage["watched"] >= coverage["of"] and not coverage["skipped"]):
        return ""
    reasons = dict.fromkeys(skipped["reason"] for skipped in coverage["skipped"])
    return " ".join([f"Watched {coverage['watched']:,} of {coverage['of']:,} bodies.", *reasons])


class Totals:
    def __init__(self, results: Iterable[Result]) -> None:
        self.verdicts: Counter[str] = Counter()
        self.statuses: Counter[str] = Counter()
        self.seconds = 0.0
        self.failing = 0  # files that ran, and whose findings reach their threshold
        self.partly_judged = 0  # files that ran, and of whose motion some was not judged
        self.setups: set[str] = set()
        self._files_by_finding: Counter[tuple[str, str]] = Counter()
        for result in results:
            self.verdicts[verdict(result)] += 1
            self.statuses[result["status"]] += 1
            self.failing += bool(failing_findings(result))
            self.partly_judged += bool(unjudged(result))
            self.seconds += result.get("seconds", 0.0)
            self._files_by_finding.update({(finding["id"], finding["severity"]) for finding in result["findings"]})
            if "device" in result:
                steps, engine = result["options"]["steps"], result["versions"]["ovphysx"]
                setup = f"{steps} steps with ovphysx {engine} on the {result['device'].upper()}"
                self.setups.add(", selecting ".join([setup, *result["options"].get("variants", ())]))

    @property
    def files(self) -> int:
        return self.verdicts.total()

    @property
    def unfinished(self) -> int:
        """The files that did not run to the end."""
        return sum(self.verdicts[status] for status in FAILURES)

    @property
    def passed(self) -> bool:
        return not self.failing and not self.unfinished

    def commonest(self) -> list[tuple[str, str, int]]:
        """The commonest findings, with their severity and number of files.

        Notes come last, since nearly every file has some.
        """
        rows = [(id, severity, files) for (id, severity), files in self._files_by_finding.items()]
        return sorted(rows, key=lambda row: (row[1] == Severity.INFO, -row[2], row[1] != Severity.ERROR, row))


def count_changes(changes: Iterable[FileChange]) -> dict[str, int]:
    counts = Counter(kind for change in changes for kind in CHANGES if change.get(kind))
    return {kind: counts[kind] for kind in CHANGES if counts[kind]}

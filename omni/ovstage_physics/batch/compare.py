"""What changed between two batches."""

import math
import os
from collections.abc import Collection

from ..model.batch_result import FAILURES, FileChange, MotionChange, Result
from ..model.finding import FindingData
from .results_folder import Results


def compare(old: Results, new: Results, is_whole: bool) -> dict[str, FileChange]:
    """An entry for each file that differs. A shard cannot tell a file that was removed from another shard's."""
    earlier_names = _pair(old.names, new.names)
    changes: dict[str, FileChange] = {}
    for result in new:
        earlier = earlier_names.get(result["file"])
        if earlier is None:
            changes[result["file"]] = {"added": True}
        elif change := _change(old[earlier], result):
            changes[result["file"]] = change
    removed = sorted(set(old.names) - set(earlier_names.values())) if is_whole else []
    for name in removed:
        changes[name] = {"removed": True}
    return changes


def _pair(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """The old name of each file: the same name or, for a library that has moved, by the name below its top folder."""
    if same := {name: name for name in new if name in old}:
        return same
    old_by_tail = _by_tail(old)
    return {name: old_by_tail[tail] for tail, name in _by_tail(new).items() if tail in old_by_tail}


def _by_tail(names: Collection[str]) -> dict[str, str]:
    top = os.path.commonprefix(list(names)).rfind(os.sep) + 1  # noqa: RUF071 (cut back to a folder)
    return {name[top:]: name for name in names}


def _change(old: Result, new: Result) -> FileChange:
    change: FileChange = {}
    if old["status"] in FAILURES or new["status"] in FAILURES:  # a crash has no findings, but has fixed none
        if old["status"] != new["status"]:
            change["status"] = {"old": old["status"], "new": new["status"]}
        return change
    if appeared := _only_in(new, old):
        change["new"] = appeared
    if gone := _only_in(old, new):
        change["mended"] = gone
    if old["poses"]["digest"] != new["poses"]["digest"]:
        change["motion"] = _motion(old, new)
    return change


def _only_in(result: Result, other: Result) -> list[FindingData]:
    """The findings that the other result lacks: prim by prim, however clones were folded."""
    known = {_identity(finding, prim) for finding in other["findings"] for prim in finding["prims"]}
    found: list[FindingData] = []
    for finding in result["findings"]:
        if prims := [prim for prim in finding["prims"] if _identity(finding, prim) not in known]:
            found.append({**finding, "prim": prims[0], "prims": prims})
    return found


def _identity(finding: FindingData, prim: str) -> tuple[str | None, ...]:
    """A key for a finding, without its message, whose numbers may change."""
    return finding["id"], finding["severity"], finding["column"], prim


def _motion(old: Result, new: Result) -> MotionChange:
    before, after = old["poses"]["sample"], new["poses"]["sample"]
    moves = [(math.dist(map(float, before[prim]), map(float, after[prim])), prim) for prim in after if prim in before]
    distance, prim = max((move for move in moves if move[0] > 0), default=(None, None))
    summary = f"{prim} ends {distance:.3g} stage units from where it did." if prim else "The final poses differ."
    earlier = _setup(old)
    causes = [f"{key} {earlier.get(key)} → {value}" for key, value in _setup(new).items() if earlier.get(key) != value]
    return {"prim": prim, "distance": distance, "summary": summary + (f" ({', '.join(causes)})" if causes else "")}


def _setup(result: Result) -> dict[str, object]:
    """The options and versions that could account for a change in motion."""
    return {
        "bodies": result["built"]["bodies"],
        "ovphysx": result["versions"]["ovphysx"],
        **result["options"],
        "variants": " ".join(result["options"].get("variants", ["none"])),
        "device": result["device"],
    }

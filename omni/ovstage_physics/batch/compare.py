"""What changed between two batches."""

import math
import os
from collections.abc import Collection
from typing import Any

from ..model.batch_result import Result
from ..report.totals import FAILURES, Change
from .results_folder import Results


def compare(old: Results, new: Results, is_whole: bool) -> dict[str, Change]:
    """An entry for each file that differs. A shard cannot tell a file that was removed from another shard's."""
    earlier_names = _pair(old.names, new.names)
    changes: dict[str, Change] = {}
    for result in new:
        earlier = earlier_names.get(result["file"])
        if change := {"added": True} if earlier is None else _change(old[earlier], result):
            changes[result["file"]] = change
    removed = sorted(set(old.names) - set(earlier_names.values())) if is_whole else []
    return changes | {name: {"removed": True} for name in removed}


def _pair(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """By name or, for a library that has moved, by the name below its top folder."""
    if same := {name: name for name in new if name in old}:
        return same
    old_by_tail = _by_tail(old)
    return {name: old_by_tail[tail] for tail, name in _by_tail(new).items() if tail in old_by_tail}


def _by_tail(names: Collection[str]) -> dict[str, str]:
    top = os.path.commonprefix(list(names)).rfind(os.sep) + 1  # noqa: RUF071 (cut back to a folder)
    return {name[top:]: name for name in names}


def _change(old: Result, new: Result) -> Change:
    if old["status"] in FAILURES or new["status"] in FAILURES:  # a crash has no findings, but has mended none
        return {} if old["status"] == new["status"] else {"status": {"old": old["status"], "new": new["status"]}}
    change = {"new": _only_in(new, old), "mended": _only_in(old, new), "motion": _motion(old, new)}
    return {kind: content for kind, content in change.items() if content}


def _only_in(result: Result, other: Result) -> list[dict[str, Any]]:
    """Prim by prim, however clones were folded. Messages hold numbers, which may differ while the fault stays."""
    known = {(each["id"], each["severity"], each["column"], p) for each in other["findings"] for p in each["prims"]}
    found = []
    for each in result["findings"]:
        if prims := [p for p in each["prims"] if (each["id"], each["severity"], each["column"], p) not in known]:
            found.append(each | {"prim": prims[0], "prims": prims})
    return found


def _motion(old: Result, new: Result) -> dict[str, Any] | None:
    if old["poses"]["digest"] == new["poses"]["digest"]:
        return None
    before, after = old["poses"]["sample"], new["poses"]["sample"]
    distances = {p: math.dist(map(float, before[p]), map(float, after[p])) for p in after if p in before}
    distance, prim = max(((each, prim) for prim, each in distances.items() if each > 0), default=(None, None))
    summary = f"{prim} ends {distance:.3g} stage units from where it did." if prim else "The final poses differ."
    setups = [
        {
            "bodies": each["built"]["bodies"],
            "ovphysx": each["versions"]["ovphysx"],
            **each["options"],
            "variants": " ".join(each["options"].get("variants", ["none"])),
            "device": each["device"],
        }
        for each in (old, new)
    ]
    causes = [
        f"{key} {setups[0].get(key)} → {value}" for key, value in setups[1].items() if setups[0].get(key) != value
    ]
    return {"prim": prim, "distance": distance, "summary": summary + (f" ({', '.join(causes)})" if causes else "")}

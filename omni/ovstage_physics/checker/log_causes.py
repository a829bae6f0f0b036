"""The engine's log, set beside the prims that it names."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..contract.joint_columns import PRISMATIC
from ..diagnose.rule import Hit, is_verdict
from ..model.finding import Finding, Severity
from ..model.paths import ROOT
from ..model.readback import LogLine
from ..model.rows import Rows
from ..rules.engine_log import engine_log

_PATH = re.compile(r"(?<![\w.])(?:/\w+)+")


_SOURCE_POSITION = re.compile(r",? FILE /.*", re.DOTALL)


_HARMLESS = re.compile(r"deprecated|adjusted the thickness")


_LONGEST = 300


# Lines that name no prim, or another than the one at fault, and the findings that are their cause.
_ECHOES = {
    "Invalid limit parameters": ("joint-limit-one-sided", "value-invalid"),
    "only supported on GPU": ("needs-gpu",),
    "closed articulation": ("articulation-loop", "joint-not-built"),
    "with kinematic bodies": ("articulation-link-kinematic",),
    "between static bodies": ("articulation-link-kinematic",),
    "part of an articulation": ("articulation-not-built", "articulation-link-kinematic"),
    "disjointed body transforms": ("joint-snaps", "target-missing"),
    "Invalid PhysX transform": ("trial-nan", "trial-explosion"),
    "attachShape": ("shape-not-built",),
    "mimic joint feature": ("mimic-not-built",),
    "non-finite bounds": ("trial-nan", "trial-explosion"),
    "setCMassLocalPose": ("principal-axes-not-unit",),
    "invalid parameter": ("value-invalid", "gravity-unresolved"),
}


def with_log(findings: Iterable[Finding], log: Iterable[LogLine], rows: Rows) -> list[Finding]:
    """Each line goes to a finding on a prim that it names, or becomes one."""
    found = list(findings)
    faults = [(index, each) for index, each in enumerate(found) if each.severity != "info" and not is_verdict(each)]
    by_prim: dict[str, list[int]] = {}
    for index, each in faults:
        for path in each.prims:
            by_prim.setdefault(path, []).append(index)
    by_id = {each.id: index for index, each in reversed(faults)}
    for text in dict.fromkeys(" ".join(_SOURCE_POSITION.sub("", line.text).split()) for line in log):
        named = [path for path in _PATH.findall(text) if path in rows]
        causes = [id for sign, ids in _ECHOES.items() if sign in text for id in ids]
        nearby = [index for path in named for index in by_prim.get(path, ())]
        owners = [index for index in nearby if found[index].id in causes] or [by_id[id] for id in causes if id in by_id]
        # The engine takes a slider that starts away from zero for a joint that will snap.
        is_harmless = _HARMLESS.search(text) or (
            "disjointed" in text and named and rows[named[0]].type_name == PRISMATIC
        )
        owner = next(iter(owners or (() if is_harmless else nearby)), None)
        shown = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
        if owner is None:
            hit = Hit(f"ovphysx says: {shown}", severity=Severity.INFO if is_harmless else None)
            found.append(engine_log.finding(named[0] if named else ROOT, hit))
        elif len(found[owner].log) < 2:  # clones would repeat it without end
            found[owner] = replace(found[owner], log=(*found[owner].log, shown))
    return found

"""The parts of a stage that USD could not put together. The rest of it still runs."""

import re
from typing import Any

from ..model.finding import Finding, Severity
from ..model.paths import ROOT
from .open_stage import why_unreadable

_MISSING = re.compile(r"Could not (?:open asset|load sublayer) @(.*?)@")
_SESSION_LAYER = re.compile(r",@anon:[^@]*@")  # its name holds an address, which differs from run to run


def composition_findings(stage: Any) -> list[Finding]:
    prims_by_problem: dict[tuple[str, str, str], dict[str, None]] = {}
    for error in stage.GetCompositionErrors():
        text = _SESSION_LAYER.sub("", " ".join(str(error).split()))
        if (missing := _MISSING.search(text)) and (cause := why_unreadable(missing[1])):
            problem = ("layer-missing", f"{missing[1]} is not simulated.", f"It {cause}")
        elif missing:
            problem = (
                "layer-missing",
                f"{missing[1]} could not be opened, so whatever it holds is not simulated.",
                "Put the file there, or correct the reference, payload or sublayer that names it.",
            )
        else:
            problem = (
                "composition-error",
                f"USD left something out: {text}",
                "Correct the reference, payload or sublayer that it names.",
            )
        site = error.rootSite.path.GetPrimPath().pathString if error.rootSite else ""
        prims_by_problem.setdefault(problem, {})[site or ROOT] = None
    return [
        Finding(finding_id, Severity.WARNING, tuple(sorted(prims)), message, fix)
        for (finding_id, message, fix), prims in sorted(prims_by_problem.items())
    ]

"""Findings as SARIF 2.1.0, for code-scanning services."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import __version__
from ..diagnose.registry import RULES
from ..model.finding import Finding

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif(checked: Iterable[tuple[Path, list[Finding]]], failures: Iterable[str] = ()) -> dict[str, Any]:
    results = [_result(file, finding) for file, findings in checked for finding in findings]
    notes = [{"level": "error", "message": {"text": text}} for text in failures]
    rules = [_rule(id) for id in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "ovstage-physics", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(id: str) -> dict[str, Any]:
    rule = RULES[id]
    return {
        "id": id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.cause},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(file: Path, finding: Finding) -> dict[str, Any]:
    uri = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="surrogateescape")
    # Square brackets would make a link of a user's text.
    text = f"{finding.prim}: {finding.message} Fix: {finding.fix}".replace("[", r"\[").replace("]", r"\]")
    identity = f"{finding.id} {finding.prim} {finding.column}".encode(errors="replace")
    location = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}},
        "logicalLocations": [{"fullyQualifiedName": prim} for prim in finding.prims],
    }
    return {
        "ruleId": finding.id,
        "level": _LEVELS[finding.severity],
        "message": {"text": text},
        "locations": [location],
        "partialFingerprints": {"prim/v1": hashlib.sha256(identity).hexdigest()},
    }

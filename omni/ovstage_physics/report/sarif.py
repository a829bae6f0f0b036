"""Findings as SARIF 2.1.0, for code-scanning services."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import __version__
from ..lint.rule import Hit
from ..model.finding import INCOMPLETE, Finding
from ..rules import RULES
from ..usd.source_lines import Place
from .words import account, printable

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif(located: Iterable[tuple[Path, Finding, Place | None]], failures: Mapping[Path, str]) -> dict[str, Any]:
    """A file that failed is a result too. GitHub may drop the whole upload of a run that is called unsuccessful."""
    failed = (
        (file, RULES[INCOMPLETE].finding(Hit(text, fix="See the message.")), None) for file, text in failures.items()
    )
    results = [_result(*each) for each in (*located, *failed)]
    notes = [{"level": "error", "message": _message(text)} for text in failures.values()]
    rules = [_rule(id) for id in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "ovstage-physics", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(id: str) -> dict[str, Any]:
    rule = RULES[id]
    return {
        "id": id,
        "shortDescription": _message(rule.title),
        "fullDescription": _message(rule.cause),
        "help": _message(rule.fix),
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(file: Path, finding: Finding, place: Place | None) -> dict[str, Any]:
    identity = hashlib.sha256(f"{finding.id} {finding.prim} {finding.column}".encode(errors="replace")).hexdigest()
    layer = file
    if place and os.path.realpath(place.file) != os.path.realpath(file):
        layer = Path(place.file if file.is_absolute() else os.path.relpath(place.file))
    region = {"startLine": place.line if place else 1}
    properties: dict[str, Any] = {"measured": finding.measured, "edition": finding.edition}
    location = {
        "physicalLocation": {"artifactLocation": {"uri": _uri(layer)}, "region": region},
        "logicalLocations": [{"fullyQualifiedName": prim} for prim in dict.fromkeys(finding.prims)],
    }
    return {
        "ruleId": finding.id,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.prim}: {account(finding.message, finding.confirmed_by)} Fix: {finding.fix}"),
        "properties": {name: value for name, value in properties.items() if value},
        "analysisTarget": {"uri": _uri(file)},
        "locations": [location],
        "partialFingerprints": {"prim/v1": identity, "primaryLocationLineHash": identity},  # GitHub reads the second
    }


def _uri(file: Path) -> str:
    if not file.is_absolute():
        return quote(file.as_posix(), errors="surrogateescape")
    return (Path(os.path.realpath(file.parent), file.name) if ".." in file.parts else file).as_uri()  # SARIF bans ".."


def _message(text: str) -> dict[str, str]:
    """A message that stays text.

    In SARIF, braces mark a placeholder and `[a](b)` is a link. Other brackets stand for themselves.
    """
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}

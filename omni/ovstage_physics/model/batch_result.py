"""One line of results.jsonl. Users keep these, so a change in their meaning needs a new FORMAT."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .errors import InputError
from .finding import Finding, Severity

FORMAT = 1
Result = dict[str, Any]  # a line of results.jsonl


def finished(file: str, findings: Iterable[Finding], **facts: Any) -> Result:
    listed = [each.to_dict() | {"file": file} for each in findings]
    status = "findings" if any(each["severity"] != Severity.INFO for each in listed) else "ok"
    return {"file": file, "status": status, "findings": listed, **facts}


def failed(file: str, status: str, reason: str, log: str = "") -> Result:
    return {"file": file, "status": status, "findings": [], "reason": reason, "log": log}


def require_readable(format: object, source: Path) -> None:
    if not isinstance(format, int):
        raise InputError(f"{source} was not written by `ovstage-physics batch`. Name another folder.")
    if format > FORMAT:
        raise InputError(
            f"{source} is in format {format}, and this ovstage-physics reads up to {FORMAT}. "
            "Upgrade it, or name another folder."
        )

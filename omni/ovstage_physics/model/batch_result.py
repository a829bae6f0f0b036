"""What a batch stores. Users keep these files, so a change in their meaning needs a new FORMAT."""

from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from .errors import InputError
from .finding import INCOMPLETE, FindingData, Severity
from .options import FailOn

if TYPE_CHECKING:  # it loads NumPy, which the command line starts without
    from .check_result import CheckResult

FORMAT = 1


class Status(StrEnum):
    OK = "ok"
    FINDINGS = "findings"
    ERROR = "error"
    CRASHED = "crashed"
    TIMEOUT = "timeout"


FAILURES = (Status.CRASHED, Status.TIMEOUT, Status.ERROR)  # the file did not run to the end

Versions = dict[str, str | int]  # of each package, and of the "format"


class Options(TypedDict):
    """The options that bear on the result of a file that runs to the end."""

    steps: int
    device: str
    mode: str
    static: bool
    variants: NotRequired[list[str]]
    fail_on: NotRequired[str]
    require: NotRequired[list[str]]
    commands: NotRequired[list[str]]
    isaaclab: NotRequired[str]
    reference: NotRequired[str]
    selection: NotRequired[str]  # a digest of all else that decides which findings are reported


class PoseSummary(TypedDict):
    digest: str  # tells whether anything moved differently
    sample: dict[str, list[float | str]]  # tells by about how much


class Result(TypedDict):
    """One line of results.jsonl."""

    file: str
    status: Status
    findings: list[FindingData]
    # Of a file that failed.
    reason: NotRequired[str]
    log: NotRequired[str]
    # Of a file that ran to the end.
    built: NotRequired[dict[str, int]]
    poses: NotRequired[PoseSummary]
    device: NotRequired[str]
    timings: NotRequired[dict[str, float]]
    layers: NotRequired[dict[str, str | None]]  # the fingerprint of each
    page: NotRequired[str]  # of a file with a fault. From a worker its text, and once stored its place in the folder
    # Added by the pool, and so on every line that is stored.
    seconds: NotRequired[float]
    coverage: NotRequired[dict[str, Any]]
    options: NotRequired[Options]
    versions: NotRequired[Versions]


class Manifest(TypedDict):
    """What batch.json holds."""

    format: int
    shard: list[int]  # which, and of how many
    files: int
    inputs: str  # a digest of their names
    options: Options


class MotionChange(TypedDict):
    prim: str | None
    distance: float | None
    summary: str


class FileChange(TypedDict, total=False):
    """One entry of changes.json."""

    new: list[FindingData]
    mended: list[FindingData]
    motion: MotionChange
    status: dict[str, Status]  # "old" and "new"
    added: bool
    removed: bool


def finished(file: str, checked: "CheckResult") -> Result:
    findings = [replace(finding, file=file).to_dict() for finding in checked.findings]
    is_clean = all(finding.severity is Severity.INFO for finding in checked.findings)
    status = Status.OK if is_clean else Status.FINDINGS
    result: Result = {"file": file, "status": status, "findings": findings, "built": asdict(checked.built)}
    result["coverage"] = checked.coverage.to_dict()
    if gap := next((finding for finding in checked.findings if finding.id == INCOMPLETE), None):
        result["status"], result["reason"], result["log"] = Status.ERROR, gap.message, ""
    return result


def failed(file: str, status: Status, reason: str, log: str = "") -> Result:
    return {"file": file, "status": status, "findings": [], "reason": reason, "log": log}


def failing_findings(result: Result) -> list[FindingData]:
    """Those that reach the threshold with which the file was checked."""
    fail_on = FailOn(result["options"].get("fail_on", FailOn.ERROR) if "options" in result else FailOn.ERROR)
    return [finding for finding in result["findings"] if fail_on.covers(finding["severity"])]


def require_readable(format: object, source: Path) -> None:
    if not isinstance(format, int):
        raise InputError(f"{source} was not written by `ovstage-physics batch`. Name another folder.")
    if format > FORMAT:
        raise InputError(
            f"{source} is in format {format}, and this ovstage-physics reads up to {FORMAT}. "
            "Upgrade it, or name another folder."
        )

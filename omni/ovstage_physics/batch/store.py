"""A batch's folder. Results are appended as they finish, and every other change replaces a whole file."""

import fcntl
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from ..report.json import document
from ..report.totals import Result
from .result import FORMAT, require_readable
from .writing import replace_file, writing_to

RESULTS, SET_ASIDE, MANIFEST = "results.jsonl", "set-aside.jsonl", "batch.json"
PAGE, JUNIT, CHANGES = "report.html", "junit.xml", "changes.json"


class Results:
    """A results file, by the name of each input. Only an index is in memory, and the file may be replaced meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[str, int] = {}
        try:
            self._stream = open(path if path.exists() else os.devnull, "rb")  # noqa: SIM115 (closed with this object)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
        offset = 0
        for line in self._stream:
            if (result := _parsed(line, path)) is not None:
                self._offsets[result["file"]] = offset
            offset += len(line)

    def __del__(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()

    @property
    def names(self) -> Collection[str]:
        return self._offsets.keys()

    def __getitem__(self, name: str) -> Result:
        self._stream.seek(self._offsets[name])
        result: Result = json.loads(self._stream.readline())
        return result

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, sorted(self._offsets))


def results_in(folder: Path) -> Results:
    if not os.path.isfile(folder / RESULTS):
        raise InputError(f"{folder} has no {RESULTS}. Name the --out folder of a batch.")
    return Results(folder / RESULTS)


def manifest_in(folder: Path) -> dict[str, Any]:
    damaged = InputError(f"{folder / MANIFEST} is missing or damaged. Run that batch again, and keep it.")
    try:
        manifest: dict[str, Any] = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise damaged from None
    require_readable(manifest.get("format"), folder / MANIFEST)
    match manifest:
        case {"shard": [int(), int()], "files": int(), "inputs": str(), "options": dict()}:
            return manifest
    raise damaged


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock however this process ends."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another batch is writing to {folder}. Wait for it, or give each run and shard its own --out."
            ) from None
        except OSError as error:
            raise InputError(f"{folder} cannot be locked: {error.strerror}. Use --out on another disk.") from None
        yield


def begin(folder: Path, manifest: dict[str, Any], names: Iterable[str], holds: Callable[[Result], bool]) -> set[str]:
    """Leaves in results.jsonl the earlier results for `names` that still hold, and says whose those are.

    The others are set aside, one for each file, so that a mistyped command does not cost a night's work.
    """
    earlier = (Results(folder / RESULTS), Results(folder / SET_ASIDE))
    kept: dict[str, Results] = {}
    for name in names:
        if source := next((each for each in earlier if name in each.names and holds(each[name])), None):
            kept[name] = source
    spare = {name: each for each in reversed(earlier) for name in each.names if kept.get(name) is not each}
    with writing_to(folder):
        for stale in (PAGE, JUNIT, CHANGES):  # or CI would publish them after a run that was cut short
            (folder / stale).unlink(missing_ok=True)
    if spare:
        aside = dict.fromkeys(earlier[1].names, earlier[1]) | spare
        replace_results(folder / SET_ASIDE, (source[name] for name, source in aside.items()))
    replace_results(folder / RESULTS, (source[name] for name, source in kept.items()))
    replace_file(folder / MANIFEST, [document({"format": FORMAT, **manifest}), "\n"])
    return set(kept)


def append(folder: Path, result: Result) -> None:
    with writing_to(folder / RESULTS), (folder / RESULTS).open("a", encoding="utf-8") as stream:
        stream.write(document(result) + "\n")


def replace_results(path: Path, results: Iterable[Result]) -> None:
    replace_file(path, (document(result) + "\n" for result in results))


def _parsed(line: bytes, source: Path) -> Result | None:
    """None for a line that was cut short, whose file then runs again."""
    try:
        result = json.loads(line)
    except ValueError:
        return None
    versions = result.get("versions") if isinstance(result, dict) else None
    require_readable(versions.get("format") if isinstance(versions, dict) else None, source)
    return result if {"file", "status", "findings", "seconds", "options"} <= result.keys() else None

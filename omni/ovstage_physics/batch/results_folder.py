"""A batch's folder. Results are appended as they finish, and every other change replaces a whole file."""

import fcntl
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from ..files import kinds
from ..files.writer import Writer, is_foreign, writing_to
from ..model.batch_result import Manifest, Result, require_readable
from ..model.errors import InputError
from ..report.json import document
from .asset_pages import AssetPages

RESULTS, SET_ASIDE, MANIFEST = "results.jsonl", "set-aside.jsonl", "batch.json"
PAGE, JUNIT, CHANGES = "report.html", "junit.xml", "changes.json"
_KINDS = {
    RESULTS: kinds.RESULTS,
    SET_ASIDE: kinds.RESULTS,
    MANIFEST: kinds.MANIFEST,
    PAGE: kinds.PAGE,
    JUNIT: kinds.JUNIT,
    CHANGES: kinds.CHANGES,
}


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


def manifest_in(folder: Path) -> Manifest:
    damaged = InputError(f"{folder / MANIFEST} is missing or damaged. Run that batch again, and keep it.")
    try:
        content = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise damaged from None
    require_readable(content.get("format"), folder / MANIFEST)
    match content:
        case {"shard": [int(), int()], "files": int(), "inputs": str(), "options": dict()}:
            return cast(Manifest, content)
    raise damaged


def has_foreign_files(folder: Path) -> bool:
    with writing_to(folder):
        return os.path.isdir(folder) and any(
            is_foreign(Path(os.path.realpath(folder), name), kind) for name, kind in _KINDS.items()
        )


def files_in(folder: Path) -> list[Path]:
    return [folder / name for name in _KINDS]


class OutFolder:
    """The --out of a batch or a merge. Files that are not among ours are left alone."""

    def __init__(self, folder: Path, writer: Writer, *, compares: bool) -> None:
        self.name = folder
        self.path = Path(os.path.realpath(folder))
        if os.path.exists(self.path) and not os.path.isdir(self.path):
            raise InputError(f"{folder} is a file, and --out takes a folder. Name another place.")
        wanted = {name: kind for name, kind in _KINDS.items() if compares or name != CHANGES}
        self._files = {name: writer.claim(folder / name, kind) for name, kind in wanted.items()}
        self.pages = AssetPages(folder, writer)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks the folder. The system releases the lock however this process ends."""
        with writing_to(self.name):
            self.path.mkdir(parents=True, exist_ok=True)
            lock = (self.path / ".lock").open("a")
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another batch is writing to {self.name}. Wait for it, or give each run and shard its own --out."
                ) from None
            except OSError as error:
                raise InputError(
                    f"{self.name} cannot be locked: {error.strerror}. Use --out on another disk."
                ) from None
            yield

    def begin(self, manifest: Manifest, names: Iterable[str], holds: Callable[[Result], bool]) -> set[str]:
        """Leaves in results.jsonl the earlier results for `names` that still hold, and says whose those are.

        The others are set aside, one for each file, so that a mistyped command does not cost a night's work.
        """
        earlier = (self._earlier(RESULTS), self._earlier(SET_ASIDE))
        kept: dict[str, Results] = {}
        for name in names:
            if source := next((results for results in earlier if name in results.names and holds(results[name])), None):
                kept[name] = source
        spare = {
            name: results for results in reversed(earlier) for name in results.names if kept.get(name) is not results
        }
        if spare:
            aside = dict.fromkeys(earlier[1].names, earlier[1]) | spare
            self.replace_results((source[name] for name, source in aside.items()), SET_ASIDE)
        self.replace_results(source[name] for name, source in kept.items())
        self.replace(MANIFEST, [document(manifest), "\n"])
        return set(kept)

    def append(self, result: Result) -> None:
        if "page" in result:
            result["page"] = self.pages.store(result["file"], result["page"])
        with writing_to(self.name / RESULTS), (self.path / RESULTS).open("a", encoding="utf-8") as stream:
            stream.write(document(result) + "\n")

    def replace(self, name: str, chunks: Iterable[str]) -> None:
        self._files[name].write(chunks)

    def replace_results(self, results: Iterable[Result], name: str = RESULTS) -> None:
        self.replace(name, (document(result) + "\n" for result in results))

    def drop_stale_pages(self) -> None:
        self.pages.prune(result for name in (RESULTS, SET_ASIDE) for result in self._earlier(name))

    def drop_changes(self) -> None:
        """Removes an earlier run's comparison, which would seem to be this one's."""
        with writing_to(self.name / CHANGES):
            if not is_foreign(self.path / CHANGES, kinds.CHANGES):
                (self.path / CHANGES).unlink(missing_ok=True)

    def _earlier(self, name: str) -> Results:
        return Results(Path(os.devnull) if is_foreign(self.path / name, kinds.RESULTS) else self.path / name)


def _parsed(line: bytes, source: Path) -> Result | None:
    """The result on a line. None for a line that was cut short, whose file then runs again."""
    try:
        result = json.loads(line)
    except ValueError:
        return None
    versions = result.get("versions") if isinstance(result, dict) else None
    require_readable(versions.get("format") if isinstance(versions, dict) else None, source)
    return result if {"file", "status", "findings", "seconds", "options"} <= result.keys() else None

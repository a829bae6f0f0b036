"""Findings that a project has accepted, so that only new ones are reported."""

import json
import os
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ..files.kinds import FileKind
from ..model.errors import InputError
from ..model.finding import Finding, Mark

FORMAT, VERSION = "ovstage-physics-baseline", 1
_AGAIN = "Write it again with --write-baseline and --force."


def _has_mark(file: Path) -> bool:
    try:
        return bool(json.loads(file.read_bytes())["format"] == FORMAT)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


BASELINE = FileKind("baseline", _has_mark)


class Baseline:
    """A finding is known by its file, id, column and prim. Files are relative to the baseline, so both can move."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._known: dict[str, set[Mark]] = {}

    def read(self) -> "Baseline":
        places_of = cache(self._places)
        for number, entry in enumerate(self._entries(), 1):
            fields = entry if isinstance(entry, dict) else {}
            file, id, column, prims = (fields.get(key) for key in ("file", "id", "column", "prims"))
            texts = (file, id, column or "", *prims) if isinstance(prims, list) else (None,)
            if not all(isinstance(text, str) for text in texts) or not (places := places_of(file)):
                raise InputError(f"{self._file}: finding {number} needs a file, an id and a list of prims. {_AGAIN}")
            for place in places:
                self._known.setdefault(place, set()).update((str(id), column or "", prim) for prim in prims or ())
        return self

    def accepted_in(self, stage_file: Path) -> frozenset[Mark]:
        return frozenset(self._known.get(_identity(stage_file), ()))

    def text(self, checked: Iterable[tuple[Path, list[Finding]]]) -> str:
        """The contents of a baseline that accepts these findings."""
        entries = [
            {"file": self._name(file), "id": finding.id, "column": finding.column, "prims": list(finding.prims)}
            for file, findings in checked
            for finding in findings
        ]
        content = json.dumps({"format": FORMAT, "version": VERSION, "findings": entries}, indent=2)
        return f"{content}\n"

    def _entries(self) -> list[Any]:
        try:
            data = self._file.read_bytes()
            content = json.loads(data) if data.strip() else None  # from bytes, it takes a byte-order mark and UTF-16
        except OSError as error:
            raise InputError(
                f"{self._file} cannot be read: {error.strerror}. Make one with --write-baseline."
            ) from None
        except UnicodeDecodeError:
            raise InputError(f"{self._file} is not text in UTF-8. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._file} is not JSON ({error}). {_AGAIN}") from None
        if (
            not isinstance(content, dict)
            or content.get("format") != FORMAT
            or not isinstance(content.get("findings"), list)
        ):
            raise InputError(
                f"{self._file} is {'not a baseline' if data.strip() else 'empty'}. Make one with --write-baseline."
            )
        if content.get("version") != VERSION:
            raise InputError(
                f"{self._file} has version {content.get('version')!r}, and this release reads {VERSION}. {_AGAIN}"
            )
        entries: list[Any] = content["findings"]
        return entries

    def _name(self, stage_file: Path) -> str:
        """The file's name as it is reached from the baseline.

        Where a link leads can differ between machines, and between edits.
        """
        folder, real = os.path.dirname(os.path.realpath(self._file)), os.path.realpath(stage_file)
        spellings = (os.path.abspath(stage_file), Path(os.path.realpath(stage_file.parent), stage_file.name), real)
        names = (
            Path(os.path.relpath(spelling, folder)) for spelling in spellings if os.path.realpath(spelling) == real
        )
        nearest = min(names, key=lambda name: name.parts.count(".."))
        return os.fsencode(nearest.as_posix()).decode(errors="surrogateescape")  # the same, whatever the locale

    def _places(self, name: str) -> set[str]:
        """The files that an entry may mean. Empty if no file can have that name."""
        folders = (self._file.parent, Path(os.path.realpath(self._file)).parent)
        try:
            spelling = os.fsdecode(name.encode(errors="surrogateescape"))
            return {
                _identity(folder / variant) for folder in folders for variant in (spelling, spelling.replace("\\", "/"))
            }
        except ValueError:
            return set()


def _identity(file: Path) -> str:
    """A canonical path for a file, with symlinks resolved and Unicode normalised."""
    return unicodedata.normalize("NFC", os.fsencode(os.path.realpath(file)).decode(errors="surrogateescape"))

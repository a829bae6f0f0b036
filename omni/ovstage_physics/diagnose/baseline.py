"""Findings that a project has accepted, so that only new ones are reported."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from ..model.finding import Finding

FORMAT, VERSION = "ovstage-physics-baseline", 1
_AGAIN = "Write it again with --write-baseline."


class Baseline:
    """A finding is known by its file, id, column and prim. Files are relative to the baseline, so both can move."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._known: set[tuple[str, str, str, str]] = set()

    def read(self) -> "Baseline":
        for number, entry in enumerate(self._entries(), 1):
            fields = entry if isinstance(entry, dict) else {}
            file, id, column, prims = (fields.get(key) for key in ("file", "id", "column", "prims"))
            texts = (file, id, column or "", *prims) if isinstance(prims, list) else (None,)
            if not all(isinstance(text, str) for text in texts):
                raise InputError(f"{self._file}: finding {number} needs a file, an id and a list of prims. {_AGAIN}")
            self._known.update((str(file).replace("\\", "/"), str(id), column or "", prim) for prim in prims or ())
        return self

    def new_in(self, stage_file: Path, findings: Iterable[Finding]) -> list[Finding]:
        """Each finding, for just those of its prims that the baseline lacks."""
        name, fresh = self._name(stage_file), []
        for each in findings:
            prims = tuple(prim for prim in each.prims if (name, each.id, each.column or "", prim) not in self._known)
            fresh += [replace(each, prims=prims)] if prims else []
        return fresh

    def write(self, checked: Iterable[tuple[Path, list[Finding]]]) -> None:
        entries = [
            {"file": self._name(file), "id": each.id, "column": each.column, "prims": list(each.prims)}
            for file, findings in checked
            for each in findings
        ]
        content = json.dumps({"format": FORMAT, "version": VERSION, "findings": entries}, indent=2)
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(f"{content}\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"{self._file} cannot be written: {error.strerror}. Name another place.") from None

    def _entries(self) -> list[Any]:
        try:
            content = json.loads(self._file.read_bytes())  # from bytes, it takes a byte-order mark and UTF-16
        except OSError as error:
            raise InputError(
                f"{self._file} cannot be read: {error.strerror}. Make one with --write-baseline."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._file} is not JSON ({error}). {_AGAIN}") from None
        if (
            not isinstance(content, dict)
            or content.get("format") != FORMAT
            or not isinstance(content.get("findings"), list)
        ):
            raise InputError(f"{self._file} is not a baseline. Make one with --write-baseline.")
        if content.get("version") != VERSION:
            raise InputError(
                f"{self._file} has version {content.get('version')!r}, and this release reads {VERSION}. {_AGAIN}"
            )
        entries: list[Any] = content["findings"]
        return entries

    def _name(self, stage_file: Path) -> str:
        return Path(os.path.relpath(stage_file.resolve(), self._file.resolve().parent)).as_posix()

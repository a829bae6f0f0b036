"""A project's settings: ovstage-physics.toml, or [tool.ovstage-physics] in pyproject.toml."""

import os
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..files.reader import reading
from ..model.errors import InputError
from ..model.options import Device, Edition, FailOn, Mode, RobotTest, VariantSelection

NAME = "ovstage-physics"
_FILES = (f".{NAME}.toml", f"{NAME}.toml", "pyproject.toml")  # the first that is in a folder wins


@dataclass(frozen=True)
class Settings:
    file: Path
    values: dict[str, Any]  # by the option's name, with _ for -

    def files_for(self, stage_file: Path, table: str) -> tuple[str, ...]:
        """The files that a table names for an asset, relative to the settings' folder."""
        named = (
            name
            for pattern, names in self.values.get(table, {}).items()
            if self.matches(stage_file, pattern)
            for name in names
        )
        return tuple(dict.fromkeys(os.path.abspath(self.file.parent / name.replace("\\", "/")) for name in named))

    def matches(self, stage_file: Path, pattern: str) -> bool:
        """A pattern names files or folders, from the settings' folder. With no slash, it does so at any depth."""
        relative = Path(os.path.relpath(os.path.abspath(stage_file), os.path.abspath(self.file.parent)))
        wanted = _composed(pattern.replace("\\", "/").removeprefix("./").rstrip("/"))
        names = [place.as_posix() if "/" in wanted else place.name for place in (relative, *relative.parents[:-1])]
        spellings = (wanted, wanted.replace("**/", ""))
        return any(
            name == wanted or fnmatchcase(name, spelling) for name in map(_composed, names) for spelling in spellings
        )


def nearest_settings(folder: Path) -> Settings | None:
    """The settings in the folder, or in the nearest one above. A pyproject.toml counts only if it has our table."""
    start = Path(os.path.abspath(folder))
    candidates = (above / name for above in (start, *start.parents) for name in _FILES)
    return next(filter(None, (_read(file) for file in candidates if os.path.isfile(file))), None)


def named_settings(file: Path) -> Settings:
    if settings := _read(file):
        return settings
    raise InputError(f"{file} has no [tool.{NAME}] table. Add one, or name another file.")


def ids_meant(entries: Sequence[str]) -> frozenset[str]:
    """The ids that the words select. A misspelt one is an error."""
    if not entries:
        return frozenset()
    from ..rules import RULES  # they load USD, which a batch otherwise leaves to its workers

    return frozenset(RULES.selection(entries, ()))


def _read(file: Path) -> Settings | None:
    try:
        with reading(file):
            table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Fix that line.") from None
    tools = table.get("tool")
    if isinstance(tools, dict) and (ours := next((key for key in tools if key.replace("_", "-") == NAME), None)):
        table = tools[ours]
    elif file.name == "pyproject.toml":
        return None
    if not isinstance(table, dict):
        raise InputError(f"{file}: tool.{NAME} must be a table. Start it with the line [tool.{NAME}].")
    return Settings(file, {key.replace("-", "_"): _checked(file, key, value) for key, value in table.items()})


def _checked(file: Path, key: str, value: Any) -> Any:
    if key not in _READERS:
        near = get_close_matches(key.lower(), _READERS, 1, 0.5)
        hint = f"Did you mean {near[0]}?" if near else f"These are: {', '.join(_READERS)}."
        raise InputError(f"{file}: {key} is not a setting. {hint}")
    try:
        return _READERS[key](value)
    except InputError as error:
        raise InputError(f"{file}: {key}: {error}") from None


def _typed(kind: type, example: str) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if type(value) is not kind or (kind is int and value < 0):  # type: ignore[operator]
            raise InputError(f"It cannot be {value!r}. Write it like {example}.")
        return value

    return read


def _texts(value: Any) -> tuple[str, ...]:
    listed: Iterable[Any] = value if isinstance(value, list) else [value]
    return tuple(map(_typed(str, '["one", "another"]'), listed))


def _ids(value: Any) -> tuple[str, ...]:
    ids_meant(_texts(value))
    return _texts(value)


def _patterns(value: Any, example: str) -> Mapping[str, Any]:
    table: Mapping[str, Any] = _typed(dict, example)(value)
    if stray := next((key for key in table if key in _READERS), None):
        raise InputError(f"{stray} is below the table's heading, which makes it a pattern. Move it above.")
    return table


def _ids_by_pattern(value: Any) -> dict[str, tuple[str, ...]]:
    return {pattern: _ids(ids) for pattern, ids in _patterns(value, '{ "pattern" = ["id"] }').items()}


def _ids_by_prim(value: Any) -> dict[str, tuple[str, ...]]:
    table = _ids_by_pattern(value)
    if wrong := next((key for key in table if not key.rpartition(":")[2].startswith(("/", "*"))), None):
        raise InputError(f'{wrong} is not a prim path. Write "/World/arm", or "robots/arm.usd:/World/arm".')
    return table


def _files_by_pattern(value: Any) -> dict[str, tuple[str, ...]]:
    table = _patterns(value, '{ "robots/arm.usda" = ["motions/pick.csv"] }')
    found = {pattern: _texts(files) for pattern, files in table.items()}
    if code := next(
        (file for files in found.values() for file in files if ".py:" in file or file.endswith(".py")), None
    ):
        raise InputError(f"{code} is code, which no settings can run. Name a CSV log, or pass --controller.")
    return found


def _variants(value: Any) -> tuple[str, ...]:
    for text in _texts(value):
        VariantSelection.parse(text)
    return _texts(value)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


_READERS: dict[str, Callable[[Any], Any]] = {
    "select": _ids,
    "ignore": _ids,
    "per-file-ignores": _ids_by_pattern,
    "per-prim-ignores": _ids_by_prim,
    "exclude": _texts,
    "fail-on": FailOn,
    "baseline": _typed(str, '"known.json"'),
    "static": _typed(bool, "true"),
    "steps": _typed(int, "60"),
    "budget": _typed(int, "5400"),
    "simready": lambda value: Edition(_typed(str, '"2026.10", with the quotes')(value)),
    "device": Device,
    "mode": Mode,
    "variant": _variants,
    "commands": _files_by_pattern,
    "isaaclab": _files_by_pattern,
    "require": lambda value: tuple(map(RobotTest, _texts(value))),
}

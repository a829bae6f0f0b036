"""From the files, folders, globs and lists that a user names to the files themselves."""

import glob
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

from ..files.kinds import USD_SUFFIXES, is_usd
from ..model.errors import InputError
from .list_files import LIST_SUFFIXES, listed


class Input(NamedTuple):
    name: str  # spelled as the user spelled it, so that results from two checkouts compare
    is_named: bool  # not merely come across in a folder or by a glob


def identity(name: str) -> str:
    """A canonical path for a file. A symlink stays a file of its own, since its relative layers differ."""
    folder, base = os.path.split(name)
    return os.path.join(os.path.realpath(folder), base)


def gather(arguments: Iterable[str]) -> list[Input]:
    """Each file once, sorted by name. A named file that is missing stays, to get a result that says so."""
    found: dict[str, Input] = {}
    for argument in map(os.path.expanduser, arguments):
        entries = listed(argument) if _is_list(argument) else [argument]
        for entry in entries:
            for candidate in _expand(entry):
                key = identity(candidate.name)
                if key not in found or candidate.is_named > found[key].is_named:
                    found[key] = candidate._replace(name=_tidied(candidate.name))
    return sorted(found.values())


def stands_for_many(argument: str) -> bool:
    return _is_list(argument) or os.path.isdir(os.path.expanduser(argument)) or _is_glob(argument)


def _is_list(argument: str) -> bool:
    return argument.lower().endswith(LIST_SUFFIXES) and not os.path.isdir(argument)


def _tidied(name: str) -> str:
    """The name without needless parts.

    `link/../a.usd` is beside the folder that the link leads to, so it is not `a.usd`.
    """
    tidy = os.path.normpath(name)
    if ".." not in name or identity(tidy) == identity(name):
        return tidy
    return identity(name) if os.path.isabs(name) else os.path.relpath(identity(name))


def _expand(entry: str) -> list[Input]:
    if os.path.isdir(entry):
        names = list(_walk(entry))
    elif _is_glob(entry):
        folder, base = os.path.split(entry)
        pattern = os.path.join(glob.escape(folder), base) if os.path.isdir(folder) else entry
        matches = sorted(glob.glob(pattern, recursive=True))
        names = [name for match in matches for name in (_walk(match) if os.path.isdir(match) else [match])]
    elif os.path.lexists(entry) or is_usd(entry):
        return [Input(entry, True)]
    else:
        raise InputError(f"{entry} does not exist. Name a USD file, a folder, a glob or a .txt list.")
    if inputs := [Input(name, False) for name in names if is_usd(name)]:
        return inputs
    raise InputError(f"{entry} has no {', '.join(USD_SUFFIXES[:-1])} or {USD_SUFFIXES[-1]} file. Check the path.")


def _is_glob(entry: str) -> bool:
    """Whether the entry is a pattern. Brackets in the name of a folder that exists are only brackets."""
    folder, base = os.path.split(entry)
    uncertain = base if os.path.isdir(folder) else entry
    return not os.path.lexists(entry) and glob.escape(uncertain) != uncertain


def _walk(top: str) -> Iterator[str]:
    """Follows links to folders, once each. Hidden names are thumbnails, backups and version control."""
    seen = set()
    for folder, folders, files in os.walk(top, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "lost+found")
        yield from (os.path.join(folder, name) for name in files if not name.startswith("."))


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"{error.filename} cannot be listed: {error.strerror}. Check its permissions.")

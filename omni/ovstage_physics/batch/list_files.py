"""A text file that names inputs, one on each line."""

import codecs
import glob
import os
import re
import unicodedata
from pathlib import Path

from ..model.errors import InputError

LIST_SUFFIXES = (".txt", ".lst", ".list")
_QUOTED = re.compile(r"""(["'])(.*)\1""")


def listed(file: str) -> list[str]:
    folders = [os.path.dirname(file)]
    if os.path.islink(file):
        folders.append(os.path.dirname(os.path.realpath(file)))
    folders.append("")  # for lists such as `find . > lists/all.txt` writes
    entries = []
    for number, text in enumerate(re.split(r"\r\n?|\n", _text(file).rstrip("\x1a")), 1):
        line = text.lstrip("\ufeff").strip()  # lists that were joined have a byte-order mark each
        if not line or line.startswith("#"):
            continue
        name = quoted[2] if (quoted := _QUOTED.fullmatch(line)) else line
        if entry := _locate(name, folders):
            entries.append(entry)
        elif re.search(r"(?i)\.usd[acz]?\Z", name):  # its result will say that it is missing
            entries.append(os.path.join(folders[0], _as_path(name)))
        else:
            raise InputError(f"{file} lists {name}, which does not exist. Correct line {number}, or start it with #.")
    if not entries:
        raise InputError(f"{file} lists nothing. Put a file, folder or glob on each line.")
    return entries


def _text(file: str) -> str:
    try:
        data = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell's `>` writes it
    try:
        text = data.decode("utf-16" if is_wide else "utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{file} is not text in UTF-8. Save it as UTF-8.")
    return text


def _locate(name: str, folders: list[str]) -> str | None:
    """A path that exists, or a glob that matches. Windows has its own slashes, and macOS its own accents."""
    if not name:
        return None
    slashed = name.replace("\\", "/")
    spellings = dict.fromkeys((name, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))))
    for folder in folders:
        for spelling in map(_as_path, spellings):
            if os.path.lexists(path := os.path.join(folder, spelling)):
                return path
            if any(glob.iglob(pattern := os.path.join(glob.escape(folder), spelling), recursive=True)):
                return pattern
    return None


def _as_path(name: str) -> str:
    return os.path.expanduser(os.fsdecode(name.encode()))  # the same bytes, whatever the locale

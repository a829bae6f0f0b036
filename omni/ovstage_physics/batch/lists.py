"""A text file that names inputs, one on each line."""

import codecs
import glob
import os
import re
from pathlib import Path

from ..model.errors import InputError

LIST_SUFFIXES = (".txt", ".lst", ".list")
_QUOTED = re.compile(r"""(["'])(.*)\1""")


def listed(file: str) -> list[str]:
    lines = (line.strip() for line in re.split(r"[\r\n]", _text(file).rstrip("\x1a")))
    entries = [_locate(line, os.path.dirname(file)) for line in lines if line and not line.startswith("#")]
    if not entries:
        raise InputError(f"{file} lists nothing. Put a file, folder or glob on each line.")
    for entry in entries:
        if not _is_there(entry) and not re.search(r"(?i)\.usd[acz]?\Z", entry):
            raise InputError(f"{file} lists {entry}, which does not exist. Correct that line, or start it with #.")
    return entries


def _text(file: str) -> str:
    try:
        data = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell's `>` writes it
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{file} is not text in UTF-8. Save it as UTF-8.")
    return text


def _locate(line: str, folder: str) -> str:
    """Beside the list or, failing that, in the current folder, as `find . > lists/all.txt` would have it."""
    line = os.fsdecode(line.encode())  # the same name, whatever the locale
    entry = os.path.expanduser(quoted[2] if (quoted := _QUOTED.fullmatch(line)) else line)
    spellings = (entry, entry.replace("\\", "/"))
    places = [os.path.join(start, spelling) for start in (folder, "") for spelling in spellings]
    return next(filter(_is_there, places), places[0])


def _is_there(entry: str) -> bool:
    return os.path.lexists(entry) or any(glob.iglob(entry, recursive=True))

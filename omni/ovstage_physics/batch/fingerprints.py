"""Telling whether a layer's file has changed. By content, since a fresh checkout changes every date."""

import hashlib
import os
import stat
import time
from functools import lru_cache

UNSETTLED = "changed while it was read"


def fingerprint(path: str, read_since: float | None = None) -> str | None:
    """A digest of the file. None for a file that is not there, so that its arrival is a change too."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        digest = _digest(path, status.st_ino, status.st_size, status.st_ctime_ns)
        is_unsettled = read_since is not None and read_since <= os.stat(path).st_ctime <= time.time()
    except OSError:
        return None
    return UNSETTLED if is_unsettled else digest


@lru_cache(maxsize=256)  # many assets share a few large layers
def _digest(path: str, *version: int) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

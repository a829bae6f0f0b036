"""Where things are kept that can be made again."""

import os
from pathlib import Path

from .errors import InputError

MESH_LIMIT = "OVSTAGE_PHYSICS_MESH_CACHE_MB"


def cache_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return Path(os.environ.get("OVSTAGE_PHYSICS_HOME") or cache / "ovstage-physics")


def most_mesh_bytes() -> int:
    megabytes = os.environ.get(MESH_LIMIT, "").strip() or "1000"
    if not megabytes.isdecimal():
        raise InputError(
            f"{MESH_LIMIT} cannot be {megabytes}. Give whole megabytes, such as 500, or 0 to keep nothing."
        )
    return int(megabytes) * 10**6

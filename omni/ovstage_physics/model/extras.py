"""The package's optional dependencies."""

import re
import shlex
import sys
from importlib import metadata
from pathlib import Path


def install_command(extra: str) -> str:
    """The shell command that installs an extra into this Python, however the package was installed.

    It names the extra's own requirements, since the package itself is in no index.
    """
    try:
        lines = metadata.requires("ovstage-physics") or []
    except metadata.PackageNotFoundError:
        lines = []
    requirements = [line.partition(";")[0].strip() for line in lines if re.search(rf"extra == .{extra}\b", line)]
    checkout = Path(__file__).parents[3]
    return shlex.join([sys.executable, "-m", "pip", "install", *(requirements or [f"{checkout}[{extra}]"])])

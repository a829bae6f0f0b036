"""Finding the engine's packages for a worker, and installing them for a host that lacks them."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..model.cache_folder import cache_folder
from ..model.errors import EngineError
from ..model.release import RELEASE, REQUIREMENTS
from .interpreter import Worker, interpreter

SIZE = "about 370 MB to download and 1.1 GB on disk"
_PACKAGE_COUNT = 7  # with those that ovphysx requires
_MODULES = ("ovphysx", "ovstage", "warp", "numpy", "physx_usd_schemas", "newton_usd_schemas")
_LOCATE = f"""
import importlib.util, json, os
files = {{name: getattr(importlib.util.find_spec(name), "origin", None) for name in {_MODULES!r}}}
print(json.dumps({{name: file and os.path.dirname(os.path.dirname(file)) for name, file in files.items()}}))
"""
# An environment that uv made has no pip. Python itself carries one as a wheel, which can be run where it lies.
_PIP = """
import glob, importlib.util, runpy, sys, sysconfig
if not importlib.util.find_spec("pip"):
    folders = [sysconfig.get_path("stdlib") + "/ensurepip/_bundled", sysconfig.get_config_var("WHEEL_PKG_DIR")]
    wheels = [wheel for folder in folders if folder for wheel in glob.glob(glob.escape(folder) + "/pip-*.whl")]
    if not wheels:
        sys.exit(f"{sys.executable} has no pip. Add it, as with `uv pip install pip`, and click Install again.")
    sys.path.insert(0, wheels[0])
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""


class Packages(NamedTuple):
    missing: list[str]
    folders: list[str]  # where the others are


def packages_folder() -> Path:
    """Where the engine is installed. Not in the extension's folder: Kit unloads all modules there on disabling it."""
    return cache_folder() / f"engine-{RELEASE}-python{sys.version_info.major}.{sys.version_info.minor}"


def locate(worker: Worker) -> Packages:
    command, environment = interpreter(worker)
    try:
        answer = subprocess.run([*command, "-c", _LOCATE], env=environment, capture_output=True, timeout=60, check=True)
        found: dict[str, str | None] = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise EngineError(f"{command[0]} does not run as Python 3.11 or later. Name another interpreter.") from None
    return Packages([name for name, folder in found.items() if not folder], sorted({*filter(None, found.values())}))


class Installation:
    """One run of pip. `run` blocks, and other threads may read `progress` and `status`, or `cancel`."""

    def __init__(self, python: str | None, folder: Path, requirements: Sequence[str] = REQUIREMENTS) -> None:
        self.progress, self.status = 0.0, "Starting pip"
        self._folder = folder
        self._staging = folder.with_name(f"{folder.name}.partial-{os.getpid()}")  # half an install is never used
        command, environment = interpreter(Worker(python or sys.executable))
        command += ["-u", "-c", _PIP, "install", "--no-input", "--target", str(self._staging), *requirements]
        self._pip = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def run(self) -> None:
        lines: list[str] = []
        try:
            with self._pip:
                for line in filter(None, map(str.strip, self._pip.stdout or ())):
                    lines.append(line)
                    if line.startswith(("Collecting", "Processing", "Installing")):
                        self.status = line[:80]
                        self.progress = min(0.9, self.progress + 0.9 / (_PACKAGE_COUNT + 1))
            if self._pip.returncode:
                raise EngineError("pip could not install the engine. It said:\n" + "\n".join(lines[-4:]))
            shutil.rmtree(self._folder, ignore_errors=True)
            self._staging.rename(self._folder)
            self.progress = 1.0
        except OSError as error:
            raise EngineError(
                f"{self._folder} cannot be written: {error.strerror}. Set OVSTAGE_PHYSICS_HOME to another place."
            ) from None
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)

    def cancel(self) -> None:
        self._pip.kill()

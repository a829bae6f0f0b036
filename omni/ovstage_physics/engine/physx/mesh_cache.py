"""Cooked meshes, kept between runs in the user's cache folder.

ovphysx trusts its own cache: a damaged one gives bodies without shapes, or hangs it. So it only ever works on a private
copy. What is kept is a zip file for each set of meshes, which has checksums, appears whole, and is never changed.
"""

import json
import os
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from ...model.cache_folder import cache_folder, most_mesh_bytes
from ...model.finding import Severity
from ...model.readback import LogLine

_LOG = "log.json"


class MeshCache:
    """The cooked meshes of one stage. Whatever goes wrong with a file only costs the time to cook again."""

    def __init__(self, key: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ovstage-physics-"))  # for ovphysx
        self.lines: list[LogLine] = []  # what it said while it cooked them, and will not say again
        self._entry = cache_folder() / "meshes" / f"{key}.zip"
        self.is_kept = self._unpack()

    def close(self) -> None:
        """Call once ovphysx has let go of the folder."""
        with suppress(OSError):
            if not self.is_kept and any(self.folder.glob("*cachedata*")):
                self._pack()
                self._prune()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _unpack(self) -> bool:
        try:
            with zipfile.ZipFile(self._entry) as archive:
                archive.extractall(self.folder)
                self.lines = [LogLine(Severity(severity), text) for severity, text in json.loads(archive.read(_LOG))]
        except Exception:  # a damaged header can raise nearly anything
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)  # or ovphysx would make it, and not as a private one
            return False
        with suppress(OSError):
            self._entry.touch()
        return True

    def _pack(self) -> None:
        self._entry.parent.mkdir(parents=True, exist_ok=True)
        draft = self._entry.with_name(f"{self._entry.stem}.{self.folder.name}.part")
        with zipfile.ZipFile(draft, "w") as archive:
            for file in filter(Path.is_file, self.folder.iterdir()):
                archive.write(file, file.name)
            archive.writestr(_LOG, json.dumps(self.lines))
        os.replace(draft, self._entry)

    def _prune(self) -> None:
        """Keeps what was used last, up to the limit. A draft that a kill left behind goes in its turn."""
        files = [(file.stat(), file) for file in self._entry.parent.iterdir() if file.suffix in (".zip", ".part")]
        total = 0
        for status, file in sorted(files, key=lambda each: -each[0].st_mtime):
            total += status.st_size
            if total > most_mesh_bytes():
                file.unlink(missing_ok=True)

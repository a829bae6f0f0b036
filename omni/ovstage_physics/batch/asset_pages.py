"""The pages of a batch's faulty assets. Each is named by its content, so a result never links to another's."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ..files import kinds
from ..files.writer import Writer, is_foreign, writing_to
from ..model.batch_result import Result
from ..report.html import plot_library

FOLDER, LIBRARY = "pages", "plotly.js"
BATCH_PAGE = "../report.html"  # as an asset's page links to it
_NAME = re.compile(r"[\w-]*-[0-9a-f]{12}\.html", re.ASCII)


class AssetPages:
    def __init__(self, out: Path, writer: Writer) -> None:
        self._folder, self._writer = out / FOLDER, writer
        self._library = writer.claim(self._folder / LIBRARY, kinds.PLOT_LIBRARY)
        self._written: set[str] = set()

    def store(self, file: str, page: str) -> str:
        """Returns the page's place, from the batch's folder."""
        stem = re.sub(r"[^\w-]+", "_", Path(file).stem, flags=re.ASCII)[:60]
        name = f"{stem}-{hashlib.sha256(page.encode()).hexdigest()[:12]}.html"
        if not self._written:
            self._library.write([kinds.PLOT_LIBRARY_MARK, plot_library()])
        if name not in self._written:
            self._writer.claim(self._folder / name, kinds.PAGE).write([page])
            self._written.add(name)
        return f"{FOLDER}/{name}"

    def adopt(self, result: Result, batch: Path) -> None:
        """Copies the page of a result from another batch's folder."""
        if place := page_of(result, batch):
            with writing_to(self._folder):
                self.store(result["file"], (batch / place).read_text(encoding="utf-8"))

    def prune(self, results: Iterable[Result]) -> None:
        """Removes the pages that none of the results links to."""
        linked: Collection[str] = {Path(result.get("page", "")).name for result in results}
        with writing_to(self._folder):
            for file in self._folder.glob("*.html"):
                if _NAME.fullmatch(file.name) and file.name not in linked and not is_foreign(file, kinds.PAGE):
                    file.unlink()


def page_of(result: Result, batch: Path) -> str | None:
    """Its place from the batch's folder, if it is still there."""
    folder, _, name = result.get("page", "").partition("/")
    return result["page"] if folder == FOLDER and _NAME.fullmatch(name) and (batch / FOLDER / name).is_file() else None

"""The end of a batch or a merge: the reports, the summary and the exit status."""

import os
from pathlib import Path

from rich.console import Console

from ..files.writer import Outputs
from ..model.batch_result import FORMAT
from ..model.errors import InputError
from ..report.html import page
from ..report.json import document
from ..report.junit import junit
from ..report.terminal import batch as formats
from ..report.totals import Totals, count_changes
from . import results_folder
from .asset_pages import page_of
from .compare import compare


def baseline(compare_with: str, out: Path) -> results_folder.Results | None:
    """The results to compare with. They are read first, so that a wrong path fails before the work starts."""
    if compare_with and os.path.realpath(compare_with) == os.path.realpath(out):
        raise InputError(f"{out} cannot be compared with itself. Give the new run another --out.")
    return results_folder.results_in(Path(compare_with)) if compare_with else None


def publish(
    out: results_folder.OutFolder, old: results_folder.Results | None, *, is_whole: bool, as_json: bool, **counts: int
) -> int:
    results = results_folder.results_in(out.path)
    out.replace_results(results)  # in the order of their names, so that two runs can be diffed
    totals, changes = Totals(results), compare(old, results, is_whole) if old else None
    linked = (result | {"page": page_of(result, out.path) or ""} for result in results)
    with Outputs() as outputs:
        with outputs.one():
            out.replace(results_folder.PAGE, page(linked, totals, changes))
            out.drop_stale_pages()
        with outputs.one():
            out.replace(results_folder.JUNIT, junit(results, totals))
        with outputs.one():
            if changes is None:
                out.drop_changes()
            else:
                out.replace(results_folder.CHANGES, [document({"format": FORMAT, "files": changes}), "\n"])
        console = Console(stderr=as_json, highlight=False, soft_wrap=True)
        for line in formats.summary(results, totals, changes, out.name / results_folder.PAGE):
            console.print(line)
        if as_json:
            compared = {} if changes is None else {"changes": count_changes(changes.values())}
            summary = {"out": str(out.name), "files": totals.files, **counts, "statuses": totals.statuses}
            print(document(summary | compared))
    return 0 if totals.passed else 1

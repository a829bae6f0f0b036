"""The batch report's page, for files that `check` went through."""

from collections.abc import Mapping
from pathlib import Path

from ..model.errors import InputError
from ..model.finding import Finding
from ..report.html import page
from ..report.totals import Totals
from .inputs import is_usd
from .result import failed, finished
from .writing import replace_file, writing_to


def write_check_page(
    out: Path, checked: list[tuple[Path, list[Finding]]], failures: Mapping[Path, str] | None = None
) -> None:
    if is_usd(out.name):
        raise InputError(f"{out} is the name of a USD file. Give the page a name that ends in .html.")
    results = [finished(str(file), findings) for file, findings in checked]
    results += (failed(str(file), "error", reason) for file, reason in (failures or {}).items())
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, page(results, Totals(results)))
